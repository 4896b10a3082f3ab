package mention

import (
	"strings"

	"plugdeck/plugins/sidecar/internal/lazy"
)

var (
	// versionForm is a number that is no part of a word, a path or a range. Its second group is what follows.
	versionForm = lazy.Regexp(`(?:^|[^\w./#$<:-])v?((\d+(?:\.\d+){0,3})(?:\+|\.x)?)(\w|%|[-–,.:/]\d|-\w)?`)
	// versionName is a name that stands right before its version.
	versionName = lazy.Regexp("[A-Za-z@][\\w@/.-]*[*`]*(?::?[*]*\\pZ+(?:version:? +|\\(v)?|@)`?(?:>= ?|≥ ?|[v^~])?$")
	labelEnd    = lazy.Regexp(`(:\** |\(|, |\+ )$`)
	libraryName = lazy.Regexp(`^(@[\w.-]+/)?[A-Za-z][\w.-]{2,}(/[\w.-]+)*$`)
)

// labelWords is how many words before a version may say what it is the version of.
const labelWords = 6

// versions adds the numbers in a span that may be versions, each with the words before it.
func (f *finder) versions(span word) {
	for _, at := range versionForm().FindAllStringSubmatchIndex(span.text, -1) {
		start, number := span.start+at[2], span.text[at[4]:at[5]]
		label := f.lineBefore(start)
		label = label[max(len(label)-100, f.lastVersion-start+len(label), strings.LastIndexAny(label, ",;")+1):]
		name, words := versionName().FindString(label), strings.Fields(label)
		// A whole number is a version only right after a name, in a sentence or in a table.
		if at[6] < 0 && (name != "" || strings.HasSuffix(strings.TrimSpace(label), "|") || strings.Contains(number, ".")) {
			m := Mention{Kind: Version, Name: number, Label: strings.Join(words[max(0, len(words)-labelWords):], " ")}
			f.add(word{name + span.text[at[2]:at[3]], start - len(name)}, m)
			f.lastVersion = span.start + at[3]
		}
	}
}

// library adds a word that may name a library. In prose, that is one that stands out:
// in bold, by a capital or a hyphen, or at the head of an entry or of what follows a label.
func (f *finder) library(w word, setting Setting) {
	standsOut := strings.HasSuffix(f.source[:w.start], "**") || w.text != strings.ToLower(w.text) || strings.ContainsAny(w.text, "-_@")
	standsOut = standsOut || labelEnd().MatchString(f.source[max(0, w.start-5):w.start]) || f.leads(w)
	if (setting == InCode || standsOut) && libraryName().MatchString(w.text) {
		f.add(w, Mention{Kind: Dependency, Setting: setting, Name: w.text})
	}
}
