package tools

import (
	"cmp"
	"context"
	"errors"
	"path"
	"strings"
	"time"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/fix"
	"plugdeck/plugins/sidecar/internal/tasks"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

// taskResult shortens a task that a person has made too long for a result.
func taskResult(task tasks.Task) sidecar.Task {
	if first, rest := fit.Split(task.Description, 20_000); rest != "" {
		task.Description = first + "\n[The rest is in " + task.ID + ".md.]"
	}
	return sidecar.Task{
		ID: task.ID, Title: fit.Line(task.Title, 1000), Description: task.Description, Priority: task.Priority,
		Status: sidecar.TaskStatus(task.Status), Source: task.Source, CreatedAt: task.CreatedAt, ContextFiles: fit.Rows(task.ContextFiles, 5000),
		SourceItemID: task.SourceItemID, Check: task.Check, ExpiresAt: task.ExpiresAt, CompletedAt: task.CompletedAt, ClosedBy: task.ClosedBy,
	}
}

// Tasks handles sidecar_tasks.
func (t *Tools) Tasks(ctx context.Context, call *sdk.Call, in sidecar.TasksInput) (sidecar.TasksResult, error) {
	w, err := workspace.Open(call)
	if err != nil {
		return sidecar.TasksResult{}, err
	}
	all, problems, err := tasks.List(w, tasks.Status(in.Status))
	state, stateErr := w.State(ctx)
	if err = errors.Join(err, stateErr); err != nil {
		return sidecar.TasksResult{}, err
	}
	rows := make([]sidecar.Task, len(all))
	for i, task := range all {
		rows[i] = taskResult(task)
		rows[i].AcknowledgedUntil = tasks.SilentUntil(w, state, task)
	}
	result := sidecar.TasksResult{Total: len(all), Problems: fit.Rows(problems, 3000)}
	result.Tasks, result.Next, err = page(call, rows, in.Cursor)
	return result, err
}

// PrintTasks shows a table.
func PrintTasks(t *sdk.Text, _ *sdk.Call, r sidecar.TasksResult) {
	var rows [][]string
	for _, task := range r.Tasks {
		status := string(task.Status)
		if !task.AcknowledgedUntil.IsZero() {
			status = "acknowledged until " + task.AcknowledgedUntil.Local().Format(time.DateOnly)
		}
		rows = append(rows, []string{task.ID, task.Priority, status, task.Title})
	}
	if rows == nil {
		t.Printf("No tasks.\n")
	} else {
		t.Table([]string{"ID", "PRIORITY", "STATUS", "TITLE"}, rows)
	}
	printNotes(t, r.Problems)
}

// TaskCreate handles sidecar_task_create.
func (t *Tools) TaskCreate(ctx context.Context, call *sdk.Call, in sidecar.TaskCreateInput) (sidecar.TaskResult, error) {
	w, err := workspace.Open(call)
	if err != nil {
		return sidecar.TaskResult{}, err
	}
	task, err := tasks.Create(ctx, w, tasks.Task{
		Title: in.Title, Description: in.Description, Priority: in.Priority, ContextFiles: in.ContextFiles,
	})
	return sidecar.TaskResult(taskResult(task)), err
}

// TaskUpdate handles sidecar_task_update.
func (t *Tools) TaskUpdate(ctx context.Context, call *sdk.Call, in sidecar.TaskUpdateInput) (sidecar.TaskResult, error) {
	w, err := workspace.Open(call)
	if err != nil {
		return sidecar.TaskResult{}, err
	}
	task, err := tasks.Update(ctx, w, in.TaskID, tasks.Status(in.Status))
	return sidecar.TaskResult(taskResult(task)), err
}

// PrintTask shows one line.
func PrintTask(t *sdk.Text, _ *sdk.Call, r sidecar.TaskResult) {
	t.Printf("%s is %s: %s\n", r.ID, r.Status, r.Title)
}

// Fix handles sidecar_fix.
func (t *Tools) Fix(ctx context.Context, call *sdk.Call, in sidecar.FixInput) (sidecar.FixResult, error) {
	w, err := workspace.Open(call)
	if err != nil {
		return sidecar.FixResult{}, err
	}
	var result sidecar.FixResult
	switch {
	case in.All == (in.TaskID != ""):
		return result, errors.New("give either a task_id, which sidecar_tasks lists, or all")
	case in.All:
		result, err = fix.All(ctx, w, in.Apply)
	default:
		result, err = fix.Task(ctx, w, in.TaskID, in.Apply)
	}
	room := fit.Page - fit.Size(result.TaskIDs) - fit.Size(result.Backups)
	if first, rest := fit.Split(result.Diff, room); rest != "" && call.Door == sdk.DoorMCP {
		result.Diff = first
		result.Note = strings.TrimSpace(result.Note + " The diff is cut short: `plugdeck sidecar fix` shows all of it.")
	}
	return result, err
}

// PrintFix shows the diff and what to do next.
func PrintFix(t *sdk.Text, _ *sdk.Call, r sidecar.FixResult) {
	t.Diff(r.Diff)
	switch {
	case r.Applied && r.TaskID == "":
		t.Printf("Wrote %s for %s. The backups are in %s.\n", count(len(r.Backups), "file"), strings.Join(r.TaskIDs, ", "),
			path.Dir(r.Backups[0]))
	case r.Applied:
		t.Printf("Wrote %s; the backup is %s. %s is %s.\n", r.File, r.Backup, r.TaskID, r.Status)
	case r.Diff != "":
		t.Printf("Nothing was written. To apply this: plugdeck sidecar fix %s --apply\n", cmp.Or(r.TaskID, "--all"))
	case r.Message != "":
		t.Styled(sdk.Bold, "%s:%d: ", r.File, max(r.Line, 1))
		t.Printf("%s\n", r.Message)
		t.Styled(sdk.Dim, "    %s\n", r.Evidence)
	}
	if r.Note != "" {
		printNotes(t, []string{r.Note})
	}
	printSpent(t, r.Spent)
}
