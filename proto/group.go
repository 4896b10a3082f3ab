package proto

import "slices"

// The groups of the dashboard's navigation that the host knows.
const (
	GroupUndo         = "See and undo"
	GroupInstructions = "Instruct Claude"
	GroupAsk          = "Look up and ask"
	GroupServers      = "Add MCP servers"
)

// GroupPlace returns where the plugin's group stands in the navigation. Those that the host does not know come last.
func (m *Manifest) GroupPlace() int {
	known := []string{GroupUndo, GroupInstructions, GroupAsk, GroupServers}
	if place := slices.Index(known, m.GetGroup()); place >= 0 {
		return place
	}
	return len(known)
}
