// Package wording has the phrases that results, commands and pages share.
package wording

import (
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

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
