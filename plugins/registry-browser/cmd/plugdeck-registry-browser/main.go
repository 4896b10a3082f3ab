// Command plugdeck-registry-browser is the registry-browser plugin. The host starts it.
package main

import (
	"plugdeck/plugins/registry-browser/internal/plugin"
	"plugdeck/sdk"
)

func main() { sdk.Serve(plugin.New()) }
