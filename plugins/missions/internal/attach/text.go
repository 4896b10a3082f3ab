package attach

import (
	"fmt"
	"slices"
	"strings"
)

// Fenced returns text in a code fence that it cannot close.
func Fenced(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence + "\n"
}

// The words before a source's name in a message.
const (
	fileLabel = "File "
	diffLabel = "Diff of "
)

// Format returns sources as a model is sent them, after a question.
func Format(sources []Source) string {
	var text strings.Builder
	for _, source := range sources {
		label := fileLabel
		if source.Diff {
			label = diffLabel
		}
		fmt.Fprintf(&text, "\n\n%s%s:\n%s", label, source.Name, Fenced(source.Text))
	}
	return text.String()
}

// Parse returns the sources that [Format] put in a message. One that was cut short is left out.
func Parse(message string) []Source {
	var sources []Source
	for {
		before, rest, found := strings.Cut(message, ":\n```")
		if !found {
			return sources
		}
		heading := before[strings.LastIndex(before, "\n")+1:]
		longer, body, _ := strings.Cut(rest, "\n")
		text, after, closed := strings.Cut(body, "\n```"+longer+"\n")
		name, isDiff := strings.CutPrefix(heading, diffLabel)
		if !isDiff {
			name = strings.TrimPrefix(heading, fileLabel)
		}
		message = rest
		if closed && name != heading {
			sources = append(sources, Source{Name: name, Text: text + "\n", Diff: isDiff})
			message = after
		}
	}
}

// Latest returns the sources of each turn, from the newest turn to the oldest, without
// the earlier versions of a file.
func Latest(newestFirst ...[]Source) []Source {
	var latest []Source
	seen := map[string]bool{}
	for _, sources := range newestFirst {
		fresh := slices.DeleteFunc(slices.Clone(sources), func(source Source) bool { return seen[source.Name] })
		for _, source := range fresh {
			latest, seen[source.Name] = append(latest, source), true
		}
	}
	return latest
}
