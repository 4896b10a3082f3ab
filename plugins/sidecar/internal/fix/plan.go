package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/checks"
	"plugdeck/plugins/sidecar/internal/finding"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/modelcheck"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/plugins/sidecar/internal/review"
	"plugdeck/sdk/fit"
)

// byHand means that sidecar cannot work out the edit. The caller gets the place and the evidence, to make it from.
type byHand struct {
	finding sidecar.Finding
	why     string
}

func (b *byHand) Error() string { return b.why }

func (b *byHand) fill(result sidecar.FixResult) sidecar.FixResult {
	f := b.finding
	result.File = f.File
	result.Line = f.Line
	result.Reference = fit.Line(f.Reference, 1000)
	result.Message, result.Evidence = fit.Line(f.Message, 1000), fit.Line(f.Evidence, 1000)
	result.Note = fmt.Sprintf("Nothing was changed: %s, so make the edit yourself.", b.why)
	return result
}

// newPlan works out the edits: those that the finding brings, or else the model's.
func (x *fixer) newPlan(ctx context.Context) (preview, error) {
	if x.task.Check == "" {
		brief, err := x.briefOfTask()
		if err != nil {
			return preview{}, err
		}
		return x.askModel(ctx, brief, sidecar.Finding{File: brief.Files[0].Path, Message: x.task.Title, Evidence: x.task.Description})
	}
	f, err := x.finding(ctx)
	if err != nil {
		return preview{}, err
	}
	file := x.project.File(f.File)
	isAboutTheFile := slices.Contains([]string{"unreadable", "size", "case", "place", "hidden", "plan"}, f.Check)
	if file != nil && f.Edits != nil {
		return previewOf(file, f.Edits), nil
	} else if file == nil || isAboutTheFile {
		return preview{}, &byHand{f, "it takes more than an edit to one instruction file"}
	}
	brief := modelcheck.Brief{Task: f.Message + "\n" + f.Evidence, Files: []*instructions.File{file}}
	brief.Folders = f.Check == "path" || f.Check == "link"
	if f.Proof != nil {
		brief.Sources = []string{f.Proof.File}
	}
	if f.Category != sidecar.Gap && strings.Count(file.Source, f.Reference) <= 1 {
		brief.Line = f.Line
	}
	return x.askModel(ctx, brief, f)
}

// briefOfTask is for a task that a person wrote. It may change the instruction files that it names, or else the root's.
func (x *fixer) briefOfTask() (modelcheck.Brief, error) {
	p, brief := x.project, modelcheck.Brief{Task: x.task.Title + "\n" + x.task.Description}
	for _, name := range x.task.ContextFiles {
		name, _ = p.Tree.Real(name)
		if file := p.File(name); file != nil {
			brief.Files = append(brief.Files, file)
		} else if p.Tree.Shareable(name) {
			brief.Sources = append(brief.Sources, name)
		}
	}
	if brief.Files != nil {
		return brief, nil
	}
	i := slices.IndexFunc(p.Files, func(f *instructions.File) bool { return f.Kind == instructions.Memory && f.Base == "." })
	if i < 0 {
		return brief, errors.New("a fix changes only instruction files, and this project has none: run sidecar_init")
	}
	brief.Files = p.Files[i : i+1]
	return brief, nil
}

func (x *fixer) askModel(ctx context.Context, brief modelcheck.Brief, f sidecar.Finding) (preview, error) {
	if x.client == nil {
		return preview{}, &byHand{f, "no replacement is certain, and sidecar has no provider"}
	}
	for _, name := range brief.Paths() {
		if file := x.project.File(name); file != nil && file.Private {
			return preview{}, &byHand{f, "no replacement is certain, and " + name + " is shown to no provider"}
		}
	}
	file, edits, err := modelcheck.Fix(ctx, x.client, x.project, brief)
	if err == nil {
		err = checkEdits(ctx, x.project, file, edits)
	}
	if err != nil {
		return preview{}, fmt.Errorf("nothing was changed; try again, or edit the file yourself: %w", err)
	}
	plan := previewOf(file, edits)
	plan.ByModel = true
	return plan, nil
}

// finding looks for the task's finding in the files as they are now.
func (x *fixer) finding(ctx context.Context) (sidecar.Finding, error) {
	findings, unknown, err := review.Current(ctx, x.Workspace, x.project)
	if err != nil {
		return sidecar.Finding{}, err
	}
	if i := slices.IndexFunc(findings, func(f sidecar.Finding) bool { return f.ID == x.task.SourceItemID }); i >= 0 {
		return findings[i], nil
	}
	if failure := x.project.Tree.Git.Err(); failure != nil {
		return sidecar.Finding{}, fmt.Errorf("%s cannot be checked, so nothing was changed: %w", x.task.ID, failure)
	} else if unknown.Has(x.task.SourceItemID) {
		return sidecar.Finding{}, fmt.Errorf("%s cannot be checked, so nothing was changed: a scan's notes say why", x.task.ID)
	}
	return sidecar.Finding{}, errCleared
}

// checkEdits refuses a model's edits that change nothing, gut the file, bring in a
// reference to something that is not there, or import a near copy of the file.
func checkEdits(ctx context.Context, p *checks.Project, file *instructions.File, edits []sidecar.Edit) error {
	source, err := finding.Apply(file.Source, edits)
	touched := 0
	for _, edit := range edits {
		touched += edit.End - edit.Start
	}
	switch {
	case err != nil:
		return err
	case source == file.Source:
		return errors.New("the model proposed no change")
	case touched > max(1000, len(file.Source)/2):
		return errors.New("the model would rewrite most of the file")
	}
	mended := instructions.NewFile(file.Path, file.Kind, file.Base, source)
	if copied := importedCopy(p, file, mended); copied != "" {
		return fmt.Errorf("the model would import %s, which is a near copy of the file", copied)
	}
	result, err := p.CheckFiles(ctx, mended)
	if err != nil {
		return err
	}
	for _, f := range append(result.Findings.Sorted(), result.Suspects.Sorted()...) {
		if !strings.Contains(file.Source, f.Reference) {
			return errors.New("the model's edit fails the checks: " + f.Message)
		}
	}
	return nil
}

// importedCopy returns a near copy of a file that it would import once mended, and does not now.
func importedCopy(p *checks.Project, file, mended *instructions.File) string {
	for _, imp := range mended.Written {
		target, inside := mended.ImportTarget(p.Tree, imp.Name)
		isNew := !slices.ContainsFunc(file.Written, func(old instructions.Import) bool { return old.Name == imp.Name })
		if content, err := p.Tree.Read(target); inside && isNew && err == nil && repo.Repeats(content, file.Source) {
			return target
		}
	}
	return ""
}
