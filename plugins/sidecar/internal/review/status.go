package review

import (
	"context"
	"errors"
	"slices"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/plugins/sidecar/internal/tasks"
	"plugdeck/plugins/sidecar/internal/workspace"
)

// Status reads stored state only.
func Status(ctx context.Context, w *workspace.Workspace) (sidecar.StatusResult, error) {
	s, err := w.State(ctx)
	if err != nil {
		return sidecar.StatusResult{}, err
	}
	review, err := Last(ctx, w)
	if err != nil && !errors.Is(err, ErrNoReview) {
		return sidecar.StatusResult{}, err
	}
	pending, problems, err := tasks.List(w, tasks.Pending)
	if err != nil {
		return sidecar.StatusResult{}, err
	}
	pending = slices.DeleteFunc(pending, func(task tasks.Task) bool { return w.Silenced(s)(task.SourceItemID) })
	status := sidecar.StatusResult{
		Enabled: s.Enabled, LastRun: s.Reviewed, PendingItems: len(review.Findings), SuppressedItems: len(review.Silenced),
		PendingTasks: len(pending), Provider: w.Provider(ctx), Spent: s.Spent, Problems: problems[:min(len(problems), 20)],
	}
	for _, cost := range review.Files {
		status.StartTokens += cost.StartTokens
	}
	usage, _ := w.Call.Models.Usage(ctx, 1) // a plugin that is not granted models has used none
	for _, u := range usage {
		status.SpentToday.Add(model.Used(u))
	}
	for _, job := range []string{workspace.ReviewJob, workspace.RecheckJob, workspace.MapJob} {
		last, err := w.Call.JobStatus(ctx, job)
		if err != nil {
			return status, err
		} else if last.Error != "" {
			status.Problems = append(status.Problems, "the last background "+job+" failed: "+last.Error)
		}
	}
	return status, nil
}
