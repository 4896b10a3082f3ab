// Command plugdeck-missions is the missions plugin, which the host runs.
package main

import (
	"plugdeck/plugins/missions"
	"plugdeck/sdk"
)

func main() { sdk.Serve(missions.Plugin()) }
