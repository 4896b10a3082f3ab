package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// loose is in the value of an array whose elements may be more or fewer than it shows, or in another order.
const loose = "\x00\x00"

// array returns the value of a variable that has some elements.
func array(elements ...string) string {
	return "\x00" + strings.Join(elements, "\x00")
}

// arrayOf returns the value of an array that is written out. A pattern or a program decides nothing about the order.
func (w *walker) arrayOf(elements []*syntax.ArrayElem) string {
	var words []*syntax.Word
	order := ""
	for _, element := range elements {
		if element.Index != nil {
			return unknown
		}
		if !isPlain(element.Value) {
			order = loose
		}
		words = append(words, element.Value)
	}
	return order + array(w.expand(words)...)
}

// isPlain reports whether a word has no pattern and no substitution.
func isPlain(word *syntax.Word) bool {
	plain := true
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Lit:
			plain = plain && !strings.ContainsAny(node.Value, "*?[")
		case *syntax.ParamExp, *syntax.CmdSubst:
			plain = false
		}
		return plain
	})
	return plain
}

// widenPicks makes a word take all of an array wherever the text does not decide which elements it picks,
// as in "${newest[@]:1}". It returns the function that puts the word back as it was.
func (w *walker) widenPicks(word *syntax.Word) (restore func()) {
	was := map[*syntax.ParamExp]syntax.ParamExp{}
	for _, parameter := range elementsIn(word) {
		if w.isInexact(parameter) {
			was[parameter] = *parameter
			parameter.Index, parameter.Slice = &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: "@"}}}, nil
		}
	}
	return func() {
		for parameter, value := range was {
			*parameter = value
		}
	}
}

// isInexact reports whether the shell may pick other elements for a parameter than are picked here.
func (w *walker) isInexact(parameter *syntax.ParamExp) bool {
	var text strings.Builder
	if word, is := parameter.Index.(*syntax.Word); is {
		_ = syntax.NewPrinter().Print(&text, word) // A builder takes all that it is given.
	}
	switch index := strings.Trim(text.String(), `"${}`); {
	case parameter.Length || parameter.Excl:
		return false
	case index == "" || parameter.Slice != nil:
		return true
	case index == "@" || index == "*" || index == w.key:
		return false
	default:
		return strings.Trim(index, "0123456789") != "" || strings.Contains(w.variables[parameter.Param.Value], loose)
	}
}

// hasUnknownArray reports whether a word takes elements from an array that is not known. The shell would give none of them, and no error.
func (w *walker) hasUnknownArray(word *syntax.Word) bool {
	return slices.ContainsFunc(elementsIn(word), func(parameter *syntax.ParamExp) bool {
		_, known := w.variables[parameter.Param.Value]
		return !known
	})
}

// keysIn returns the array whose keys a word takes, as ${!files[@]} does, or "".
func keysIn(word *syntax.Word) string {
	for _, parameter := range elementsIn(word) {
		if parameter.Excl {
			return parameter.Param.Value
		}
	}
	return ""
}

func (w *walker) hasUnknownKeys(word *syntax.Word) bool {
	name := keysIn(word)
	return name != "" && w.variables.Get(name).Kind != expand.Indexed
}

// elementsIn returns the parameters of a word that have an index, apart from those of the commands in it.
func elementsIn(word *syntax.Word) (found []*syntax.ParamExp) {
	syntax.Walk(word, func(node syntax.Node) bool {
		if parameter, is := node.(*syntax.ParamExp); is && parameter.Param != nil && parameter.Index != nil {
			found = append(found, parameter)
		}
		_, runs := node.(*syntax.Stmt)
		return !runs
	})
	return found
}
