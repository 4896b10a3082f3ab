// Package plugin is sidecar's manifest: its tools, hooks, jobs and pages.
package plugin

import (
	"context"
	"time"

	"plugdeck/plugins/sidecar/internal/hooks"
	"plugdeck/plugins/sidecar/internal/pages"
	"plugdeck/plugins/sidecar/internal/projectmap"
	"plugdeck/plugins/sidecar/internal/review"
	"plugdeck/plugins/sidecar/internal/setup"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk"
	"plugdeck/sdk/project"
)

// New returns the manifest.
func New() sdk.Plugin {
	return sdk.Plugin{
		Name:         "sidecar",
		Version:      "0.2.0",
		Description:  "Keeps CLAUDE.md and the other instruction files true to the code",
		Instructions: "After moving or deleting files, scripts or symbols, sidecar_scan finds the instructions that went stale.",
		Tools:        toolTable(),
		// A second run of a hook tells nothing twice, and at most asks again for a job.
		Hooks: []sdk.Hook{
			{Event: "UserPromptSubmit", Repeatable: true, Handler: hook(hooks.AtPrompt)},
			{Event: "PostToolUse", Matcher: "Write|Edit|MultiEdit", Repeatable: true, Handler: hook(hooks.AfterEdit)},
			{Event: "PostToolUse", Matcher: "Bash", Repeatable: true, Handler: hook(hooks.AfterCommand)},
			{Event: "PostToolUseFailure", Matcher: "Bash", Repeatable: true, Handler: hook(hooks.AfterCommand)},
			{Event: "Stop", Repeatable: true, Handler: hook(hooks.AtStop)},
		},
		Jobs: []sdk.Job{
			{Name: workspace.ReviewJob, Handler: job(hooks.ReviewIfDue)},
			{Name: workspace.RecheckJob, Debounce: 10 * time.Second, Handler: job(review.Recheck)},
			{Name: workspace.MapJob, Debounce: time.Minute, Handler: job(func(ctx context.Context, w *workspace.Workspace) error {
				_, err := projectmap.Update(ctx, w, false)
				return err
			})},
		},
		Prompts: []sdk.SlashCommand{
			{Name: "review", Description: "Review CLAUDE.md and the other instruction files against the code", Handler: reviewPrompt},
		},
		Pages:      pages.All(),
		Setup:      runSetup,
		Tile:       tile,
		Group:      sdk.GroupInstructions,
		Suggestion: "Ask: is CLAUDE.md still true? It is checked against the code, with no model.",
		Writes:     []string{".claude/.sidecar/", ".claude/project-map.md"},
		Options:    workspace.Defaults(),
		Env:        []string{workspace.ModelVariable, workspace.ClaudeDirVariable},
		Models:     true,
	}
}

type hookHandler[T any] = func(context.Context, T, sdk.Event) (sdk.HookResult, error)

func hook(handle hookHandler[*workspace.Workspace]) hookHandler[*sdk.Call] {
	return func(ctx context.Context, call *sdk.Call, event sdk.Event) (sdk.HookResult, error) {
		w, err := workspace.Open(call)
		if err != nil {
			// Nobody can have switched the hooks on here, and the tools give the reason.
			call.Log.Debug("the hooks are off", "reason", err)
			return sdk.HookResult{}, nil
		}
		return handle(ctx, w, event)
	}
}

func reviewPrompt(ctx context.Context, call *sdk.Call, _ map[string]string) (string, error) {
	w, err := workspace.Open(call)
	if err != nil {
		return "", err
	}
	return review.Prompt(ctx, w)
}

func job(fn func(context.Context, *workspace.Workspace) error) func(context.Context, *sdk.Call) error {
	return func(ctx context.Context, call *sdk.Call) error {
		w, err := workspace.Open(call)
		if err != nil {
			return err
		}
		return fn(ctx, w)
	}
}

const noProject = "This folder is no project: run `plugdeck setup` in each one that sidecar should watch."

func runSetup(ctx context.Context, call *sdk.Call, request sdk.SetupRequest) (sdk.SetupResult, error) {
	if project.Scannable(call.Project) != nil {
		return sdk.SetupResult{Notes: []string{noProject}}, nil
	}
	w, err := workspace.Open(call)
	if err != nil {
		return sdk.SetupResult{}, err
	}
	return setup.Run(ctx, w, request.DryRun)
}
