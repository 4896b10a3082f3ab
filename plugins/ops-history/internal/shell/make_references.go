package shell

import (
	"slices"
	"strconv"
	"strings"
)

// variants returns the texts that the shell may get for a line of a recipe, whichever values its variables have.
func (m *makefile) variants(line string) []string {
	var texts []string
	for choice := range maxValues {
		texts = append(texts, m.expand(line, choice))
	}
	return slices.Compact(texts)
}

// expand replaces the references in a text. Each variable has its value of the number choice, or else its last.
// What is left of a reference that is nested too deeply is an unknown substitution to the shell's walker.
func (m *makefile) expand(text string, choice int) string {
	const shellDollar, maxNesting = "\x00", 16
	for round := 0; round < maxNesting && strings.Contains(text, "$"); round++ {
		text = makeReference.ReplaceAllStringFunc(strings.ReplaceAll(text, "$$", shellDollar), func(reference string) string {
			value := m.valueOf(strings.Trim(reference, "$(){}"), choice)
			m.expanded += len(value)
			if m.expanded > maxExpansion {
				return unknown
			}
			return value
		})
	}
	return strings.ReplaceAll(text, shellDollar, "$")
}

// valueOf returns the text for the shell that a reference stands for, with [unknown] for what is not worked out.
func (m *makefile) valueOf(reference string, choice int) string {
	name, substitution, substitutes := strings.Cut(reference, ":")
	if from, to, complete := strings.Cut(substitution, "="); substitutes && complete && !strings.Contains(name, " ") {
		if !strings.Contains(from, "%") {
			from, to = "%"+from, "%"+to
		}
		return "$(patsubst " + from + "," + to + ",$(" + name + "))"
	}
	if function, arguments, isCall := strings.Cut(reference, " "); isCall {
		return m.resultOf(function, arguments, choice)
	}
	if value, isSet := m.given[reference]; isSet {
		return value
	}
	if values := m.variables[reference]; values != nil {
		return values[min(choice, len(values)-1)]
	}
	if value, isSet := m.environment[reference]; isSet {
		return value
	}
	if reference == "RM" {
		return "rm -f"
	}
	return unknown
}

// resultOf returns a function's result as far as its arguments spell that out. A wildcard stays one, for the shell to expand.
func (m *makefile) resultOf(function, text string, choice int) string {
	arguments := append(strings.SplitN(text, ",", 3), unknown, unknown)
	first := strings.TrimSpace(arguments[0])
	switch function {
	case "wildcard", "abspath", "realpath", "sort", "strip":
		return text // The shell finds the same files.
	case "filter", "filter-out":
		return arguments[1]
	case "shell":
		return "`" + text + "`"
	case "addprefix":
		return eachWord(arguments[1], func(word string) string { return first + word })
	case "addsuffix":
		return eachWord(arguments[1], func(word string) string { return word + first })
	case "subst":
		return eachWord(arguments[2], func(word string) string {
			if word == unknown {
				return unknown + arguments[1] + unknown
			}
			return strings.ReplaceAll(word, first, arguments[1])
		})
	case "patsubst":
		return eachWord(arguments[2], func(word string) string {
			stem, fits := stemOf(first, word)
			if !fits && !isKnown(word) {
				stem, fits = unknown, true
			}
			if !fits {
				return word
			}
			return strings.Replace(strings.TrimSpace(arguments[1]), "%", stem, 1)
		})
	case "foreach":
		return arguments[2]
	case "call":
		return withArguments(m.valueOf(first, choice), text)
	default:
		return unknown
	}
}

// eachWord changes the words of a list. What a shell's command prints, or is too long to go through, is one unknown word.
func eachWord(list string, change func(word string) string) string {
	words := strings.Fields(list)
	if strings.Contains(list, "`") || len(words) > maxRounds {
		words = []string{unknown}
	}
	var changed strings.Builder
	for _, word := range words {
		changed.WriteString(change(word) + " ")
		if changed.Len() > maxExpansion {
			return unknown
		}
	}
	return strings.TrimSpace(changed.String())
}

// stemOf returns what the % of a pattern stands for in a word, and whether the word fits the pattern.
func stemOf(pattern, word string) (stem string, fits bool) {
	start, end, hasStem := strings.Cut(pattern, "%")
	rest, starts := strings.CutPrefix(word, start)
	stem, ends := strings.CutSuffix(rest, end)
	return stem, starts && ends && (hasStem || stem == "")
}

// withArguments puts the arguments of a call in place of $(1), $(2) and so on.
func withArguments(body, call string) string {
	if strings.Count(body, "$")*len(call) > maxExpansion {
		return unknown
	}
	var pairs []string
	arguments := strings.Split(call, ",")
	for i, argument := range arguments[:min(len(arguments), 10)] {
		number := strconv.Itoa(i)
		pairs = append(pairs, "$("+number+")", argument, "${"+number+"}", argument)
	}
	return strings.NewReplacer(pairs...).Replace(body)
}
