package tasks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk/fit"
)

// ledger remembers tasks beyond their files, so that a deleted one does not come back.
type ledger struct {
	Last int `json:"last"`
	// Made maps a finding to its task.
	Made map[string]string `json:"made"`
}

func (ledger) RecordVersion() int { return 1 }

// Open returns the project's queue.
func Open(w *workspace.Workspace) (*Queue, error) {
	dir, err := w.Place(w.Own("tasks"))
	return &Queue{Dir: dir}, err
}

// List returns the tasks with a status, or all, the most urgent first, and what is wrong with each unreadable file.
func List(w *workspace.Workspace, status Status) (list []Task, problems []string, err error) {
	queue, err := Open(w)
	if err != nil {
		return nil, nil, err
	}
	list, problems, err = queue.List()
	return slices.DeleteFunc(list, func(t Task) bool { return status != "" && t.Status != status }), problems, err
}

// withLedger runs add with the queue to itself. A crash before the ledger is
// saved loses nothing: the files say the same.
func withLedger(ctx context.Context, w *workspace.Workspace, add func(queue *Queue, made map[string]string) error) error {
	unlock, err := w.Lock(ctx, "tasks")
	if err != nil {
		return err
	}
	defer unlock()
	stored, err := workspace.Load[ledger](ctx, w, "tasks")
	queue, queueErr := Open(w)
	if err = errors.Join(err, queueErr); err != nil {
		return err
	}
	if err := w.MakeOwn(ctx); err != nil {
		return err
	}
	queue.Last = stored.Last
	if stored.Made == nil {
		stored.Made = map[string]string{}
	}
	known := len(stored.Made)
	err = add(queue, stored.Made)
	if queue.Last == stored.Last && len(stored.Made) == known {
		return err
	}
	return errors.Join(err, workspace.Save(context.WithoutCancel(ctx), w, "tasks", ledger{queue.Last, stored.Made}))
}

// Sync also fills in each finding's task.
func Sync(ctx context.Context, w *workspace.Workspace, scan Scan) (outcome Outcome, err error) {
	err = withLedger(ctx, w, func(queue *Queue, made map[string]string) (err error) {
		outcome, err = queue.Sync(ctx, scan, made, w.Now)
		for i := range scan.Findings {
			scan.Findings[i].TaskID = made[scan.Findings[i].ID]
		}
		return err
	})
	return outcome, err
}

// Create adds a task of the user's own, from its title, description, priority and context files.
func Create(ctx context.Context, w *workspace.Workspace, task Task) (created Task, err error) {
	task = Task{
		Title: strings.Join(strings.Fields(task.Title), " "), Description: strings.TrimSpace(task.Description),
		Priority: task.Priority, ContextFiles: task.ContextFiles, Source: Manual,
	}
	if err := task.Validate(); err != nil {
		return task, err
	}
	if err := withLedger(ctx, w, func(queue *Queue, _ map[string]string) (err error) {
		created, err = queue.Create(ctx, task, w.Now)
		return err
	}); err != nil {
		return created, err
	}
	return created, w.Log(ctx, sidecar.Activity{Action: "task_create", Detail: created.ID + " " + fit.Line(created.Title, 120)})
}

// Update sets a task's status.
func Update(ctx context.Context, w *workspace.Workspace, id string, status Status) (Task, error) {
	queue, err := Open(w)
	if err != nil {
		return Task{}, err
	}
	task, err := queue.SetStatus(ctx, id, status, w.Now)
	if err != nil {
		return task, err
	}
	return task, w.Log(ctx, sidecar.Activity{Action: "task_update", Detail: fmt.Sprintf("%s is %s", task.ID, status)})
}

// SilentUntil returns when the acknowledgement of an open task's finding ends, or the zero time if there is none.
func SilentUntil(w *workspace.Workspace, s workspace.State, task Task) time.Time {
	if !task.Status.Open() || !w.Silenced(s)(task.SourceItemID) {
		return time.Time{}
	}
	return s.Silenced[task.SourceItemID]
}
