// Package missions is the plugin that asks several models at once and keeps
// what they said. It exports the plugin, and the input and result of each tool.
package missions

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"plugdeck/plugins/missions/internal/archive"
	"plugdeck/sdk"
	"plugdeck/sdk/project"
)

const (
	dirVariable         = "CONVERSATIONS_DIR"
	temperatureVariable = "DEFAULT_TEMPERATURE"
	sessionVariable     = "CLAUDE_CODE_SESSION_ID"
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

// settings returns the options, and the folder that they or the environment name.
func settings(call *sdk.Call) (Options, archive.Folder, error) {
	options, err := sdk.Options[Options](call)
	dir := cmp.Or(options.Dir, os.Getenv(dirVariable), "~/claude-command")
	if dir == "~" || strings.HasPrefix(dir, "~/") {
		dir = os.Getenv("HOME") + dir[1:]
	} else if !filepath.IsAbs(dir) {
		dir = filepath.Join(call.Dir, dir)
	}
	return options, archive.Folder(filepath.Clean(dir)), err
}

// scopeOf returns the caller's project and what the caller may see. The worktrees of a
// repository are one project, named for the main one, so that missions outlive a removed worktree.
func scopeOf(call *sdk.Call, options Options) archive.Scope {
	scope := archive.Scope{Project: call.Project, All: call.Door != sdk.DoorMCP || options.AllProjects}
	if own, common := project.GitDirs(call.Project); own != common {
		scope.Project = strings.TrimSuffix(common, "/.git")
	}
	return scope
}

// Plugin returns the plugin's manifest.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:         "missions",
		Version:      "0.1.0",
		Description:  "Ask several models at once, and keep what they said",
		Instructions: "For other models' opinions, use the claude_command tools. Attach code with files or diff; do not paste it.",
		Options:      Options{TimeoutSeconds: 600, ResultChars: 30_000, MaxHistoryKB: 200},
		Env:          []string{dirVariable, temperatureVariable, sessionVariable},
		Models:       true,
		Tools:        tools(),
		Pages:        []sdk.Page{page()},
	}
}

func tools() []sdk.Tool {
	asking := func(name, argument, example string) sdk.Command {
		return sdk.Command{
			Name: name, Args: []string{argument}, Stdin: argument, Short: map[string]string{"providers": "p", "files": "f"},
			Example: "plugdeck missions " + name + " " + example,
		}
	}
	limit := map[string]string{"limit": "n"}
	return []sdk.Tool{{
		Name:        "claude_command_query",
		Description: "Ask several models one question at once, with no history.",
		Handler:     sdk.Func(query), OpenWorld: true,
		Command: asking("query", "mission_prompt", `"GraphQL or REST?" -p openai,gemini --synthesize`),
	}, {
		Name:        "claude_command_brainstorm",
		Description: "Have several models discuss a topic. They share its history, over rounds and later calls.",
		Handler:     sdk.Func(brainstorm), OpenWorld: true,
		Command: asking("brainstorm", "topic", `"API testing strategies" --rounds 2`),
	}, {
		Name:        "claude_command_recon",
		Description: "Ask several models independently. Each has a private history: pass thread back to continue it.",
		Handler:     sdk.Func(recon), OpenWorld: true,
		Command: asking("recon", "mission_prompt", `"How could this cache go stale?" -f "cache/*.go"`),
	}, {
		Name: "claude_command_review",
		Description: "Have several models review code, files or a diff. " +
			"Findings are checked against the code and grouped by place. With thread, code is a follow-up.",
		Handler: sdk.Func(reviewCode), OpenWorld: true,
		Command: asking("review", "code", "--diff main...HEAD --focus security"),
	}, {
		Name:        "claude_command_missions_list",
		Description: "List past missions, newest first.",
		Handler:     sdk.Func(list), ReadOnly: true,
		Command: sdk.Command{Name: "list", Args: []string{"mission_type"}, Short: limit},
	}, {
		Name:        "claude_command_missions_search",
		Description: "Find past missions whose prompt or answers hold some text, newest first.",
		Handler:     sdk.Func(search), ReadOnly: true,
		Command: sdk.Command{Name: "search", Args: []string{"query"}, Short: limit},
	}, {
		Name:        "claude_command_missions_get",
		Description: "Read a mission whole, or one provider's answer.",
		Handler:     sdk.Func(get), ReadOnly: true,
		Command: sdk.Command{Name: "show", Args: []string{"id", "provider"}},
	}, {
		Name:        "claude_command_missions_rebuild_index",
		Description: "Remake the index of missions from their files.",
		Handler:     sdk.Func(rebuild), Idempotent: true,
		Command: sdk.Command{Name: "rebuild-index"},
	}, {
		Name:        "claude_command_conversations_list",
		Description: "List the threads and brainstorm topics that can be continued, newest first.",
		Handler:     sdk.Func(conversations), ReadOnly: true,
		Command: sdk.Command{Name: "conversations"},
	}, {
		Name:        "claude_command_status",
		Description: "Show which model providers are set up, and today's usage.",
		Handler:     sdk.Func(status), ReadOnly: true,
		Command: sdk.Command{Name: "status"},
	}}
}
