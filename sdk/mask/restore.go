package mask

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Restore is for saving text that a person edited in its masked form: it puts
// back the secrets of original. It refuses when a line with a marker was added,
// changed or moved among its look-alikes, since it could then only guess which
// secret belongs there.
func Restore(edited, original string) (string, error) {
	masked := Text(original)
	if !strings.Contains(edited, Marker) || masked == original && strings.Count(edited, Marker) <= strings.Count(original, Marker) {
		return edited, nil
	}
	clear, hidden := strings.Split(original, "\n"), map[string][]string{}
	for i, line := range strings.Split(masked, "\n") {
		if strings.Contains(line, Marker) {
			hidden[core(line)] = append(hidden[core(line)], core(clear[i]))
		}
	}
	lines, uses := strings.Split(edited, "\n"), map[string]int{}
	for _, line := range lines {
		uses[core(line)]++
	}
	seen := map[string]int{}
	for i, line := range lines {
		if !strings.Contains(line, Marker) {
			continue
		}
		key := core(line)
		candidates := hidden[key]
		if distinct := len(slices.Compact(slices.Clone(candidates))); distinct == 0 || distinct > 1 && uses[key] != len(candidates) {
			return "", fmt.Errorf("line %d holds a masked secret that cannot be matched to the saved one: "+
				"undo the change to that line, or type the real value in place of the marker", i+1)
		}
		lines[i] = strings.Replace(line, key, candidates[seen[key]%len(candidates)], 1)
		seen[key]++
	}
	restored := strings.Join(lines, "\n")
	if mixesSecrets(original, restored) {
		return "", errors.New("lines have moved around masked secrets that look alike, so those could be mixed up: move them in your own editor")
	}
	return restored, nil
}

// core leaves out the indentation and the trailing comma, which change when neighbouring lines do.
func core(line string) string { return strings.TrimSuffix(strings.TrimSpace(line), ",") }

// mixesSecrets reports whether some line has moved past a secret that, masked,
// looks like another. Such secrets are put back in their old order, so swapping
// two blocks would give each the other's.
func mixesSecrets(before, after string) bool {
	lines, first, alike := strings.Split(before, "\n"), map[string]string{}, map[string]bool{}
	for i, masked := range strings.Split(Text(before), "\n") {
		if other, seen := first[core(masked)]; !seen {
			first[core(masked)] = core(lines[i])
		} else if other != core(lines[i]) {
			alike[other], alike[core(lines[i])] = true, true
		}
	}
	// places counts the secrets above each line, or is -1 for a line that repeats.
	places := func(text string) map[string]int {
		places, above := map[string]int{}, 0
		for line := range strings.SplitSeq(text, "\n") {
			if _, repeats := places[core(line)]; alike[core(line)] {
				above++
			} else if places[core(line)] = above; repeats {
				places[core(line)] = -1
			}
		}
		return places
	}
	was, shown := places(before), places(after)
	for line, place := range shown {
		if old, stays := was[line]; stays && old >= 0 && place >= 0 && old != place {
			return true
		}
	}
	return false
}
