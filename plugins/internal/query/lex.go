package query

import (
	"slices"
	"strings"
	"unicode"
)

type kind uint8

const (
	bare kind = iota
	quoted
	opAnd
	opOr
	opNot
	opening
	closing
)

// item is a stretch of the query between spaces, or between quotes.
type item struct {
	kind kind
	text string
}

func (i item) operator() bool { return i.kind == opAnd || i.kind == opOr || i.kind == opNot }

// operand reports whether the item gives an operator something to work on.
func (i item) operand() bool {
	return i.kind == quoted || i.kind == bare && !IsStopWord(i.text)
}

// lex splits a query. What cannot be syntax where it stands becomes plain
// text, so that the parser meets no error.
func lex(text string) []item {
	text = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`, `\_`, "_").Replace(text)
	question := strings.HasSuffix(strings.TrimSpace(text), "?")
	var items []item
	for text != "" {
		before, after, _ := strings.Cut(text, `"`)
		phrase, rest, closed := strings.Cut(after, `"`)
		if !closed {
			return dropIdleBrackets(operatorsToWords(appendBare(items, text), question))
		}
		if strings.HasPrefix(rest, "*") {
			phrase += "*"
		}
		items, text = appendBare(items, before), rest
		if len(split(phrase)) > 0 {
			items = append(items, item{quoted, phrase})
		}
	}
	return dropIdleBrackets(operatorsToWords(items, question))
}

func appendBare(items []item, text string) []item {
	for field := range strings.FieldsFuncSeq(text, unicode.IsSpace) {
		for ; strings.HasPrefix(field, "("); field = field[1:] {
			items = append(items, item{kind: opening})
		}
		// The brackets of a call, as in open(path), group nothing.
		closes := min(len(field)-len(strings.TrimRight(field, ")")), max(0, strings.Count(field, ")")-strings.Count(field, "(")))
		field = field[:len(field)-closes]
		switch {
		case field == "AND":
			items = append(items, item{opAnd, field})
		case field == "OR":
			items = append(items, item{opOr, field})
		case field == "NOT":
			if n := len(items); n > 0 && items[n-1].kind == opAnd {
				items = items[:n-1]
			}
			items = append(items, item{opNot, field})
		case len(split(field)) > 0:
			items = append(items, item{bare, field})
		}
		for range closes {
			items = append(items, item{kind: closing})
		}
	}
	return items
}

// followsStockNot reports whether "NOT word" is a stock phrase of SQL or HTTP.
func followsStockNot(word string) bool {
	return slices.Contains([]string{"NULL", "EXISTS", "LIKE", "BETWEEN", "FOUND", "ALLOWED"}, strings.TrimRight(word, ".,;:"))
}

// operatorsToWords turns an operator that lacks an operand into a word. It does the same
// to a NOT in a stock phrase or in a question, which would exclude the word that is wanted.
func operatorsToWords(items []item, question bool) []item {
	for i := range items {
		if !items[i].operator() {
			continue
		}
		left := i > 0 && (items[i-1].operand() || items[i-1].kind == closing)
		right := i+1 < len(items) && (items[i+1].operand() || items[i+1].kind == opening)
		if !left || !right {
			items[i] = item{bare, strings.ToLower(items[i].text)}
		} else if items[i].kind == opNot && (question || followsStockNot(items[i+1].text)) {
			items[i] = item{bare, strings.ToLower(items[i].text)}
		}
	}
	return items
}

// dropIdleBrackets removes the brackets that group nothing: all of them in a query with
// no operator, those that are nested too deep, and a closing one without a partner.
func dropIdleBrackets(items []item) []item {
	grouping := slices.ContainsFunc(items, item.operator)
	depth := 0
	dropped := 0
	return slices.DeleteFunc(items, func(i item) bool {
		switch {
		case i.kind == opening && grouping && depth < maxDepth:
			depth++
		case i.kind == opening:
			dropped++
			return true
		case i.kind == closing && dropped > 0:
			dropped--
			return true
		case i.kind == closing && depth == 0:
			return true
		case i.kind == closing:
			depth--
		}
		return false
	})
}
