// Package fix edits an instruction file so that a task is done.
package fix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/drift"
	"plugdeck/plugins/sidecar/internal/finding"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/plugins/sidecar/internal/modelcheck"
	"plugdeck/plugins/sidecar/internal/review"
	"plugdeck/plugins/sidecar/internal/tasks"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk/edit"
	"plugdeck/sdk/mask"
)

// preview is the edits that were last shown for a task, and the digest of the file that they fit.
type preview struct {
	File   string         `json:"file"`
	Digest string         `json:"digest"`
	Edits  []sidecar.Edit `json:"edits"`
}

func (preview) RecordVersion() int { return 1 }

var errCleared = errors.New("the finding has gone")

// Task previews a change, or with apply makes the one last previewed. Without
// a preview, apply works one out and makes it.
func Task(ctx context.Context, w *workspace.Workspace, id string, apply bool) (sidecar.FixResult, error) {
	return lockAndRun(ctx, w, id, apply, "")
}

// Fingerprint names a previewed change, for [ApplyShown].
func Fingerprint(f sidecar.FixResult) string { return workspace.Digest(f.Diff) }

// ApplyShown is Fix with apply, but makes no other change than the one with
// that fingerprint: another window may have previewed the task since.
func ApplyShown(ctx context.Context, w *workspace.Workspace, id, fingerprint string) (sidecar.FixResult, error) {
	if fingerprint == "" {
		return sidecar.FixResult{}, errors.New("preview the fix first")
	}
	return lockAndRun(ctx, w, id, true, fingerprint)
}

func lockAndRun(ctx context.Context, w *workspace.Workspace, id string, apply bool, fingerprint string) (fix sidecar.FixResult, err error) {
	unlock, err := w.Lock(ctx, "fix")
	if err != nil {
		return fix, err
	}
	defer unlock()
	queue, err := tasks.Open(w)
	if err != nil {
		return fix, err
	}
	task, err := queue.Get(id)
	if err != nil {
		return fix, err
	} else if !task.Status.Open() {
		return fix, fmt.Errorf("%s is %s: to fix it, set it to pending with sidecar_task_update", task.ID, task.Status)
	}
	client := w.Model(ctx, false)
	if fix, err = run(ctx, w, client, queue, task, apply, fingerprint); err != nil {
		return fix, w.LogFailure(ctx, "fix", client, err)
	}
	fix.Spent = client.Spent()
	detail := fmt.Sprintf("%s previewed", task.ID)
	if fix.Applied {
		detail = fmt.Sprintf("%s applied to %s", task.ID, fix.File)
	}
	return fix, w.Log(ctx, sidecar.Activity{Action: "fix", Detail: detail, Spent: fix.Spent})
}

func run(ctx context.Context, w *workspace.Workspace, client *model.Client, queue *tasks.Queue, task tasks.Task, apply bool, fingerprint string) (sidecar.FixResult, error) {
	fix, key := sidecar.FixResult{TaskID: task.ID, Status: sidecar.TaskStatus(task.Status)}, "preview/"+task.ID
	p, err := w.Project(ctx)
	if err != nil {
		return fix, err
	}
	defer p.Tree.Close()
	load := workspace.LoadCache[preview]
	if apply {
		load = workspace.Load[preview] // a damaged preview must not be replaced by a change that nobody saw
	}
	plan, err := load(ctx, w, key)
	if err != nil {
		return fix, err
	}
	if !apply || plan.File == "" {
		plan, err = planEdits(ctx, w, client, p, task)
	} else {
		err = stillRight(ctx, w, p, task, plan)
	}
	if errors.Is(err, errCleared) {
		fix.Note = "The finding has already gone, so there is nothing to change."
		return checkAgain(ctx, w, queue, task, fix)
	} else if err != nil {
		return fix, err
	}
	changed := fmt.Errorf("%s has changed since the preview, so nothing was written: preview the fix again", plan.File)
	file := p.File(plan.File)
	if file == nil || workspace.Digest(file.Source) != plan.Digest {
		return fix, changed
	}
	mended, err := finding.Apply(file.Source, plan.Edits)
	if err != nil {
		return fix, err
	}
	fix.File, fix.Diff = file.Path, udiff.Unified("a/"+file.Path, "b/"+file.Path, mask.Text(file.Source), mask.Text(mended))
	if !apply {
		return fix, workspace.Save(ctx, w, key, plan)
	} else if fingerprint != "" && fingerprint != Fingerprint(fix) {
		return fix, fmt.Errorf("the fix for %s is no longer the one shown, so nothing was written: preview it again", task.ID)
	}
	if fix.Backup, err = w.BackUp(ctx, file.Path, file.Source); err != nil {
		return fix, err
	}
	if fix.Applied, err = edit.Update(ctx, filepath.Join(w.Root, file.Path), 0o644, func(old []byte) ([]byte, error) {
		if old == nil || workspace.Digest(string(old)) != plan.Digest {
			return nil, changed
		}
		return []byte(mended), nil
	}); err != nil {
		return fix, err
	}
	if fix, err = checkAgain(ctx, w, queue, task, fix); err != nil {
		return fix, fmt.Errorf("%s was changed, and its backup is %s, but the check afterwards failed: %w", fix.File, fix.Backup, err)
	}
	return fix, nil
}

// stillRight refuses a preview that the code has overtaken, as a second rename does.
// A change to the instruction file itself is left for the caller to refuse.
func stillRight(ctx context.Context, w *workspace.Workspace, p *drift.Project, task tasks.Task, plan preview) error {
	if file := p.File(plan.File); task.Check == "" || file == nil || workspace.Digest(file.Source) != plan.Digest {
		return nil
	}
	f, err := findingOf(ctx, w, p, task)
	if err == nil && f.Edits != nil && !slices.Equal(f.Edits, plan.Edits) {
		return errors.New("the project has changed since the preview, so nothing was written: preview the fix again")
	}
	return err
}

// checkAgain checks again after a fix. That closes a finding's task if the finding has gone.
func checkAgain(ctx context.Context, w *workspace.Workspace, queue *tasks.Queue, task tasks.Task, fix sidecar.FixResult) (sidecar.FixResult, error) {
	err := w.Call.Bucket.Delete(ctx, w.Key("preview/"+task.ID))
	if err == nil {
		_, _, err = review.Run(ctx, w, nil, task.SourceItemID)
	}
	if err != nil {
		return fix, err
	}
	if task.Check == "" {
		task, err = queue.SetStatus(ctx, task.ID, tasks.Completed, w.Now)
	} else {
		task, err = queue.Get(task.ID)
	}
	if fix.Status = sidecar.TaskStatus(task.Status); task.Status.Open() {
		fix.Note = "The finding still stands, so the task stays open."
	}
	return fix, err
}

// planEdits works out the edits: those that the finding brings, or else the model's.
func planEdits(ctx context.Context, w *workspace.Workspace, client *model.Client, p *drift.Project, task tasks.Task) (preview, error) {
	brief := modelcheck.Brief{Task: task.Title + "\n" + task.Description}
	for _, name := range task.ContextFiles {
		name, _ = p.Tree.Real(name)
		if file := p.File(name); file != nil {
			brief.Files = append(brief.Files, file)
		} else if p.Tree.Shareable(name) {
			brief.Sources = append(brief.Sources, name)
		}
	}
	if task.Check != "" {
		f, err := findingOf(ctx, w, p, task)
		if err != nil {
			return preview{}, err
		}
		file := p.File(f.File)
		isAboutTheFile := slices.Contains([]string{"unreadable", "size", "case", "place"}, f.Check) || f.Check == "hidden" && f.Edits == nil
		if file == nil || f.Category == sidecar.AbandonedPlan || isAboutTheFile {
			return preview{}, fmt.Errorf("%s takes more than an edit to one instruction file, so do it by hand: %s", task.ID, f.Message)
		} else if f.Edits != nil {
			return preview{file.Path, workspace.Digest(file.Source), f.Edits}, nil
		}
		brief = modelcheck.Brief{Task: f.Message + "\n" + f.Evidence, Files: []*instructions.File{file}, Line: f.Line, Folders: f.Check == "path" || f.Check == "link"}
		if f.Proof != nil {
			brief.Sources = []string{f.Proof.File}
		}
		if f.Category == sidecar.Gap || strings.Count(file.Source, f.Reference) > 1 {
			brief.Line = 0
		}
	}
	if brief.Files == nil {
		if i := slices.IndexFunc(p.Files, func(f *instructions.File) bool { return f.Kind == instructions.Memory && f.Base == "." }); i >= 0 {
			brief.Files = p.Files[i : i+1]
		} else {
			return preview{}, errors.New("a fix changes only instruction files, and this project has none: run sidecar_init")
		}
	}
	if i := slices.IndexFunc(brief.Files, func(f *instructions.File) bool { return f.Private }); i >= 0 {
		return preview{}, fmt.Errorf("%s is no simple rename, and %s is shown to no model: edit it yourself", task.ID, brief.Files[i].Path)
	}
	if client == nil {
		return preview{}, fmt.Errorf("%s is no simple rename, and sidecar has no model: edit %s yourself, or set sidecar's provider option", task.ID, brief.Files[0].Path)
	}
	file, edits, err := modelcheck.Fix(ctx, client, p, brief)
	if err == nil {
		err = vetEdits(ctx, p, file, edits)
	}
	if err != nil {
		return preview{}, fmt.Errorf("nothing was changed; try again, or edit the file yourself: %w", err)
	}
	return preview{file.Path, workspace.Digest(file.Source), edits}, nil
}

// findingOf finds a task's finding in the files as they are now.
func findingOf(ctx context.Context, w *workspace.Workspace, p *drift.Project, task tasks.Task) (sidecar.Finding, error) {
	var findings []sidecar.Finding
	var err error
	if task.Check == modelcheck.Check {
		var last review.Review
		last, err = workspace.LoadCache[review.Review](ctx, w, "review")
		for _, f := range last.Findings {
			if f, holds := modelcheck.Confirm(p, f); holds {
				findings = append(findings, f)
			}
		}
	} else {
		findings, err = p.Check(ctx, w.Now)
	}
	if i := slices.IndexFunc(findings, func(f sidecar.Finding) bool { return f.ID == task.SourceItemID }); err == nil && i >= 0 {
		return findings[i], nil
	}
	if failure := p.Tree.Git.Err(); err == nil && failure != nil {
		err = fmt.Errorf("%s cannot be checked, so nothing was changed: %w", task.ID, failure)
	}
	return sidecar.Finding{}, cmp.Or(err, errCleared)
}

// vetEdits refuses a model's edits that change nothing, gut the file or bring in a stale reference.
func vetEdits(ctx context.Context, p *drift.Project, file *instructions.File, edits []sidecar.Edit) error {
	mended, err := finding.Apply(file.Source, edits)
	touched := 0
	for _, edit := range edits {
		touched += edit.End - edit.Start
	}
	switch {
	case err != nil:
		return err
	case mended == file.Source:
		return errors.New("the model proposed no change")
	case touched > max(1000, len(file.Source)/2):
		return errors.New("the model would rewrite most of the file")
	}
	findings, err := p.CheckFiles(ctx, instructions.NewFile(file.Path, file.Kind, file.Base, mended))
	for _, f := range findings {
		if !strings.Contains(file.Source, f.Reference) {
			return errors.New("the model's edit fails the checks: " + f.Message)
		}
	}
	return err
}
