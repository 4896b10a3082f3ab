// Command plugdeck-sidecar is the sidecar plugin. The host starts it.
package main

import (
	"plugdeck/plugins/sidecar"
	"plugdeck/sdk"
)

func main() { sdk.Serve(sidecar.Plugin()) }
