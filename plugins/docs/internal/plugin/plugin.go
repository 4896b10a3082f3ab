// Package plugin is the manifest of the docs plugin.
package plugin

import (
	"plugdeck/plugins/docs/internal/pages"
	"plugdeck/plugins/docs/internal/tools"
	"plugdeck/sdk"
)

// New returns the plugin's manifest.
func New() sdk.Plugin {
	t := tools.New()
	return sdk.Plugin{
		Name:         "docs",
		Version:      "0.1.0",
		Description:  "Offline search of Markdown documentation",
		Instructions: "For how this project or its documented libraries work, ask docs_search, then read the section it names with docs_get.",
		Options:      tools.Options{},
		Setup:        t.Setup,
		Close:        t.Library.Close,
		Pages:        pages.All(t),
		Tools: []sdk.Tool{{
			Name: "docs_search",
			Description: "Search the project's Markdown, the user's documentation sources and the plugdeck manual, offline. " +
				"Gives the best documents, each with its best heading and a snippet.",
			Handler:  sdk.Printed(t.Search, tools.PrintSearchResult),
			ReadOnly: true, Idempotent: true, AlwaysLoad: true,
			Command: sdk.Command{
				Name: "search", Args: []string{"query"}, Short: map[string]string{"source": "s", "limit": "n"},
				Example: `plugdeck docs search "how do retries back off?"`,
			},
		}, {
			Name:        "docs_get",
			Description: "Read a document, or one section of it, as Markdown.",
			Handler:     sdk.Printed(t.Get, tools.PrintGetResult),
			ReadOnly:    true, Idempotent: true, AlwaysLoad: true,
			Command: sdk.Command{Name: "get", Args: []string{"path"}, Example: "plugdeck docs get plugdeck/docs.md --section Options"},
		}, {
			Name:        "docs_list",
			Description: "List the documentation sources and their files. Also says which files were skipped, and why.",
			Handler:     sdk.Printed(t.List, tools.PrintListResult),
			ReadOnly:    true, Idempotent: true,
			Command: sdk.Command{Name: "list", Short: map[string]string{"source": "s"}, Example: "plugdeck docs list --source project"},
		}, {
			Name:        "docs_build",
			Description: "Build an index of a folder, to ship as one .db file.",
			Handler:     sdk.Printed(t.Build, tools.PrintBuildResult),
			PeopleOnly:  true, Idempotent: true, Destructive: true,
			Command: sdk.Command{
				Name: "build", Args: []string{"dir"}, Short: map[string]string{"output": "o"},
				Example: "plugdeck docs build ./docs -o docs.db",
			},
		}},
	}
}
