// Package tools has the handlers of the missions plugin, and prints their results.
package tools

import (
	"cmp"
	"os"
	"path/filepath"

	"plugdeck/internal/paths"
	"plugdeck/plugins/missions/internal/archive"
	"plugdeck/sdk"
)

// Tools has a method for each tool.
type Tools struct{}

// The environment variables that the tools read.
const (
	DirVariable         = "CONVERSATIONS_DIR"
	TemperatureVariable = "DEFAULT_TEMPERATURE"
	SessionVariable     = "CLAUDE_CODE_SESSION_ID"
)

// Options is the plugin's configuration. A project's own file can set none of it.
type Options struct {
	Dir            string   `json:"dir,omitempty" format:"path" jsonschema:"The folder that missions are kept in"`
	Providers      []string `json:"providers,omitempty" jsonschema:"Who is asked when a call names nobody"`
	TimeoutSeconds int      `json:"timeout_seconds" min:"1" max:"86400" jsonschema:"The deadline of a whole mission"`
	ResultChars    int      `json:"result_chars" min:"1000" max:"30000" jsonschema:"How much of the answers a result over MCP holds"`
	MaxHistoryKB   int      `json:"max_history_kb" min:"1" max:"4096" jsonschema:"How much of a history is sent"`
	AllProjects    bool     `json:"all_projects" jsonschema:"Let a model see the missions of other projects"`
}

// Settings returns the options, and the folder that they or the environment name.
func Settings(call *sdk.Call) (Options, archive.Folder, error) {
	options, err := sdk.Options[Options](call)
	dir := cmp.Or(options.Dir, os.Getenv(DirVariable), "~/claude-command")
	return options, archive.Folder(filepath.Clean(paths.From(call.Dir, paths.ExpandHome(dir)))), err
}
