package mask

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// These patterns are the ways in which a text names a host.
const (
	hostEnd = `\s"'\\/?#()|;&`
	urlHost = `[a-z][a-z\d+.-]*://[^` + hostEnd + `]*`
	// keyedHost is the value of a flag or a key that says that it is a host.
	keyedHost = `(?:[\s"']-(?-i:[hx])|host|hostname|server|proxy|\bssh|(?:url|uri|endpoint|address|domain)["'=])` +
		`[\s"'\\=:,]*[\s"'=:]([^` + hostEnd + `{\[-][^` + hostEnd + `]*)`
)

var (
	// address matches, in its first group, whatever may name a host. The rest is the path.
	address = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(` + strings.Join([]string{
			urlHost, keyedHost, `@[^` + hostEnd + `]+`, `(?:[\pL\d-]+(?:\.[\pL\d-]+)+|localhost)(?::\d+)?`, `[\pL\d-]+:\d+`,
		}, "|") + `)(?:[/?#][^\s"'\\()|;]*)?`)
	})
	// destinations match, in their first group, what surely names a host. A word with a dot may be a file.
	destinations = sync.OnceValue(func() []*regexp.Regexp {
		return []*regexp.Regexp{regexp.MustCompile(`(?i)(` + urlHost + `)`), regexp.MustCompile(`(?i)` + keyedHost)}
	})
)

func hostsIn(line string) string {
	hosts := firstGroups(destinations()[0], line) // A key before a URL would hide its host from address.
	return strings.Join(append(hosts, firstGroups(address(), line)...), " ")
}

func firstGroups(pattern *regexp.Regexp, text string) (groups []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

// NewHost returns a host that after names and before does not, or nothing. A form whose
// fields are saved beside a secret can use it to keep that secret from going somewhere new.
func NewHost(before, after string) string {
	for _, pattern := range destinations() {
		known := firstGroups(pattern, before)
		for _, host := range firstGroups(pattern, after) {
			if !slices.Contains(known, host) {
				return host
			}
		}
	}
	return ""
}

// settingsAround returns the entry that a line of settings belongs to: the block around the line's own, such
// as the server around its headers. In a text without blocks, that is the whole text.
func settingsAround(lines []string, at int) string {
	nesting := func(line string) (change int) {
		line = core(line)
		if strings.HasSuffix(line, "{") || strings.HasSuffix(line, "[") {
			change++
		}
		if strings.HasPrefix(line, "}") || strings.HasPrefix(line, "]") {
			change--
		}
		return change
	}
	first, last := at, at
	for opened := 0; first > 0 && opened < 2; opened += nesting(lines[first]) {
		first--
	}
	for closed := 0; last < len(lines)-1 && closed < 2; closed -= nesting(lines[last]) {
		last++
	}
	return strings.Join(lines[first:last+1], "\n")
}

// paragraphAround returns the lines between the blank ones around a line.
func paragraphAround(lines []string, at int) string {
	first, last := at, at
	for first > 0 && strings.TrimSpace(lines[first-1]) != "" {
		first--
	}
	for last < len(lines)-1 && strings.TrimSpace(lines[last+1]) != "" {
		last++
	}
	return strings.Join(lines[first:last+1], "\n")
}
