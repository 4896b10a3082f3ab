// Command plugdeck-ops-history is the ops-history plugin. The plugdeck host starts it.
package main

import (
	"plugdeck/plugins/ops-history/internal/plugin"
	"plugdeck/sdk"
)

func main() {
	sdk.Serve(plugin.New())
}
