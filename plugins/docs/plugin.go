// Package docs is the plugin that searches documentation offline: the
// project's Markdown, plugdeck's manual, and any folder or index that the user adds.
package docs

import (
	"html/template"
	"sync"

	manual "plugdeck/docs"
	"plugdeck/plugins/docs/internal/library"
	"plugdeck/sdk"
)

// service holds what the handlers share.
type service struct {
	library *library.Library
	browser func() *template.Template
}

// Plugin returns the plugin's manifest.
func Plugin() sdk.Plugin {
	s := &service{library: library.New(manual.Pages()), browser: sync.OnceValue(parseBrowser)}
	return sdk.Plugin{
		Name:         "docs",
		Version:      "0.1.0",
		Description:  "Offline search of Markdown documentation",
		Instructions: "For how this project or its documented libraries work, ask docs_search, then read the section it names with docs_get.",
		Options:      Options{},
		Setup:        setup,
		Close:        s.library.Close,
		Pages: []sdk.Page{{
			Name: "browser", Title: "Docs Browser", Description: "Search and read the documentation that Claude can search.", Show: s.browse,
		}},
		Tools: []sdk.Tool{{
			Name: "docs_search",
			Description: "Search the project's Markdown, the user's documentation sources and the plugdeck manual, offline. " +
				"Gives the best documents, each with its best heading and a snippet.",
			Handler:  sdk.Func(s.search),
			ReadOnly: true, Idempotent: true, AlwaysLoad: true,
			Command: sdk.Command{
				Name: "search", Args: []string{"query"}, Short: map[string]string{"source": "s", "limit": "n"},
				Example: `plugdeck docs search "how do retries back off?"`,
			},
		}, {
			Name:        "docs_get",
			Description: "Read a document, or one section of it, as Markdown.",
			Handler:     sdk.Func(s.get),
			ReadOnly:    true, Idempotent: true, AlwaysLoad: true,
			Command: sdk.Command{Name: "get", Args: []string{"path"}, Example: "plugdeck docs get plugdeck/docs.md --section Options"},
		}, {
			Name:        "docs_list",
			Description: "List the documentation sources and their files. Also says which files were skipped, and why.",
			Handler:     sdk.Func(s.list),
			ReadOnly:    true, Idempotent: true,
			Command: sdk.Command{Name: "list", Short: map[string]string{"source": "s"}, Example: "plugdeck docs list --source project"},
		}, {
			Name:        "docs_build",
			Description: "Build an index of a folder, to ship as one .db file.",
			Handler:     sdk.Func(build),
			PeopleOnly:  true, Idempotent: true, Destructive: true,
			Command: sdk.Command{
				Name: "build", Args: []string{"dir"}, Short: map[string]string{"output": "o"},
				Example: "plugdeck docs build ./docs -o docs.db",
			},
		}},
	}
}
