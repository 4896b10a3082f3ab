package shell

import (
	"regexp"
	"slices"
	"strings"
)

// makefile is what a Makefile spells out. Its conditions are not worked out, so it has the lines of all their branches.
type makefile struct {
	rules map[string]*rule
	// patterns are the targets that have a %.
	patterns []string
	// first is the target that make builds when it is given none.
	first string
	// variables has every value that each variable is given, not expanded. A condition may choose any of them.
	variables map[string][]string
	// given are the variables that make itself or its command line sets, and environment those that it inherits.
	given, environment map[string]string
	// include returns the text of another Makefile, and included has the names of those that were read.
	include  func(name string) string
	included []string
	// expanded counts the bytes that references have stood for.
	expanded int
}

// rule is what a Makefile has for one target.
type rule struct{ prerequisites, commands []string }

const (
	// maxIncludes is how many Makefiles are read for one call of make.
	maxIncludes = 50
	// maxValues is how many values of one variable are followed.
	maxValues = 8
	// maxExpansion bounds what all references stand for together. Variables that repeat each other could fill the memory.
	maxExpansion = 2 << 20
)

var (
	// makeAssignment also matches one that holds for some targets only.
	makeAssignment = regexp.MustCompile(`^(?:[^:=;]+:)?\s*(?:export\s+|override\s+)?([\w.-]+)\s*(\+|[:?]*)=(.*)`)
	makeInclude    = regexp.MustCompile(`^\s*[-s]?include\s+(.*)`)
	makeDefinition = regexp.MustCompile(`(?ms)^define[ \t]+([\w.-]+)[^\n]*\n(.*?)^endef`)
	// makeReference matches a variable or a function call that has no other inside it.
	makeReference = regexp.MustCompile(`\$[({][^$(){}]*[)}]|\$[\w@<^*?]`)
)

func newMakefile(include func(name string) string) *makefile {
	return &makefile{rules: map[string]*rule{}, variables: map[string][]string{}, given: map[string]string{}, include: include}
}

// read adds the rules and variables of a text.
func (m *makefile) read(text string) {
	text = strings.ReplaceAll(text, "\\\n", " ")
	for _, match := range makeDefinition.FindAllStringSubmatch(text, -1) {
		m.assign(match[1], "", match[2])
	}
	var current []string
	for line := range strings.Lines(makeDefinition.ReplaceAllString(text, "")) {
		if command, isRecipe := strings.CutPrefix(line, "\t"); isRecipe {
			m.addCommand(current, command)
			continue
		}
		bare, _, _ := strings.Cut(line, "#")
		head, _, hasRecipe := strings.Cut(bare, ";")
		if match := makeAssignment.FindStringSubmatch(bare); match != nil {
			m.assign(match[1], match[2], strings.TrimSpace(match[3]))
		} else if match := makeInclude.FindStringSubmatch(bare); match != nil {
			m.readFiles(strings.Fields(m.expand(match[1], 0)))
		} else if names, needs, isRule := strings.Cut(m.expand(head, 0), ":"); isRule {
			current = strings.Fields(names)
			m.addRule(current, strings.Fields(strings.TrimPrefix(needs, ":")))
			if hasRecipe {
				m.addCommand(current, line[len(head)+1:])
			}
		}
	}
}

func (m *makefile) readFiles(names []string) {
	for _, name := range names {
		if len(m.included) < maxIncludes && !slices.Contains(m.included, name) {
			m.included = append(m.included, name)
			m.read(m.include(name))
		}
	}
}

func (m *makefile) addRule(targets, prerequisites []string) {
	for _, name := range targets {
		if m.rules[name] == nil {
			m.rules[name] = &rule{}
			if strings.Contains(name, "%") {
				m.patterns = append(m.patterns, name)
			}
		}
		m.rules[name].prerequisites = append(m.rules[name].prerequisites, prerequisites...)
		if m.first == "" && name[0] != '.' && !strings.Contains(name, "%") {
			m.first = name
		}
	}
}

func (m *makefile) addCommand(targets []string, command string) {
	for _, name := range targets {
		m.rules[name].commands = append(m.rules[name].commands, command)
	}
}

// assign takes in an assignment. operator is what stands before its equals sign.
func (m *makefile) assign(name, operator, value string) {
	values := m.variables[name]
	if inherited, isSet := m.environment[name]; isSet && values == nil && operator == "?" {
		values = []string{inherited}
	}
	switch {
	case operator == "+" && values != nil:
		for i := range values {
			values[i] += " " + value
		}
	case values != nil && strings.Contains(value, "$("+name+")"):
		for i := range values {
			values[i] = strings.Replace(value, "$("+name+")", values[i], 1)
		}
	case slices.Contains(values, value):
	case len(values) < maxValues:
		values = append(values, value)
	default:
		values[maxValues-1] = unknown
	}
	m.variables[name] = values
}
