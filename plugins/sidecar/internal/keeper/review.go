package keeper

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"plugdeck/plugins/sidecar/internal/critic"
	"plugdeck/plugins/sidecar/internal/drift"
	"plugdeck/plugins/sidecar/internal/finding"
	"plugdeck/plugins/sidecar/internal/guide"
	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/plugins/sidecar/internal/tasks"
	"plugdeck/sdk"
	"plugdeck/sdk/mask"
)

// maxFindings is the most that a review keeps, the most severe first.
const maxFindings = 1000

// Review is the result of the last scan, without the findings that are silenced.
type Review struct {
	Time     time.Time         `json:"time"`
	Findings []finding.Finding `json:"findings"`
	// Silenced are the acknowledged findings.
	Silenced []finding.Finding `json:"silenced,omitempty"`
	Files    []guide.Cost      `json:"files"`
	Spent    model.Spent       `json:"spent"`
	Notes    []string          `json:"notes"`
	// Incomplete says that something could not be checked. The notes say what.
	Incomplete bool `json:"incomplete,omitempty"`
	// Material is the digest of what the model last reviewed.
	Material string `json:"material,omitempty"`
}

// ErrNoReview means that the project has not been scanned.
var ErrNoReview = errors.New("this project has no review yet: run sidecar_scan, or `plugdeck sidecar scan`")

// Review returns the last review.
func (k *Keeper) Review(ctx context.Context) (Review, error) {
	review, err := loadCache[Review](ctx, k, k.key("review"))
	if err != nil {
		return review, err
	} else if review.Time.IsZero() {
		return review, ErrNoReview
	}
	s, err := k.state(ctx)
	return review.less(k.silenced(s)), err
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
func (k *Keeper) Scan(ctx context.Context, noModel bool) (Review, tasks.Outcome, error) {
	client := k.model(ctx, noModel)
	review, outcome, err := k.review(ctx, client, "")
	if err != nil {
		return review, outcome, k.failed(ctx, "scan", client, err)
	}
	detail := fmt.Sprintf("%d findings in %d files; %d tasks made, %d closed", len(review.Findings), len(review.Files), len(outcome.Created), len(outcome.Closed))
	return review, outcome, k.commit(ctx, Activity{Action: "scan", Detail: detail, Spent: review.Spent}, func(s *state) {
		s.Enabled, s.Reviewed = true, review.Time
		maps.DeleteFunc(s.Silenced, func(_ string, until time.Time) bool { return until.Before(k.now) })
	})
}

// Recheck is Scan without the model, after an edit. It leaves the time of the next full review as it is.
func (k *Keeper) Recheck(ctx context.Context) error {
	_, _, err := k.review(ctx, nil, "")
	return err
}

// review does the work of a scan. mended is a finding of the model's that a fix has just dealt with.
func (k *Keeper) review(ctx context.Context, client *model.Client, mended string) (review Review, outcome tasks.Outcome, err error) {
	unlock, err := k.lock(ctx, "review")
	if err != nil {
		return review, outcome, err
	}
	defer unlock()
	last, err := loadCache[Review](ctx, k, k.key("review"))
	s, stateErr := k.state(ctx)
	if err = errors.Join(err, stateErr); err != nil {
		return review, outcome, err
	}
	k.call.Progress(0, 3, "checking references")
	p, err := k.Project(ctx)
	if err != nil {
		return review, outcome, err
	}
	defer p.Tree.Close()
	review = Review{Time: time.Now().UTC().Truncate(time.Second), Material: last.Material}
	review.Files = guide.Costs(guide.WithAttachments(p.Files))
	if review.Findings, err = p.Check(ctx, k.now); err != nil {
		return review, outcome, err
	}
	k.call.Progress(1, 3, "reading for contradictions")
	unmended := slices.DeleteFunc(slices.Clone(last.Findings), func(f finding.Finding) bool { return f.ID == mended })
	review.addOpinions(ctx, client, p, unmended)
	review.noteLimits(ctx, p)
	review.keepUnchecked(ctx, p, last.Findings)
	if err := ctx.Err(); err != nil {
		return review, outcome, err
	}
	k.call.Progress(2, 3, "updating tasks")
	found := map[string]bool{} // with those that tidy leaves out
	for _, f := range review.Findings {
		found[f.ID] = true
	}
	gone := func(id string) bool { return !found[id] && p.Tree.Git.Err() == nil }
	review.tidy()
	if outcome, err = k.syncTasks(ctx, tasks.Scan{Findings: review.Findings, Silenced: k.silenced(s), Gone: gone}); err != nil {
		return review, outcome, err
	}
	if err := k.save(ctx, k.key("review"), review); err != nil {
		return review, outcome, err
	}
	review = review.less(k.silenced(s))
	return review, outcome, k.writeReport(ctx, review)
}

// addOpinions adds the model's findings. Earlier ones stand while their
// quotations do, so that a model that varies opens and closes no tasks.
func (r *Review) addOpinions(ctx context.Context, client *model.Client, p *drift.Project, earlier []finding.Finding) {
	var opinions []finding.Finding
	asked := false
	if client != nil {
		material, cut := critic.Material(ctx, p)
		if len(cut) > 0 {
			r.Notes = append(r.Notes, fmt.Sprintf("%d files, starting with %s, are too long for the model to be shown whole.", len(cut), cut[0]))
		}
		if seen := digest(client.Provider + client.Cheap + material); material != "" && seen != r.Material {
			found, dropped, err := critic.Review(ctx, client, p, material)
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
	var standing []finding.Finding
	for _, f := range earlier {
		// Nothing in the files shows that a gap has been filled: only the model can say.
		if f, holds := critic.Confirm(p, f); holds && (f.Category != finding.Gap || !asked) {
			standing = append(standing, f)
		}
	}
	for _, f := range append(standing, opinions...) {
		if !slices.ContainsFunc(r.Findings, func(other finding.Finding) bool {
			return other.ID == f.ID || other.File == f.File && other.Line == f.Line && f.Category != finding.Gap && other.Category != finding.Gap && (other.Check == critic.Check || strings.Contains(f.Reference, other.Reference))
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
		f.Reference, f.Message, f.Evidence = cut(f.Reference, 1000), cut(f.Message, 1000), cut(f.Evidence, 1000)
	}
}

// cut masks text and then shortens it, onto one line.
func cut(text string, limit int) string { return sdk.OneLine(mask.Text(text), limit) }

// Acknowledge silences a finding, given by its id or its task's, for some days. 0 ends the silence.
func (k *Keeper) Acknowledge(ctx context.Context, id string, days int) (findingID string, until time.Time, err error) {
	review, err := k.Review(ctx)
	if err != nil && !errors.Is(err, ErrNoReview) {
		return "", until, err
	}
	findingID = strings.ToLower(strings.TrimSpace(id))
	if !slices.ContainsFunc(append(review.Findings, review.Silenced...), func(f finding.Finding) bool { return f.ID == findingID }) {
		all, _, err := k.Tasks("")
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
	until = k.now.AddDate(0, 0, days).UTC().Truncate(time.Second)
	entry := Activity{Action: "acknowledge", Detail: fmt.Sprintf("%s for %d days", findingID, days)}
	return findingID, until, k.commit(ctx, entry, func(s *state) { s.Silenced[findingID] = until })
}
