// Package modelcheck asks a model about instruction files, and believes only what
// it can confirm in the project.
package modelcheck

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/drift"
	"plugdeck/plugins/sidecar/internal/finding"
	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/mask"
)

// Check is the name of a model's findings' check.
const Check = "model"

const (
	maxFindings = 10
	// minQuote is the length below which a quotation proves nothing.
	minQuote = 8
)

const reviewTask = `You review a project's instruction files for coding assistants against its code. Report at most 10 sure faults, or none: ` +
	`contradiction (a statement that code or another instruction contradicts), staleness (a claim that is no longer true), ` +
	`gap (something that a contributor must know and is not told). Missing paths, scripts and symbols are checked elsewhere. ` +
	`You see only excerpts, so absence proves nothing. quote is the faulty text from the instruction file, empty for a gap. ` +
	`evidence is the text from evidence_file that proves it. Copy both exactly, from one line each.`

type claim struct {
	Category     string `json:"category" enum:"contradiction,staleness,gap"`
	Severity     string `json:"severity" enum:"high,medium,low"`
	File         string `json:"file"`
	Quote        string `json:"quote"`
	EvidenceFile string `json:"evidence_file"`
	Evidence     string `json:"evidence"`
	Message      string `json:"message"`
}

// Review returns the model's findings on material that hold up, and how many did not.
func Review(ctx context.Context, client *model.Client, p *drift.Project, material string) (kept []sidecar.Finding, dropped int, err error) {
	answer, err := model.Ask[struct {
		Findings []claim `json:"findings"`
	}](ctx, client, model.Question{Task: reviewTask, Material: material})
	if err != nil {
		return nil, 0, err
	}
	for _, c := range answer.Findings {
		f := sidecar.Finding{
			Category: sidecar.Category(c.Category), Severity: sidecar.Severity(c.Severity), Check: Check, File: path.Clean(c.File),
			Reference: strings.TrimSpace(c.Quote), Message: fit.Line(c.Message, 400),
			Proof: &sidecar.Quote{File: path.Clean(c.EvidenceFile), Text: fit.Line(c.Evidence, 400)},
		}
		if f, ok := Confirm(p, f); !ok || f.Message == "" {
			dropped++
		} else if len(kept) < maxFindings && !slices.ContainsFunc(kept, func(other sidecar.Finding) bool { return other.ID == f.ID }) {
			kept = append(kept, f)
		}
	}
	return kept, dropped, nil
}

// Confirm reports whether a model's finding holds in the files as they are now,
// and fills in its place and, if it is new, its id. The id comes from the line
// that is quoted, so that neither wording nor the quotation's extent changes it.
func Confirm(p *drift.Project, f sidecar.Finding) (sidecar.Finding, bool) {
	doc := p.File(f.File)
	if doc == nil || f.Proof == nil || !p.Tree.Shareable(f.Proof.File) && p.File(f.Proof.File) == nil {
		return f, false
	}
	source, _ := p.Tree.Read(f.Proof.File) // an unreadable file confirms nothing
	proofLine := locate(source, strings.TrimSuffix(f.Proof.Text, "…"))
	f.Evidence = fmt.Sprintf("%s:%d has: %s", f.Proof.File, proofLine, f.Proof.Text)
	id := finding.NewID(Check, string(sidecar.Gap), f.Proof.File)
	if f.Category == sidecar.Gap {
		f.Line, f.Reference = 1, f.Proof.File
	} else {
		f.Line, f.Reference = locate(doc.Source, f.Reference), fit.Line(f.Reference, 1000)
		id = finding.NewID(Check, f.File, fit.Line(doc.Line(f.Line), 1000))
	}
	if f.ID == "" {
		f.ID = id
	}
	return f, f.Line > 0 && proofLine > 0 && (f.Proof.File != f.File || f.Category != sidecar.Gap && proofLine != f.Line)
}

// locate returns the line on which quote starts, whatever its spacing, or 0.
func locate(source, quote string) int {
	quote = strings.Join(strings.Fields(quote), " ")
	if len(quote) < minQuote || strings.Contains(quote, mask.Marker) {
		return 0
	}
	var flat strings.Builder
	var ends []int
	for _, line := range model.Lines(source) {
		for word := range strings.FieldsSeq(line) {
			flat.WriteString(word + " ")
		}
		ends = append(ends, flat.Len())
	}
	at := strings.Index(flat.String(), quote)
	if at < 0 {
		return 0
	}
	line, _ := slices.BinarySearch(ends, at+1)
	return line + 1
}
