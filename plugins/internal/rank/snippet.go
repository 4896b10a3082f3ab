package rank

import (
	"slices"
	"strings"
	"unicode/utf8"

	"plugdeck/plugins/internal/token"
)

// A snippet is about snippetSize bytes, and starts about snippetLead before its first match.
const (
	snippetSize = 300
	snippetLead = 60
)

type match struct {
	start, end int
	phrase     int
	weight     float64
}

// matches finds the query's phrases in text, in order.
func (s *Scorer) matches(text string) []match {
	var found []match
	for start, end := token.Next(text, 0); start < end; start, end = token.Next(text, end) {
		if !s.mayMatch(text[start:end]) {
			continue
		}
		word := s.analyzer.Word(text[start:end])
		for _, i := range s.starts[key(word.Hash)] {
			if last, ok := s.finish(s.phrases[i].keys[1:], text, end); ok {
				found = append(found, match{start, last, i, s.phrases[i].weight})
			}
		}
		for _, part := range word.Parts {
			for _, i := range s.starts[key(part.Hash)] {
				if len(s.phrases[i].keys) == 1 {
					found = append(found, match{start, end, i, s.phrases[i].weight * partWorth})
				}
			}
		}
	}
	return found
}

// mayMatch rules out most words without stemming them: a stem starts as its
// word does, and a word in plain lower case has no parts.
func (s *Scorer) mayMatch(word string) bool {
	if word[0] >= utf8.RuneSelf || s.initials[word[0]|0x20] {
		return true
	}
	return strings.ContainsFunc(word[1:], func(r rune) bool { return r < 'a' || r > 'z' })
}

// finish returns where a phrase ends, if text goes on with its remaining terms.
func (s *Scorer) finish(wanted [][]uint32, text string, end int) (int, bool) {
	for _, keys := range wanted {
		var start int
		if start, end = token.Next(text, end); start == end {
			return 0, false
		}
		if _, found := slices.BinarySearch(keys, key(s.analyzer.Word(text[start:end]).Hash)); !found {
			return 0, false
		}
	}
	return end, true
}

// Mark puts a NUL on each side of the query's phrases in text.
func (s *Scorer) Mark(text string) string {
	marked, done := "", 0
	for _, m := range s.matches(text) {
		if marked != "" && m.start <= done { // It touches the last match, whose mark it extends.
			marked = strings.TrimSuffix(marked, "\x00")
		} else {
			marked, done = marked+text[done:m.start]+"\x00", m.start
		}
		marked, done = marked+text[done:max(done, m.end)]+"\x00", max(done, m.end)
	}
	return marked + text[done:]
}

// Snippet returns, on one line, the stretch of plain text that holds the most of the query.
func (s *Scorer) Snippet(text string) string {
	found := s.matches(text)
	first, top := 0, 0.0
	counted := make([]int, len(s.phrases))
	for i, m := range found {
		value := 0.0
		for _, other := range found[i:] {
			if other.start > m.start+snippetSize-snippetLead {
				break
			}
			if counted[other.phrase] != i+1 {
				value, counted[other.phrase] = value+other.weight, i+1
			}
		}
		if value > top {
			first, top = m.start, value
		}
	}
	start := max(0, first-snippetLead)
	if line := strings.LastIndex(text[start:first], "\n\n"); line >= 0 {
		start += line
	} else if space := strings.IndexAny(text[start:first], " \n"); start > 0 && space >= 0 {
		start += space
	}
	return excerpt(text, runeStart(text, start))
}

func runeStart(text string, at int) int {
	for at > 0 && at < len(text) && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}

func excerpt(text string, start int) string {
	var out strings.Builder
	if strings.TrimSpace(text[:start]) != "" {
		out.WriteString("…")
	}
	separator := ""
	for word := range strings.FieldsSeq(text[start:]) {
		if len(word) > 2 && strings.Trim(word, "|-:") == "" { // a rule, or a table's
			continue
		}
		if room := snippetSize - out.Len(); len(word) > room {
			if room > snippetLead { // a long run without spaces, as Chinese is
				out.WriteString(separator + word[:runeStart(word, room)])
			}
			return out.String() + "…"
		}
		out.WriteString(separator + word)
		separator = " "
	}
	return out.String()
}
