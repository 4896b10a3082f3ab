// Package proto is the wire contract between the host and its plugins, and the
// little code that both ends of it need. Plugin authors use package sdk.
package proto

import "github.com/hashicorp/go-plugin"

// Version is the protocol version. It changes only when an older plugin would
// misread a newer host; added fields and messages do not change it.
const Version = 1

// MaxMessage bounds one message in either direction. gRPC's default of 4 MB
// would refuse a hook that carries a large file.
const MaxMessage = 256 << 20

// Window is the size of the HTTP/2 flow-control windows at both ends.
const Window = 4 << 20

// MaxResult is the most characters that a tool's JSON may have over MCP.
// Claude Code hides a longer result in a file.
const MaxResult = 40_000

// Handshake is what go-plugin checks before the first call.
func Handshake() plugin.HandshakeConfig {
	return plugin.HandshakeConfig{ProtocolVersion: Version, MagicCookieKey: "PLUGDECK_PLUGIN", MagicCookieValue: "plugdeck"}
}

// Characters measures text as the client does, in UTF-16 units.
func Characters(text []byte) int {
	n := 0
	for _, b := range text {
		switch {
		case b >= 0xf0:
			n += 2
		case b&0xc0 != 0x80:
			n++
		}
	}
	return n
}
