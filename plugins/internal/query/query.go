// Package query reads a search as people and models type it. No text is a
// syntax error: what is not a phrase, a prefix or an operator is words.
package query

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"plugdeck/plugins/internal/token"
)

// maxDepth keeps brackets within what the FTS5 parser's stack holds.
const maxDepth = 8

// Phrase is one or more terms in a row.
type Phrase struct {
	// Terms are stems, except that a prefix is as it was typed, folded.
	Terms []string
	// Prefix says that the last term stands for every word that starts with it.
	Prefix bool
	// Lift says that the phrase only adds to words that are also sought singly.
	Lift bool
	// Repeats is how often the query says it again, as a long question does its subject.
	Repeats int
}

func (p Phrase) equal(q Phrase) bool {
	return p.Prefix == q.Prefix && slices.Equal(p.Terms, q.Terms)
}

// Op is how a [Node] joins its children.
type Op string

// The operators. Not has two children, and matches the first without the second.
const (
	And Op = "AND"
	Or  Op = "OR"
	Not Op = "NOT"
)

// Node is a condition on a document: a phrase if it has no Op.
type Node struct {
	Op       Op
	Children []*Node
	Phrase   Phrase
}

// Query is a parsed search.
type Query struct {
	// Match says which documents answer. It is nil if the query has no word.
	Match *Node
	// Phrases rank those documents. They are distinct, in the order typed, and
	// leave out what follows a NOT.
	Phrases []Phrase
}

// Parse reads a query. Words side by side are alternatives, and bind tightest;
// then come NOT, AND and OR.
func Parse(text string) Query {
	p := parser{items: lex(norm.NFC.String(text)), allCapitals: text == strings.ToUpper(text)}
	p.boolean = slices.ContainsFunc(p.items, item.operator)
	q := Query{Match: p.or()}
	q.collect(q.Match)
	return q
}

func (q *Query) collect(n *Node) {
	switch {
	case n == nil:
	case n.Op == Not:
		q.collect(n.Children[0])
	case n.Op != "":
		for _, child := range n.Children {
			q.collect(child)
		}
	case !slices.ContainsFunc(q.Phrases, n.Phrase.equal):
		q.Phrases = append(q.Phrases, n.Phrase)
	}
}

type parser struct {
	items []item
	// allCapitals says that capitals mean nothing in this query.
	allCapitals bool
	// boolean says that it has an operator.
	boolean bool
}

func (p *parser) accept(k kind) bool {
	if len(p.items) == 0 || p.items[0].kind != k {
		return false
	}
	p.items = p.items[1:]
	return true
}

func (p *parser) list(separator kind, next func() *Node) []*Node {
	nodes := []*Node{next()}
	for p.accept(separator) {
		nodes = append(nodes, next())
	}
	return nodes
}

func (p *parser) or() *Node  { return join(Or, p.list(opOr, p.and)) }
func (p *parser) and() *Node { return join(And, p.list(opAnd, p.not)) }

func (p *parser) not() *Node {
	nodes := p.list(opNot, p.run)
	wanted, unwanted := nodes[0], join(Or, nodes[1:])
	if wanted == nil || unwanted == nil {
		return wanted
	}
	return &Node{Op: Not, Children: []*Node{wanted, unwanted}}
}

// run reads the items up to the next operator. One item beside an operator, or
// one quoted phrase alone, must match as it stands.
func (p *parser) run() *Node {
	var nodes []*Node
	var items []item
	for len(p.items) > 0 && !p.items[0].operator() && p.items[0].kind != closing {
		if p.accept(opening) {
			nodes = append(nodes, p.or())
			p.accept(closing)
			continue
		}
		items, p.items = append(items, p.items[0]), p.items[1:]
	}
	if len(items) == 1 && (p.boolean || items[0].kind == quoted) {
		return join(Or, append(nodes, &Node{Phrase: phrase(split(items[0].text))}))
	}
	loose := p.loose(items, false)
	if len(loose)+len(nodes) == 0 {
		loose = p.loose(items, true)
	}
	return join(Or, append(nodes, loose...))
}

// loose returns the alternatives that ranked words give. What was typed as a
// unit, in quotes or like node.js, also counts as a phrase.
func (p *parser) loose(items []item, keepStops bool) []*Node {
	var nodes []*Node
	add := func(next Phrase) {
		if i := slices.IndexFunc(nodes, func(n *Node) bool { return n.Phrase.equal(next) }); i >= 0 {
			nodes[i].Phrase.Repeats++
		} else {
			nodes = append(nodes, &Node{Phrase: next})
		}
	}
	for _, it := range items {
		words := split(it.text)
		for i, w := range words {
			startsPair := w.unspaced && i+1 < len(words) && words[i+1].unspaced && words[i+1].joined
			isQuotedAlone := it.kind == quoted && len(words) == 1
			switch {
			case startsPair:
				add(phrase(words[i : i+2]))
			case w.unspaced && w.joined && words[i-1].unspaced: // the end of the last pair
			case keepStops || isQuotedAlone || p.isSignificant(w):
				add(phrase(words[i : i+1]))
			}
		}
		if len(words) > 1 && (it.kind == quoted || !strings.ContainsAny(it.text, "'’")) {
			whole := phrase(words)
			whole.Lift = it.kind != quoted
			add(whole)
		}
	}
	return nodes
}

// isSignificant reports whether a word is searched for: any but a stop word, which counts as an acronym or a prefix.
func (p *parser) isSignificant(w word) bool {
	isAcronym := !p.allCapitals && len(w.text) > 1 && w.text == strings.ToUpper(w.text)
	return isAcronym || w.prefix || !IsStopWord(w.text)
}

func join(op Op, nodes []*Node) *Node {
	nodes = slices.DeleteFunc(nodes, func(n *Node) bool { return n == nil })
	switch len(nodes) {
	case 0:
		return nil
	case 1:
		return nodes[0]
	}
	return &Node{Op: op, Children: nodes}
}

type word struct {
	text string
	// joined says that nothing stands between it and the word before.
	joined, unspaced, prefix bool
}

func split(text string) []word {
	var words []word
	for at := 0; ; {
		start, end := token.Next(text, at)
		if start == end {
			return words
		}
		w := word{text: text[start:end], joined: at > 0 && start == at, unspaced: token.Unspaced(text[start:end])}
		// A star before the word too is Markdown's emphasis.
		w.prefix = strings.HasPrefix(strings.TrimLeft(text[end:], "_"), "*") && !strings.HasPrefix(text, "*")
		if w.prefix {
			w.text = text[start : end+strings.IndexByte(text[end:], '*')]
		}
		words, at = append(words, w), end
	}
}

func phrase(words []word) Phrase {
	p := Phrase{Prefix: words[len(words)-1].prefix}
	for i, w := range words {
		term := token.Fold(w.text)
		if !p.Prefix || i < len(words)-1 {
			term = token.Stem(term)
		}
		p.Terms = append(p.Terms, term)
	}
	return p
}
