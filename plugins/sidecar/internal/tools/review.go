package tools

import (
	"context"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/review"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

// Scan handles sidecar_scan.
func (t *Tools) Scan(ctx context.Context, call *sdk.Call, in sidecar.ScanInput) (sidecar.ScanResult, error) {
	w, err := workspace.Open(call)
	if err != nil {
		return sidecar.ScanResult{}, err
	}
	made, outcome, err := review.Scan(ctx, w, in.NoModel)
	if err != nil {
		return sidecar.ScanResult{}, err
	}
	if in.Check && (len(made.Findings) > 0 || made.Incomplete) {
		call.SetExitStatus(1)
	}
	result, err := reviewPage(call, made, sidecar.ReviewInput{})
	return sidecar.ScanResult{
		ReviewResult: result, TasksCreated: len(outcome.Created), TasksClosed: len(outcome.Closed), TasksReopened: len(outcome.Reopened),
	}, err
}

// Review handles sidecar_review.
func (t *Tools) Review(ctx context.Context, call *sdk.Call, in sidecar.ReviewInput) (sidecar.ReviewResult, error) {
	w, err := workspace.Open(call)
	if err != nil {
		return sidecar.ReviewResult{}, err
	}
	last, err := review.Last(ctx, w)
	if err != nil {
		return sidecar.ReviewResult{}, err
	}
	return reviewPage(call, last, in)
}

// maxSuspectsSize is how many characters the suspects take beside the findings, in a model's context.
const maxSuspectsSize = 3000

func reviewPage(call *sdk.Call, r review.Review, in sidecar.ReviewInput) (result sidecar.ReviewResult, err error) {
	result = sidecar.ReviewResult{
		ReviewedAt: r.Time, Total: len(r.Findings), Suppressed: len(r.Silenced), FileCount: len(r.Files),
		SuspectTotal: len(r.Suspects), Spent: r.Spent, Notes: r.Notes, Incomplete: r.Incomplete,
	}
	for _, cost := range r.Files {
		result.StartTokens += cost.StartTokens
	}
	if in.Cursor == "" {
		slices.SortStableFunc(r.Files, func(a, b sidecar.FileCost) int { return b.StartTokens - a.StartTokens })
		result.Files = fit.Rows(r.Files, 2000)
	}
	if in.Suspects {
		result.OnlySuspects = true
		result.Suspects, result.Next, err = page(call, r.Suspects, in.Cursor)
		return result, err
	}
	result.Findings, result.Next, err = page(call, r.Findings, in.Cursor)
	result.Suspects = r.Suspects
	if in.Cursor != "" {
		result.Suspects = nil
	} else if call.Paged("") {
		result.Suspects = fit.Rows(r.Suspects, min(maxSuspectsSize, fit.Page+1500-fit.Size(result.Findings)))
	}
	return result, err
}

// PrintReview shows each finding under its place, as a compiler would.
func PrintReview(t *sdk.Text, _ *sdk.Call, r sidecar.ReviewResult) {
	styles := map[sidecar.Severity]sdk.Style{sidecar.High: sdk.Red, sidecar.Medium: sdk.Yellow, sidecar.Low: sdk.Cyan}
	for _, f := range r.Findings {
		t.Styled(sdk.Bold, "%s:%d: ", f.File, f.Line)
		t.Styled(styles[f.Severity], "%s: ", f.Severity)
		t.Printf("%s\n", f.Message)
		t.Styled(sdk.Dim, "    %s [%s]\n", f.Evidence, strings.TrimSpace(f.TaskID+" "+f.ID))
	}
	if r.OnlySuspects {
		for _, f := range r.Suspects {
			t.Styled(sdk.Bold, "%s:%d: ", f.File, f.Line)
			t.Printf("suspect: %s\n", f.Message)
			t.Styled(sdk.Dim, "    %s [%s]\n", f.Evidence, f.ID)
		}
	} else if r.SuspectTotal > 0 {
		t.Styled(sdk.Dim, "%s, which nothing proves stale: plugdeck sidecar review --suspects\n", count(r.SuspectTotal, "suspect"))
	}
	printNotes(t, r.Notes)
	t.Printf("%s in %s, which cost about %d tokens at the start of a session.\n",
		count(r.Total, "finding"), count(r.FileCount, "file"), r.StartTokens)
	if r.Suppressed > 0 {
		t.Printf("%d more acknowledged.\n", r.Suppressed)
	}
	printSpent(t, r.Spent)
}

// PrintScan adds what became of the tasks.
func PrintScan(t *sdk.Text, call *sdk.Call, r sidecar.ScanResult) {
	PrintReview(t, call, r.ReviewResult)
	if r.TasksCreated+r.TasksClosed+r.TasksReopened > 0 {
		t.Printf("Tasks: %d made, %d closed, %d reopened.\n", r.TasksCreated, r.TasksClosed, r.TasksReopened)
	}
}

// Report handles sidecar_report.
func (t *Tools) Report(ctx context.Context, call *sdk.Call, in sidecar.ReportInput) (sidecar.ReportResult, error) {
	w, err := workspace.Open(call)
	if err != nil {
		return sidecar.ReportResult{}, err
	}
	return review.Record(ctx, w, in)
}

// PrintReport says how much was recorded, and why the rest was not.
func PrintReport(t *sdk.Text, _ *sdk.Call, r sidecar.ReportResult) {
	printNotes(t, r.Rejected)
	t.Printf("Recorded %d, which made %s.\n", r.Recorded, count(len(r.Tasks), "task"))
}

// Acknowledge handles sidecar_acknowledge.
func (t *Tools) Acknowledge(ctx context.Context, call *sdk.Call, in sidecar.AcknowledgeInput) (sidecar.AcknowledgeResult, error) {
	w, err := workspace.Open(call)
	if err != nil {
		return sidecar.AcknowledgeResult{}, err
	}
	id, until, err := review.Acknowledge(ctx, w, in.ItemID, *in.Days)
	return sidecar.AcknowledgeResult{ItemID: id, Until: until}, err
}

// PrintAcknowledge shows the end of the silence.
func PrintAcknowledge(t *sdk.Text, _ *sdk.Call, r sidecar.AcknowledgeResult) {
	t.Printf("%s is silent until %s.\n", r.ItemID, when(r.Until))
}
