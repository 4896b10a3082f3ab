package sidecar

import (
	"context"
	"slices"
	"strings"
	"time"

	"plugdeck/plugins/sidecar/internal/finding"
	"plugdeck/plugins/sidecar/internal/guide"
	"plugdeck/plugins/sidecar/internal/keeper"
	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/sdk"
)

type (
	// Finding is one fault in an instruction file.
	Finding = finding.Finding
	// FileCost is what an instruction file takes of the model's context.
	FileCost = guide.Cost
	// Spent is tokens and their cost.
	Spent = model.Spent
)

// ScanInput is the input of sidecar_scan.
type ScanInput struct {
	NoModel bool `json:"no_model,omitempty" jsonschema:"Ask no model"`
	Check   bool `json:"check,omitempty" jsonschema:"As a command, exit with 1 on findings or an incomplete scan"`
}

// ReviewInput is the input of sidecar_review.
type ReviewInput struct {
	Cursor string `json:"cursor,omitempty" jsonschema:"The next of the last page"`
}

// ReviewResult is a page of a review. Next is a cursor for sidecar_review.
type ReviewResult struct {
	ReviewedAt time.Time `json:"reviewed_at"`
	Total      int       `json:"total"`
	Findings   []Finding `json:"findings"`
	Suppressed int       `json:"suppressed"`
	// FileCount is how many files were reviewed. Files are the dearest of them; review.md has all.
	FileCount   int        `json:"file_count"`
	Files       []FileCost `json:"files"`
	StartTokens int        `json:"start_tokens"`
	Spent       Spent      `json:"spent,omitzero"`
	Notes       []string   `json:"notes"`
	// Incomplete says that something could not be checked. Notes say what.
	Incomplete bool   `json:"incomplete,omitempty"`
	Next       string `json:"next,omitempty"`
}

// ScanResult is the first page of a new review, and how many tasks it changed.
type ScanResult struct {
	ReviewResult
	TasksCreated  int `json:"tasks_created"`
	TasksClosed   int `json:"tasks_closed"`
	TasksReopened int `json:"tasks_reopened"`
}

func scan(ctx context.Context, call *sdk.Call, k *keeper.Keeper, in ScanInput) (ScanResult, error) {
	made, outcome, err := k.Scan(ctx, in.NoModel)
	if err != nil {
		return ScanResult{}, err
	}
	if in.Check && (len(made.Findings) > 0 || made.Incomplete) {
		call.SetExitStatus(1)
	}
	result, err := reviewPage(call, made, "")
	return ScanResult{result, len(outcome.Created), len(outcome.Closed), len(outcome.Reopened)}, err
}

func review(ctx context.Context, call *sdk.Call, k *keeper.Keeper, in ReviewInput) (ReviewResult, error) {
	last, err := k.Review(ctx)
	if err != nil {
		return ReviewResult{}, err
	}
	return reviewPage(call, last, in.Cursor)
}

func reviewPage(call *sdk.Call, r keeper.Review, cursor string) (result ReviewResult, err error) {
	result = ReviewResult{
		ReviewedAt: r.Time, Total: len(r.Findings), Suppressed: len(r.Silenced), FileCount: len(r.Files),
		Spent: r.Spent, Notes: r.Notes, Incomplete: r.Incomplete,
	}
	for _, cost := range r.Files {
		result.StartTokens += cost.StartTokens
	}
	if cursor == "" {
		slices.SortStableFunc(r.Files, func(a, b FileCost) int { return b.StartTokens - a.StartTokens })
		result.Files = r.Files[:sdk.Fit(r.Files, 2000)]
	}
	result.Findings, result.Next, err = page(call, r.Findings, cursor)
	return result, err
}

// Print shows each finding under its place, as a compiler would.
func (r ReviewResult) Print(t *sdk.Text) {
	styles := map[finding.Severity]sdk.Style{finding.High: sdk.Red, finding.Medium: sdk.Yellow, finding.Low: sdk.Cyan}
	for _, f := range r.Findings {
		t.Styled(sdk.Bold, "%s:%d: ", f.File, f.Line)
		t.Styled(styles[f.Severity], "%s: ", f.Severity)
		t.Printf("%s\n", f.Message)
		t.Styled(sdk.Dim, "    %s [%s]\n", f.Evidence, strings.TrimSpace(f.TaskID+" "+f.ID))
	}
	printNotes(t, r.Notes)
	t.Printf("%s in %s, which cost about %d tokens at the start of a session.\n", count(r.Total, "finding"), count(r.FileCount, "file"), r.StartTokens)
	if r.Suppressed > 0 {
		t.Printf("%d more acknowledged.\n", r.Suppressed)
	}
	printSpent(t, r.Spent)
}

// Print adds what became of the tasks.
func (r ScanResult) Print(t *sdk.Text) {
	r.ReviewResult.Print(t)
	if r.TasksCreated+r.TasksClosed+r.TasksReopened > 0 {
		t.Printf("Tasks: %d made, %d closed, %d reopened.\n", r.TasksCreated, r.TasksClosed, r.TasksReopened)
	}
}

// AcknowledgeInput is the input of sidecar_acknowledge.
type AcknowledgeInput struct {
	ItemID string `json:"item_id" jsonschema:"A finding's id, or its task's"`
	Days   *int   `json:"days,omitempty" default:"30" min:"0" max:"3650" jsonschema:"0 ends the silence"`
}

// AcknowledgeResult says until when a finding is silent.
type AcknowledgeResult struct {
	ItemID string    `json:"item_id"`
	Until  time.Time `json:"until"`
}

func acknowledge(ctx context.Context, _ *sdk.Call, k *keeper.Keeper, in AcknowledgeInput) (AcknowledgeResult, error) {
	id, until, err := k.Acknowledge(ctx, in.ItemID, *in.Days)
	return AcknowledgeResult{id, until}, err
}

// Print shows the end of the silence.
func (r AcknowledgeResult) Print(t *sdk.Text) {
	t.Printf("%s is silent until %s.\n", r.ItemID, when(r.Until))
}
