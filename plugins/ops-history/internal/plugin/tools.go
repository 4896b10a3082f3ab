package plugin

import (
	"plugdeck/plugins/ops-history/internal/tools"
	"plugdeck/sdk"
)

func limitFlag() map[string]string  { return map[string]string{"limit": "n"} }
func outputFlag() map[string]string { return map[string]string{"output": "o"} }

// readingTools show operations.
func readingTools(t *tools.Tools) []sdk.Tool {
	return []sdk.Tool{
		{
			Name: "listFileChanges",
			Description: "List the files that edits and shell commands created, updated or deleted, newest first. " +
				"The default scope is this session.",
			Handler: sdk.Printed(t.ListFileChanges, tools.PrintFileChanges), ReadOnly: true, AlwaysLoad: true,
			Command: sdk.Command{Name: "changes", Args: []string{"filePath"}, Short: limitFlag(), Example: `plugdeck ops-history changes "**/*.go"`},
		},
		{
			Name: "listBashHistory",
			Description: "List shell commands with their exit codes, newest first. exitCode is null when unknown. " +
				"The default scope is this session.",
			Handler: sdk.Printed(t.ListBashHistory, tools.PrintBashHistory), ReadOnly: true,
			Command: sdk.Command{Name: "commands", Short: limitFlag(), Example: "plugdeck ops-history commands --scope all -n 20"},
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
			Name:        "showFileVersion",
			Description: "Show a file as it was before or after an operation (id), or at a time.",
			Handler:     sdk.Printed(t.ShowFileVersion, tools.PrintFileVersion), ReadOnly: true,
		},
		{
			Name:        "saveFileVersion",
			Description: "Show a file as it was before or after an operation or at a time, or save its exact bytes.",
			Handler:     sdk.Printed(t.SaveFileVersion, tools.PrintFileVersion), PeopleOnly: true,
			Command: sdk.Command{
				Name: "version", Args: []string{"filePath"}, Short: outputFlag(),
				Example: "plugdeck ops-history version notes.txt --at 2h -o notes.old.txt",
			},
		},
		{
			Name: "searchOperations",
			Description: "Search past tool calls by command, path, error text, text written and the prompt behind them, best first. " +
				"The default scope is the project. The tool Outside holds changes that no call made.",
			Handler: sdk.Printed(t.SearchOperations, tools.PrintSearchResult), ReadOnly: true,
			Command: sdk.Command{
				Name: "search", Args: []string{"query"}, Short: limitFlag(),
				Example: `plugdeck ops-history search "connection refused" --status failed`,
			},
		},
		{
			Name:        "listSessions",
			Description: "List Claude Code sessions with their first prompt and counts of changes and failures, newest first.",
			Handler:     sdk.Printed(t.ListSessions, tools.PrintSessions), ReadOnly: true,
			Command: sdk.Command{Name: "sessions", Short: limitFlag()},
		},
		{
			Name:        "explainFailure",
			Description: "For a failed command, show when it last passed and which files changed in between.",
			Handler:     sdk.Printed(t.ExplainFailure, tools.PrintExplanation), ReadOnly: true,
			Command: sdk.Command{Name: "explain", Args: []string{"id"}},
		},
	}
}

// promptTools show the history by what the user typed.
func promptTools(t *tools.Tools) []sdk.Tool {
	return []sdk.Tool{
		{
			Name: "listPrompts",
			Description: "List the user's prompts with what each changed and whether it was undone, newest first. " +
				"The default scope is this session.",
			Handler: sdk.Printed(t.ListPrompts, tools.PrintPrompts), ReadOnly: true,
			Command: sdk.Command{Name: "prompts", Short: limitFlag()},
		},
		{
			Name:        "showChanges",
			Description: "Show the net change of a prompt, a session, or since a point: counts by file, and diffs on request.",
			Handler:     sdk.Printed(t.ShowChanges, tools.PrintChanges), ReadOnly: true,
		},
		{
			Name:        "saveChanges",
			Description: "Show the net change of a prompt, a session, or since a point, or save it as a patch.",
			Handler:     sdk.Printed(t.SaveChanges, tools.PrintChanges), PeopleOnly: true,
			Command: sdk.Command{
				Name: "diff", Args: []string{"filePath"}, Short: outputFlag(), Example: "plugdeck ops-history diff --prompt last",
			},
		},
		{
			Name:        "blameFile",
			Description: "Show which operation and prompt wrote each line of a file. Lines that the agent did not write are left out.",
			Handler:     sdk.Printed(t.BlameFile, tools.PrintBlame), ReadOnly: true,
			Command: sdk.Command{Name: "blame", Args: []string{"filePath"}, Example: "plugdeck ops-history blame main.go --line 40"},
		},
		{
			Name: "searchConversations",
			Description: "Search what the user and the agent said in this project's sessions, such as an earlier decision. " +
				"Gives the best exchange of each session. A date in the query counts.",
			Handler: sdk.Printed(t.SearchConversations, tools.PrintRecall), ReadOnly: true,
			Command: sdk.Command{
				Name: "recall", Args: []string{"query"}, Short: limitFlag(),
				Example: `plugdeck ops-history recall "what did we decide about the queue"`,
			},
		},
		{
			Name:        "showConversation",
			Description: "Read a prompt with its reply, or a whole session.",
			Handler:     sdk.Printed(t.ShowConversation, tools.PrintConversation), ReadOnly: true,
			Command: sdk.Command{Name: "conversation", Args: []string{"prompt"}},
		},
	}
}

// changingTools write files, or forget history.
func changingTools(t *tools.Tools) []sdk.Tool {
	return []sdk.Tool{
		{
			Name: "rollbackOperations",
			Description: "Undo a prompt, an edit or a shell command: files and git's state go back, wholly or not at all, and later changes stay. " +
				"Previews unless apply is true. Give prompt, id or since. To redo, pass the rollbackId as id.",
			Handler: sdk.Printed(t.RollbackOperations, tools.PrintRollback), Destructive: true, AlwaysLoad: true,
			Command: sdk.Command{Name: "rollback", Args: []string{"id"}, Example: "plugdeck ops-history rollback --since 30m --apply"},
		},
		{
			Name:        "undoOperations",
			Description: "Take back the project's last change, a prompt or an operation, after a preview and a question.",
			Handler:     sdk.Printed(t.UndoOperations, tools.PrintRollback), Destructive: true, PeopleOnly: true,
			Command: sdk.Command{Name: "undo", TopLevel: "undo", Args: []string{"id"}, Example: "plugdeck undo --prompt last"},
		},
		{
			Name:        "redoOperations",
			Description: "Bring back what the last undo took away, after a preview and a question.",
			Handler:     sdk.Printed(t.RedoOperations, tools.PrintRollback), Destructive: true, PeopleOnly: true,
			Command: sdk.Command{Name: "redo", TopLevel: "redo"},
		},
		{
			Name:        "purgeHistory",
			Description: "Forget a project, a session or a period for good, with its conversations and captured files.",
			Handler:     sdk.Printed(t.PurgeHistory, tools.PrintPurged), Destructive: true, PeopleOnly: true,
			Command: sdk.Command{Name: "purge", Example: "plugdeck ops-history purge --project . --until 30d"},
		},
	}
}
