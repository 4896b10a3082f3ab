// Package source holds the files that `plugdeck plugin new` copies into a new plugin.
//
// A package can embed only what is in its own folder. So proto and sdk each embed
// their files and hand them over here, which keeps them out of those packages' API.
package source

import "embed"

// Proto and SDK are the folders of those names. Each is set when its package is loaded.
var (
	Proto embed.FS
	SDK   embed.FS
)
