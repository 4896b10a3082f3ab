// Command plugdeck-ops-history is the ops-history plugin. The plugdeck host starts it.
package main

import (
	opshistory "plugdeck/plugins/ops-history"
	"plugdeck/sdk"
)

func main() {
	sdk.Serve(opshistory.Plugin())
}
