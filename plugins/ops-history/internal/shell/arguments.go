package shell

import (
	"slices"
	"strings"
)

// arguments are a program's, sorted by kind.
type arguments struct {
	operands []string
	// options has each option by its name, such as -f or --force, with a value for each time that it was given.
	options map[string][]string
}

// split sorts arguments as getopt does. valued lists the options that take a value.
func split(list []string, valued string) arguments {
	takesValue := strings.Fields(valued)
	sorted := arguments{options: map[string][]string{}}
	for i := 0; i < len(list); i++ {
		argument := list[i]
		if argument == "--" {
			sorted.operands = append(sorted.operands, list[i+1:]...)
			break
		}
		if len(argument) < 2 || argument[0] != '-' {
			sorted.operands = append(sorted.operands, argument)
			continue
		}
		name, value, attached := strings.Cut(argument, "=")
		for at := 1; argument[1] != '-' && at < len(argument); at++ {
			name, value = "-"+argument[at:at+1], argument[at+1:]
			attached = value != ""
			if !attached || slices.Contains(takesValue, name) {
				break
			}
			sorted.options[name] = append(sorted.options[name], "")
		}
		if !attached && slices.Contains(takesValue, name) && i+1 < len(list) {
			i++
			value = list[i]
		}
		sorted.options[name] = append(sorted.options[name], value)
	}
	return sorted
}

// has reports whether any of the options was given.
func (a arguments) has(names ...string) bool {
	return len(a.values(names...)) > 0
}

func (a arguments) values(names ...string) []string {
	var values []string
	for _, name := range names {
		values = append(values, a.options[name]...)
	}
	return values
}
