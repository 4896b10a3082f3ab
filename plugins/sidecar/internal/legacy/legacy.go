// Package legacy reads what cmdop-claude left behind. It changes none of it.
package legacy

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/edit"
)

// Key is an API key with its provider, and the model chosen with it, if any.
type Key struct {
	Provider, Secret, Model string
}

// ConfigFile returns the path of the user's cmdop.json.
func ConfigFile() string { return filepath.Join(claude.Dir(), "cmdop.json") }

// ReadKey returns the key in cmdop.json. Its Secret is empty if there is none.
func ReadKey() (Key, error) {
	var config struct {
		SDKRouterAPIKey string
		LLMRouting      struct{ Mode, APIKey, Model string }
	}
	document, err := edit.Read(ConfigFile())
	if err == nil && document != nil {
		_, err = edit.GetJSON(document, &config)
	}
	if err != nil {
		return Key{}, fmt.Errorf("read %s: %w", ConfigFile(), err)
	}
	routing := config.LLMRouting
	if routing.APIKey != "" && slices.Contains([]string{"", "openrouter", "openai", model.Router}, routing.Mode) {
		return Key{cmp.Or(routing.Mode, "openrouter"), strings.TrimSpace(routing.APIKey), routing.Model}, nil
	}
	return Key{Provider: model.Router, Secret: strings.TrimSpace(config.SDKRouterAPIKey)}, nil
}

// Hooks returns the settings files in which cmdop-claude's hooks are still installed.
func Hooks(root string) (files []string) {
	for _, scope := range claude.Scopes() {
		file := claude.Settings(scope, root)
		document, _ := file.Read()         // the host reports a file that cannot be read
		hooks, _ := claude.Hooks(document) // or does not parse
		if slices.ContainsFunc(hooks, func(h claude.Hook) bool { return strings.Contains(h.Command+strings.Join(h.Args, " "), "cmdop_claude") }) {
			files = append(files, file.Path)
		}
	}
	return files
}

// Suppressed reads suppressed.json, and returns the ids that are silenced beyond now.
func Suppressed(document []byte, now time.Time) (map[string]time.Time, error) {
	var written map[string]string
	if _, err := edit.GetJSON(document, &written); err != nil {
		return nil, err
	}
	silenced := map[string]time.Time{}
	for id, text := range written {
		var until time.Time
		if yaml.Unmarshal([]byte(text), &until) == nil && until.After(now) {
			silenced[id] = until
		}
	}
	return silenced, nil
}

var reviewItem = lazy.Regexp(`(?ms)^- \[.\] (.*?)^\s*\(id: (\w+)\)`)

// Items returns the text of each item in one of cmdop-claude's reviews, by its id.
func Items(review string) map[string]string {
	items := map[string]string{}
	for _, match := range reviewItem().FindAllStringSubmatch(review, -1) {
		items[match[2]] = match[1]
	}
	return items
}

// Describes reports whether the text of an item is about f. Its id was a hash
// of a model's wording, so all there is to go by is that it names the file and the reference.
func Describes(item string, f sidecar.Finding) bool {
	return f.Reference != f.File && strings.Contains(item, f.File) && repo.IndexWord(item, f.Reference) >= 0
}
