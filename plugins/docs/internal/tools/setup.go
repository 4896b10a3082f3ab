package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/docs/internal/markdown"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/edit"
)

// docsPath is an entry of cmdop-claude's docsPaths: an object, or a bare path.
type docsPath struct {
	Path        string `json:"path"`
	Description string `json:"description"`
}

func (d *docsPath) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &d.Path) == nil {
		return nil
	}
	type fields docsPath
	return json.Unmarshal(data, (*fields)(d))
}

// Setup proposes cmdop-claude's sources as ours. The host keeps any that the user has set.
func (t *Tools) Setup(_ context.Context, call *sdk.Call, _ sdk.SetupRequest) (sdk.SetupResult, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return sdk.SetupResult{}, err
	}
	// cmdop-claude's own place comes first: it does not follow CLAUDE_CONFIG_DIR.
	for _, dir := range []string{filepath.Join(home, ".claude"), claude.Dir()} {
		file := filepath.Join(dir, "cmdop.json")
		var paths []docsPath
		document, err := edit.Read(file)
		if err == nil && document != nil {
			_, err = edit.GetJSON(document, &paths, "docsPaths")
		}
		if err != nil {
			return sdk.SetupResult{Notes: []string{fmt.Sprintf("No docsPaths were copied from %s: %v. Mend it and run setup again.", file,
				err)}}, nil
		}
		if sources := sourcesFrom(paths, call.Project); len(sources) > 0 {
			return sdk.SetupResult{Options: map[string]any{"sources": sources}}, nil
		}
	}
	return sdk.SetupResult{}, nil
}

// sourcesFrom names each path. cmdop-claude read a relative one from the project that it ran in.
func sourcesFrom(paths []docsPath, project string) []Source {
	var sources []Source
	taken := []string{projectSource, manualSource}
	for _, entry := range paths {
		place := strings.TrimSpace(entry.Path)
		if place == "" {
			continue
		}
		if place = filepath.Clean(place); !filepath.IsAbs(place) && !strings.HasPrefix(place, "~") {
			place = filepath.Join(project, place)
		}
		if slices.ContainsFunc(sources, func(s Source) bool { return s.Path == place }) {
			continue
		}
		base := nameFor(place)
		name := base
		for n := 2; slices.Contains(taken, name); n++ {
			name = fmt.Sprintf("%s-%d", base, n)
		}
		taken = append(taken, name)
		sources = append(sources, Source{Name: name, Path: place, Description: entry.Description})
	}
	return sources
}

// nameFor returns the last part of a path that says something: django for /src/django/docs.
func nameFor(place string) string {
	for _, part := range slices.Backward(strings.Split(strings.TrimSuffix(place, ".db"), "/")) {
		name := markdown.Slug(markdown.Shorten(strings.ReplaceAll(strings.Trim(part, "."), ".", "-"), 50))
		if !slices.Contains([]string{"", "doc", "docs", "documentation", "content", "index", "src"}, name) {
			return name
		}
	}
	return "docs"
}
