// Package diff makes and reads unified diffs.
package diff

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"plugdeck/sdk/mask"
)

// None is the name of the side on which a file does not exist.
const None = "/dev/null"

// MaxText is the size of the largest text that is compared line by line.
const MaxText = 4 << 20

// Hunk is a run of changed lines with their context, as the client records it.
// Each line starts with a space, - or +, and has no newline.
type Hunk struct {
	OldStart int      `json:"oldStart"`
	OldLines int      `json:"oldLines"`
	NewStart int      `json:"newStart"`
	NewLines int      `json:"newLines"`
	Lines    []string `json:"lines"`
}

const noNewline = `\ No newline at end of file`

// Binary reports whether content cannot be shown as text.
func Binary(content string) bool {
	return HasNoLines(content) || !utf8.ValidString(content)
}

// Unified compares two contents, and returns "" if they are equal. The lines come
// from the masked texts: a hunk alone may lack what marks its lines as secret.
func Unified(oldName, newName, before, after string) string {
	switch {
	case before == after:
		return ""
	case Binary(before) || Binary(after):
		return fmt.Sprintf("Binary files %s and %s differ\n", oldName, newName)
	case max(len(before), len(after)) > MaxText:
		return TooLarge(oldName, newName)
	}
	return Format(oldName, newName, compare(before, after, mask.Text(before), mask.Text(after)))
}

// TooLarge is what stands for the diff of two contents when one is over [MaxText].
func TooLarge(oldName, newName string) string {
	return fmt.Sprintf("Files %s and %s differ, and are over %d MB\n", oldName, newName, MaxText>>20)
}

// compare takes the hunks' places from the first pair of texts, and their lines from the second.
func compare(before, after, shownBefore, shownAfter string) []Hunk {
	// The library's own edits are always consistent.
	unified, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), udiff.DefaultContextLines)
	oldLines := strings.SplitAfter(shownBefore, "\n")
	newLines := strings.SplitAfter(shownAfter, "\n")
	var hunks []Hunk
	shift := 0
	for _, found := range unified.Hunks {
		hunk := Hunk{OldStart: found.FromLine, NewStart: found.FromLine + shift}
		for _, line := range found.Lines {
			var text string
			switch line.Kind {
			case udiff.Insert:
				text = "+" + newLines[hunk.NewStart+hunk.NewLines-1]
				hunk.NewLines++
			case udiff.Delete:
				text = "-" + oldLines[hunk.OldStart+hunk.OldLines-1]
				hunk.OldLines++
			default:
				text = " " + oldLines[hunk.OldStart+hunk.OldLines-1]
				hunk.OldLines++
				hunk.NewLines++
			}
			text, ended := strings.CutSuffix(text, "\n")
			hunk.Lines = append(hunk.Lines, text)
			if !ended {
				hunk.Lines = append(hunk.Lines, noNewline)
			}
		}
		shift += hunk.NewLines - hunk.OldLines
		hunks = append(hunks, hunk)
	}
	return hunks
}

// Format writes hunks as a unified diff, or returns "" if there are none.
func Format(oldName, newName string, hunks []Hunk) string {
	if len(hunks) == 0 {
		return ""
	}
	var out strings.Builder
	fmt.Fprintf(&out, "--- %s\n+++ %s\n", oldName, newName)
	for _, hunk := range hunks {
		fmt.Fprintf(&out, "@@ -%s +%s @@\n", span(hunk.OldStart, hunk.OldLines), span(hunk.NewStart, hunk.NewLines))
		for _, line := range hunk.Lines {
			out.WriteString(line)
			out.WriteByte('\n')
		}
	}
	return out.String()
}

// span follows diff, which places an empty side at the line before it.
func span(start, lines int) string {
	if lines == 0 {
		start = max(start-1, 0)
	}
	return fmt.Sprintf("%d,%d", start, lines)
}

// Sides returns the text that the hunk takes out and the text that it puts in, context included.
func (h Hunk) Sides() (before, after string) {
	var old, updated strings.Builder
	for i, line := range h.Lines {
		if line == "" {
			line = " "
		}
		text := line[1:]
		if i+1 == len(h.Lines) || !strings.HasPrefix(h.Lines[i+1], `\`) {
			text += "\n"
		}
		if line[0] == ' ' || line[0] == '-' {
			old.WriteString(text)
		}
		if line[0] == ' ' || line[0] == '+' {
			updated.WriteString(text)
		}
	}
	return old.String(), updated.String()
}

// Revert returns text as it was before the hunks. It fails unless each hunk's
// result stands at exactly the recorded place.
func Revert(text string, hunks []Hunk) (string, bool) {
	lines := slices.Collect(strings.Lines(text))
	var out strings.Builder
	done := 0
	for _, hunk := range hunks {
		before, after := hunk.Sides()
		start := max(hunk.NewStart, 1) - 1
		if start < done || start > len(lines) || hunk.NewLines < 0 || hunk.NewLines > len(lines)-start {
			return "", false
		}
		end := start + hunk.NewLines
		// Old clients leave out the mark of a missing final newline.
		if found := strings.Join(lines[start:end], ""); end == len(lines) && found+"\n" == after {
			before = strings.TrimSuffix(before, "\n")
		} else if found != after {
			return "", false
		}
		out.WriteString(strings.Join(lines[done:start], ""))
		out.WriteString(before)
		done = end
	}
	return out.String() + strings.Join(lines[done:], ""), true
}

// Origins returns, for each line of after, the index of the same line in before, or -1 if it is new. White space does not count.
func Origins(before, after string) []int {
	bare := strings.NewReplacer(" ", "", "\t", "", "\r", "")
	before, after = bare.Replace(endedLines(before)), bare.Replace(endedLines(after))
	origins := make([]int, 0, strings.Count(after, "\n"))
	line, offset := 0, 0
	keepUpTo := func(end int) {
		for range strings.Count(before[offset:end], "\n") {
			origins, line = append(origins, line), line+1
		}
	}
	for _, edit := range udiff.Lines(before, after) {
		keepUpTo(edit.Start)
		line, offset = line+strings.Count(before[edit.Start:edit.End], "\n"), edit.End
		origins = append(origins, slices.Repeat([]int{-1}, strings.Count(edit.New, "\n"))...)
	}
	keepUpTo(len(before))
	return origins
}

// endedLines gives the last line an end too.
func endedLines(text string) string {
	if text != "" && !strings.HasSuffix(text, "\n") {
		return text + "\n"
	}
	return text
}

// Count returns how many lines a unified diff adds and removes.
func Count(unified string) (added, removed int) {
	// A file's two names stand before its first hunk, whose header says how many lines follow.
	oldLeft, newLeft := 0, 0
	for line := range strings.Lines(unified) {
		switch {
		case oldLeft <= 0 && newLeft <= 0:
			var start int
			_, _ = fmt.Sscanf(line, "@@ -%d,%d +%d,%d @@", &start, &oldLeft, &start, &newLeft) // Any other line is passed over.
		case line[0] == '+':
			added, newLeft = added+1, newLeft-1
		case line[0] == '-':
			removed, oldLeft = removed+1, oldLeft-1
		case line[0] != '\\':
			oldLeft, newLeft = oldLeft-1, newLeft-1
		}
	}
	return added, removed
}

// Measure is [Count] of what [Unified] returns, without the cost of masking.
func Measure(before, after string) (added, removed int) {
	if HasNoLines(before) || HasNoLines(after) {
		return 0, 0
	}
	lines := func(text string) int { return strings.Count(endedLines(text), "\n") }
	for _, edit := range udiff.Lines(before, after) {
		added, removed = added+lines(edit.New), removed+lines(before[edit.Start:edit.End])
	}
	return added, removed
}

// HasNoLines reports whether content is binary as git tells it. Text in an old encoding has lines.
func HasNoLines(content string) bool {
	return strings.Contains(content, "\x00")
}
