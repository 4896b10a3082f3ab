package shell

import (
	"regexp"
	"strings"
)

// makefile is what a Makefile spells out.
type makefile struct {
	rules map[string]*rule
	// first is the target that make builds when it is given none.
	first string
	// variables are not expanded. One that is set twice is [unknown], since a condition may choose between the two.
	variables map[string]string
}

// rule is what a Makefile has for one target.
type rule struct{ prerequisites, commands []string }

var (
	makeAssignment = regexp.MustCompile(`^\s*(?:export\s+|override\s+)?([\w.-]+)\s*(\+|[:?]*)=(.*)`)
	// makeReference matches a variable or a function call that has no other inside it.
	makeReference = regexp.MustCompile(`\$[({][^$(){}]*[)}]`)
)

func parseMakefile(text string) makefile {
	m := makefile{rules: map[string]*rule{}, variables: map[string]string{}}
	var current []string
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		if command, isRecipe := strings.CutPrefix(line, "\t"); isRecipe {
			for _, name := range current {
				m.rules[name].commands = append(m.rules[name].commands, command)
			}
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		if match := makeAssignment.FindStringSubmatch(line); match != nil {
			m.assign(match[1], match[2] == "+", strings.TrimSpace(match[3]))
		}
		names, needs, isRule := strings.Cut(line, ":")
		if !isRule || strings.Contains(line, "=") {
			continue
		}
		current = strings.Fields(names)
		for _, name := range current {
			if m.rules[name] == nil {
				m.rules[name] = &rule{}
			}
			m.rules[name].prerequisites = append(m.rules[name].prerequisites, strings.Fields(needs)...)
			if m.first == "" && name[0] != '.' {
				m.first = name
			}
		}
	}
	return m
}

func (m makefile) assign(name string, appends bool, value string) {
	if earlier, isSet := m.variables[name]; isSet && appends {
		value = earlier + " " + value
	} else if isSet {
		value = unknown
	}
	m.variables[name] = value
}

// expand returns a line of a recipe as the shell gets it. A reference that cannot
// be worked out stays, and the shell's walker takes it for an unknown substitution.
func (m makefile) expand(line string) string {
	const shellDollar = "\x00"
	room := maxScript // Variables that repeat each other could fill the memory.
	for range maxDepth {
		line = makeReference.ReplaceAllStringFunc(strings.ReplaceAll(line, "$$", shellDollar), func(text string) string {
			value := m.valueOf(text)
			room -= len(value)
			if room < 0 {
				return unknown
			}
			return value
		})
	}
	return strings.TrimLeft(strings.ReplaceAll(line, shellDollar, "$"), "@-+ \t")
}

// valueOf returns the text for the shell that a reference stands for, or else the reference.
func (m makefile) valueOf(reference string) string {
	name, argument, isCall := strings.Cut(reference[2:len(reference)-1], " ")
	value, isSet := m.variables[name]
	switch {
	case isCall && name == "wildcard":
		return argument // The shell finds the same files.
	case isCall && name == "shell":
		return "`" + argument + "`"
	case isSet && !isCall:
		return value
	case name == "RM":
		return "rm -f"
	default:
		return reference
	}
}

// recipes follows the lines that the Makefile has for some targets and their prerequisites. An operand may also set a variable.
func (w *walker) recipes(operands []string) {
	m := parseMakefile(w.readScript("Makefile"))
	var targets []string
	for _, operand := range operands {
		if name, value, sets := strings.Cut(operand, "="); sets {
			m.variables[name] = value
		} else {
			targets = append(targets, operand)
		}
	}
	if len(targets) == 0 {
		targets = []string{m.first}
	}
	var build func(name string)
	build = func(name string) {
		r := m.rules[name]
		delete(m.rules, name)
		if r == nil {
			return
		}
		for _, prerequisite := range r.prerequisites {
			build(prerequisite)
		}
		for _, command := range r.commands {
			w.storedScript(m.expand(command))
		}
	}
	for _, name := range targets {
		build(name)
	}
}
