// Package internal holds the plumbing that the host, the sdk and the built-in
// plugins share, and that a plugin's author does not need.
package internal

import "embed"

// Source is the code of the packages below, which `plugdeck plugin new` copies along with the sdk.
//
//go:embed */*.go
var Source embed.FS
