// Command plugdeck-registry-browser is the registry-browser plugin. The host starts it.
package main

import (
	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/sdk"
)

func main() { sdk.Serve(registrybrowser.Plugin()) }
