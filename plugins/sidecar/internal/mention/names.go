package mention

import (
	"strings"

	"plugdeck/internal/bom"
	"plugdeck/plugins/sidecar/internal/lazy"
)

var (
	versionForm = lazy.Regexp(`(\d+(?:\.\d+){0,3})(\+|\.x)?`)
	// versionName is a name that stands right before its version.
	versionName = lazy.Regexp("[A-Za-z@][\\w@/.-]*[*`]*(?::?[*]*\\pZ+(?:version:? +|\\(v)?|@)`?(?:>= ?|≥ ?|[v^~])?$")
	// notVersionBefore and notVersionAfter make a number part of a word, a range or a quantity.
	notVersionBefore = lazy.Regexp(`(?:[\w./]v|[^\Wv]|[./#$<-]|\d:)$`)
	notVersionAfter  = lazy.Regexp(`^(?:\w|%|[-–,.:/]\d|-\w)`)
	// shortLabel opens a line that gives a version much as a form would: an item, a row or a bold key, with few words.
	shortLabel = lazy.Regexp(`^\s*[-*+|>]\W*(?:\w\S*\W+){0,3}v?$`)
	labelEnd   = lazy.Regexp(`(?:[^\s,;]+\s+){0,5}[^\s,;]*$`)
)

// versions adds the numbers in a span that may be versions, each with the words before it.
func (f *finder) versions(span word) {
	for _, at := range versionForm().FindAllStringSubmatchIndex(span.text, -1) {
		start := span.start + at[0]
		before := f.lineBefore(start)
		if notVersionBefore().MatchString(before[max(0, len(before)-2):]) || notVersionAfter().MatchString(span.text[at[1]:]) {
			continue
		}
		label := before[max(len(before)-100, f.lastVersion-start+len(before), 0):]
		name := versionName().FindString(label)
		m := Mention{Kind: Version, Name: span.text[at[2]:at[3]], Label: labelEnd().FindString(label)}
		m.Leads = len(label) == len(before) && shortLabel().MatchString(label)
		// A whole number is a version only right after a name, in a sentence or in a table.
		if name != "" || m.Leads && strings.HasSuffix(strings.TrimSpace(label), "|") || strings.Contains(m.Name, ".") {
			f.add(word{name + span.text[at[0]:at[1]], start - len(name)}, m)
			f.lastVersion = span.start + at[1]
		}
	}
}

var libraryName = lazy.Regexp(`^(@[\w.-]+/)?[A-Za-z][\w.-]{2,}(/[\w.-]+)*$`)

// library adds a word that may name a library. In prose, that is one that stands out: in bold, by a capital or by a hyphen.
func (f *finder) library(w word, setting Setting) {
	if !libraryName().MatchString(w.text) {
		return
	}
	before := f.lineBefore(w.start)
	startsSentence := strings.TrimSpace(before) == "" || strings.HasSuffix(before, ". ")
	hasCapital := w.text != strings.ToLower(w.text) && !startsSentence
	if setting == InCode || strings.HasSuffix(before, "**") || hasCapital || strings.ContainsAny(w.text, "-_@") {
		f.add(w, Mention{Kind: Dependency, Setting: setting, Name: w.text})
	}
}

// lineBefore returns the text from the start of a line up to an offset in it, or as much of that as matters.
func (f *finder) lineBefore(offset int) string {
	before := f.source[max(0, offset-300):offset]
	_, before = bom.Cut(before[strings.LastIndexAny(before, "\r\n")+1:])
	return before
}

// opening is what may stand before the first thing in a list's item or a table's cell.
var opening = lazy.Regexp("(?:^\\s*(?:[-*+]|\\d+\\.)\\s|\\|)[\\s*`\\[]*$")
