package review

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/checks"
	"plugdeck/plugins/sidecar/internal/drift"
	"plugdeck/plugins/sidecar/internal/finding"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/plugins/sidecar/internal/modelcheck"
	"plugdeck/plugins/sidecar/internal/tasks"
	"plugdeck/plugins/sidecar/internal/watch"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk/fit"
)

// The most that a review keeps. The most severe come first.
const (
	maxFindings = 1000
	maxSuspects = 300
)

// Request says what a run has besides the checks.
type Request struct {
	// Client is the provider's model, or nil.
	Client *model.Client
	// Mended is a finding of a model's that a fix has just dealt with.
	Mended string
	// Report is what the session's own model has found, or nil.
	Report *Report
	// SwitchOn says that the run is one that switches the hooks on.
	SwitchOn bool
}

// Run checks the instruction files, brings the tasks in line, and stores the review.
func Run(ctx context.Context, w *workspace.Workspace, request Request) (review Review, outcome tasks.Outcome, err error) {
	unlock, err := w.Lock(ctx, "review")
	if err != nil {
		return review, outcome, err
	}
	defer unlock()
	last, err := workspace.LoadCache[Review](ctx, w, "review")
	s, stateErr := w.State(ctx)
	if err = errors.Join(err, stateErr); err != nil {
		return review, outcome, err
	}
	w.Call.Progress(0, 3, "checking references")
	p, err := w.Project(ctx)
	if err != nil {
		return review, outcome, err
	}
	defer p.Tree.Close()
	result, err := p.Check(ctx, w.Now)
	if err != nil {
		return review, outcome, err
	}
	if s.Enabled || request.SwitchOn {
		if err := watch.Save(ctx, w, p, result); err != nil {
			return review, outcome, err
		}
	}
	w.Call.Progress(1, 3, "reading for contradictions")
	if review, err = assemble(ctx, w, p, result, last, request); err != nil {
		return review, outcome, err
	}
	w.Call.Progress(2, 3, "updating tasks")
	found := map[string]bool{} // It also has the findings that tidy leaves out.
	for _, f := range review.Findings {
		found[f.ID] = true
	}
	gone := func(id string) bool { return !found[id] && p.Tree.Git.Err() == nil }
	review.tidy()
	if outcome, err = tasks.Sync(ctx, w, tasks.Scan{Findings: review.Findings, Silenced: w.Silenced(s), Gone: gone}); err != nil {
		return review, outcome, err
	}
	if err := workspace.Save(ctx, w, "review", review); err != nil {
		return review, outcome, err
	}
	review = review.withoutSilenced(w.Silenced(s))
	return review, outcome, writeMarkdown(ctx, w, review)
}

// assemble joins what the checks found with what models have said, and with what could not be checked again.
func assemble(
	ctx context.Context, w *workspace.Workspace, p *checks.Project, result *drift.Result, last Review, request Request,
) (Review, error) {
	review := Review{
		Time: time.Now().UTC().Truncate(time.Second), Material: last.Material,
		Files: instructions.Costs(instructions.WithAttachments(p.Files)), Findings: result.Findings.Sorted(),
	}
	suspects := slices.DeleteFunc(result.Suspects.Sorted(), func(f sidecar.Finding) bool { return result.Findings.Has(f.ID) })
	suspects = review.keepProved(p, suspects, last)
	reported := request.Report.confirm(p, suspects)
	if err := review.addSuspects(ctx, w, p, suspects, request.Report); err != nil {
		return review, err
	}
	queue, _, err := tasks.List(w, "")
	if err != nil {
		return review, err
	}
	earlier := slices.DeleteFunc(slices.Clone(last.Findings), func(f sidecar.Finding) bool {
		// Nothing in the files shows that a gap has been filled, so its task has to.
		isFilled := f.Category == sidecar.Gap && slices.ContainsFunc(queue, func(t tasks.Task) bool {
			return t.ID == f.TaskID && !t.Status.Open()
		})
		return f.ID == request.Mended || isFilled
	})
	review.addOpinions(ctx, request.Client, p, earlier, reported)
	review.noteLimits(ctx, p)
	review.keepUnchecked(ctx, p, &result.Unknown, last.Findings)
	return review, ctx.Err()
}

// keepProved keeps as findings the suspects that were findings on the very same line, and returns the rest. History
// can lose sight of a line's age, as when a file that git ignores is saved again, and that mends nothing.
func (r *Review) keepProved(p *checks.Project, suspects []sidecar.Finding, last Review) []sidecar.Finding {
	digest := func(f sidecar.Finding) string { return finding.NewID(p.File(f.File).Line(f.Line)) }
	suspects = slices.DeleteFunc(suspects, func(f sidecar.Finding) bool {
		i := slices.IndexFunc(last.Findings, func(old sidecar.Finding) bool { return old.ID == f.ID })
		if i < 0 || last.Lines[f.ID] != digest(f) {
			return false
		}
		proved := last.Findings[i]
		proved.Line = f.Line
		proved.Replacement = f.Replacement
		proved.Edits = f.Edits
		r.Findings = append(r.Findings, proved)
		return true
	})
	r.Lines = map[string]string{}
	for _, f := range r.Findings {
		if f.Category == sidecar.Staleness {
			r.Lines[f.ID] = digest(f)
		}
	}
	return suspects
}

// addOpinions adds the models' findings. Earlier ones stand while their
// quotations do, so that a model that varies opens and closes no tasks.
func (r *Review) addOpinions(ctx context.Context, client *model.Client, p *checks.Project, earlier, reported []sidecar.Finding) {
	fresh, asked := r.askProvider(ctx, client, p)
	var standing []sidecar.Finding
	for _, f := range earlier {
		// A provider that has been asked again says which gaps remain.
		if f, holds := modelcheck.Confirm(p, f); holds && (f.Category != sidecar.Gap || !asked) {
			standing = append(standing, f)
		}
	}
	for _, f := range slices.Concat(standing, reported, fresh) {
		if !slices.ContainsFunc(r.Findings, func(other sidecar.Finding) bool { return repeats(f, other) }) {
			r.Findings = append(r.Findings, f)
		}
	}
}

// askProvider has the provider's model review the project, unless it has seen this very material.
func (r *Review) askProvider(ctx context.Context, client *model.Client, p *checks.Project) (found []sidecar.Finding, asked bool) {
	if client == nil {
		return nil, false
	}
	material, cut := modelcheck.Material(ctx, p)
	if len(cut) > 0 {
		r.note("%d files, starting with %s, are too long for the model to be shown whole.", len(cut), cut[0])
	}
	digest := workspace.Digest(client.Provider + client.Cheap + material)
	if material == "" || digest == r.Material {
		return nil, false
	}
	found, dropped, err := modelcheck.Review(ctx, client, p, material)
	r.Spent = client.Spent()
	if err != nil {
		r.fail("The model's part of the review failed: %v", err)
		return nil, false
	}
	r.Material = digest
	if dropped > 0 {
		r.note("%d of the model's findings were dropped, since their quotations are not in the files.", dropped)
	}
	return found, true
}

// repeats reports whether a model's finding says what another finding does.
func repeats(opinion, other sidecar.Finding) bool {
	isGap := opinion.Category == sidecar.Gap || other.Category == sidecar.Gap
	sharesLine := opinion.File == other.File && opinion.Line == other.Line && !isGap
	sharesSubject := other.Check == modelcheck.Check || strings.Contains(opinion.Reference, other.Reference)
	return opinion.ID == other.ID || sharesLine && sharesSubject
}

// tidy orders and bounds the findings and the suspects, and masks them, since they go into files.
func (r *Review) tidy() {
	finding.Sort(r.Findings)
	if len(r.Findings) > maxFindings {
		r.note("Only the %d most severe of %d findings are kept.", maxFindings, len(r.Findings))
	}
	r.Findings = r.Findings[:min(len(r.Findings), maxFindings)]
	r.Suspects = r.Suspects[:min(len(r.Suspects), maxSuspects)]
	for _, list := range [][]sidecar.Finding{r.Findings, r.Suspects} {
		for i := range list {
			f := &list[i]
			f.Reference = fit.Line(f.Reference, 1000)
			f.Message = fit.Line(f.Message, 1000)
			f.Evidence = fit.Line(f.Evidence, 1000)
		}
	}
}
