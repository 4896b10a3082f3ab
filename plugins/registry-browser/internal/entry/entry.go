// Package entry reads an entry of Claude Code's mcpServers: what it runs, which
// variables it uses, and which secrets it holds in the clear.
package entry

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"al.essio.dev/pkg/shellescape"

	"plugdeck/sdk/claude"
)

var reference = regexp.MustCompile(`\$\{([^}:]+)(:-[^}]*)?\}`)

// References returns the names of the ${VAR} references in texts, each once.
func References(texts ...string) []string {
	var names []string
	for _, text := range texts {
		for _, match := range reference.FindAllStringSubmatch(text, -1) {
			if !slices.Contains(names, match[1]) {
				names = append(names, match[1])
			}
		}
	}
	return names
}

// Texts returns the texts of an entry in which Claude Code expands references.
func Texts(s claude.Server) []string {
	return slices.Concat([]string{s.Command, s.URL}, s.Args, slices.Sorted(maps.Values(s.Env)), slices.Sorted(maps.Values(s.Headers)))
}

// Variables returns the names of the variables that an entry refers to, each once.
func Variables(s claude.Server) []string { return References(Texts(s)...) }

// Line is the command as a shell would take it, or the address.
func Line(s claude.Server) string {
	if s.URL != "" {
		return visible(s.URL)
	}
	words := []string{quote(s.Command)}
	for _, arg := range s.Args {
		words = append(words, quote(arg))
	}
	return strings.Join(words, " ")
}

// Lines spells out the whole of an entry for a person to approve. No text in it can start a line of its own.
func Lines(s claude.Server) []string {
	lines := []string{Line(s)}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		lines = append(lines, "env "+quote(name)+"="+quote(s.Env[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		lines = append(lines, "header "+visible(name)+": "+visible(s.Headers[name]))
	}
	return lines
}

// quote leaves references bare, since a shell too would expand them so.
func quote(word string) string {
	if shown := visible(word); shown != word {
		return shown
	}
	if rest := reference.ReplaceAllString(word, "x$2"); shellescape.Quote(rest) == rest && !strings.Contains(word, " ") {
		return word
	}
	return shellescape.Quote(word)
}

func visible(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
