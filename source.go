// Package plugdeck holds the source of the sdk, which `plugdeck plugin new`
// copies into a new plugin. Only a package at the module's root can embed it.
package plugdeck

import "embed"

// SDK is the part of this module that a plugin needs in order to build.
//
//go:embed go.mod go.sum LICENSE proto sdk
var SDK embed.FS
