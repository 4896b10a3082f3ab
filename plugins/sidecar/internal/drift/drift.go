// Package drift checks instruction files against the project, without a model.
//
// Most names that a document holds and the project lacks are not faults: they
// are examples, other people's files, or things to be made. So a finding needs
// evidence. The best is history: the thing was there when the line was written.
// Without that, the text must plainly claim that it is there now.
package drift

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/finding"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

// IgnoreMarker exempts a line, from a comment on it or on the line above.
const IgnoreMarker = "sidecar:ignore"

// Project is what the checks look at.
type Project struct {
	Tree      *repo.Tree
	Manifests []*manifest.Manifest
	Files     []*instructions.File
	instructions.Layout
}

// Load reads the instruction files and manifests of a tree.
func Load(tree *repo.Tree, layout instructions.Layout) *Project {
	return &Project{tree, manifest.Load(tree), instructions.Find(tree, layout), layout}
}

// File returns the instruction file whose real place is name, or nil.
func (p *Project) File(name string) *instructions.File {
	if i := slices.IndexFunc(p.Files, func(f *instructions.File) bool { return f.Path == name }); i >= 0 {
		return p.Files[i]
	}
	return nil
}

// Check returns the findings in all instruction files and in how they load.
func (p *Project) Check(ctx context.Context, now time.Time) ([]sidecar.Finding, error) {
	c := newChecker(ctx, p)
	c.references(p.Files)
	c.loading()
	c.hooks()
	c.plans(now)
	return c.result()
}

// CheckFiles returns the stale references in files, which need not be on disk.
func (p *Project) CheckFiles(ctx context.Context, files ...*instructions.File) ([]sidecar.Finding, error) {
	c := newChecker(ctx, p)
	c.references(files)
	return c.result()
}

// checker is one run of the checks. History is read only when a check asks.
type checker struct {
	*Project
	ctx      context.Context
	removals func() *repo.Removals
	// earlier and added hold what history has been asked so far.
	earlier map[string][]*manifest.Manifest
	added   func(*instructions.File) []repo.Addition
	// These remember their answers too.
	manifestsAt func(revision string) []*manifest.Manifest
	anchors     func(file string) map[string]bool
	examples    func(*instructions.File) map[string]bool
	declared    func(name string) bool
	found       []sidecar.Finding

	// A check that has to know whether the code holds a phrase asks for it and
	// leaves the rest for later, so that one search serves them all.
	phrases  []string
	later    []func()
	presence map[string]repo.Presence
	vanished []vanishing
}

func newChecker(ctx context.Context, p *Project) *checker {
	c := &checker{Project: p, ctx: ctx, earlier: map[string][]*manifest.Manifest{}, manifestsAt: manifest.History(ctx, p.Tree.Git)}
	c.removals = sync.OnceValue(func() *repo.Removals { return p.Tree.Removals(ctx) })
	c.added = lazy.Memo(func(file *instructions.File) []repo.Addition { return p.Tree.Git.Additions(ctx, formerNames(file)...) })
	c.anchors, c.examples, c.declared = lazy.Memo(c.readAnchors), lazy.Memo(exampleNames), lazy.Memo(c.isDeclared)
	return c
}

// ref is a mention in its file.
type ref struct {
	mention.Mention
	file *instructions.File
}

func (r ref) line() string { return strings.TrimSpace(r.file.Line(r.file.LineAt(r.Start))) }

func (c *checker) references(files []*instructions.File) {
	for _, file := range files {
		if file.Kind == instructions.Plan && !unfinished(file) {
			continue // a record of the past
		}
		for _, m := range file.Mentions {
			r := ref{m, file}
			if c.ctx.Err() != nil || underHistory(m.Block) {
				continue
			}
			switch m.Kind {
			case mention.Path:
				c.path(r)
			case mention.Link:
				c.link(r)
			case mention.Import:
				c.imported(r)
			case mention.Target:
				c.target(r)
			case mention.Crate:
				c.crate(r)
			case mention.Symbol:
				c.symbol(r)
			case mention.Test:
				c.test(r)
			case mention.Argument:
				c.argument(r)
			}
		}
		if file.DescribesProject() {
			c.dependencies(file)
			c.versions(file)
		}
	}
	c.presence = c.Tree.Search(c.ctx, c.phrases)
	for _, finish := range c.later {
		if c.ctx.Err() == nil {
			finish()
		}
	}
	c.traceVanished()
}

// after runs finish once c.presence knows the phrases.
func (c *checker) after(finish func(), phrases ...string) {
	c.phrases, c.later = append(c.phrases, phrases...), append(c.later, finish)
}

// stale reports a reference. replacement is empty unless it is certain.
func (c *checker) stale(r ref, check, message, evidence, replacement string) {
	if r.mourned() {
		return
	}
	f := sidecar.Finding{Category: sidecar.Staleness, Severity: sidecar.Medium, Check: check, Message: message, Evidence: evidence, Replacement: replacement}
	switch {
	case r.file.Kind == instructions.Plan || check == "lines" || check == "anchor":
		f.Severity = sidecar.Low
	case r.file.DescribesProject() && (r.Setting == mention.InCommand || replacement != ""):
		f.Severity = sidecar.High
	}
	c.reportAt(r, f)
}

func (c *checker) reportAt(r ref, f sidecar.Finding) {
	f.File, f.Line, f.Reference = r.file.Path, r.file.LineAt(r.Start), r.Text
	if f.Replacement != "" {
		f.Edits = []sidecar.Edit{{Start: r.Start, End: r.Start + len(r.Text), Text: f.Replacement}}
	}
	above := strings.TrimSpace(r.file.Line(f.Line - 1))
	if !strings.Contains(r.line(), IgnoreMarker) && (!strings.Contains(above, IgnoreMarker) || !strings.HasPrefix(above, "<!--")) {
		c.report(f)
	}
}

func (c *checker) report(f sidecar.Finding) {
	if f.ID == "" {
		f.ID = finding.NewID(string(f.Category), f.File, f.Reference)
	}
	c.found = append(c.found, f)
}

// result makes one finding of the occurrences of a reference in a file.
func (c *checker) result() ([]sidecar.Finding, error) {
	finding.Sort(c.found)
	var merged []sidecar.Finding
	at := map[string]int{}
	for _, f := range c.found {
		i, seen := at[f.ID]
		if !seen {
			at[f.ID], merged = len(merged), append(merged, f)
			continue
		}
		merged[i].Line = min(merged[i].Line, f.Line)
		for _, edit := range f.Edits {
			if !slices.ContainsFunc(merged[i].Edits, func(e sidecar.Edit) bool { return e.Start == edit.Start }) {
				merged[i].Edits = append(merged[i].Edits, edit)
			}
		}
	}
	finding.Sort(merged)
	return merged, c.ctx.Err()
}
