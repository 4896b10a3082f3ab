// Package fix edits instruction files so that tasks are done. What it writes is exactly
// what it last previewed, and only while the finding is still as it was then.
package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/checks"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/plugins/sidecar/internal/review"
	"plugdeck/plugins/sidecar/internal/tasks"
	"plugdeck/plugins/sidecar/internal/workspace"
)

// preview is the edits that were shown for a file, and the digest of the content that they fit.
type preview struct {
	File   string         `json:"file"`
	Digest string         `json:"digest"`
	Edits  []sidecar.Edit `json:"edits"`
	// ByModel says that a model made the edits, and not the finding.
	ByModel bool `json:"by_model,omitempty"`
}

func (preview) RecordVersion() int { return 1 }

func previewOf(file *instructions.File, edits []sidecar.Edit) preview {
	return preview{File: file.Path, Digest: workspace.Digest(file.Source), Edits: edits}
}

var (
	errCleared        = errors.New("the finding has gone")
	errProjectChanged = errors.New("the project has changed since the preview, so nothing was written: preview the fix again")
)

// Task previews a change, or with apply makes the one last previewed. Without
// a preview, apply works one out and makes it.
func Task(ctx context.Context, w *workspace.Workspace, id string, apply bool) (sidecar.FixResult, error) {
	return (&fixer{Workspace: w, apply: apply}).lockAndRun(ctx, id)
}

// Fingerprint names a previewed change, for [ApplyShown].
func Fingerprint(f sidecar.FixResult) string { return workspace.Digest(f.Diff) }

// ApplyShown is [Task] with apply, but makes no other change than the one with
// that fingerprint: another window may have previewed the task since.
func ApplyShown(ctx context.Context, w *workspace.Workspace, id, fingerprint string) (sidecar.FixResult, error) {
	if fingerprint == "" {
		return sidecar.FixResult{}, errors.New("preview the fix first")
	}
	return (&fixer{Workspace: w, apply: true, fingerprint: fingerprint}).lockAndRun(ctx, id)
}

// fixer is one preview or application of a task's fix.
type fixer struct {
	*workspace.Workspace
	apply       bool
	fingerprint string

	client  *model.Client
	project *checks.Project
	queue   *tasks.Queue
	task    tasks.Task
}

func (x *fixer) lockAndRun(ctx context.Context, id string) (result sidecar.FixResult, err error) {
	unlock, err := x.Lock(ctx, "fix")
	if err != nil {
		return result, err
	}
	defer unlock()
	if x.queue, err = tasks.Open(x.Workspace); err != nil {
		return result, err
	}
	if x.task, err = x.queue.Get(id); err != nil {
		return result, err
	} else if !x.task.Status.Open() {
		return result, fmt.Errorf("%s is %s: to fix it, set it to pending with sidecar_task_update", x.task.ID, x.task.Status)
	}
	if x.project, err = x.Project(ctx); err != nil {
		return result, err
	}
	defer x.project.Tree.Close()
	x.client = x.Model(ctx, false)
	if result, err = x.run(ctx); err != nil {
		return result, x.LogFailure(ctx, "fix", x.client, err)
	}
	result.Spent = x.client.Spent()
	detail := x.task.ID + " previewed"
	if result.Applied {
		detail = x.task.ID + " applied to " + result.File
	}
	return result, x.Log(ctx, sidecar.Activity{Action: "fix", Detail: detail, Spent: result.Spent})
}

func (x *fixer) previewName() string { return "preview/" + x.task.ID }

func (x *fixer) run(ctx context.Context) (sidecar.FixResult, error) {
	result := sidecar.FixResult{TaskID: x.task.ID, Status: sidecar.TaskStatus(x.task.Status)}
	plan, err := x.choosePlan(ctx)
	if manual, ok := errors.AsType[*byHand](err); ok {
		return manual.fill(result), nil
	} else if errors.Is(err, errCleared) {
		result.Note = "The finding has already gone, so there is nothing to change."
		return x.checkAgain(ctx, result)
	} else if err != nil {
		return result, err
	}
	change, err := prepare(x.project, plan)
	if err != nil {
		return result, err
	}
	result.File, result.Diff = plan.File, change.diff()
	if !x.apply {
		return result, workspace.Save(ctx, x.Workspace, x.previewName(), plan)
	} else if x.fingerprint != "" && x.fingerprint != Fingerprint(result) {
		return result, fmt.Errorf("the fix for %s is no longer the one shown, so nothing was written: preview it again", x.task.ID)
	}
	if result.Backup, err = change.write(ctx, x.Workspace); err != nil {
		return result, err
	}
	result.Applied = true
	if result, err = x.checkAgain(ctx, result); err != nil {
		return result, fmt.Errorf("%s was changed, and its backup is %s, but the check afterwards failed: %w", result.File, result.Backup, err)
	}
	return result, nil
}

// choosePlan returns the last preview if that is to be applied, and otherwise works out new edits.
func (x *fixer) choosePlan(ctx context.Context) (preview, error) {
	load := workspace.LoadCache[preview]
	if x.apply {
		load = workspace.Load[preview] // A damaged preview must not give way to a change that nobody saw.
	}
	plan, err := load(ctx, x.Workspace, x.previewName())
	if err != nil {
		return plan, err
	} else if !x.apply || plan.File == "" {
		return x.newPlan(ctx)
	}
	if _, err := prepare(x.project, plan); err != nil || x.task.Check == "" {
		return plan, err
	}
	// The code may have changed since the preview, as by a second rename.
	f, err := x.finding(ctx)
	if err == nil && !slices.Equal(f.Edits, plan.Edits) && (f.Edits != nil || !plan.ByModel) {
		return plan, errProjectChanged
	}
	return plan, err
}

// checkAgain reviews the project after a fix, which closes a finding's task if the finding has gone.
func (x *fixer) checkAgain(ctx context.Context, result sidecar.FixResult) (sidecar.FixResult, error) {
	err := x.Call.Bucket.Delete(ctx, x.Key(x.previewName()))
	if err == nil {
		_, _, err = review.Run(ctx, x.Workspace, review.Request{Mended: x.task.SourceItemID})
	}
	if err != nil {
		return result, err
	}
	var task tasks.Task
	if x.task.Check == "" {
		task, err = x.queue.SetStatus(ctx, x.task.ID, tasks.Completed, x.Now)
	} else {
		task, err = x.queue.Get(x.task.ID)
	}
	result.Status = sidecar.TaskStatus(task.Status)
	if task.Status.Open() {
		result.Note = "The finding still stands, so the task stays open."
	}
	return result, err
}
