package tools

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/docs/internal/library"
	"plugdeck/sdk"
	"plugdeck/sdk/project"
)

// The names of the sources that need no configuration.
const (
	projectSource = "project"
	manualSource  = "plugdeck"
)

// Options is the plugin's configuration.
type Options struct {
	Sources []Source `json:"sources,omitempty" max:"100" project:"safe" jsonschema:"Further documentation to search"`
}

// Source is a configured source.
type Source struct {
	Name        string `json:"name" min:"1" max:"64" jsonschema:"The first part of its documents' paths"`
	Path        string `json:"path" min:"1" format:"path" jsonschema:"A folder of .md and .mdx files, or a .db index"`
	Description string `json:"description,omitempty" jsonschema:"What it covers"`
}

// allSources returns the project, the configured sources and the manual. A
// configured source takes the place of a built-in one of the same name.
func allSources(call *sdk.Call) ([]library.Source, error) {
	options, err := sdk.Options[Options](call)
	if err != nil {
		return nil, err
	}
	var sources []library.Source
	for _, configured := range options.Sources {
		s := library.Source{Name: configured.Name, Description: configured.Description, Kind: library.Configured,
			Path: filepath.Clean(configured.Path)}
		if strings.Contains(s.Name, "/") || strings.Trim(s.Name, ". ") == "" {
			s.Fault = errors.New("its name cannot start a path: give it a name with no slash")
		} else if slices.ContainsFunc(sources, named(s.Name)) {
			s.Fault = fmt.Errorf("two sources have this name, so %s is left out: rename one", s.Path)
		}
		sources = append(sources, s)
	}
	if !slices.ContainsFunc(sources, named(projectSource)) {
		sources = slices.Insert(sources, 0, library.Source{
			Name: projectSource, Description: "This project's Markdown", Kind: library.Project, Path: call.Project, Generated: call.Generated,
			Fault: project.Scannable(call.Project),
		})
	}
	if !slices.ContainsFunc(sources, named(manualSource)) {
		sources = append(sources, library.Source{Name: manualSource, Description: "The plugdeck manual", Kind: library.Manual})
	}
	return sources, nil
}

func named(name string) func(library.Source) bool {
	return func(s library.Source) bool { return strings.EqualFold(s.Name, name) }
}

// ChooseSources returns the source of this name, or else all of them. Outside
// a project, `project` is then not among them, and that is no problem.
func ChooseSources(call *sdk.Call, name string) ([]library.Source, error) {
	sources, err := allSources(call)
	if err != nil {
		return nil, err
	}
	if name == "" {
		return slices.DeleteFunc(sources, func(s library.Source) bool { return s.Kind == library.Project && s.Fault != nil }), nil
	}
	if i := slices.IndexFunc(sources, named(name)); i >= 0 {
		return sources[i : i+1], nil
	}
	return nil, fmt.Errorf("there is no source %q: choose from %s", name, sourceNames(sources))
}

func sourceNames(sources []library.Source) string {
	names := make([]string, len(sources))
	for i, s := range sources {
		names[i] = s.Name
	}
	return strings.Join(names, ", ")
}

func sourceError(s library.Source, err error) error {
	return fmt.Errorf("source %s: %w", s.Name, err)
}
