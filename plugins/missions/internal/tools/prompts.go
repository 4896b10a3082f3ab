package tools

import (
	"context"
	"fmt"
	"strings"

	"plugdeck/sdk"
)

// maxArgument is the size in bytes of the longest argument of a slash command.
const maxArgument = 20_000

// AskPrompt is the text of the slash command ask.
func (t *Tools) AskPrompt(ctx context.Context, call *sdk.Call, arguments map[string]string) (string, error) {
	return prompt(ctx, call, arguments["question"],
		"Put my question to other models with claude_command_recon. It is the text that I typed after this command or, "+
			"if there is none, the question that we are working on. They cannot see this conversation: make mission_prompt stand alone, "+
			"and attach the code that matters with files or diff. Then tell me where they agree, where they differ, and what you think.")
}

// SecondOpinionPrompt is the text of the slash command second-opinion.
func (t *Tools) SecondOpinionPrompt(ctx context.Context, call *sdk.Call, arguments map[string]string) (string, error) {
	return prompt(ctx, call, arguments["focus"],
		"Have other models review the current changes: call claude_command_review with diff set to HEAD or, if everything is committed, "+
			"to this branch's range, such as main...HEAD. Any text that I typed after this command is the focus. "+
			"If these changes were reviewed earlier in this conversation, pass that thread, and tell me which findings are mended "+
			"and which remain. Check each finding against the code, tell me which you agree with, and change nothing yet.")
}

// prompt adds to a task what the user typed, and whom to ask.
func prompt(ctx context.Context, call *sdk.Call, typed, task string) (string, error) {
	if len(typed) > maxArgument {
		return "", fmt.Errorf("the text has %d bytes, and the limit is %d", len(typed), maxArgument)
	}
	options, _, err := Settings(call)
	if err != nil {
		return "", err
	}
	known, err := call.Models.Providers(ctx)
	if err != nil {
		return "", err
	}
	if ready := readyProviders(known); len(ready) == 0 {
		return "", nobodyReady(known, nil)
	} else if len(DefaultProviders(options, known)) == 0 {
		task += " No provider is asked by default. Unless I have named some, ask me which to use of: " + strings.Join(ready, ", ") + "."
	}
	if !blank(typed) {
		task += "\n\nClaude Code passes on only the first word of my text here, so take the whole from my command if it has more:\n" + typed
	}
	return task, nil
}
