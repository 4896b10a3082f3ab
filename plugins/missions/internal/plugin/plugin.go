// Package plugin is the manifest of the missions plugin.
package plugin

import (
	"plugdeck/plugins/missions/internal/pages"
	"plugdeck/plugins/missions/internal/tools"
	"plugdeck/sdk"
)

// New returns the plugin's manifest.
func New() sdk.Plugin {
	t := &tools.Tools{}
	return sdk.Plugin{
		Name:         "missions",
		Version:      "0.2.0",
		Description:  "Ask several models at once, and keep what they said",
		Instructions: "For other models' opinions, use the claude_command tools. Attach code with files or diff; do not paste it.",
		Options:      tools.Options{TimeoutSeconds: 600, ResultChars: 30_000, MaxHistoryKB: 200},
		Env:          []string{tools.DirVariable, tools.TemperatureVariable, tools.SessionVariable},
		Models:       true,
		Tools:        toolTable(t),
		Prompts: []sdk.SlashCommand{{
			Name: "ask", Description: "Put a question to other models", Handler: t.AskPrompt,
			Arguments: []sdk.SlashArgument{{Name: "question", Description: "The default is the question at hand"}},
		}, {
			Name: "second-opinion", Description: "Have other models review the current changes", Handler: t.SecondOpinionPrompt,
			Arguments: []sdk.SlashArgument{{Name: "focus", Description: "What to look for, such as security"}},
		}},
		Pages:      pages.All(t),
		Group:      sdk.GroupAsk,
		Suggestion: "Say: get a second opinion on my changes from other models.",
	}
}

func toolTable(t *tools.Tools) []sdk.Tool {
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
		Handler:     sdk.Printed(t.Query, tools.PrintResult), OpenWorld: true,
		Command: asking("query", "mission_prompt", `"GraphQL or REST?" -p openai,gemini --synthesize`),
	}, {
		Name:        "claude_command_brainstorm",
		Description: "Have several models discuss a topic. They share its history, over rounds and later calls.",
		Handler:     sdk.Printed(t.Brainstorm, tools.PrintResult), OpenWorld: true,
		Command: asking("brainstorm", "topic", `"API testing strategies" --rounds 2`),
	}, {
		Name:        "claude_command_recon",
		Description: "Ask several models independently. Each has a private history: pass thread back to continue it.",
		Handler:     sdk.Printed(t.Recon, tools.PrintResult), OpenWorld: true,
		Command: asking("recon", "mission_prompt", `"How could this cache go stale?" -f "cache/*.go"`),
	}, {
		Name: "claude_command_review",
		Description: "Have several models review code, files or a diff. " +
			"Findings are checked against the code and grouped by place. With thread, new code is held against earlier findings.",
		Handler: sdk.Printed(t.Review, tools.PrintResult), OpenWorld: true,
		Command: asking("review", "code", "--diff main...HEAD --focus security"),
	}, {
		Name:        "claude_command_missions_list",
		Description: "List past missions, newest first.",
		Handler:     sdk.Printed(t.List, tools.PrintList), ReadOnly: true,
		Command: sdk.Command{Name: "list", Args: []string{"mission_type"}, Short: limit},
	}, {
		Name:        "claude_command_missions_search",
		Description: "Find past missions whose prompt or answers hold some text, newest first.",
		Handler:     sdk.Printed(t.Search, tools.PrintList), ReadOnly: true,
		Command: sdk.Command{Name: "search", Args: []string{"query"}, Short: limit},
	}, {
		Name:        "claude_command_missions_get",
		Description: "Read a mission or a thread whole, or one provider's answer.",
		Handler:     sdk.Printed(t.Get, tools.PrintMission), ReadOnly: true,
		Command: sdk.Command{Name: "show", Args: []string{"id", "provider"}},
	}, {
		Name:        "claude_command_missions_rebuild_index",
		Description: "Remake the index of missions from their files.",
		Handler:     sdk.Printed(t.Rebuild, tools.PrintRebuilt), Idempotent: true,
		Command: sdk.Command{Name: "rebuild-index"},
	}, {
		Name:        "claude_command_conversations_list",
		Description: "List the threads and brainstorm topics that can be continued, newest first.",
		Handler:     sdk.Printed(t.Conversations, tools.PrintConversations), ReadOnly: true,
		Command: sdk.Command{Name: "conversations"},
	}, {
		Name:        "claude_command_status",
		Description: "Show which model providers are set up, and today's usage.",
		Handler:     sdk.Printed(t.Status, tools.PrintStatus), ReadOnly: true,
		Command: sdk.Command{Name: "status"},
	}}
}
