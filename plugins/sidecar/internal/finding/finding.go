// Package finding holds what a review reports.
package finding

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
)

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

// NewID makes an id of what identifies a fault.
func NewID(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:6])
}

// Sort puts the most severe findings first, then goes by file and line.
func Sort(findings []Finding) {
	order := []Severity{High, Medium, Low}
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity)),
			cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.ID, b.ID))
	})
}

// Apply returns source with the edits made. They must lie in it and not overlap.
func Apply(source string, edits []Edit) (string, error) {
	var out strings.Builder
	done := 0
	for _, edit := range slices.SortedStableFunc(slices.Values(edits), func(a, b Edit) int { return a.Start - b.Start }) {
		if edit.Start < done || edit.End < edit.Start || edit.End > len(source) {
			return "", errors.New("the edits overlap, or lie outside the file")
		}
		out.WriteString(source[done:edit.Start] + edit.Text)
		done = edit.End
	}
	return out.String() + source[done:], nil
}
