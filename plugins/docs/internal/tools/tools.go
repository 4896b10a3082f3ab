// Package tools has the handlers of the docs plugin, and prints their results.
package tools

import (
	manual "plugdeck/docs"
	"plugdeck/plugins/docs/internal/dependency"
	"plugdeck/plugins/docs/internal/library"
)

// Tools has a method for each tool.
type Tools struct {
	// Library has the open indexes.
	Library  *library.Library
	finder   dependency.Finder
	packages library.Packages
}

// New returns tools that have opened nothing yet.
func New() *Tools { return &Tools{Library: library.New(manual.Pages())} }

// Close closes the indexes.
func (t *Tools) Close() {
	t.Library.Close()
	t.packages.Close()
}
