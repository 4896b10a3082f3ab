// Package modelcheck asks a model about instruction files, and believes only what
// it can confirm in the project.
package modelcheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/checks"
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

const reviewTask = `You review a project's instruction files for coding assistants against its code. ` +
	`Report at most 10 sure faults, or none: ` +
	`contradiction (a statement that code or another instruction contradicts), staleness (a claim that is no longer true), ` +
	`gap (something that a contributor must know and is not told). Missing paths, scripts and symbols are checked elsewhere. ` +
	`You see only excerpts, so absence proves nothing. quote is the faulty text from the instruction file, empty for a gap. ` +
	`evidence is the text from evidence_file that proves it. Copy both exactly, from one line each.`

// Review returns the model's findings on material that hold up, and how many did not.
func Review(
	ctx context.Context, client *model.Client, p *checks.Project, material string,
) (kept []sidecar.Finding, dropped int, err error) {
	answer, err := model.Ask[struct {
		Findings []sidecar.Claim `json:"findings"`
	}](ctx, client, model.Question{Task: reviewTask, Material: material})
	if err != nil {
		return nil, 0, err
	}
	for _, c := range answer.Findings {
		if f, err := Accept(p, c); err != nil {
			dropped++
		} else if len(kept) < maxFindings && !slices.ContainsFunc(kept, func(other sidecar.Finding) bool { return other.ID == f.ID }) {
			kept = append(kept, f)
		}
	}
	return kept, dropped, nil
}

// Accept makes a finding of a model's claim, or says why the claim does not hold.
func Accept(p *checks.Project, c sidecar.Claim) (sidecar.Finding, error) {
	fromRoot := func(name string) string {
		name, _ = p.Tree.Real(name) // A path outside the project is no file of it.
		return name
	}
	f := sidecar.Finding{
		Category: c.Category, Severity: c.Severity, Check: Check, File: fromRoot(c.File),
		Reference: strings.TrimSpace(c.Quote), Message: fit.Line(c.Message, 400),
		Proof: &sidecar.Quote{File: fromRoot(c.EvidenceFile), Text: fit.Line(c.Evidence, 400)},
	}
	if f.Message == "" {
		return f, errors.New("it has no message")
	}
	return confirm(p, f)
}

// Confirm reports whether an earlier finding of a model's still holds, and brings its place up to date.
func Confirm(p *checks.Project, f sidecar.Finding) (sidecar.Finding, bool) {
	if f.Proof == nil {
		return f, false
	}
	f, err := confirm(p, f)
	return f, err == nil
}

// confirm looks for a finding's quotations, and fills in its place and, if it is new, its id. The id
// comes from the line that is quoted, so that neither wording nor the quotation's extent changes it.
func confirm(p *checks.Project, f sidecar.Finding) (sidecar.Finding, error) {
	doc := p.File(f.File)
	if doc == nil {
		return f, fmt.Errorf("%q is not an instruction file of this project", fit.Line(f.File, 200))
	} else if !p.Tree.Shareable(f.Proof.File) && p.File(f.Proof.File) == nil {
		return f, fmt.Errorf("%q is missing, ignored by git or a file of credentials", fit.Line(f.Proof.File, 200))
	}
	source, _ := p.Tree.Read(f.Proof.File) // An unreadable file confirms nothing.
	proofLine := locate(source, strings.TrimSuffix(f.Proof.Text, "…"))
	f.Evidence = fmt.Sprintf("%s:%d has: %s", f.Proof.File, proofLine, f.Proof.Text)
	if f.Category == sidecar.Gap {
		f.Line, f.Reference = 1, f.Proof.File
		f.ID = cmp.Or(f.ID, finding.NewID(Check, string(sidecar.Gap), f.Proof.File))
	} else {
		f.Line, f.Reference = locate(doc.Source, f.Reference), fit.Line(f.Reference, 1000)
		f.ID = cmp.Or(f.ID, finding.NewID(Check, f.File, fit.Line(doc.Line(f.Line), 1000)))
	}
	switch {
	case f.Line == 0:
		return f, fmt.Errorf("its quote is not in %s, or has under %d characters", f.File, minQuote)
	case proofLine == 0:
		return f, fmt.Errorf("its evidence is not in %s, or has under %d characters", f.Proof.File, minQuote)
	case f.Proof.File == f.File && (f.Category == sidecar.Gap || proofLine == f.Line):
		return f, errors.New("it is its own evidence")
	}
	return f, nil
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
