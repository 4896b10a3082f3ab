// Package wording has the phrases that results, commands and pages share.
package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/sdk/fit"
)

// Relative shortens a path that lies below root.
func Relative(root, path string) string {
	return strings.TrimPrefix(path, root+"/")
}

// Plural counts a noun.
func Plural(n int, noun string) string {
	return english.Plural(n, noun, "")
}

// AtMost returns the first few of some phrases, and then one that counts the rest.
func AtMost(phrases []string, most int) []string {
	if len(phrases) <= most {
		return phrases
	}
	return append(phrases[:most:most], fmt.Sprintf("and %d more", len(phrases)-most))
}

// Some names the first few of a list, the shortest first.
func Some(names []string) string {
	const most = 6
	names = slices.SortedFunc(slices.Values(names), func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// FirstLine is the start of text's first line.
func FirstLine(text string, size int) string {
	first, _, more := strings.Cut(strings.TrimRight(fit.Text(text, size), "\n"), "\n")
	if more {
		return first + " …"
	}
	return first
}

// Outcome says how a command ended.
func Outcome(exitCode *int, status string) string {
	if exitCode != nil {
		return "exit " + strconv.Itoa(*exitCode)
	}
	return status
}

// Lines gives the counts of a change, as "+12 -3".
func Lines(lines ops.Lines) string {
	if lines.Uncounted > 0 {
		return fmt.Sprintf("over +%d -%d", lines.Added, lines.Removed)
	}
	return fmt.Sprintf("+%d -%d", lines.Added, lines.Removed)
}

// Undone says how much of something has been taken back, or returns "".
func Undone(whole, partly bool) string {
	switch {
	case whole:
		return "undone"
	case partly:
		return "partly undone"
	default:
		return ""
	}
}
