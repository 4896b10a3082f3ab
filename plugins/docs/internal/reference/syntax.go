package reference

import (
	"maps"
	"slices"
	"strings"

	"plugdeck/plugins/docs/internal/markdown"
	"plugdeck/plugins/internal/query"
	"plugdeck/plugins/internal/token"
)

// restricts reports whether a condition asks for more than any of its words.
func restricts(node *query.Node) bool {
	isPhrase := len(node.Phrase.Terms) > 1
	isNarrowing := node.Op == query.And || node.Op == query.Not
	innerRestricts := func(child *query.Node) bool { return child.Op != "" && restricts(child) }
	return isPhrase || isNarrowing || slices.ContainsFunc(node.Children, innerRestricts)
}

func termsOf(node *query.Node) (terms []string) {
	if node == nil {
		return nil
	}
	for _, child := range node.Children {
		terms = append(terms, termsOf(child)...)
	}
	return append(terms, node.Phrase.Terms...)
}

// allowed returns the entries that satisfy a condition. Those of a phrase have all its words, in any order.
func (s *searched) allowed(q question, node *query.Node) map[uint32]bool {
	var sets []map[uint32]bool
	for _, child := range node.Children {
		sets = append(sets, s.allowed(q, child))
	}
	for i, term := range node.Phrase.Terms {
		terms := []string{term}
		if c := q.concept(term); c != nil && node.Phrase.Prefix && i == len(node.Phrase.Terms)-1 {
			terms = slices.Collect(maps.Keys(c.terms))
		}
		set := map[uint32]bool{}
		for _, term := range terms {
			s.visit(term, func(i int, _ float64) { set[s.passages[i].Entry] = true })
		}
		sets = append(sets, set)
	}
	for _, other := range sets[1:] {
		if node.Op == query.Or {
			maps.Copy(sets[0], other)
		} else {
			maps.DeleteFunc(sets[0], func(id uint32, _ bool) bool { return other[id] == (node.Op == query.Not) })
		}
	}
	return sets[0]
}

func hasPhrase(e entry, phrase query.Phrase) bool {
	var stems strings.Builder
	text := e.heading + " " + e.head + " " + markdown.Plain(e.text)
	for start, end := token.Next(text, 0); start < end; start, end = token.Next(text, end) {
		stems.WriteString(" " + token.Stem(token.Fold(text[start:end])))
	}
	wanted := " " + strings.Join(phrase.Terms, " ")
	if !phrase.Prefix {
		wanted += " "
	}
	return strings.Contains(stems.String()+" ", wanted)
}
