package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/checks"
	"plugdeck/plugins/sidecar/internal/finding"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/modelcheck"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk/fit"
)

// Report is what the session's own model has found, and what a run made of it.
type Report struct {
	sidecar.ReportInput
	// Rejected says of each part that was not recorded why.
	Rejected []string
}

// confirm returns the reported findings whose quotations are in the files, and notes the rest as rejected.
func (r *Report) confirm(p *checks.Project, suspects []sidecar.Finding) (confirmed []sidecar.Finding) {
	if r == nil {
		return nil
	}
	for i, claim := range r.Findings {
		if f, err := modelcheck.Accept(p, claim); err != nil {
			r.Rejected = append(r.Rejected, fmt.Sprintf("finding %d: %v", i+1, err))
		} else {
			confirmed = append(confirmed, f)
		}
	}
	for _, id := range slices.Concat(r.Stale, r.Sound) {
		if !slices.ContainsFunc(suspects, func(f sidecar.Finding) bool { return f.ID == id }) {
			r.Rejected = append(r.Rejected, fmt.Sprintf("%q is the id of no suspect", fit.Line(id, 40)))
		}
	}
	return confirmed
}

// verdicts says of the suspects that a model has judged whether each is stale. A verdict lasts while its line does.
type verdicts map[string]bool

func (verdicts) RecordVersion() int { return 1 }

// addSuspects makes findings of the suspects that were judged stale, drops those judged sound, and keeps the rest as suspects.
func (r *Review) addSuspects(
	ctx context.Context, w *workspace.Workspace, p *checks.Project, suspects []sidecar.Finding, report *Report,
) error {
	judged, err := workspace.Load[verdicts](ctx, w, "verdicts")
	if err != nil {
		return err
	}
	kept := verdicts{}
	for _, f := range suspects {
		key := finding.NewID(f.ID, p.File(f.File).Line(f.Line))
		isStale, isJudged := judged[key]
		if report != nil && slices.Contains(slices.Concat(report.Stale, report.Sound), f.ID) {
			isStale, isJudged = slices.Contains(report.Stale, f.ID), true
		}
		if !isJudged {
			r.Suspects = append(r.Suspects, f)
		} else if kept[key] = isStale; isStale {
			f.Evidence += "; a model has read the line, and finds it stale"
			r.Findings = append(r.Findings, f)
		}
	}
	if report == nil {
		return nil
	}
	return workspace.Save(ctx, w, "verdicts", kept)
}

// Record runs the checks, and adds to their result what the session's own model has found.
func Record(ctx context.Context, w *workspace.Workspace, input sidecar.ReportInput) (sidecar.ReportResult, error) {
	report := &Report{ReportInput: input}
	_, outcome, err := Run(ctx, w, Request{Report: report})
	if err != nil {
		return sidecar.ReportResult{}, w.LogFailure(ctx, "report", nil, err)
	}
	recorded := len(input.Findings) + len(input.Stale) + len(input.Sound) - len(report.Rejected)
	result := sidecar.ReportResult{Recorded: recorded, Rejected: report.Rejected, Tasks: append(outcome.Created, outcome.Reopened...)}
	detail := fmt.Sprintf("%d recorded, %d rejected", recorded, len(report.Rejected))
	return result, w.Log(ctx, sidecar.Activity{Action: "report", Detail: detail})
}

// The most that the prompt lists.
const (
	promptFiles    = 40
	promptSuspects = 60
)

// Prompt scans without a provider, and returns the text that asks the session's own model to do the rest of the review.
// It switches no hooks on: to ask for one review is not to ask for one every day.
func Prompt(ctx context.Context, w *workspace.Workspace) (string, error) {
	made, _, err := scan(ctx, w, Request{})
	if err != nil {
		return "", err
	}
	files := slices.DeleteFunc(made.Files, func(f sidecar.FileCost) bool {
		return f.Kind == string(instructions.Plan) || !repo.IsProse(f.File)
	})
	if len(files) == 0 {
		return "This project has no instruction files to review. Tell the user that sidecar_init writes the first.", nil
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Review this project's instruction files against its code. Change no file. "+
		"sidecar's checks have made tasks of %s, which you need not repeat.\n\n", english.Plural(len(made.Findings), "finding", ""))
	text.WriteString("Read these files, and look for statements that the code or another of the files contradicts. " +
		"Open the code before you decide.\n\n")
	slices.SortStableFunc(files, func(a, b sidecar.FileCost) int { return b.StartTokens - a.StartTokens })
	for _, f := range files[:min(len(files), promptFiles)] {
		fmt.Fprintf(&text, "- %s\n", fit.Line(f.File, 300))
	}
	if len(made.Suspects) > 0 {
		text.WriteString("\nThe project lacks what these references name. Read each one's line: it is stale if the line says that the " +
			"thing is in this project now, and sound if it is an example, another project's, or said to be gone.\n\n")
	}
	for _, f := range made.Suspects[:min(len(made.Suspects), promptSuspects)] {
		fmt.Fprintf(&text, "- %s %s\n", f.ID, fit.Line(fmt.Sprintf("%s:%d: %s (%s)", f.File, f.Line, f.Message, f.Evidence), 400))
	}
	if more := len(made.Suspects) - promptSuspects; more > 0 {
		fmt.Fprintf(&text, "\n%d more are left for the next review.\n", more)
	}
	text.WriteString("\nThen call sidecar_report once, with the ids in stale or sound, and each contradiction in findings. " +
		"Copy both of a finding's quotations exactly: one that is not in its file is rejected. Tell the user what you found.\n")
	return text.String(), nil
}
