// Package wire carries a plugin from sdk to sdktest without a gRPC type in
// either one's API.
package wire

import "plugdeck/proto"

// Plugin is a plugin's gRPC server.
type Plugin struct{ server proto.PluginServer }

// Wrap hides server.
func Wrap(server proto.PluginServer) Plugin { return Plugin{server} }

// Unwrap returns what [Wrap] hid.
func Unwrap(p Plugin) proto.PluginServer { return p.server }
