package keeper

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/tasks"
)

// ledger remembers tasks beyond their files, so that a deleted one does not come back.
type ledger struct {
	Last int `json:"last"`
	// Made maps a finding to its task.
	Made map[string]string `json:"made"`
}

func (k *Keeper) queue() (*tasks.Queue, error) {
	dir, err := k.place(k.own("tasks"))
	return &tasks.Queue{Dir: dir}, err
}

// Tasks returns the tasks with a status, or all, the most urgent first, and what is wrong with each unreadable file.
func (k *Keeper) Tasks(status tasks.Status) (list []tasks.Task, problems []string, err error) {
	queue, err := k.queue()
	if err != nil {
		return nil, nil, err
	}
	list, problems, err = queue.List()
	return slices.DeleteFunc(list, func(t tasks.Task) bool { return status != "" && t.Status != status }), problems, err
}

// addTasks runs add with the queue to itself. A crash before the ledger is
// saved loses nothing: the files say the same.
func (k *Keeper) addTasks(ctx context.Context, add func(queue *tasks.Queue, made map[string]string) error) error {
	unlock, err := k.lock(ctx, "tasks")
	if err != nil {
		return err
	}
	defer unlock()
	book, err := load[ledger](ctx, k, k.key("tasks"))
	queue, queueErr := k.queue()
	if err = errors.Join(err, queueErr); err != nil {
		return err
	}
	if err := k.makeOwn(ctx); err != nil {
		return err
	}
	if queue.Last = book.Last; book.Made == nil {
		book.Made = map[string]string{}
	}
	known := len(book.Made)
	if err = add(queue, book.Made); queue.Last == book.Last && len(book.Made) == known {
		return err
	}
	return errors.Join(err, k.save(context.WithoutCancel(ctx), k.key("tasks"), ledger{queue.Last, book.Made}))
}

// syncTasks also fills in each finding's task.
func (k *Keeper) syncTasks(ctx context.Context, scan tasks.Scan) (outcome tasks.Outcome, err error) {
	err = k.addTasks(ctx, func(queue *tasks.Queue, made map[string]string) (err error) {
		outcome, err = queue.Sync(ctx, scan, made, k.now)
		for i := range scan.Findings {
			scan.Findings[i].TaskID = made[scan.Findings[i].ID]
		}
		return err
	})
	return outcome, err
}

// CreateTask adds a task of the user's own, from its title, description, priority and context files.
func (k *Keeper) CreateTask(ctx context.Context, task tasks.Task) (created tasks.Task, err error) {
	task = tasks.Task{
		Title: strings.Join(strings.Fields(task.Title), " "), Description: strings.TrimSpace(task.Description),
		Priority: task.Priority, ContextFiles: task.ContextFiles, Source: tasks.Manual,
	}
	if err := task.Validate(); err != nil {
		return task, err
	}
	if err := k.addTasks(ctx, func(queue *tasks.Queue, _ map[string]string) (err error) {
		created, err = queue.Create(ctx, task, k.now)
		return err
	}); err != nil {
		return created, err
	}
	return created, k.commit(ctx, Activity{Action: "task_create", Detail: created.ID + " " + cut(created.Title, 120)}, nil)
}

// UpdateTask sets a task's status.
func (k *Keeper) UpdateTask(ctx context.Context, id string, status tasks.Status) (tasks.Task, error) {
	queue, err := k.queue()
	if err != nil {
		return tasks.Task{}, err
	}
	task, err := queue.SetStatus(ctx, id, status, k.now)
	if err != nil {
		return task, err
	}
	return task, k.commit(ctx, Activity{Action: "task_update", Detail: fmt.Sprintf("%s is %s", task.ID, status)}, nil)
}
