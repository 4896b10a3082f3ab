package keeper

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/plugins/sidecar/internal/tasks"
	"plugdeck/sdk/project"
)

// The background jobs.
const (
	ReviewJob  = "review"
	RecheckJob = "recheck"
	MapJob     = "map"
)

const (
	reviewEvery = 24 * time.Hour
	// retryAfter keeps a review that fails from starting again on every prompt.
	retryAfter = time.Hour
	injected   = 3
)

func (k *Keeper) reviewDue(s state) bool {
	return s.Enabled && k.now.Sub(s.Reviewed).Abs() > reviewEvery && k.now.Sub(s.Attempted).Abs() > retryAfter
}

// Prompted returns what to tell the model before a prompt, which is nothing
// unless tasks are pending, and asks for a review if one is due.
func (k *Keeper) Prompted(ctx context.Context) (string, error) {
	s, err := k.state(ctx)
	if err != nil || !s.Enabled {
		return "", err
	}
	if k.reviewDue(s) {
		if err := k.call.StartJob(ctx, ReviewJob); err != nil {
			k.call.Log.Warn("the daily review did not start", "error", err)
		}
	}
	pending, _, err := k.Tasks(tasks.Pending)
	var lines []string
	for _, task := range pending {
		if len(lines) < injected && !task.Expired(k.now) && !k.silenced(s)(task.SourceItemID) {
			lines = append(lines, fmt.Sprintf("- %s: %s", task.ID, cut(task.Title, 160)))
		}
	}
	if lines == nil {
		return "", err
	}
	return "Pending sidecar tasks, for when the user wants them done (sidecar_tasks has details, sidecar_fix previews a fix):\n" + strings.Join(lines, "\n"), err
}

// ReviewIfDue is the daily job. Several windows may ask for it at once.
func (k *Keeper) ReviewIfDue(ctx context.Context) error {
	s, err := k.state(ctx)
	if err != nil || !k.reviewDue(s) {
		return err
	}
	if err := k.commit(ctx, Activity{}, func(s *state) { s.Attempted = k.now }); err != nil {
		return err
	}
	_, _, err = k.Scan(ctx, false)
	return err
}

// Edited asks for the map to be updated after an edit to file, and after one to
// a document for the findings to be checked again, so that mended ones close.
func (k *Keeper) Edited(ctx context.Context, file string) error {
	if filepath.IsAbs(file) && !project.Contains(k.root, project.Resolve(file)) {
		return nil
	}
	s, err := k.state(ctx)
	if err != nil || !s.Enabled {
		return err
	}
	if repo.IsProse(file) && !s.Reviewed.IsZero() {
		err = k.call.StartJob(ctx, RecheckJob)
	}
	return errors.Join(err, k.call.StartJob(ctx, MapJob))
}
