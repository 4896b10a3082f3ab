package drift

import (
	"regexp"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

// maxTraces is the most revisions that one run searches, for symbols and again for manifests.
const maxTraces = 120

// vanishing is a phrase that the code lacks, to be looked for in history.
type vanishing struct {
	ref
	check, phrase string
	// otherwise is the evidence that stands without history, if there is any.
	otherwise string
}

// traceVanished reports the phrases that the project defined when they were
// written down, or defines in HEAD, with the commit that took them out.
func (c *checker) traceVanished() {
	if len(c.vanished) == 0 {
		return
	}
	searched, phrases, revisions := []string{"HEAD"}, []string{}, make([][]string, len(c.vanished))
	for i, v := range c.vanished {
		phrases, revisions[i] = append(phrases, v.phrase), []string{"HEAD"}
		for _, commit := range c.written(v.ref) {
			if revisions[i] = append(revisions[i], commit.Hash); !slices.Contains(searched, commit.Hash) && len(searched) < maxTraces {
				searched = append(searched, commit.Hash)
			}
		}
	}
	holders := c.Tree.Git.Holders(c.ctx, searched, phrases)
	var untraced []vanishing
	for i, v := range c.vanished {
		reported := slices.ContainsFunc(revisions[i], func(revision string) bool { return c.reportVanished(v, revision, holders[revision][v.phrase]) })
		if !reported && v.otherwise != "" {
			untraced = append(untraced, v)
		}
	}
	c.reportUntraced(untraced)
}

// reportUntraced reports what history knows nothing of. People shorten a name, and libraries
// derive one, as MAX_AGE from max_age, so an unqualified symbol must resemble nothing in the code.
func (c *checker) reportUntraced(untraced []vanishing) {
	var symbols []string
	for _, v := range untraced {
		if v.check == "symbol" && mention.IsIdentifier(v.Name) {
			symbols = append(symbols, v.Name)
		}
	}
	resembling := c.Tree.Resembling(c.ctx, symbols)
	for _, v := range untraced {
		if !resembling[v.Name] {
			c.stale(v.ref, v.check, v.Text+" is not in the code", v.otherwise, "")
		}
	}
}

func (c *checker) reportVanished(v vanishing, revision string, holders []repo.Holder) bool {
	if len(holders) == 0 {
		return false
	}
	defining := defines(v.phrase)
	i := slices.IndexFunc(holders, func(h repo.Holder) bool {
		if v.check != "argument" {
			return defining(h)
		}
		// A flag that stands by itself may be one that the project passed to another program.
		return repo.IsCode(h.File) && !testFile().MatchString(h.File) && (v.Program != "" || flagParser().MatchString(h.Line))
	})
	if i < 0 || slices.ContainsFunc(holders, func(h repo.Holder) bool { return c.stillHolds(h.File, v.phrase) }) {
		return false
	}
	last := c.Tree.Git.Dropper(c.ctx, revision, v.phrase, holders[i].File)
	if last.Hash == "" && revision != "HEAD" {
		return false // it never reached this branch
	}
	meant := !v.disowned() && (v.file.DescribesProject() || !v.supposed()) && c.overtaken(v.ref, last)
	if meant {
		c.stale(v.ref, v.check, v.Text+" is no longer in the code", v.phrase+" was "+in("removed from "+holders[i].File, last), "")
	}
	return meant
}

var flagParser = lazy.Regexp(`(?i)option|add_argument|flag|#\[(arg|clap)`)

var testFile = lazy.Regexp(`(?i)(^|[/_.-])(tests?|specs?|snap|fixtures?|examples?)([/_.-]|$)`)

// defines tells the project's own names from those of a library that it no longer
// happens to use: a line declares the name, or outside tests quotes or sets it.
func defines(phrase string) func(repo.Holder) bool {
	name := regexp.QuoteMeta(phrase)
	declared := regexp.MustCompile(declares + name + `\b`)
	set := regexp.MustCompile(`\benv\.` + name + `\b|["'\x60.-]` + name + `["'\x60]|^\s*((pub(\(\w+\))?|public|private|protected|readonly|static|async|export)\s+|self\.|this\.)*` +
		name + `(\??\s*[:=]|\s+[\w*\[]|,?\s*$|\s*\{|(<.*>)?\((.*[{(,]\s*$|\s*$|.*\)\s*[:\w(*\[]))`)
	return func(h repo.Holder) bool {
		return declared.MatchString(h.Line) || !testFile().MatchString(h.File) && set.MatchString(h.Line)
	}
}

// stillHolds reports whether a file has the phrase where the search does not look, as past its size limit.
func (c *checker) stillHolds(file, phrase string) bool {
	source, err := c.Tree.Read(file)
	if err != nil {
		return c.Tree.Exists(file) || c.unfetched(file)
	}
	for line := range strings.Lines(source) {
		if repo.IndexWord(line, phrase) >= 0 && !repo.IsComment(line) {
			return true
		}
	}
	return false
}
