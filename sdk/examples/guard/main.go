// Command guard is a plugin that stops Claude Code from forcing a git push.
package main

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"

	"plugdeck/sdk"
)

// forcedPush matches git push with --force, -f or a +refspec, within one command of a line.
// It is a seat belt and no lock: an alias or a script gets past it.
var forcedPush = regexp.MustCompile(`\bgit\b[^;&|\n]*\spush\b[^;&|\n]*\s["']?(--force|-[a-z]*f[a-z]*(\s|$|[;&|"')])|\+\S)`)

func beforeCommand(_ context.Context, _ *sdk.Call, event sdk.Event) (sdk.HookResult, error) {
	var input struct {
		Command string `json:"command"`
	}
	if err := json.Unmarshal(event.ToolInput, &input); err != nil {
		return sdk.HookResult{}, err
	}
	if joined := strings.ReplaceAll(input.Command, "\\\n", " "); !forcedPush.MatchString(joined) {
		return sdk.HookResult{}, nil
	}
	return sdk.HookResult{Decision: sdk.Deny, Reason: "A forced push can destroy other people's commits. Push without force."}, nil
}

func plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:        "guard",
		Description: "Denies a forced push",
		Hooks:       []sdk.Hook{{Event: "PreToolUse", Matcher: "Bash", Handler: beforeCommand, Repeatable: true}},
	}
}

func main() { sdk.Serve(plugin()) }
