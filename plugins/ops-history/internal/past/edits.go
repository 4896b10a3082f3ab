package past

import (
	"fmt"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/diff"
	"plugdeck/plugins/ops-history/internal/transcript"
)

// The client edits a text with each CRLF turned into LF, so the functions here do too.

// maxRegion bounds the lines around an edit that are searched for its place.
const maxRegion = 32 << 10

func lf(text string) string {
	return strings.ReplaceAll(text, "\r\n", "\n")
}

// shown is text as the client's patches have it: each leading tab is two spaces.
func shown(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for line := range strings.Lines(lf(text)) {
		rest := strings.TrimLeft(line, "\t")
		out.WriteString(strings.Repeat("  ", len(line)-len(rest)))
		out.WriteString(rest)
	}
	return out.String()
}

// unpatch returns text as it was before a patch, as [shown].
func unpatch(text string, patch []diff.Hunk) (string, bool) {
	hunks := slices.Clone(patch)
	for i := range hunks {
		hunks[i].Lines = slices.Clone(hunks[i].Lines)
		for j, line := range hunks[i].Lines {
			if line != "" {
				hunks[i].Lines[j] = line[:1] + shown(strings.TrimSuffix(line[1:], "\r"))
			}
		}
	}
	return diff.Revert(shown(text), hunks)
}

func straighten(text string) string {
	return strings.NewReplacer("“", `"`, "”", `"`, "‘", "'", "’", "'").Replace(text)
}

// replace does an edit's steps. With wholeLines, deleting a line's text deletes
// its newline too, as the client does.
func replace(text string, steps []transcript.Replacement, wholeLines bool) (string, bool) {
	for _, step := range steps {
		old, updated := lf(step.Old), lf(step.New)
		if wholeLines && updated == "" && !strings.HasSuffix(old, "\n") && strings.Contains(text, old+"\n") {
			old += "\n"
		}
		switch count := strings.Count(text, old); {
		case step.Old == "":
			text = updated
		case count == 0, count > 1 && !step.All:
			return "", false
		default:
			text = strings.ReplaceAll(text, old, updated)
		}
	}
	return text, len(steps) > 0
}

// leaves reports whether the edit turns before into after.
func leaves(d *transcript.Detail, before, after string) bool {
	if d.After != nil {
		return lf(*d.After) == after
	}
	for _, wholeLines := range []bool{true, false} {
		text, ok := replace(before, d.Replacements, wholeLines)
		if ok && text == after {
			return true
		}
		// The client curls the quotes that it puts among curly ones, which only its patch shows.
		if ok && len(d.Patch) > 0 && straighten(text) == straighten(after) {
			unpatched, ok := unpatch(after, d.Patch)
			return ok && unpatched == shown(before)
		}
	}
	return false
}

// verdict is what came of reversing an edit.
type verdict int

const (
	proved verdict = iota
	// differs means that the text is not what the edit left.
	differs
	// unclear means that more than one earlier text is possible.
	unclear
)

// unreplace returns the text that the edit turned into after.
func unreplace(d *transcript.Detail, after string) (string, verdict) {
	switch {
	case d.Before != nil && leaves(d, lf(*d.Before), after):
		return lf(*d.Before), proved
	case d.Before != nil:
		return "", differs
	case len(d.Replacements) != 1 || d.After != nil || d.Replacements[0].Old == "":
		return "", unclear
	case len(d.Patch) > 0:
		return unreplaceByPatch(d, after)
	}
	step := d.Replacements[0]
	old, updated := lf(step.Old), lf(step.New)
	at := strings.Index(after, updated)
	if at < 0 {
		return "", differs
	}
	// Straight quotes in the input also match curly ones in the file.
	quotesLost := strings.ContainsAny(old, `"'`) && !strings.ContainsAny(updated, `"'`)
	before := after[:at] + old + after[at+len(updated):]
	hasOnePlace := updated != "" && !step.All && strings.LastIndex(after, updated) == at
	if !hasOnePlace || quotesLost || !leaves(d, before, after) {
		return "", unclear
	}
	return before, proved
}

// unreplaceByPatch takes the place from the patch and the bytes from the edit's
// strings, since the patch has lost the tabs.
func unreplaceByPatch(d *transcript.Detail, after string) (string, verdict) {
	want, ok := unpatch(after, d.Patch)
	if !ok {
		return "", differs
	}
	step := d.Replacements[0]
	old, updated := lf(step.Old), lf(step.New)
	starts := []int{0}
	for line := range strings.Lines(after) {
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	candidates := map[string]bool{}
	if step.All && updated != "" {
		candidates[unreplaceAll(after, starts, d.Patch, old, updated)] = true
	}
	last := d.Patch[len(d.Patch)-1]
	from := starts[max(d.Patch[0].NewStart, 1)-1]
	to := starts[max(last.NewStart, 1)-1+last.NewLines]
	// The strings may reach beyond the patch, through lines that they both have.
	from = strings.LastIndexByte(after[:max(from-len(updated), 0)], '\n') + 1
	to = min(to+len(updated), len(after))
	to = starts[sortedIndex(starts, to)]
	if region := after[from:to]; updated != "" || len(region) <= maxRegion {
		wanted := want[len(shown(after[:from])) : len(want)-len(shown(after[to:]))]
		for at := 0; at <= len(region); at++ {
			if !strings.HasPrefix(region[at:], updated) {
				continue
			}
			for _, text := range []string{old, old + "\n"} {
				if restored := region[:at] + text + region[at+len(updated):]; shown(restored) == wanted {
					candidates[after[:from]+restored+after[to:]] = true
				}
			}
		}
	}
	var found []string
	for before := range candidates {
		if shown(before) == want && leaves(d, before, after) {
			found = append(found, before)
		}
	}
	if len(found) != 1 {
		return "", unclear
	}
	return found[0], proved
}

func sortedIndex(sorted []int, n int) int {
	i, _ := slices.BinarySearch(sorted, n)
	return i
}

// unreplaceAll puts old back wherever updated touches a line that the patch changed.
func unreplaceAll(after string, starts []int, patch []diff.Hunk, old, updated string) string {
	added := map[int]bool{}
	for _, hunk := range patch {
		n := max(hunk.NewStart, 1) - 1
		for _, line := range hunk.Lines {
			if strings.HasPrefix(line, "+") {
				added[n] = true
			}
			if !strings.HasPrefix(line, "-") && !strings.HasPrefix(line, `\`) {
				n++
			}
		}
	}
	var out strings.Builder
	for at := 0; ; {
		skip := strings.Index(after[at:], updated)
		if skip < 0 {
			return out.String() + after[at:]
		}
		start, text := at+skip, updated
		for n := sortedIndex(starts, start+1) - 1; n < sortedIndex(starts, start+len(updated)); n++ {
			if added[n] {
				text = old
			}
		}
		out.WriteString(after[at:start] + text)
		at = start + len(updated)
	}
}

// withEnds restores the line ends of the text before an edit, which the client records as LF. It takes
// them from the file that the edit left, and reports whether that is sure to be right.
func withEnds(before, left, client string, steps []transcript.Replacement) (string, bool) {
	crlfs, newlines := strings.Count(left, "\r\n"), strings.Count(left, "\n")
	oneLine := !slices.ContainsFunc(steps, func(step transcript.Replacement) bool { return strings.Contains(step.Old+step.New, "\n") })
	switch {
	case strings.Contains(before, "\ufffd"): // old clients write this over what is not UTF-8
		return before, false
	case newlines == 0:
		return before, !strings.Contains(before, "\n")
	case crlfs == 0:
		return before, true
	case evensLineEnds(client):
		return before, false
	case crlfs == newlines:
		return strings.ReplaceAll(before, "\n", "\r\n"), true
	case !oneLine || strings.Count(before, "\n") != newlines:
		return before, false
	}
	lines := strings.SplitAfter(before, "\n")
	for i, line := range strings.SplitAfter(left, "\n") {
		if strings.HasSuffix(line, "\r\n") {
			lines[i] = strings.TrimSuffix(lines[i], "\n") + "\r\n"
		}
	}
	return strings.Join(lines, ""), true
}

// evensLineEnds reports whether a client's Edit turns a file's mixed line ends into CRLF throughout.
func evensLineEnds(client string) bool {
	var major, minor int
	_, err := fmt.Sscanf(client, "%d.%d", &major, &minor)
	return err == nil && (major < 2 || major == 2 && minor == 0)
}
