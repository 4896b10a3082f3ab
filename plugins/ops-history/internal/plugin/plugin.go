// Package plugin has the manifest of ops-history: its tools, hooks, jobs and page.
package plugin

import (
	"context"
	"time"

	"plugdeck/plugins/ops-history/internal/hooks"
	"plugdeck/plugins/ops-history/internal/pages"
	"plugdeck/plugins/ops-history/internal/stores"
	"plugdeck/plugins/ops-history/internal/tools"
	"plugdeck/sdk"
)

// New returns the plugin, ready for [sdk.Serve].
func New() sdk.Plugin {
	databases := new(stores.Stores)
	t, h := &tools.Tools{Stores: databases}, &hooks.Hooks{Stores: databases}
	return sdk.Plugin{
		Name:        "ops-history",
		Version:     "0.2.0",
		Description: "See and undo what Claude Code did, shell commands included",
		Instructions: "To undo an edit, or what a shell command did to files or to git, find its id with listFileChanges " +
			"and use rollbackOperations, not git.",
		Options: stores.Defaults(),
		Env:     []string{tools.SessionVariable, "CLAUDE_CODE_PROJECT_DIR_NAME"},
		Tools:   table(t),
		Prompts: []sdk.SlashCommand{{Name: "undo", Description: "Take back what Claude Code last did", Handler: undoPrompt}},
		Hooks: []sdk.Hook{
			{Event: "SessionStart", Handler: h.SessionStart, Repeatable: true},
			{Event: "PreToolUse", Matcher: hooks.Changing, Handler: h.AroundTool, Repeatable: true},
			{Event: "PostToolUse", Matcher: hooks.Changing, Handler: h.AroundTool, Repeatable: true},
			{Event: "PostToolUseFailure", Matcher: hooks.Changing, Handler: h.AroundTool, Repeatable: true},
			{Event: "Stop", Handler: h.Stop, Repeatable: true},
		},
		Jobs: []sdk.Job{
			{Name: hooks.SnapshotJob, Deadline: time.Hour, Handler: t.Snapshot},
			{Name: hooks.IndexJob, Global: true, Debounce: 30 * time.Second, Deadline: time.Hour, Handler: t.Maintain},
		},
		Pages:  []sdk.Page{pages.History(t)},
		Doctor: t.Doctor,
		Close:  databases.Close,
	}
}

func undoPrompt(context.Context, *sdk.Call, map[string]string) (string, error) {
	return "Undo the last change. Find it with listFileChanges, preview it with rollbackOperations, and apply it unless it is blocked " +
		"or sets files apart as unnamed. Then say in a line what was taken back. Do not use git or edit files to undo it.", nil
}

func table(t *tools.Tools) []sdk.Tool {
	return []sdk.Tool{
		{
			Name:        "listFileChanges",
			Description: "List the files that edits and shell commands created, updated or deleted, newest first. The default scope is this session.",
			Handler:     sdk.Printed(t.ListFileChanges, tools.PrintFileChanges), ReadOnly: true,
			Command: sdk.Command{Name: "changes", Args: []string{"filePath"}, Short: map[string]string{"limit": "n"}, Example: `plugdeck ops-history changes "**/*.go"`},
		},
		{
			Name:        "listBashHistory",
			Description: "List shell commands with their exit codes, newest first. exitCode is null when unknown. The default scope is this session.",
			Handler:     sdk.Printed(t.ListBashHistory, tools.PrintBashHistory), ReadOnly: true,
			Command: sdk.Command{Name: "commands", Short: map[string]string{"limit": "n"}, Example: "plugdeck ops-history commands --scope all -n 20"},
		},
		{
			Name:        "showBashResult",
			Description: "Show a shell command's output and exit code.",
			Handler:     sdk.Printed(t.ShowBashResult, tools.PrintBashResult), ReadOnly: true,
			Command: sdk.Command{Name: "output", Args: []string{"id"}},
		},
		{
			Name:        "showOperationDiff",
			Description: "Show what an edit, a shell command or a rollback changed, as a unified diff.",
			Handler:     sdk.Printed(t.ShowOperationDiff, tools.PrintOperationDiff), ReadOnly: true,
			Command: sdk.Command{Name: "show", Args: []string{"id"}},
		},
		{
			Name: "rollbackOperations",
			Description: "Put files and git's state back as they were before edits or shell commands, exactly or not at all. " +
				"Previews unless apply is true. Give id or since. To redo, pass the rollbackId as id.",
			Handler: sdk.Printed(t.RollbackOperations, tools.PrintRollback), Destructive: true,
			Command: sdk.Command{Name: "rollback", Args: []string{"id"}, Example: "plugdeck ops-history rollback --since 30m --apply"},
		},
		{
			Name:        "undoOperations",
			Description: "Preview a rollback, ask, and apply it. Without an id or --since, it takes back the project's last change.",
			Handler:     sdk.Printed(t.UndoOperations, tools.PrintRollback), Destructive: true, PeopleOnly: true,
			Command: sdk.Command{Name: "undo", Args: []string{"id"}, Example: "plugdeck ops-history undo"},
		},
		{
			Name:        "showFileVersion",
			Description: "Show a file as it was before or after an operation (id), or at a time.",
			Handler:     sdk.Printed(t.ShowFileVersion, tools.PrintFileVersion), ReadOnly: true,
		},
		{
			Name:        "saveFileVersion",
			Description: "Show a file as it was before or after an operation or at a time, or save its exact bytes.",
			Handler:     sdk.Printed(t.SaveFileVersion, tools.PrintFileVersion), PeopleOnly: true,
			Command: sdk.Command{
				Name: "version", Args: []string{"filePath"}, Short: map[string]string{"output": "o"},
				Example: "plugdeck ops-history version notes.txt --at 2h -o notes.old.txt",
			},
		},
		{
			Name: "searchOperations",
			Description: "Search past tool calls by command, path, error text and the prompt behind them, best first. " +
				"The default scope is the project. The tool Outside holds changes that no call made.",
			Handler: sdk.Printed(t.SearchOperations, tools.PrintSearchResult), ReadOnly: true,
			Command: sdk.Command{Name: "search", Args: []string{"query"}, Short: map[string]string{"limit": "n"}, Example: `plugdeck ops-history search "connection refused" --status failed`},
		},
		{
			Name:        "listSessions",
			Description: "List Claude Code sessions with their first prompt and counts of changes and failures, newest first.",
			Handler:     sdk.Printed(t.ListSessions, tools.PrintSessions), ReadOnly: true,
			Command: sdk.Command{Name: "sessions", Short: map[string]string{"limit": "n"}},
		},
		{
			Name:        "explainFailure",
			Description: "For a failed command, show when it last passed and which files changed in between.",
			Handler:     sdk.Printed(t.ExplainFailure, tools.PrintExplanation), ReadOnly: true,
			Command: sdk.Command{Name: "explain", Args: []string{"id"}},
		},
		{
			Name:        "purgeHistory",
			Description: "Forget a project, a session or a period for good, with its captured files.",
			Handler:     sdk.Printed(t.PurgeHistory, tools.PrintPurged), Destructive: true, PeopleOnly: true,
			Command: sdk.Command{Name: "purge", Example: "plugdeck ops-history purge --project . --until 30d"},
		},
	}
}
