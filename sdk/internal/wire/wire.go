// Package wire lets sdktest serve a plugin without a gRPC type in the sdk's API.
package wire

import (
	"log/slog"

	"plugdeck/proto"
)

// NewServer returns the gRPC server of an sdk.Plugin. Package sdk sets it as it
// is loaded, because this package cannot import the one that imports it.
var NewServer func(plugin any, log *slog.Logger) proto.PluginServer
