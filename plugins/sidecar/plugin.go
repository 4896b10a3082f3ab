// Package sidecar is the plugin that keeps CLAUDE.md true. It checks a project's
// instruction files against its code and history, turns findings into tasks,
// mends them, and keeps a map of the project. A model is optional.
package sidecar

import (
	"context"
	"encoding/json"
	"time"

	"plugdeck/plugins/sidecar/internal/keeper"
	"plugdeck/plugins/sidecar/internal/pages"
	"plugdeck/sdk"
	"plugdeck/sdk/project"
)

// Options is the plugin's configuration.
type Options = keeper.Options

// Plugin returns the manifest.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:         "sidecar",
		Version:      "0.1.0",
		Description:  "Keeps CLAUDE.md and the other instruction files true to the code",
		Instructions: "After moving or deleting files, scripts or symbols, sidecar_scan finds the instructions that went stale.",
		Tools:        tools(),
		Hooks: []sdk.Hook{
			{Event: "UserPromptSubmit", Handler: hook(prompted)},
			{Event: "PostToolUse", Matcher: "Write|Edit|MultiEdit", Handler: hook(edited)},
		},
		Jobs: []sdk.Job{
			{Name: keeper.ReviewJob, Handler: job((*keeper.Keeper).ReviewIfDue)},
			{Name: keeper.RecheckJob, Debounce: time.Minute, Handler: job((*keeper.Keeper).Recheck)},
			{Name: keeper.MapJob, Debounce: time.Minute, Handler: job(func(k *keeper.Keeper, ctx context.Context) error {
				_, err := k.Map(ctx, false)
				return err
			})},
		},
		Pages:   pages.All(),
		Setup:   setup,
		Writes:  []string{".claude/.sidecar/", ".claude/project-map.md"},
		Options: keeper.Defaults(),
		Env:     []string{keeper.ModelVariable, keeper.ClaudeDirVariable},
		Models:  true,
	}
}

// handler gives fn the keeper of the call's project.
func handler[In, Out any](fn func(context.Context, *sdk.Call, *keeper.Keeper, In) (Out, error)) sdk.Handler {
	return sdk.Func(func(ctx context.Context, call *sdk.Call, in In) (out Out, err error) {
		k, err := keeper.Open(call)
		if err != nil {
			return out, err
		}
		return fn(ctx, call, k, in)
	})
}

func hook(fn func(context.Context, *keeper.Keeper, sdk.Event) (string, error)) func(context.Context, *sdk.Call, sdk.Event) (sdk.HookResult, error) {
	return func(ctx context.Context, call *sdk.Call, event sdk.Event) (sdk.HookResult, error) {
		k, err := keeper.Open(call)
		if err != nil {
			// Nobody can have switched the hooks on here, and the tools give the reason.
			call.Log.Debug("the hooks are off", "reason", err)
			return sdk.HookResult{}, nil
		}
		text, err := fn(ctx, k, event)
		return sdk.HookResult{Context: text}, err
	}
}

func prompted(ctx context.Context, k *keeper.Keeper, _ sdk.Event) (string, error) {
	return k.Prompted(ctx)
}

func edited(ctx context.Context, k *keeper.Keeper, event sdk.Event) (string, error) {
	var input struct {
		FilePath string `json:"file_path"`
	}
	_ = json.Unmarshal(event.ToolInput, &input) // an edit to an unknown file still counts
	return "", k.Edited(ctx, input.FilePath)
}

func job(fn func(*keeper.Keeper, context.Context) error) func(context.Context, *sdk.Call) error {
	return func(ctx context.Context, call *sdk.Call) error {
		k, err := keeper.Open(call)
		if err != nil {
			return err
		}
		return fn(k, ctx)
	}
}

func setup(ctx context.Context, call *sdk.Call, request sdk.SetupRequest) (sdk.SetupResult, error) {
	if project.Scannable(call.Project) != nil {
		return sdk.SetupResult{Notes: []string{"This folder is no project: run `plugdeck setup` in each one that sidecar should watch."}}, nil
	}
	k, err := keeper.Open(call)
	if err != nil {
		return sdk.SetupResult{}, err
	}
	return k.Setup(ctx, request.DryRun)
}
