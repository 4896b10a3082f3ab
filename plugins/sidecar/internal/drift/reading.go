package drift

import (
	"slices"
	"strings"
	"unicode"

	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/mention"
)

// These read the words around a reference, to tell whether the writer claims that it exists.
var (
	sentenceEnd = lazy.Regexp(`[^.\s]{2}[.!?]\s+|\|\s*\n`)
	// quoted is code and the names of files, whose words are not the writer's.
	quoted = lazy.Regexp("`[^`\n]*`|[\\w./-]+\\.[a-z]{2,4}\\b")

	pastWords = lazy.Regexp(`(?i)\b(removed|deleted|dropped|retired|no longer|former(ly)?|previous(ly)?|legacy|old|deprecated|obsolete|renamed|` +
		`replace[sd]|supersede[sd]|moved|migrated|used to|was|were|gone|(not|n't) exist|there (is|are) no|reintroduce|recreate|earlier|any ?more)\b|#\d\d`)
	deniedBefore  = lazy.Regexp(`(?i)(\b(no|not|never|avoid|without|don't|instead of|rather than|over|unlike|bad|wrong)\b|^\W*[❌✗])\W{0,4}[^.;:—]{0,45}$`)
	supposedWords = lazy.Regexp(`(?i)\b(e\.g|eg|i\.e|examples?|for instance|such as|like|say|suppose|if|when|unless|optional(ly)?|may|might|could|would|will|` +
		`creat\w+|add(s|ing)?|new|generat\w+|writ(e|es|ten|ing)|output\w*|sav\w+|stor(es?|ed)|produc\w+|emit\w*|cop(y|ied)|nam(e|ed|ing)|` +
		`conventions?|patterns?|templates?|planned|proposed|future|todo|go(es)? in|users?|your|repo(sitory)?)\b|\[ \]`)
	// hedgeWords put a thing in another project, or allow that it is not there.
	hedgeWords      = lazy.Regexp(`(?i)\b(upstream|downstream|external|third-party|mirror(s|ed)|counterparts?|ported|their|consumers?|(that|other|separate|sibling|its own) (repo|repository|project)|if (it is |it's )?(missing|present|available|needed|any|(it|one) exists))\b`)
	illustrates     = lazy.Regexp(`(?i)\b(e\.g|eg|examples?|such as|like|create|named?)\b[^;]{0,80}$`)
	exampleTitle    = lazy.Regexp(`(?i)^\W*(an? |for |worked )?examples?\b`)
	namingWords     = lazy.Regexp(`(?i)\b(creat\w+|nam(es?|ed|ing)|filenames?|prefix\w*|suffix\w*|conventions?|\w*case)\b`)
	numbered        = lazy.Regexp(`[a-z][-_]0*[12N]\.\w+$|(?i)x\.y\.z`)
	supposedHeading = lazy.Regexp(`(?i)\b(examples?|adding|add|creating|create|new|naming|templates?|planned|proposed|future|roadmap|todo|output|how to)\b`)
	pointsBefore    = lazy.Regexp(`(?i)\b(see|read|refer to|consult|(documented|described|defined|implemented|lives?|located|found) (in|at|under))\W{1,6}$`)
	goneAfter       = lazy.Regexp(`(?i)^[*\x60()]*\s+(\w+\s+)?(ha(s|ve) been|was|were)\s+(removed|deleted|dropped|retired)\b`)
	// goalBefore tells the reader what to turn something into.
	goalBefore = lazy.Regexp(`(?i)\b((hoist|move|migrate|switch|convert|change|refactor|extract|split|rename)\b[^.;:]{0,40}\b(in)?to|replace\b[^.;:]{0,40}\b(with|by))( an?| the)?[\s*\x60]*$`)
	// neededBefore gives a version as what another package needs.
	neededBefore    = lazy.Regexp(`\x60\s+(depends? on|requires?|needs?|pulls? in)[\s\x60*]*$`)
	conditionBefore = lazy.Regexp(`(?i)(^|\b(in|on|with|under|as of))[\s*\x60]*$`)
	conditionAfter  = lazy.Regexp(`(?i)^[*\x60]*[:,][*\s]+(do|don't|never|always|avoid|prefer|use|no|you|we|the|it|there)\b`)
	historyHeading  = lazy.Regexp(`(?i)\b(recent (changes|updates|fixes|improvements)|what'?s new)\b|^v?\d+\.\d+\.\d+|^\d{4}-\d\d-\d\d`)

	changelogHeading = lazy.Regexp(`(?i)\b(changelog|release notes|(version|revision|change|migration) history)\b`)

	wordInName      = lazy.Regexp(`[A-Z]+[a-z]*|[a-z]+`)
	placeholderWord = lazy.Set(`foo bar baz qux xxx xx xyz abc yyy nnn yyyy my your some something example sample dummy placeholder new
		name path to specific particular feature function method class module component file filename thing whatever myapp myproject mymodule
		camel snake pascal kebab case`)
)

// around returns the sentence before and after r. In a code block that is the
// line, after what introduces the block.
func (r ref) around() (before, after string) {
	source, end := r.file.Source, r.Start+len(r.Text)
	if r.Start < r.Block.Start || end > r.Block.End {
		return "", "" // a link whose address is defined elsewhere
	}
	before, after = markdown.ReplaceLoneCR(source[max(r.Block.Start, r.Start-400):r.Start]), markdown.ReplaceLoneCR(source[end:min(r.Block.End, end+400)])
	if r.Block.Fenced {
		after, _, _ = strings.Cut(after, "\n")
		lines := strings.Split(before, "\n")
		if n := len(lines); n > 1 && strings.IndexAny(strings.TrimSpace(lines[n-2]), "#/") == 0 {
			return lines[n-2] + " " + lines[n-1], after // with the comment above it
		}
		return lines[len(lines)-1], after
	}
	if ends := sentenceEnd().FindAllStringIndex(before, -1); ends != nil {
		before = before[ends[len(ends)-1][1]:]
	}
	if stop := sentenceEnd().FindStringIndex("xx" + after); stop != nil { // r may be the last word
		after = after[:stop[1]-len("xx")]
	}
	return before, after
}

// wording returns the sentence of r without what it quotes.
func (r ref) wording() string {
	before, after := r.around()
	return quoted().ReplaceAllString(before+" "+after, " ")
}

// lead returns the last line of what introduces r's block.
func (r ref) lead() string {
	lead := strings.TrimSpace(r.Block.Lead)
	return quoted().ReplaceAllString(lead[strings.LastIndexByte(lead, '\n')+1:], " ")
}

// heading returns the nearest heading above r.
func (r ref) heading() string {
	if n := len(r.Block.Headings); n > 0 {
		return r.Block.Headings[n-1]
	}
	return ""
}

// opens reports whether r is the first thing in an item of a list.
func (r ref) opens() bool {
	return r.Block.Item && r.Start > r.Block.Start && strings.Trim(r.file.Source[r.Block.Start:r.Start], "*`") == ""
}

// disowned reports whether the text says that r is gone, or is not to be used.
func (r ref) disowned() bool {
	before, _ := r.around()
	return pastWords().MatchString(r.wording()+" "+r.lead()+" "+r.heading()) || deniedBefore().MatchString(quoted().ReplaceAllString(before, "x"))
}

// mourned reports whether the very words after r say that it is gone, which is true whenever they were written.
func (r ref) mourned() bool {
	_, after := r.around()
	return goneAfter().MatchString(after)
}

// foreign reports whether the words around r are not English, as their letters show.
// They may then say anything of it.
func (r ref) foreign() bool {
	return strings.ContainsFunc(r.wording()+r.lead(), func(c rune) bool { return c > unicode.MaxASCII && unicode.IsLetter(c) })
}

// goal reports whether r is what something else should become.
func (r ref) goal() bool {
	before, _ := r.around()
	return goalBefore().MatchString(quoted().ReplaceAllString(before, "x"))
}

// supposed reports whether r may be an example, or something to be made.
func (r ref) supposed() bool {
	wording := r.wording()
	if r.Setting == mention.InDiagram || r.Kind == mention.Path && r.opens() {
		wording = "" // the remark describes the file
	}
	return supposedWords().MatchString(wording+" "+r.lead()) || hedgeWords().MatchString(wording+" "+r.lead()) || r.goal() ||
		slices.ContainsFunc(r.Block.Headings[min(1, len(r.Block.Headings)):], supposedHeading().MatchString)
}

// illustrative reports whether r is plainly given as an example of a name.
func (r ref) illustrative() bool {
	before, _ := r.around()
	return r.Setting != mention.InDiagram && illustrates().MatchString(quoted().ReplaceAllString(before, "x"))
}

// example reports whether r's whole block is presented as an example.
func (r ref) example() bool {
	return exampleTitle().MatchString(r.heading()) || exampleTitle().MatchString(r.lead())
}

// pattern reports whether r only shows how to name things, so that it need not be any one of them.
func (r ref) pattern() bool {
	return r.illustrative() && namingWords().MatchString(r.wording()+" "+r.lead()+" "+r.heading())
}

// condition reports whether r says when some advice holds, as in "Go 1.22+: do not copy loop variables",
// or is said of the words before it, as in "synctest (Go 1.24+)".
func (r ref) condition() bool {
	before, after := r.around()
	return conditionBefore().MatchString(before) && conditionAfter().MatchString(after) ||
		neededBefore().MatchString(before) || r.aside()
}

// aside reports whether r stands alone in parentheses.
func (r ref) aside() bool {
	before, after := r.around()
	return strings.HasSuffix(strings.TrimRight(before, "`"), "(") && strings.HasPrefix(strings.TrimLeft(after, "`"), ")")
}

// pointedTo reports whether the text sends the reader to r.
func (r ref) pointedTo() bool {
	before, _ := r.around()
	return pointsBefore().MatchString(before) && !hedgeWords().MatchString(r.wording())
}

// claimed reports whether the text plainly says that r is in the project.
func (r ref) claimed() bool {
	return r.file.DescribesProject() && !placeholder(r.Name) && !r.disowned() && (r.pointedTo() || !r.supposed())
}

func placeholder(name string) bool {
	return numbered().MatchString(name) || slices.ContainsFunc(wordInName().FindAllString(name, -1), func(word string) bool { return placeholderWord(strings.ToLower(word)) })
}

// underHistory reports whether a block is part of a record of past changes.
// Under a changelog's heading that is its list, since a paragraph says how to keep one.
func underHistory(block *markdown.Block) bool {
	return slices.ContainsFunc(block.Headings, historyHeading().MatchString) ||
		block.Item && slices.ContainsFunc(block.Headings, changelogHeading().MatchString)
}
