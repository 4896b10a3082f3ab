// Package sidecar has the input and result types of the sidecar plugin's tools, for
// programs that call them. The plugin keeps CLAUDE.md and the other instruction files
// true to a project's code.
package sidecar

import "time"

// Category is what sort of fault a finding is.
type Category string

// The categories.
const (
	Staleness     Category = "staleness"
	Contradiction Category = "contradiction"
	Gap           Category = "gap"
	AbandonedPlan Category = "abandoned_plan"
	Configuration Category = "configuration"
)

// Severity is how much a finding matters.
type Severity string

// The severities.
const (
	High   Severity = "high"
	Medium Severity = "medium"
	Low    Severity = "low"
)

// Finding is one fault in an instruction file.
type Finding struct {
	// ID stays the same while the fault does, whatever its wording or line.
	ID       string   `json:"id"`
	Category Category `json:"category"`
	Severity Severity `json:"severity"`
	// Check names the rule that found it, such as path, symbol or model.
	Check string `json:"check"`
	// File is relative to the project's root.
	File string `json:"file"`
	Line int    `json:"line"`
	// Reference is the text as written.
	Reference string `json:"reference"`
	Message   string `json:"message"`
	Evidence  string `json:"evidence"`
	// Replacement is what the reference should be, where that is certain.
	Replacement string `json:"replacement,omitempty"`
	// Proof is the quotation that a model's finding rests on.
	Proof *Quote `json:"proof,omitempty"`
	// TaskID is the task that the finding made.
	TaskID string `json:"task_id,omitempty"`

	// Edits mend every occurrence, in the file as it was when checked.
	Edits []Edit `json:"-"`
}

// Quote is text that stands in a file.
type Quote struct {
	File string `json:"file"`
	Text string `json:"text"`
}

// Edit replaces the bytes from Start up to End.
type Edit struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	Text  string `json:"text"`
}

// FileCost is what an instruction file takes of the model's context.
type FileCost struct {
	File string `json:"file"`
	// Kind is memory, import, rule, skill, command, agent or plan.
	Kind string `json:"kind"`
	// Loads is "always", "on demand" or "never".
	Loads string `json:"loads"`
	Lines int    `json:"lines"`
	// Tokens is its size once loaded, at four bytes a token.
	Tokens int `json:"tokens"`
	// StartTokens is what every session pays for it: all of it, its description, or nothing.
	StartTokens int `json:"start_tokens"`
}

// ScanInput is the input of sidecar_scan.
type ScanInput struct {
	NoModel bool `json:"no_model,omitempty" jsonschema:"Ask no model"`
	Check   bool `json:"check,omitempty" jsonschema:"As a command, exit with 1 on findings or an incomplete scan"`
}

// ReviewInput is the input of sidecar_review.
type ReviewInput struct {
	Suspects bool   `json:"suspects,omitempty" jsonschema:"Page the suspects, not the findings"`
	Cursor   string `json:"cursor,omitempty" jsonschema:"The next of the last page"`
}

// ReviewResult is a page of a review. Next is a cursor for sidecar_review.
type ReviewResult struct {
	ReviewedAt time.Time `json:"reviewed_at"`
	Total      int       `json:"total"`
	Findings   []Finding `json:"findings"`
	Suppressed int       `json:"suppressed"`
	// Suspects may be stale, but nothing proves it. They make no task and fail no check. Beside
	// the findings a model gets the first few, and SuspectTotal says how many there are.
	Suspects     []Finding `json:"suspects"`
	SuspectTotal int       `json:"suspect_total"`
	// OnlySuspects says that the page is one of suspects, and leaves the findings out.
	OnlySuspects bool `json:"only_suspects,omitempty"`
	// FileCount is how many files were reviewed. Files are those that cost most; review.md has all.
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

// Claim is a fault that a model has found. It counts only if both quotations are in their files.
type Claim struct {
	Category Category `json:"category" enum:"contradiction,staleness,gap"`
	Severity Severity `json:"severity" enum:"high,medium,low"`
	// Quote is the faulty text in File. It is empty for a gap.
	File  string `json:"file"`
	Quote string `json:"quote"`
	// Evidence is the text in EvidenceFile that proves the fault.
	EvidenceFile string `json:"evidence_file"`
	Evidence     string `json:"evidence"`
	Message      string `json:"message"`
}

// ReportInput is the input of sidecar_report.
type ReportInput struct {
	Findings []Claim  `json:"findings,omitempty" max:"20"`
	Stale    []string `json:"stale,omitempty" max:"300" jsonschema:"Ids of suspects"`
	Sound    []string `json:"sound,omitempty" max:"300" jsonschema:"Ids of suspects"`
}

// ReportResult says what became of a report.
type ReportResult struct {
	Recorded int `json:"recorded"`
	// Rejected says of each part that was not recorded why.
	Rejected []string `json:"rejected"`
	// Tasks are those that were made or opened again.
	Tasks []string `json:"tasks"`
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
