package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// maxValue is the longest value of a variable that is followed.
const maxValue = 1 << 20

// variables are the shell variables whose values are known. That of an array has a NUL before each element.
type variables map[string]string

func (v variables) Get(name string) expand.Variable {
	value, known := v[name]
	if !known {
		return expand.Variable{}
	}
	if strings.HasPrefix(value, "\x00") {
		return expand.Variable{Set: true, Kind: expand.Indexed, List: strings.FieldsFunc(value, func(r rune) bool { return r == 0 })}
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func (v variables) Each(visit func(string, expand.Variable) bool) {
	for name := range v {
		if !visit(name, v.Get(name)) {
			return
		}
	}
}

// array returns the value of a variable that has some elements.
func array(elements ...string) string {
	return "\x00" + strings.Join(elements, "\x00")
}

func (w *walker) assign(assignments []*syntax.Assign) {
	for _, assignment := range assignments {
		if assignment.Name == nil || assignment.Naked {
			continue
		}
		name, value := assignment.Name.Value, w.assigned(assignment)
		if assignment.Append {
			earlier, known := w.variables[name]
			if !known {
				earlier = array(unknown)
			}
			value = earlier + value
		}
		if len(value) > maxValue { // A loop that doubles a value would fill the memory.
			value = unknown
		}
		w.variables[name] = value
	}
}

// assigned returns what stands after the equals sign of an assignment.
func (w *walker) assigned(assignment *syntax.Assign) string {
	if assignment.Index != nil {
		return unknown
	}
	if assignment.Array != nil {
		if slices.ContainsFunc(assignment.Array.Elems, func(element *syntax.ArrayElem) bool { return element.Index != nil }) {
			return unknown
		}
		var words []*syntax.Word
		for _, element := range assignment.Array.Elems {
			words = append(words, element.Value)
		}
		return array(w.expand(words)...)
	}
	value, err := expand.Literal(w.expansion(w.variables), assignment.Value)
	if err != nil {
		value, err = expand.Literal(w.expansion(unsetAsUnknown{w.variables}), assignment.Value)
	}
	if err != nil {
		return unknown
	}
	return value
}

// hasUnknownArray reports whether a word takes elements from an array that is not known. The shell would give none of them, and no error.
func (w *walker) hasUnknownArray(word *syntax.Word) bool {
	return hasParameter(word, func(name string, parameter *syntax.ParamExp) bool {
		_, known := w.variables[name]
		return parameter.Index != nil && !known
	})
}

// hasUnknownKeys reports whether a word takes the keys of an array that is not known, as ${!files[@]} does.
func (w *walker) hasUnknownKeys(word *syntax.Word) bool {
	return hasParameter(word, func(name string, parameter *syntax.ParamExp) bool {
		return parameter.Excl && parameter.Index != nil && w.variables.Get(name).Kind != expand.Indexed
	})
}

func hasParameter(word *syntax.Word, wanted func(name string, parameter *syntax.ParamExp) bool) (found bool) {
	syntax.Walk(word, func(node syntax.Node) bool {
		if parameter, is := node.(*syntax.ParamExp); is && parameter.Param != nil {
			found = found || wanted(parameter.Param.Value, parameter)
		}
		_, runs := node.(*syntax.Stmt)
		return !found && !runs
	})
	return found
}
