package checks

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/drift"
	"plugdeck/plugins/sidecar/internal/finding"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/repo"
)

// hidden reports each AGENTS.md whose text a CLAUDE.md keeps from Claude Code.
// Each has a finding of its own, so that acknowledging one silences no other.
func (c *checker) hidden(files []*instructions.File) {
	for _, file := range files {
		hider := file.HiddenBy(c.Files)
		if hider == nil || c.losesNothing(file, hider) {
			continue
		}
		switch f := hiddenFinding(file, hider); {
		case c.File(f.File).Exempts(0):
		case hider.Base == file.Base && isSignpost(file), !c.hasWork(file):
			c.suspected.Put(f)
		default:
			c.found.Put(f)
		}
	}
}

func sameWords(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }

// losesNothing reports whether the hider has all of a file's text, or other instructions send readers to a nested one.
func (c *checker) losesNothing(file, hider *instructions.File) bool {
	text, loaded := markdown.Loaded(file.Source), markdown.Loaded(hider.Source)
	names := func(other *instructions.File) bool {
		return other != file && strings.Contains(other.Source, file.Named("AGENTS.md"))
	}
	return repo.Shared(text, loaded) == 1 || sameWords(text, loaded) ||
		hider.Base != file.Base && slices.ContainsFunc(c.Files, names)
}

// maxSignpost is the most bytes of a file that may do no more than send other agents to CLAUDE.md.
const maxSignpost = 1500

func isSignpost(file *instructions.File) bool {
	return len(file.Source) <= maxSignpost && strings.Contains(file.Source, "CLAUDE.md")
}

// hasWork reports whether a file is the root's, or its folder holds more than documents.
// One among documents alone may be the product's data.
func (c *checker) hasWork(file *instructions.File) bool {
	return file.Base == "." || slices.ContainsFunc(c.Tree.Under(file.Base), func(name string) bool { return !repo.IsProse(name) })
}

func hiddenFinding(file, hider *instructions.File) sidecar.Finding {
	name := file.Named("AGENTS.md")
	hides := cmp.Or(hider.Named("CLAUDE.md"), hider.Named("CLAUDE.local.md")) + " hides " + name + " from Claude Code"
	f := sidecar.Finding{
		ID: finding.NewID("hidden", file.Path), Category: sidecar.Configuration, Severity: sidecar.Medium, Check: "hidden",
		File: hider.Path, Line: 1, Reference: name,
		Evidence: "AGENTS.md loads only where no CLAUDE.md or CLAUDE.local.md is in or above the working directory",
	}
	switch {
	case hider.Base != file.Base:
		f.File, f.Severity = file.Path, sidecar.Low
		f.Message = hides + ": put a CLAUDE.md beside it that says @AGENTS.md"
	case repo.Repeats(file.Source, hider.Source): // To import it would load most of its text twice.
		f.Message = hides + ", and is a near copy of it: keep the shared text in one, and import that"
	default:
		end := markdown.LineEnd(hider.Source, len(hider.Source))
		importLine := "@" + drift.Relative(path.Dir(hider.Path), name)
		text := end + importLine + end
		if hider.Source != "" && !strings.HasSuffix(hider.Source, end) {
			text = end + text
		}
		f.Message = hides + ": import it with " + importLine
		f.Edits = []sidecar.Edit{{Start: len(hider.Source), End: len(hider.Source), Text: text}}
	}
	return f
}
