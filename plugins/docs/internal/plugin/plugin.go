// Package plugin is the manifest of the docs plugin.
package plugin

import (
	"time"

	"plugdeck/plugins/docs/internal/dependency"
	"plugdeck/plugins/docs/internal/pages"
	"plugdeck/plugins/docs/internal/tools"
	"plugdeck/sdk"
)

// New returns the plugin's manifest.
func New() sdk.Plugin {
	t := tools.New()
	return sdk.Plugin{
		Name:        "docs",
		Version:     "0.2.0",
		Description: "Offline search of documentation and of installed dependencies",
		Instructions: "For how this project works, ask docs_search. Before you use a library's API, ask it with package: " +
			"it answers from the installed version.",
		Options:    tools.Options{},
		Setup:      t.Setup,
		Close:      t.Close,
		Env:        dependency.Variables(),
		Jobs:       []sdk.Job{{Name: tools.NamesJob, Debounce: 10 * time.Second, Handler: t.ListNames}},
		Pages:      pages.All(t),
		Group:      sdk.GroupAsk,
		Suggestion: "Ask how to call one of this project's dependencies. The answer comes from the version that is installed.",
		Tools: []sdk.Tool{{
			Name: "docs_search",
			Description: "Search the project's Markdown, the user's documentation sources and the plugdeck manual, offline. " +
				"With package, search a dependency's docs and API at the installed version (npm, Go, Python, Cargo), and get signatures.",
			Handler:  sdk.Printed(t.Search, tools.PrintSearchResult),
			ReadOnly: true, Idempotent: true, AlwaysLoad: true,
			Command: sdk.Command{
				Name: "search", Args: []string{"query"}, Short: map[string]string{"source": "s", "package": "p", "limit": "n"},
				Example: `plugdeck docs search "how do retries back off?"`,
			},
		}, {
			Name:        "docs_get",
			Description: "Read a document or a package's file as Markdown. For one hit, pass its heading as section.",
			Handler:     sdk.Printed(t.Get, tools.PrintGetResult),
			ReadOnly:    true, Idempotent: true, AlwaysLoad: true,
			Command: sdk.Command{Name: "get", Args: []string{"path"}, Example: "plugdeck docs get plugdeck/docs.md --section Options"},
		}, {
			Name:        "docs_list",
			Description: "List the documentation sources with their files, and the project's dependencies. Says what was skipped, and why.",
			Handler:     sdk.Printed(t.List, tools.PrintListResult),
			ReadOnly:    true, Idempotent: true,
			Command: sdk.Command{Name: "list", Short: map[string]string{"source": "s", "package": "p"},
				Example: "plugdeck docs list --source project"},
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
