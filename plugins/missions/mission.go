package missions

import (
	"fmt"
	"slices"
)

// Kind is a type of mission.
type Kind string

// The kinds.
const (
	Query      Kind = "query"
	Brainstorm Kind = "brainstorm"
	Recon      Kind = "recon"
	Review     Kind = "review"
)

// MissionStatus is how a mission ended, or that it has not.
type MissionStatus string

// The statuses.
const (
	Running  MissionStatus = "running"
	Complete MissionStatus = "complete"
	Partial  MissionStatus = "partial"
	Failed   MissionStatus = "failed"
	// Interrupted is a mission that was cancelled or killed.
	Interrupted MissionStatus = "interrupted"
)

// Usage is in tokens.
type Usage struct {
	InputTokens  int64 `json:"input_tokens"`
	OutputTokens int64 `json:"output_tokens"`
}

// Answer is what one provider said.
type Answer struct {
	Content     string `json:"content"`
	Model       string `json:"model"`
	DisplayName string `json:"display_name"`
	// Usage and CostUSD cover all rounds. CostUSD is nil when the price is unknown.
	Usage   Usage    `json:"usage"`
	CostUSD *float64 `json:"cost_usd"`
	// Truncated says that the model stopped before the end, mostly at its length limit.
	Truncated bool     `json:"truncated,omitempty"`
	Notes     []string `json:"notes,omitempty"`
	// Earlier is what it said in the rounds before.
	Earlier []string `json:"earlier_rounds,omitempty"`
}

// Rounds returns what it said in each round.
func (a Answer) Rounds() []string { return slices.Concat(a.Earlier, []string{a.Content}) }

// Synthesis is one model's summary of the answers.
type Synthesis struct {
	Answer
	Provider string `json:"provider"`
	// Missing are the providers whose answers it did not have.
	Missing []string `json:"missing"`
}

// Finding is one provider's remark on a place in the code.
type Finding struct {
	Provider string `json:"provider"`
	Severity string `json:"severity"`
	Issue    string `json:"issue"`
}

// Place is lines of the code, with all that was said of them.
type Place struct {
	File  string `json:"file"`
	Line  int    `json:"line"`
	Quote string `json:"quote"`
	// Providers are those that flagged it.
	Providers []string  `json:"providers"`
	Findings  []Finding `json:"findings"`
}

// Where returns FILE:LINE, or as much of it as is known.
func (p Place) Where() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprint(p.File, ":", p.Line)
}

// Verdict is what became of an earlier finding.
type Verdict string

// The verdicts.
const (
	Mended  Verdict = "mended"
	Remains Verdict = "remains"
	// Unchecked is a finding on which its provider gave no verdict, and whose line is not in the new code.
	Unchecked Verdict = "unchecked"
)

// EarlierFinding is a finding from an earlier turn of a thread.
type EarlierFinding struct {
	Status Verdict `json:"status"`
	Finding
	File  string `json:"file"`
	Line  int    `json:"line"`
	Quote string `json:"quote"`
}

// Where is as [Place.Where].
func (f EarlierFinding) Where() string { return Place{File: f.File, Line: f.Line}.Where() }
