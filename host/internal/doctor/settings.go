package doctor

import (
	"bytes"
	_ "embed" // for the schema
	"encoding/json"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/tidwall/gjson"

	"plugdeck/internal/bom"
	"plugdeck/proto/schema"
	"plugdeck/sdk/claude"
)

// settingsSchema holds the values for which Claude Code 2.1.358 was seen to drop
// a whole settings file. It lets unknown keys and new words pass, as a newer client may have them.
//
//go:embed settings.schema.json
var settingsSchema []byte

// managedDir returns the folder of the settings that an administrator imposes.
func managedDir() string {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/ClaudeCode"
	}
	return "/etc/claude-code"
}

// layer is a settings file that the client applies.
type layer struct {
	path     string
	document []byte
}

// settings reports the settings under which the client runs none of our hooks, which are in hookFiles.
func (r *report) settings(hookFiles []string, managedDir string) {
	managed := managedLayers(managedDir)
	if value, path := last(slices.Concat(r.ownLayers(hookFiles), managed), "disableAllHooks"); value.Type == gjson.True {
		r.add(Wrong, client, "it runs no hooks, since %s sets disableAllHooks: remove that key", path)
	}
	const askAdministrator = "it runs none of plugdeck's hooks, since %s sets %s: ask your administrator"
	if value, path := last(managed, "allowManagedHooksOnly"); value.Type == gjson.True {
		r.add(Wrong, client, askAdministrator, path, "allowManagedHooksOnly")
	}
	value, path := last(managed, "strictPluginOnlyCustomization")
	if value.Type == gjson.True || value.Get(`#(=="hooks")`).Exists() {
		r.add(Wrong, client, askAdministrator, path, "strictPluginOnlyCustomization")
	}
}

// ownLayers returns the user's and the project's settings, the weakest first. It reports those that the client drops.
func (r *report) ownLayers(hookFiles []string) []layer {
	compiled, err := schema.Compile(settingsSchema)
	if err != nil {
		r.add(Wrong, client, "the settings could not be checked: %v", err)
		return nil
	}
	var layers []layer
	for _, file := range slices.Compact([]claude.File{
		claude.Settings(claude.User, r.Project),
		claude.Settings(claude.Project, r.Project),
		claude.Settings(claude.Local, r.Project),
		claude.Settings(claude.Local, claude.MainWorktree(r.Project)),
	}) {
		document := readSettings(file)
		if len(document) == 0 {
			continue
		}
		switch err := compiled.Check(document); {
		case err == nil:
			layers = append(layers, layer{file.Path, document})
		case slices.Contains(hookFiles, file.Path):
			r.add(Wrong, client, "it ignores all of %s, and so runs none of the hooks in it, until you mend this: %v", file.Path, err)
		default:
			r.add(Note, client, "it ignores all of %s until you mend this: %v", file.Path, err)
		}
	}
	return layers
}

// managedLayers returns the administrator's settings, the weakest first.
func managedLayers(dir string) []layer {
	dropIns, _ := filepath.Glob(filepath.Join(dir, "managed-settings.d", "*.json")) // The pattern is valid.
	var layers []layer
	for _, path := range append([]string{filepath.Join(dir, "managed-settings.json")}, dropIns...) {
		if document := readSettings(claude.File{Path: path}); json.Valid(document) {
			layers = append(layers, layer{path, document})
		}
	}
	return layers
}

// readSettings returns nil for a file that is missing or cannot be read. The check of the hooks reports the latter.
func readSettings(file claude.File) []byte {
	document, _ := file.Read()
	return bytes.TrimSpace(bom.Decode(document))
}

// last returns the value of a key in the strongest layer that has it, and that layer's path.
func last(layers []layer, key string) (value gjson.Result, path string) {
	for _, l := range layers {
		for name, found := range gjson.ParseBytes(l.document).ForEach { // Of a repeated key, the last counts.
			if name.Str == key {
				value, path = found, l.path
			}
		}
	}
	return value, path
}
