// Package opshistory is the plugin that shows and undoes what Claude Code did.
// It exports the plugin, and the input and result of each tool.
package opshistory

import (
	"time"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/sdk"
)

// Options is the plugin's configuration. A project's own file can set none of it.
type Options struct {
	AllProjects  bool `json:"all_projects" jsonschema:"Let a model see the history of other projects"`
	Capture      bool `json:"capture" jsonschema:"Keep the files that edits and commands change"`
	KeepDays     int  `json:"keep_days" min:"1" max:"36500" jsonschema:"How long captured versions are kept"`
	MaxStoreMB   int  `json:"max_store_mb" min:"1" max:"100000000" jsonschema:"The most that captured versions take, compressed"`
	MaxFileMB    int  `json:"max_file_mb" min:"1" max:"256" jsonschema:"The largest file that is captured"`
	MaxIgnoredKB int  `json:"max_ignored_kb" min:"0" max:"262144" jsonschema:"The largest git-ignored file that is captured around a command"`
	MaxFiles     int  `json:"max_files" min:"1" jsonschema:"The most files and folders that a project may have for its commands to be captured"`
}

func (o Options) limits() capture.Limits {
	return capture.Limits{
		FileSize: int64(o.MaxFileMB) << 20, IgnoredFileSize: int64(o.MaxIgnoredKB) << 10, Files: o.MaxFiles,
		StoreSize: int64(o.MaxStoreMB) << 20, Keep: time.Duration(o.KeepDays) * 24 * time.Hour,
	}
}

// Plugin returns the plugin, ready for [sdk.Serve].
func Plugin() sdk.Plugin {
	s := new(service)
	const changing = "Bash|Write|Edit|MultiEdit|NotebookEdit"
	return sdk.Plugin{
		Name:         "ops-history",
		Version:      "0.1.0",
		Description:  "See and undo what Claude Code did, shell commands included",
		Instructions: "To undo an edit or what a shell command did to files, find its id with listFileChanges and use rollbackOperations, not git.",
		Options:      Options{Capture: true, KeepDays: 90, MaxStoreMB: 2048, MaxFileMB: 20, MaxIgnoredKB: 1024, MaxFiles: 200_000},
		Env:          []string{sessionVariable, "CLAUDE_CODE_PROJECT_DIR_NAME"},
		Tools:        tools(s),
		Hooks: []sdk.Hook{
			{Event: "SessionStart", Handler: s.sessionStart},
			{Event: "PreToolUse", Matcher: changing, Handler: s.aroundTool},
			{Event: "PostToolUse", Matcher: changing, Handler: s.aroundTool},
			{Event: "PostToolUseFailure", Matcher: changing, Handler: s.aroundTool},
			{Event: "Stop", Handler: s.stop},
		},
		Jobs: []sdk.Job{
			{Name: snapshotJob, Handler: s.snapshot},
			{Name: indexJob, Global: true, Debounce: 30 * time.Second, Deadline: time.Hour, Handler: s.maintain},
		},
		Pages: []sdk.Page{historyPage(s)},
		Close: s.close,
	}
}

func tools(s *service) []sdk.Tool {
	return []sdk.Tool{
		{
			Name:        "listFileChanges",
			Description: "List the files that edits and shell commands created, updated or deleted, newest first. The default scope is this session.",
			Handler:     tool(s, (*view).listFileChanges), ReadOnly: true,
			Command: sdk.Command{Name: "changes", Args: []string{"filePath"}, Short: map[string]string{"limit": "n"}, Example: `plugdeck ops-history changes "**/*.go"`},
		},
		{
			Name:        "listBashHistory",
			Description: "List shell commands with their exit codes, newest first. exitCode is null when unknown. The default scope is this session.",
			Handler:     tool(s, (*view).listBashHistory), ReadOnly: true,
			Command: sdk.Command{Name: "commands", Short: map[string]string{"limit": "n"}, Example: "plugdeck ops-history commands --scope all -n 20"},
		},
		{
			Name:        "showBashResult",
			Description: "Show a shell command's output and exit code.",
			Handler:     tool(s, (*view).showBashResult), ReadOnly: true,
			Command: sdk.Command{Name: "output", Args: []string{"id"}},
		},
		{
			Name:        "showOperationDiff",
			Description: "Show what an edit, a shell command or a rollback changed, as a unified diff.",
			Handler:     tool(s, (*view).showOperationDiff), ReadOnly: true,
			Command: sdk.Command{Name: "show", Args: []string{"id"}},
		},
		{
			Name: "rollbackOperations",
			Description: "Put files back as they were before edits or shell commands, byte for byte or not at all. Previews unless apply is true. " +
				"Give id or since. Never changes git's HEAD or index. To redo, pass the rollbackId as id.",
			Handler: tool(s, (*view).rollbackOperations), Destructive: true,
			Command: sdk.Command{Name: "rollback", Args: []string{"id"}, Example: "plugdeck ops-history rollback --since 30m --apply"},
		},
		{
			Name:        "undoOperations",
			Description: "Preview a rollback, ask, and apply it. Without an id or --since, it takes back the project's last change.",
			Handler:     tool(s, (*view).undoOperations), Destructive: true, PeopleOnly: true,
			Command: sdk.Command{Name: "undo", Args: []string{"id"}, Example: "plugdeck ops-history undo"},
		},
		{
			Name:        "showFileVersion",
			Description: "Show a file as it was before or after an operation (id), or at a time.",
			Handler:     tool(s, (*view).showFileVersion), ReadOnly: true,
		},
		{
			Name:        "saveFileVersion",
			Description: "Show a file as it was before or after an operation or at a time, or save its exact bytes.",
			Handler:     tool(s, (*view).saveFileVersion), PeopleOnly: true,
			Command: sdk.Command{
				Name: "version", Args: []string{"filePath"}, Short: map[string]string{"output": "o"},
				Example: "plugdeck ops-history version notes.txt --at 2h -o notes.old.txt",
			},
		},
		{
			Name: "searchOperations",
			Description: "Search past tool calls by command, path, error text and the prompt behind them, best first. " +
				"The default scope is the project. The tool Outside holds changes that no call made.",
			Handler: tool(s, (*view).searchOperations), ReadOnly: true,
			Command: sdk.Command{Name: "search", Args: []string{"query"}, Short: map[string]string{"limit": "n"}, Example: `plugdeck ops-history search "connection refused" --status failed`},
		},
		{
			Name:        "listSessions",
			Description: "List Claude Code sessions with their first prompt and counts of changes and failures, newest first.",
			Handler:     tool(s, (*view).listSessions), ReadOnly: true,
			Command: sdk.Command{Name: "sessions", Short: map[string]string{"limit": "n"}},
		},
		{
			Name:        "explainFailure",
			Description: "For a failed command, show when it last passed and which files changed in between.",
			Handler:     tool(s, (*view).explainFailure), ReadOnly: true,
			Command: sdk.Command{Name: "explain", Args: []string{"id"}},
		},
		{
			Name:        "purgeHistory",
			Description: "Forget a project, a session or a period for good, with its captured files.",
			Handler:     tool(s, (*view).purgeHistory), Destructive: true, PeopleOnly: true,
			Command: sdk.Command{Name: "purge", Example: "plugdeck ops-history purge --project . --until 30d"},
		},
	}
}
