// Package hooks answers Claude Code's events. The user waits for each, so slow work goes to a job.
package hooks

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/plugins/sidecar/internal/watch"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk"
	"plugdeck/sdk/project"
)

// maxBreaks is the most broken references that one hook names.
const maxBreaks = 10

// AfterCommand tells the agent of the references that its command has just broken.
func AfterCommand(ctx context.Context, w *workspace.Workspace, event sdk.Event) (sdk.HookResult, error) {
	// No list foresees every folder in which a command may make an instruction file.
	if bytes.Contains(event.ToolInput, []byte("CLAUDE.md")) || bytes.Contains(event.ToolInput, []byte("AGENTS.md")) {
		if s, err := w.State(ctx); err == nil && s.Enabled && !s.Reviewed.IsZero() {
			startJob(ctx, w, workspace.RecheckJob)
		}
	}
	text, err := look(ctx, w, event, watch.AfterTool)
	return sdk.HookResult{Context: text}, err
}

// AfterEdit is [AfterCommand] for an edit to a file. It also asks for the map to be updated,
// and after an edit to a document for the findings to be checked again, so that mended ones close.
func AfterEdit(ctx context.Context, w *workspace.Workspace, event sdk.Event) (sdk.HookResult, error) {
	var input struct {
		FilePath string `json:"file_path"`
	}
	_ = json.Unmarshal(event.ToolInput, &input) // An edit to an unknown file still counts.
	if filepath.IsAbs(input.FilePath) && !project.Contains(w.Root, project.Resolve(input.FilePath)) {
		return sdk.HookResult{}, nil
	}
	s, err := w.State(ctx)
	if err != nil || !s.Enabled {
		return sdk.HookResult{}, err
	}
	if repo.IsProse(input.FilePath) && !s.Reviewed.IsZero() {
		startJob(ctx, w, workspace.RecheckJob)
	}
	startJob(ctx, w, workspace.MapJob)
	text, err := look(ctx, w, event, watch.AfterTool)
	return sdk.HookResult{Context: text}, err
}

// AtStop keeps the turn going, once, if it has removed a declaration that the instructions name.
func AtStop(ctx context.Context, w *workspace.Workspace, event sdk.Event) (sdk.HookResult, error) {
	if event.StopHookActive {
		return sdk.HookResult{}, nil
	}
	text, err := look(ctx, w, event, watch.AtStop)
	if text == "" {
		return sdk.HookResult{}, err
	}
	return sdk.HookResult{Decision: sdk.Deny, Reason: text}, err
}

// look returns what to tell the agent, which as a rule is nothing.
func look(ctx context.Context, w *workspace.Workspace, event sdk.Event, moment watch.Moment) (string, error) {
	news, err := watch.Look(ctx, w, event.SessionID, moment)
	if news.NeedsReview {
		startJob(ctx, w, workspace.RecheckJob)
	}
	breaks := news.Breaks
	if len(breaks) == 0 {
		return "", err
	}
	lines := []string{"sidecar: this change has made the project's instructions stale. Update them, so that both go in the same commit:"}
	for _, b := range breaks[:min(len(breaks), maxBreaks)] {
		lines = append(lines, "- "+b.String())
	}
	if more := len(breaks) - maxBreaks; more > 0 {
		lines = append(lines, fmt.Sprintf("- %d more, which sidecar_scan lists", more))
	}
	return strings.Join(lines, "\n"), err
}

// startJob logs a failure, since an error would keep the hook's answer from the agent.
func startJob(ctx context.Context, w *workspace.Workspace, name string) {
	if err := w.Call.StartJob(ctx, name); err != nil {
		w.Call.Log.Warn("a job did not start", "job", name, "error", err)
	}
}
