package keeper

import (
	"context"
	"errors"
	"time"

	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/plugins/sidecar/internal/tasks"
)

// Status is where a project stands.
type Status struct {
	// Enabled says that the hooks act here.
	Enabled bool      `json:"enabled"`
	LastRun time.Time `json:"last_run,omitzero"`
	// PendingItems are the findings that are not silenced.
	PendingItems    int `json:"pending_items"`
	SuppressedItems int `json:"suppressed_items"`
	PendingTasks    int `json:"pending_tasks"`
	// StartTokens is what the instruction files cost every session.
	StartTokens int `json:"start_tokens"`
	// Provider is empty if sidecar uses no model.
	Provider string `json:"provider"`
	// Spent is this project's total, and SpentToday is sidecar's in all projects.
	Spent      model.Spent `json:"spent"`
	SpentToday model.Spent `json:"spent_today"`
	// Problems are unreadable tasks and failed background jobs.
	Problems []string `json:"problems"`
}

// Provider names the provider that sidecar sends text to, if there is one.
func (k *Keeper) Provider(ctx context.Context) string {
	if client := k.model(ctx, false); client != nil {
		return client.Provider
	}
	return ""
}

// Status reads stored state only.
func (k *Keeper) Status(ctx context.Context) (Status, error) {
	s, err := k.state(ctx)
	if err != nil {
		return Status{}, err
	}
	review, err := k.Review(ctx)
	if err != nil && !errors.Is(err, ErrNoReview) {
		return Status{}, err
	}
	pending, problems, err := k.Tasks(tasks.Pending)
	if err != nil {
		return Status{}, err
	}
	status := Status{
		Enabled: s.Enabled, LastRun: s.Reviewed, PendingItems: len(review.Findings), SuppressedItems: len(review.Silenced),
		PendingTasks: len(pending), Provider: k.Provider(ctx), Spent: s.Spent, Problems: problems[:min(len(problems), 20)],
	}
	for _, cost := range review.Files {
		status.StartTokens += cost.StartTokens
	}
	usage, _ := k.call.Models.Usage(ctx, 1) // a plugin that is not granted models has used none
	for _, u := range usage {
		status.SpentToday.Add(model.Used(u))
	}
	for _, job := range []string{ReviewJob, RecheckJob, MapJob} {
		last, err := k.call.JobStatus(ctx, job)
		if err != nil {
			return status, err
		} else if last.Error != "" {
			status.Problems = append(status.Problems, "the last background "+job+" failed: "+last.Error)
		}
	}
	return status, nil
}
