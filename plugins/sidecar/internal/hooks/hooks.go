// Package hooks answers Claude Code's events.
package hooks

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/plugins/sidecar/internal/review"
	"plugdeck/plugins/sidecar/internal/tasks"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/project"
)

const (
	reviewEvery = 24 * time.Hour
	// retryAfter keeps a review that fails from starting again on every prompt.
	retryAfter = time.Hour
	injected   = 3
)

func reviewDue(w *workspace.Workspace, s workspace.State) bool {
	return s.Enabled && w.Now.Sub(s.Reviewed).Abs() > reviewEvery && w.Now.Sub(s.Attempted).Abs() > retryAfter
}

// Prompted returns what to tell the model before a prompt, which is nothing
// unless tasks are pending, and asks for a review if one is due.
func Prompted(ctx context.Context, w *workspace.Workspace) (string, error) {
	s, err := w.State(ctx)
	if err != nil || !s.Enabled {
		return "", err
	}
	if reviewDue(w, s) {
		if err := w.Call.StartJob(ctx, workspace.ReviewJob); err != nil {
			w.Call.Log.Warn("the daily review did not start", "error", err)
		}
	}
	pending, _, err := tasks.List(w, tasks.Pending)
	var lines []string
	for _, task := range pending {
		if len(lines) < injected && !task.Expired(w.Now) && !w.Silenced(s)(task.SourceItemID) {
			lines = append(lines, fmt.Sprintf("- %s: %s", task.ID, fit.Line(task.Title, 160)))
		}
	}
	if lines == nil {
		return "", err
	}
	return "Pending sidecar tasks, for when the user wants them done (sidecar_tasks has details, sidecar_fix previews a fix):\n" + strings.Join(lines, "\n"), err
}

// ReviewIfDue is the daily job. Several windows may ask for it at once.
func ReviewIfDue(ctx context.Context, w *workspace.Workspace) error {
	s, err := w.State(ctx)
	if err != nil || !reviewDue(w, s) {
		return err
	}
	if _, err := w.ChangeState(ctx, func(s *workspace.State) { s.Attempted = w.Now }); err != nil {
		return err
	}
	_, _, err = review.Scan(ctx, w, false)
	return err
}

// Edited asks for the map to be updated after an edit to file, and after one to
// a document for the findings to be checked again, so that mended ones close.
func Edited(ctx context.Context, w *workspace.Workspace, file string) error {
	if filepath.IsAbs(file) && !project.Contains(w.Root, project.Resolve(file)) {
		return nil
	}
	s, err := w.State(ctx)
	if err != nil || !s.Enabled {
		return err
	}
	if repo.IsProse(file) && !s.Reviewed.IsZero() {
		err = w.Call.StartJob(ctx, workspace.RecheckJob)
	}
	return errors.Join(err, w.Call.StartJob(ctx, workspace.MapJob))
}
