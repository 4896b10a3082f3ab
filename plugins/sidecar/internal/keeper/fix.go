package keeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"plugdeck/plugins/sidecar/internal/critic"
	"plugdeck/plugins/sidecar/internal/draft"
	"plugdeck/plugins/sidecar/internal/drift"
	"plugdeck/plugins/sidecar/internal/finding"
	"plugdeck/plugins/sidecar/internal/guide"
	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/plugins/sidecar/internal/tasks"
	"plugdeck/sdk/edit"
	"plugdeck/sdk/mask"
)

// Fix is a change that deals with a task.
type Fix struct {
	TaskID string `json:"task_id"`
	File   string `json:"file"`
	// Diff is unified. It is empty if the finding had already gone.
	Diff    string `json:"diff"`
	Applied bool   `json:"applied"`
	// Backup holds the file as it was.
	Backup string       `json:"backup,omitempty"`
	Status tasks.Status `json:"status"`
	Note   string       `json:"note,omitempty"`
	Spent  model.Spent  `json:"spent,omitzero"`
}

// preview is the edits that were last shown for a task, and the digest of the file that they fit.
type preview struct {
	File   string         `json:"file"`
	Digest string         `json:"digest"`
	Edits  []finding.Edit `json:"edits"`
}

var errCleared = errors.New("the finding has gone")

// Fix previews a change, or with apply makes the one last previewed. Without
// a preview, apply works one out and makes it.
func (k *Keeper) Fix(ctx context.Context, id string, apply bool) (Fix, error) {
	return k.fixTask(ctx, id, apply, "")
}

// Seal names the change, for [Keeper.ApplySealed].
func (f Fix) Seal() string { return digest(f.Diff) }

// ApplySealed is Fix with apply, but makes no other change than the one with
// that seal: another window may have previewed the task since.
func (k *Keeper) ApplySealed(ctx context.Context, id, seal string) (Fix, error) {
	if seal == "" {
		return Fix{}, errors.New("preview the fix first")
	}
	return k.fixTask(ctx, id, true, seal)
}

func (k *Keeper) fixTask(ctx context.Context, id string, apply bool, seal string) (fix Fix, err error) {
	unlock, err := k.lock(ctx, "fix")
	if err != nil {
		return fix, err
	}
	defer unlock()
	queue, err := k.queue()
	if err != nil {
		return fix, err
	}
	task, err := queue.Get(id)
	if err != nil {
		return fix, err
	} else if !task.Status.Open() {
		return fix, fmt.Errorf("%s is %s: to fix it, set it to pending with sidecar_task_update", task.ID, task.Status)
	}
	client := k.model(ctx, false)
	if fix, err = k.fix(ctx, client, queue, task, apply, seal); err != nil {
		return fix, k.failed(ctx, "fix", client, err)
	}
	fix.Spent = client.Spent()
	detail := fmt.Sprintf("%s previewed", task.ID)
	if fix.Applied {
		detail = fmt.Sprintf("%s applied to %s", task.ID, fix.File)
	}
	return fix, k.commit(ctx, Activity{Action: "fix", Detail: detail, Spent: fix.Spent}, nil)
}

func (k *Keeper) fix(ctx context.Context, client *model.Client, queue *tasks.Queue, task tasks.Task, apply bool, seal string) (Fix, error) {
	fix, key := Fix{TaskID: task.ID, Status: task.Status}, k.key("preview/"+task.ID)
	p, err := k.Project(ctx)
	if err != nil {
		return fix, err
	}
	defer p.Tree.Close()
	plan, err := load[preview](ctx, k, key)
	if err != nil && (apply || !errors.Is(err, errDamaged)) {
		return fix, err
	}
	if !apply || plan.File == "" {
		plan, err = k.plan(ctx, client, p, task)
	} else {
		err = k.stillRight(ctx, p, task, plan)
	}
	if errors.Is(err, errCleared) {
		fix.Note = "The finding has already gone, so there is nothing to change."
		return k.settle(ctx, queue, task, fix)
	} else if err != nil {
		return fix, err
	}
	changed := fmt.Errorf("%s has changed since the preview, so nothing was written: preview the fix again", plan.File)
	file := p.File(plan.File)
	if file == nil || digest(file.Source) != plan.Digest {
		return fix, changed
	}
	mended, err := finding.Apply(file.Source, plan.Edits)
	if err != nil {
		return fix, err
	}
	fix.File, fix.Diff = file.Path, udiff.Unified("a/"+file.Path, "b/"+file.Path, mask.Text(file.Source), mask.Text(mended))
	if !apply {
		return fix, k.save(ctx, key, plan)
	} else if seal != "" && seal != fix.Seal() {
		return fix, fmt.Errorf("the fix for %s is no longer the one shown, so nothing was written: preview it again", task.ID)
	}
	if fix.Backup, err = k.backUp(ctx, file.Path, file.Source); err != nil {
		return fix, err
	}
	if fix.Applied, err = edit.Update(ctx, filepath.Join(k.root, file.Path), 0o644, func(old []byte) ([]byte, error) {
		if old == nil || digest(string(old)) != plan.Digest {
			return nil, changed
		}
		return []byte(mended), nil
	}); err != nil {
		return fix, err
	}
	if fix, err = k.settle(ctx, queue, task, fix); err != nil {
		return fix, fmt.Errorf("%s was changed, and its backup is %s, but the check afterwards failed: %w", fix.File, fix.Backup, err)
	}
	return fix, nil
}

// stillRight refuses a preview that the code has overtaken, as a second rename does.
// A change to the instruction file itself is left for the caller to refuse.
func (k *Keeper) stillRight(ctx context.Context, p *drift.Project, task tasks.Task, plan preview) error {
	if file := p.File(plan.File); task.Check == "" || file == nil || digest(file.Source) != plan.Digest {
		return nil
	}
	f, err := k.findingOf(ctx, p, task)
	if err == nil && f.Edits != nil && !slices.Equal(f.Edits, plan.Edits) {
		return errors.New("the project has changed since the preview, so nothing was written: preview the fix again")
	}
	return err
}

// backUp copies a file into .sidecar, for its owner alone: it may be a private one.
func (k *Keeper) backUp(ctx context.Context, file, content string) (string, error) {
	dir, err := k.place(k.own("backups"))
	if err = errors.Join(err, k.makeOwn(ctx)); err != nil {
		return "", err
	}
	name, err := draft.BackUp(dir, filepath.Join(k.root, file), []byte(content))
	return k.own("backups", name), err
}

// settle checks again after a fix. That closes a finding's task if the finding has gone.
func (k *Keeper) settle(ctx context.Context, queue *tasks.Queue, task tasks.Task, fix Fix) (Fix, error) {
	err := k.call.Bucket.Delete(ctx, k.key("preview/"+task.ID))
	if err == nil {
		_, _, err = k.review(ctx, nil, task.SourceItemID)
	}
	if err != nil {
		return fix, err
	}
	if task.Check == "" {
		task, err = queue.SetStatus(ctx, task.ID, tasks.Completed, k.now)
	} else {
		task, err = queue.Get(task.ID)
	}
	if fix.Status = task.Status; task.Status.Open() {
		fix.Note = "The finding still stands, so the task stays open."
	}
	return fix, err
}

// plan works out the edits: those that the finding brings, or else the model's.
func (k *Keeper) plan(ctx context.Context, client *model.Client, p *drift.Project, task tasks.Task) (preview, error) {
	brief := critic.Brief{Task: task.Title + "\n" + task.Description}
	for _, name := range task.ContextFiles {
		name, _ = p.Tree.Real(name)
		if file := p.File(name); file != nil {
			brief.Files = append(brief.Files, file)
		} else if p.Tree.Shareable(name) {
			brief.Sources = append(brief.Sources, name)
		}
	}
	if task.Check != "" {
		f, err := k.findingOf(ctx, p, task)
		if err != nil {
			return preview{}, err
		}
		file := p.File(f.File)
		isAboutTheFile := slices.Contains([]string{"unreadable", "size", "case", "place"}, f.Check) || f.Check == "hidden" && f.Edits == nil
		if file == nil || f.Category == finding.AbandonedPlan || isAboutTheFile {
			return preview{}, fmt.Errorf("%s takes more than an edit to one instruction file, so do it by hand: %s", task.ID, f.Message)
		} else if f.Edits != nil {
			return preview{file.Path, digest(file.Source), f.Edits}, nil
		}
		brief = critic.Brief{Task: f.Message + "\n" + f.Evidence, Files: []*guide.File{file}, Line: f.Line, Folders: f.Check == "path" || f.Check == "link"}
		if f.Proof != nil {
			brief.Sources = []string{f.Proof.File}
		}
		if f.Category == finding.Gap || strings.Count(file.Source, f.Reference) > 1 {
			brief.Line = 0
		}
	}
	if brief.Files == nil {
		if i := slices.IndexFunc(p.Files, func(f *guide.File) bool { return f.Kind == guide.Memory && f.Base == "." }); i >= 0 {
			brief.Files = p.Files[i : i+1]
		} else {
			return preview{}, errors.New("a fix changes only instruction files, and this project has none: run sidecar_init")
		}
	}
	if i := slices.IndexFunc(brief.Files, func(f *guide.File) bool { return f.Private }); i >= 0 {
		return preview{}, fmt.Errorf("%s is no simple rename, and %s is shown to no model: edit it yourself", task.ID, brief.Files[i].Path)
	}
	if client == nil {
		return preview{}, fmt.Errorf("%s is no simple rename, and sidecar has no model: edit %s yourself, or set sidecar's provider option", task.ID, brief.Files[0].Path)
	}
	file, edits, err := critic.Fix(ctx, client, p, brief)
	if err == nil {
		err = vetEdits(ctx, p, file, edits)
	}
	if err != nil {
		return preview{}, fmt.Errorf("nothing was changed; try again, or edit the file yourself: %w", err)
	}
	return preview{file.Path, digest(file.Source), edits}, nil
}

// findingOf finds a task's finding in the files as they are now.
func (k *Keeper) findingOf(ctx context.Context, p *drift.Project, task tasks.Task) (finding.Finding, error) {
	var findings []finding.Finding
	var err error
	if task.Check == critic.Check {
		var last Review
		last, err = loadCache[Review](ctx, k, k.key("review"))
		for _, f := range last.Findings {
			if f, holds := critic.Confirm(p, f); holds {
				findings = append(findings, f)
			}
		}
	} else {
		findings, err = p.Check(ctx, k.now)
	}
	if i := slices.IndexFunc(findings, func(f finding.Finding) bool { return f.ID == task.SourceItemID }); err == nil && i >= 0 {
		return findings[i], nil
	}
	if failure := p.Tree.Git.Err(); err == nil && failure != nil {
		err = fmt.Errorf("%s cannot be checked, so nothing was changed: %w", task.ID, failure)
	}
	return finding.Finding{}, cmp.Or(err, errCleared)
}

// vetEdits refuses a model's edits that change nothing, gut the file or bring in a stale reference.
func vetEdits(ctx context.Context, p *drift.Project, file *guide.File, edits []finding.Edit) error {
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
	findings, err := p.CheckFiles(ctx, guide.NewFile(file.Path, file.Kind, file.Base, mended))
	for _, f := range findings {
		if !strings.Contains(file.Source, f.Reference) {
			return errors.New("the model's edit fails the checks: " + f.Message)
		}
	}
	return err
}
