// Command plugdeck-docs is the docs plugin. The host starts it.
package main

import (
	"plugdeck/plugins/docs/internal/plugin"
	"plugdeck/sdk"
)

func main() { sdk.Serve(plugin.New()) }
