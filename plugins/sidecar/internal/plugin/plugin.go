// Package plugin is sidecar's manifest: its tools, hooks, jobs and pages.
package plugin

import (
	"context"
	"encoding/json"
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
		Version:      "0.1.0",
		Description:  "Keeps CLAUDE.md and the other instruction files true to the code",
		Instructions: "After moving or deleting files, scripts or symbols, sidecar_scan finds the instructions that went stale.",
		Tools:        toolTable(),
		Hooks: []sdk.Hook{
			{Event: "UserPromptSubmit", Handler: hook(prompted)},
			{Event: "PostToolUse", Matcher: "Write|Edit|MultiEdit", Handler: hook(edited)},
		},
		Jobs: []sdk.Job{
			{Name: workspace.ReviewJob, Handler: job(hooks.ReviewIfDue)},
			{Name: workspace.RecheckJob, Debounce: time.Minute, Handler: job(review.Recheck)},
			{Name: workspace.MapJob, Debounce: time.Minute, Handler: job(func(ctx context.Context, w *workspace.Workspace) error {
				_, err := projectmap.Update(ctx, w, false)
				return err
			})},
		},
		Pages:   pages.All(),
		Setup:   runSetup,
		Writes:  []string{".claude/.sidecar/", ".claude/project-map.md"},
		Options: workspace.Defaults(),
		Env:     []string{workspace.ModelVariable, workspace.ClaudeDirVariable},
		Models:  true,
	}
}

func hook(fn func(context.Context, *workspace.Workspace, sdk.Event) (string, error)) func(context.Context, *sdk.Call, sdk.Event) (sdk.HookResult, error) {
	return func(ctx context.Context, call *sdk.Call, event sdk.Event) (sdk.HookResult, error) {
		w, err := workspace.Open(call)
		if err != nil {
			// Nobody can have switched the hooks on here, and the tools give the reason.
			call.Log.Debug("the hooks are off", "reason", err)
			return sdk.HookResult{}, nil
		}
		text, err := fn(ctx, w, event)
		return sdk.HookResult{Context: text}, err
	}
}

func prompted(ctx context.Context, w *workspace.Workspace, _ sdk.Event) (string, error) {
	return hooks.Prompted(ctx, w)
}

func edited(ctx context.Context, w *workspace.Workspace, event sdk.Event) (string, error) {
	var input struct {
		FilePath string `json:"file_path"`
	}
	_ = json.Unmarshal(event.ToolInput, &input) // an edit to an unknown file still counts
	return "", hooks.Edited(ctx, w, input.FilePath)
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

func runSetup(ctx context.Context, call *sdk.Call, request sdk.SetupRequest) (sdk.SetupResult, error) {
	if project.Scannable(call.Project) != nil {
		return sdk.SetupResult{Notes: []string{"This folder is no project: run `plugdeck setup` in each one that sidecar should watch."}}, nil
	}
	w, err := workspace.Open(call)
	if err != nil {
		return sdk.SetupResult{}, err
	}
	return setup.Run(ctx, w, request.DryRun)
}
