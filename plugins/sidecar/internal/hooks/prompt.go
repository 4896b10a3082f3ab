package hooks

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"plugdeck/plugins/sidecar/internal/drift"
	"plugdeck/plugins/sidecar/internal/review"
	"plugdeck/plugins/sidecar/internal/tasks"
	"plugdeck/plugins/sidecar/internal/watch"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

const (
	reviewEvery = 24 * time.Hour
	// retryAfter keeps a review that fails from starting again on every prompt.
	retryAfter = time.Hour
	// shownTasks is how many tasks a prompt gets.
	shownTasks = 3
	// rememberedSessions is for how many sessions the state says which tasks they have seen.
	rememberedSessions = 20
)

func reviewDue(w *workspace.Workspace, s workspace.State) bool {
	return s.Enabled && w.Now.Sub(s.Reviewed).Abs() > reviewEvery && w.Now.Sub(s.Attempted).Abs() > retryAfter
}

// AtPrompt gives the model the top pending tasks, if there are any, and asks for a review if one is due.
func AtPrompt(ctx context.Context, w *workspace.Workspace, event sdk.Event) (sdk.HookResult, error) {
	s, err := w.State(ctx)
	if err != nil || !s.Enabled {
		return sdk.HookResult{}, err
	}
	news, err := watch.Look(ctx, w, event.SessionID, watch.AtPrompt)
	if err != nil {
		w.Call.Log.Warn("the references were not looked at", "error", err)
	}
	if reviewDue(w, s) {
		startJob(ctx, w, workspace.ReviewJob)
	} else if news.NeedsReview && !s.Reviewed.IsZero() {
		startJob(ctx, w, workspace.RecheckJob)
	}
	text, err := topTasks(ctx, w, s, event.SessionID, mendedFindings(ctx, w, news.Mended))
	return sdk.HookResult{Context: text}, err
}

// mendedFindings returns the ids of the findings whose references hold again. The next review closes their tasks.
func mendedFindings(ctx context.Context, w *workspace.Workspace, mended []drift.Binding) (ids []string) {
	if mended == nil {
		return nil
	}
	last, _ := review.Last(ctx, w) // With no review there is no finding to leave out.
	for _, f := range last.Findings {
		if slices.ContainsFunc(mended, func(b drift.Binding) bool { return b.Document == f.File && b.Reference == f.Reference }) {
			ids = append(ids, f.ID)
		}
	}
	return ids
}

// topTasks names the tasks with their titles, or in one short line if the session has seen them.
func topTasks(ctx context.Context, w *workspace.Workspace, s workspace.State, session string, mended []string) (string, error) {
	pending, _, err := tasks.List(w, tasks.Pending)
	pending = slices.DeleteFunc(pending, func(task tasks.Task) bool {
		return task.Expired(w.Now) || w.Silenced(s)(task.SourceItemID) || slices.Contains(mended, task.SourceItemID)
	})
	if err != nil || len(pending) == 0 {
		return "", err
	}
	var ids []string
	text := "Pending sidecar tasks, for when the user wants them done (sidecar_tasks has details, sidecar_fix previews a fix):"
	for _, task := range pending[:min(len(pending), shownTasks)] {
		ids = append(ids, task.ID)
		text += fmt.Sprintf("\n- %s: %s", task.ID, fit.Line(task.Title, 160))
	}
	shown := workspace.Shown{Session: session, Digest: workspace.Digest(text)[:16]}
	if session == "" {
		return text, nil
	} else if slices.Contains(s.Shown, shown) {
		return "Pending sidecar tasks, as before: " + strings.Join(ids, ", ") + " (sidecar_tasks).", nil
	}
	if _, err := w.ChangeState(ctx, func(s *workspace.State) {
		s.Shown = append(slices.DeleteFunc(s.Shown, func(old workspace.Shown) bool { return old.Session == session }), shown)
		s.Shown = s.Shown[max(0, len(s.Shown)-rememberedSessions):]
	}); err != nil {
		w.Call.Log.Warn("the session will see the tasks in full again", "error", err)
	}
	return text, nil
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
