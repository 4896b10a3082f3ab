package reference

import (
	"encoding/binary"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"plugdeck/plugins/docs/internal/markdown"
	"plugdeck/plugins/internal/declarations"
	"plugdeck/plugins/internal/token"
)

// passage is the unit that is scored: an entry, or a stretch of a long one.
type passage struct {
	Entry uint32
	// Start and End are offsets in the entry's text.
	Start, End uint32
	// Prior weighs it whatever the query, around 1.
	Prior float32
}

// posting is the passages that have a term: for each, the gap from the one before and a byte for how much the term counts there.
type posting struct {
	data []byte
	last int
}

// exactPrefix starts the term under which an entry is found by its whole name. No word starts so.
const exactPrefix = "="

// analysis gathers the postings of a package's entries.
type analysis struct {
	analyzer token.Analyzer
	postings map[string]*posting
	passages []passage
	// names has the name of each passage's entry, and mentions how many other entries speak of a name as code.
	names    []string
	mentions map[string]float64
	// counts is the weighted frequency of each term in the passage at hand.
	counts map[string]float64
}

func newAnalysis() *analysis {
	return &analysis{postings: map[string]*posting{}, mentions: map[string]float64{}, counts: map[string]float64{}}
}

func (a *analysis) add(id int, e entry) {
	a.countMentions(e)
	prior := priorOf(e)
	for i, bounds := range splitPassages(e.text) {
		text := markdown.Plain(e.text[bounds[0]:bounds[1]])
		if e.kind == section && strings.TrimSpace(text) == "" && e.name == "" {
			continue
		}
		clear(a.counts)
		nameShare := laterNameShare
		if i == 0 {
			nameShare = 1
			a.countHead(e, text)
		}
		if e.kind == section {
			a.count(e.heading, headingWeight*nameShare, 3, 1)
		} else {
			a.count(e.name, nameWeight*nameShare, 2, 1)
			a.count(splitRunTogether(e.name), nameWeight*nameShare*splitShare, 2, 1)
		}
		a.count(e.context, contextWeight, 3, 1)
		a.count(strings.TrimSuffix(path.Base(e.file), path.Ext(e.file)), fileWeight, 2, 1)
		a.count(text, 1, usualWords, partShare)
		for term, frequency := range a.counts {
			a.post(term, byte(math.Ceil(255*frequency/(frequency+k1))))
		}
		a.passages = append(a.passages, passage{uint32(id), uint32(bounds[0]), uint32(bounds[1]), float32(prior)})
		a.names = append(a.names, strings.Clone(e.name))
	}
}

// splitRunTogether returns the two words that a name such as maxsize is made of, if the synonyms know both.
func splitRunTogether(name string) string {
	if len(name) > 20 || isCompound(name) {
		return ""
	}
	name = strings.ToLower(name)
	for at := 3; at <= len(name)-3; at++ {
		if relatedTerms()[name[:at]] != nil && relatedTerms()[token.Stem(name[at:])] != nil {
			return name[:at] + " " + name[at:]
		}
	}
	return ""
}

// countHead counts what only an entry's first passage has: its whole name, its signature and its first sentence.
func (a *analysis) countHead(e entry, text string) {
	if e.name != "" {
		a.post(exactPrefix+strings.ToLower(e.name), 255)
	}
	if e.kind != section {
		a.count(e.head, signatureWeight, 12, 1)
		a.count(e.members, membersWeight, 10, 1)
	}
	text = strings.TrimSpace(text)
	a.count(text[:sentenceEnd(text)], summaryWeight, 15, partShare)
}

// count adds the words of one field, as BM25F does. The usual length is fixed, so scores compare between packages.
func (a *analysis) count(text string, weight, usualLength, partWorth float64) {
	var words []*token.Word
	length := 0
	for start, end := token.Next(text, 0); start < end; start, end = token.Next(text, end) {
		word := a.analyzer.Word(text[start:end])
		words, length = append(words, word), length+max(1, len(word.Parts))
	}
	weight /= 1 - lengthShare + lengthShare*float64(length)/usualLength
	for _, word := range words {
		a.counts[word.Text] += weight
		for _, part := range word.Parts {
			a.counts[part.Text] += weight * partWorth
		}
	}
}

func (a *analysis) post(term string, strength byte) {
	p := a.postings[term]
	if p == nil {
		p = &posting{}
		a.postings[term] = p
	}
	p.data = append(binary.AppendUvarint(p.data, uint64(len(a.passages)-p.last)), strength)
	p.last = len(a.passages)
}

// countMentions notes the names that an entry's text uses as code. What the documents speak of is what people ask about.
func (a *analysis) countMentions(e entry) {
	if e.kind != section {
		for _, word := range slices.DeleteFunc(codeWords(e.text), func(word string) bool { return word == e.name }) {
			a.mentions[strings.Clone(word)] += commentMention
		}
	} else if !isChangelog(e.file) {
		for _, word := range codeWords("`" + e.name + " " + e.text) {
			a.mentions[strings.Clone(word)]++
		}
	}
}

// codeWords returns the words that are written as code, each once: in backticks, after a dot, before a bracket, or as a compound.
func codeWords(text string) (words []string) {
	for start, end := token.Next(text, 0); start < end; start, end = token.Next(text, end) {
		isMarked := start > 0 && strings.IndexByte(".`", text[start-1]) >= 0 || strings.HasPrefix(text[end:], "(")
		if isMarked || isCompound(text[start:end]) {
			words = append(words, text[start:end])
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// isCompound reports whether a word is spelt as only an identifier is: readFile, ReadFile or read_file.
func isCompound(word string) bool {
	hasInnerCapital := strings.ContainsFunc(word[1:], unicode.IsUpper) && strings.ContainsFunc(word, unicode.IsLower)
	return hasInnerCapital || strings.Contains(word, "_")
}

// finish lifts the passages of the names that are spoken of.
func (a *analysis) finish() []passage {
	for i, name := range a.names {
		a.passages[i].Prior *= float32(1 + mentionLift*min(math.Log1p(a.mentions[name]), maxMentions))
	}
	return a.passages
}

func isChangelog(file string) bool {
	return slices.ContainsFunc([]string{"change", "history", "news", "release"}, func(prefix string) bool {
		return strings.HasPrefix(strings.ToLower(path.Base(file)), prefix)
	})
}

// priorOf says how likely an entry is to be what a question wants, before its words are looked at.
func priorOf(e entry) float64 {
	prior := math.Pow(0.97, float64(strings.Count(e.file, "/")))
	isInternal := slices.ContainsFunc(strings.Split(path.Dir(e.file), "/"), func(folder string) bool {
		return strings.HasPrefix(folder, "_") || slices.Contains([]string{"internal", "internals", "private", "compiled", "deprecated"}, folder)
	})
	for _, rule := range []struct {
		applies bool
		factor  float64
	}{
		{e.kind == section, 0.9},
		{e.kind == section && isChangelog(e.file), 0.6},
		{e.kind == declarations.Type, 0.95},
		{e.kind == declarations.Constant || e.kind == declarations.Variable, 0.9},
		{e.deprecation != "", 0.7},
		{isInternal || strings.HasPrefix(e.name, "_"), 0.75},
	} {
		if rule.applies {
			prior *= rule.factor
		}
	}
	return prior
}

// splitPassages cuts a long text at the starts of paragraphs, list items and documented parameters.
// A block of code is cut only at its blank lines, and only when it is long.
func splitPassages(text string) (bounds [][2]int) {
	var fence markdown.Fence
	start, at, afterBlank := 0, 0, false
	const size = passageSize
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		_, opensCode := markdown.OpenFence(line)
		isBreak := trimmed != "" && (afterBlank || startsItem(trimmed)) && !opensCode
		length := at - start
		isParameter := fence.Marker == "" && startsParameter(trimmed) && len(text) > size && length > 0
		if isParameter || isBreak && length > size || length > 4*size {
			bounds, start = append(bounds, [2]int{start, at}), at
		}
		fence = fenceAfter(fence, line)
		afterBlank = trimmed == ""
		at += len(line)
	}
	return append(bounds, [2]int{start, len(text)})
}

func startsItem(line string) bool {
	return strings.HasPrefix(line, "- ") || strings.HasPrefix(line, "* ") || strings.HasPrefix(line, "|") || startsParameter(line)
}

// parameterLine matches how Sphinx, JSDoc, NumPy and Google begin to describe a parameter.
var parameterLine = regexp.MustCompile(`^(:param |@property |\*{0,2}[a-z_]\w*(\s+:| \(.*\):|:)(\s|$))`)

func startsParameter(line string) bool {
	return strings.ContainsAny(line[:min(len(line), 80)], ":@") && parameterLine.MatchString(line)
}

// sentenceEnd returns the length of the first sentence, or of the first paragraph if that ends sooner.
func sentenceEnd(text string) int {
	for i := 0; i+1 < len(text); i++ {
		isAbbreviation := i >= 2 && text[i-2] == '.'
		if text[i] == '.' && text[i+1] <= ' ' && !isAbbreviation {
			return i + 1
		} else if text[i] == '\n' && (text[i+1] == '\n' || text[i+1] == '@') {
			return i
		}
	}
	return len(text)
}
