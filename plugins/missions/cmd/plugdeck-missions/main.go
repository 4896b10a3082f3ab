// Command plugdeck-missions is the missions plugin, which the host runs.
package main

import (
	"plugdeck/plugins/missions/internal/plugin"
	"plugdeck/sdk"
)

func main() { sdk.Serve(plugin.New()) }
