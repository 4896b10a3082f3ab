// Command plugdeck-sidecar is the sidecar plugin. The host starts it.
package main

import (
	"plugdeck/plugins/sidecar/internal/plugin"
	"plugdeck/sdk"
)

func main() { sdk.Serve(plugin.New()) }
