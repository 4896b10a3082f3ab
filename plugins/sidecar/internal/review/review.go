// Package review runs the checks, keeps their result, and brings the tasks in line with it.
package review

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/drift"
	"plugdeck/plugins/sidecar/internal/finding"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/plugins/sidecar/internal/modelcheck"
	"plugdeck/plugins/sidecar/internal/tasks"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk/fit"
)

// maxFindings is the most that a review keeps, the most severe first.
const maxFindings = 1000

// Review is the result of the last scan, without the findings that are silenced.
type Review struct {
	Time     time.Time         `json:"time"`
	Findings []sidecar.Finding `json:"findings"`
	// Silenced are the acknowledged findings.
	Silenced []sidecar.Finding  `json:"silenced,omitempty"`
	Files    []sidecar.FileCost `json:"files"`
	Spent    sidecar.Spent      `json:"spent"`
	Notes    []string           `json:"notes"`
	// Incomplete says that something could not be checked. The notes say what.
	Incomplete bool `json:"incomplete,omitempty"`
	// Material is the digest of what the model last reviewed.
	Material string `json:"material,omitempty"`
}

// RecordVersion is the version of the stored form.
func (Review) RecordVersion() int { return 1 }

// ErrNoReview means that the project has not been scanned.
var ErrNoReview = errors.New("this project has no review yet: run sidecar_scan, or `plugdeck sidecar scan`")

// Last returns the last review.
func Last(ctx context.Context, w *workspace.Workspace) (Review, error) {
	review, err := workspace.LoadCache[Review](ctx, w, "review")
	if err != nil {
		return review, err
	} else if review.Time.IsZero() {
		return review, ErrNoReview
	}
	s, err := w.State(ctx)
	return review.less(w.Silenced(s)), err
}

func (r Review) less(silenced func(id string) bool) Review {
	all := r.Findings
	r.Findings = nil
	for _, f := range all {
		if silenced(f.ID) {
			r.Silenced = append(r.Silenced, f)
		} else {
			r.Findings = append(r.Findings, f)
		}
	}
	return r
}

// Scan reviews the instruction files, brings the tasks in line and switches the
// hooks on for this project. If the model fails, the review has the other findings and a note.
func Scan(ctx context.Context, w *workspace.Workspace, noModel bool) (Review, tasks.Outcome, error) {
	client := w.Model(ctx, noModel)
	review, outcome, err := Run(ctx, w, client, "")
	if err != nil {
		return review, outcome, w.LogFailure(ctx, "scan", client, err)
	}
	detail := fmt.Sprintf("%d findings in %d files; %d tasks made, %d closed", len(review.Findings), len(review.Files), len(outcome.Created), len(outcome.Closed))
	return review, outcome, w.LogChange(ctx, sidecar.Activity{Action: "scan", Detail: detail, Spent: review.Spent}, func(s *workspace.State) {
		s.Enabled, s.Reviewed = true, review.Time
		maps.DeleteFunc(s.Silenced, func(_ string, until time.Time) bool { return until.Before(w.Now) })
	})
}

// Recheck is Scan without the model, after an edit. It leaves the time of the next full review as it is.
func Recheck(ctx context.Context, w *workspace.Workspace) error {
	_, _, err := Run(ctx, w, nil, "")
	return err
}

// Run does the work of a scan. mended is a finding of the model's that a fix has just dealt with.
func Run(ctx context.Context, w *workspace.Workspace, client *model.Client, mended string) (review Review, outcome tasks.Outcome, err error) {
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
	review = Review{Time: time.Now().UTC().Truncate(time.Second), Material: last.Material}
	review.Files = instructions.Costs(instructions.WithAttachments(p.Files))
	if review.Findings, err = p.Check(ctx, w.Now); err != nil {
		return review, outcome, err
	}
	w.Call.Progress(1, 3, "reading for contradictions")
	unmended := slices.DeleteFunc(slices.Clone(last.Findings), func(f sidecar.Finding) bool { return f.ID == mended })
	review.addOpinions(ctx, client, p, unmended)
	review.noteLimits(ctx, p)
	review.keepUnchecked(ctx, p, last.Findings)
	if err := ctx.Err(); err != nil {
		return review, outcome, err
	}
	w.Call.Progress(2, 3, "updating tasks")
	found := map[string]bool{} // with those that tidy leaves out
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
	review = review.less(w.Silenced(s))
	return review, outcome, writeReport(ctx, w, review)
}

// addOpinions adds the model's findings. Earlier ones stand while their
// quotations do, so that a model that varies opens and closes no tasks.
func (r *Review) addOpinions(ctx context.Context, client *model.Client, p *drift.Project, earlier []sidecar.Finding) {
	var opinions []sidecar.Finding
	asked := false
	if client != nil {
		material, cut := modelcheck.Material(ctx, p)
		if len(cut) > 0 {
			r.Notes = append(r.Notes, fmt.Sprintf("%d files, starting with %s, are too long for the model to be shown whole.", len(cut), cut[0]))
		}
		if seen := workspace.Digest(client.Provider + client.Cheap + material); material != "" && seen != r.Material {
			found, dropped, err := modelcheck.Review(ctx, client, p, material)
			if opinions, asked, r.Spent = found, err == nil, client.Spent(); asked {
				r.Material = seen
			} else {
				r.fail("The model's part of the review failed: %v", err)
			}
			if dropped > 0 {
				r.Notes = append(r.Notes, fmt.Sprintf("%d of the model's findings were dropped, since their quotations are not in the files.", dropped))
			}
		}
	}
	var standing []sidecar.Finding
	for _, f := range earlier {
		// Nothing in the files shows that a gap has been filled: only the model can say.
		if f, holds := modelcheck.Confirm(p, f); holds && (f.Category != sidecar.Gap || !asked) {
			standing = append(standing, f)
		}
	}
	for _, f := range append(standing, opinions...) {
		if !slices.ContainsFunc(r.Findings, func(other sidecar.Finding) bool {
			return other.ID == f.ID || other.File == f.File && other.Line == f.Line && f.Category != sidecar.Gap && other.Category != sidecar.Gap && (other.Check == modelcheck.Check || strings.Contains(f.Reference, other.Reference))
		}) {
			r.Findings = append(r.Findings, f)
		}
	}
}

// tidy orders and bounds the findings, and masks them, since they go into files.
func (r *Review) tidy() {
	finding.Sort(r.Findings)
	if len(r.Findings) > maxFindings {
		r.Notes = append(r.Notes, fmt.Sprintf("Only the %d most severe of %d findings are kept.", maxFindings, len(r.Findings)))
		r.Findings = r.Findings[:maxFindings]
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		f.Reference, f.Message, f.Evidence = fit.Line(f.Reference, 1000), fit.Line(f.Message, 1000), fit.Line(f.Evidence, 1000)
	}
}

// Acknowledge silences a finding, given by its id or its task's, for some days. 0 ends the silence.
func Acknowledge(ctx context.Context, w *workspace.Workspace, id string, days int) (findingID string, until time.Time, err error) {
	review, err := Last(ctx, w)
	if err != nil && !errors.Is(err, ErrNoReview) {
		return "", until, err
	}
	findingID = strings.ToLower(strings.TrimSpace(id))
	if !slices.ContainsFunc(append(review.Findings, review.Silenced...), func(f sidecar.Finding) bool { return f.ID == findingID }) {
		all, _, err := tasks.List(w, "")
		if err != nil {
			return "", until, err
		}
		i := slices.IndexFunc(all, func(t tasks.Task) bool {
			return t.SourceItemID != "" && (strings.EqualFold(t.ID, findingID) || t.SourceItemID == findingID)
		})
		if i < 0 {
			return "", until, fmt.Errorf("there is no finding %q: sidecar_review lists them", id)
		}
		findingID = all[i].SourceItemID
	}
	until = w.Now.AddDate(0, 0, days).UTC().Truncate(time.Second)
	entry := sidecar.Activity{Action: "acknowledge", Detail: fmt.Sprintf("%s for %d days", findingID, days)}
	return findingID, until, w.LogChange(ctx, entry, func(s *workspace.State) { s.Silenced[findingID] = until })
}
