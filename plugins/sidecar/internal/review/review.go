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
	"plugdeck/plugins/sidecar/internal/checks"
	"plugdeck/plugins/sidecar/internal/finding"
	"plugdeck/plugins/sidecar/internal/tasks"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk/fit"
)

// Review is the result of the last scan, without the findings that are silenced.
type Review struct {
	Time     time.Time         `json:"time"`
	Findings []sidecar.Finding `json:"findings"`
	// Suspects may be stale, but nothing proves it. They make no task.
	Suspects []sidecar.Finding `json:"suspects,omitempty"`
	// Silenced are the acknowledged findings.
	Silenced []sidecar.Finding  `json:"silenced,omitempty"`
	Files    []sidecar.FileCost `json:"files"`
	Spent    sidecar.Spent      `json:"spent"`
	Notes    []string           `json:"notes"`
	// Incomplete says that something could not be checked. The notes say what.
	Incomplete bool `json:"incomplete,omitempty"`
	// Lines has, by id, the digest of the line of each finding that history proved.
	Lines map[string]string `json:"lines,omitempty"`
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
	return review.withoutSilenced(w.Silenced(s)), err
}

func (r Review) withoutSilenced(silenced func(id string) bool) Review {
	all := r.Findings
	r.Findings = nil
	for _, f := range all {
		if silenced(f.ID) {
			r.Silenced = append(r.Silenced, f)
		} else {
			r.Findings = append(r.Findings, f)
		}
	}
	r.Suspects = slices.DeleteFunc(r.Suspects, func(f sidecar.Finding) bool { return silenced(f.ID) })
	return r
}

// Scan reviews the instruction files, brings the tasks in line and switches the
// hooks on for this project. If the model fails, the review has the other findings and a note.
func Scan(ctx context.Context, w *workspace.Workspace, noModel bool) (Review, tasks.Outcome, error) {
	return scan(ctx, w, Request{Client: w.Model(ctx, noModel), SwitchOn: true})
}

// scan is a run that is logged, and that counts as the day's review.
func scan(ctx context.Context, w *workspace.Workspace, request Request) (Review, tasks.Outcome, error) {
	review, outcome, err := Run(ctx, w, request)
	if err != nil {
		return review, outcome, w.LogFailure(ctx, "scan", request.Client, err)
	}
	entry := sidecar.Activity{Action: "scan", Spent: review.Spent, Detail: fmt.Sprintf("%d findings in %d files; %d tasks made, %d closed",
		len(review.Findings), len(review.Files), len(outcome.Created), len(outcome.Closed))}
	return review, outcome, w.LogChange(ctx, entry, func(s *workspace.State) {
		s.Enabled, s.Reviewed = s.Enabled || request.SwitchOn, review.Time
		maps.DeleteFunc(s.Silenced, func(_ string, until time.Time) bool { return until.Before(w.Now) })
	})
}

// Recheck is Scan without the model, after an edit. It leaves the time of the next full review as it is.
func Recheck(ctx context.Context, w *workspace.Workspace) error {
	_, _, err := Run(ctx, w, Request{})
	return err
}

// Current returns the findings of a project as it is now, with their edits, and the references that could
// not be checked. It stores nothing.
func Current(ctx context.Context, w *workspace.Workspace, p *checks.Project) ([]sidecar.Finding, *finding.List, error) {
	last, err := workspace.LoadCache[Review](ctx, w, "review")
	if err != nil {
		return nil, nil, err
	}
	result, err := p.Check(ctx, w.Now)
	if err != nil {
		return nil, nil, err
	}
	now := Review{Findings: result.Findings.Sorted()}
	err = now.addSuspects(ctx, w, p, now.keepProved(p, result.Suspects.Sorted(), last), nil)
	now.addOpinions(ctx, nil, p, last.Findings, nil)
	return now.Findings, &result.Unknown, err
}

// Acknowledge silences a finding, given by its id or its task's, for some days. 0 ends the silence.
func Acknowledge(ctx context.Context, w *workspace.Workspace, id string, days int) (findingID string, until time.Time, err error) {
	review, err := Last(ctx, w)
	if err != nil && !errors.Is(err, ErrNoReview) {
		return "", until, err
	}
	findingID = strings.ToLower(strings.TrimSpace(id))
	known := slices.Concat(review.Findings, review.Silenced, review.Suspects)
	var subject string
	if at := slices.IndexFunc(known, func(f sidecar.Finding) bool { return f.ID == findingID }); at >= 0 {
		subject = known[at].Message
	} else {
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
		findingID, subject = all[i].SourceItemID, all[i].Title
	}
	until = w.Now.AddDate(0, 0, days).UTC().Truncate(time.Second)
	entry := sidecar.Activity{Action: "acknowledge", Detail: fmt.Sprintf("%s (%s) for %d days", fit.Line(subject, 120), findingID, days)}
	return findingID, until, w.LogChange(ctx, entry, func(s *workspace.State) { s.Silenced[findingID] = until })
}
