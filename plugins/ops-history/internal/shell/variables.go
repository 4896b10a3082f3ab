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
		return w.arrayOf(assignment.Array.Elems)
	}
	if assignment.Value != nil && slices.ContainsFunc(elementsIn(assignment.Value), w.isInexact) {
		return strings.Join(append(w.expand([]*syntax.Word{assignment.Value}), unknown), "\n")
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
