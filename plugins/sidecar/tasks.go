package sidecar

import (
	"context"
	"strings"

	"plugdeck/plugins/sidecar/internal/keeper"
	"plugdeck/plugins/sidecar/internal/tasks"
	"plugdeck/sdk"
	"plugdeck/sdk/mask"
)

// Task is one file of the task queue.
type Task = tasks.Task

// TasksInput is the input of sidecar_tasks.
type TasksInput struct {
	Status string `json:"status,omitempty" enum:",pending,in_progress,completed,dismissed" jsonschema:"Empty means all"`
	Cursor string `json:"cursor,omitempty" jsonschema:"The next of the last page"`
}

// TasksResult is a page of tasks.
type TasksResult struct {
	Total int    `json:"total"`
	Tasks []Task `json:"tasks"`
	// Problems say why some files could not be read. Those files are left alone.
	Problems []string `json:"problems"`
	Next     string   `json:"next,omitempty"`
}

// bounded shortens a task that a person has made too long for a result.
func bounded(task Task) Task {
	if first, rest := sdk.Cut(task.Description, 20_000); rest != "" {
		task.Description = first + "\n[The rest is in " + task.ID + ".md.]"
	}
	task.Title = sdk.OneLine(mask.Text(task.Title), 1000)
	task.ContextFiles = task.ContextFiles[:sdk.Fit(task.ContextFiles, 5000)]
	return task
}

func listTasks(_ context.Context, call *sdk.Call, k *keeper.Keeper, in TasksInput) (TasksResult, error) {
	all, problems, err := k.Tasks(tasks.Status(in.Status))
	if err != nil {
		return TasksResult{}, err
	}
	for i := range all {
		all[i] = bounded(all[i])
	}
	result := TasksResult{Total: len(all), Problems: problems[:sdk.Fit(problems, 3000)]}
	result.Tasks, result.Next, err = page(call, all, in.Cursor)
	return result, err
}

// Print shows a table.
func (r TasksResult) Print(t *sdk.Text) {
	var rows [][]string
	for _, task := range r.Tasks {
		rows = append(rows, []string{task.ID, task.Priority, string(task.Status), task.Title})
	}
	if rows == nil {
		t.Printf("No tasks.\n")
	} else {
		t.Table([]string{"ID", "PRIORITY", "STATUS", "TITLE"}, rows)
	}
	printNotes(t, r.Problems)
}

// TaskCreateInput is the input of sidecar_task_create.
type TaskCreateInput struct {
	Title        string   `json:"title" min:"1" max:"300"`
	Description  string   `json:"description" max:"20000"`
	Priority     string   `json:"priority,omitempty" enum:"critical,high,medium,low" default:"medium"`
	ContextFiles []string `json:"context_files,omitempty" max:"50"`
}

// TaskUpdateInput is the input of sidecar_task_update.
type TaskUpdateInput struct {
	TaskID string `json:"task_id"`
	Status string `json:"status" enum:"pending,in_progress,completed,dismissed"`
}

// TaskResult is a task as it now is.
type TaskResult Task

func createTask(ctx context.Context, _ *sdk.Call, k *keeper.Keeper, in TaskCreateInput) (TaskResult, error) {
	task, err := k.CreateTask(ctx, Task{Title: in.Title, Description: in.Description, Priority: in.Priority, ContextFiles: in.ContextFiles})
	return TaskResult(bounded(task)), err
}

func updateTask(ctx context.Context, _ *sdk.Call, k *keeper.Keeper, in TaskUpdateInput) (TaskResult, error) {
	task, err := k.UpdateTask(ctx, in.TaskID, tasks.Status(in.Status))
	return TaskResult(bounded(task)), err
}

// Print shows one line.
func (r TaskResult) Print(t *sdk.Text) { t.Printf("%s is %s: %s\n", r.ID, r.Status, r.Title) }

// FixInput is the input of sidecar_fix.
type FixInput struct {
	TaskID string `json:"task_id"`
	Apply  bool   `json:"apply,omitempty" jsonschema:"Write the edit"`
}

// FixResult is a previewed or applied edit.
type FixResult keeper.Fix

func fix(ctx context.Context, call *sdk.Call, k *keeper.Keeper, in FixInput) (FixResult, error) {
	result, err := k.Fix(ctx, in.TaskID, in.Apply)
	if first, rest := sdk.Cut(result.Diff, sdk.PageSize); rest != "" && call.Door == sdk.DoorMCP {
		result.Diff = first
		result.Note = strings.TrimSpace(result.Note + " The diff is cut short: `plugdeck sidecar fix` shows all of it.")
	}
	return FixResult(result), err
}

// Print shows the diff and what to do next.
func (r FixResult) Print(t *sdk.Text) {
	t.Diff(r.Diff)
	switch {
	case r.Applied:
		t.Printf("Wrote %s; the backup is %s. %s is %s.\n", r.File, r.Backup, r.TaskID, r.Status)
	case r.Diff != "":
		t.Printf("Nothing was written. To apply this: plugdeck sidecar fix %s --apply\n", r.TaskID)
	}
	if r.Note != "" {
		printNotes(t, []string{r.Note})
	}
	printSpent(t, r.Spent)
}
