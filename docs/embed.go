// Package manual embeds these pages, which the docs plugin serves as the source `plugdeck`.
package manual

import (
	"embed"
	"io/fs"
)

//go:embed *.md
var pages embed.FS

// Pages returns the manual's Markdown files.
func Pages() fs.FS { return pages }
