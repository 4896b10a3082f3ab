// Package plugin has the manifest of ops-history: its tools, hooks, jobs and page.
package plugin

import (
	"context"
	"slices"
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
		Instructions: "To undo a prompt, an edit, or what a shell command did to files or to git, use rollbackOperations, not git. " +
			"For what was said or decided in earlier sessions, use searchConversations.",
		Options: stores.Defaults(),
		Env:     []string{tools.SessionVariable, "CLAUDE_CODE_PROJECT_DIR_NAME"},
		Tools:   slices.Concat(readingTools(t), promptTools(t), changingTools(t)),
		Prompts: slashCommands(),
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
		Pages:      []sdk.Page{pages.History(t)},
		Doctor:     t.Doctor,
		Tile:       t.Tile,
		Group:      sdk.GroupUndo,
		Suggestion: "Have Claude change or delete something, and then say: undo that.",
		Close:      databases.Close,
	}
}

func slashCommands() []sdk.SlashCommand {
	says := func(text string) func(context.Context, *sdk.Call, map[string]string) (string, error) {
		return func(context.Context, *sdk.Call, map[string]string) (string, error) { return text, nil }
	}
	return []sdk.SlashCommand{
		{
			Name: "undo", Description: "Take back what the last prompt did",
			Handler: says("Undo what my last prompt did. Preview it with rollbackOperations and the prompt \"last\". Apply it unless it is " +
				"blocked, is from another session, is not my last prompt, or sets something apart as unnamed: then tell me, and ask. " +
				"Then say in a line what was taken back. Do not use git or edit files to undo it."),
		},
		{
			Name: "changes", Description: "Show what this session has changed",
			Handler: says("Show me what this session has changed. Call listPrompts and showChanges, and give a short list of the prompts " +
				"with their files and counts of lines. Change nothing."),
		},
		{
			Name: "recall", Description: "Find what was said or decided in earlier sessions",
			Arguments: []sdk.SlashArgument{{Name: "question", Description: "The default is the subject at hand"}},
			Handler: says("Find out what earlier sessions said on the question that I typed after this command or, if there is none, on the " +
				"subject at hand. Use searchConversations, and read the best hits with showConversation. Answer with their dates."),
		},
	}
}
