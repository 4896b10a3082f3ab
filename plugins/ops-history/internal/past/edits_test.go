package past

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"plugdeck/plugins/ops-history/internal/diff"
	"plugdeck/plugins/ops-history/internal/transcript"
)

// clientPatch reads a diff back into the hunks that the client would record.
func clientPatch(before, after string) (hunks []diff.Hunk) {
	for line := range strings.Lines(diff.Unified("a", "b", before, after)) {
		var h diff.Hunk
		if _, err := fmt.Sscanf(line, "@@ -%d,%d +%d,%d", &h.OldStart, &h.OldLines, &h.NewStart, &h.NewLines); err == nil {
			hunks = append(hunks, h)
		} else if last := len(hunks) - 1; last >= 0 {
			hunks[last].Lines = append(hunks[last].Lines, strings.TrimSuffix(line, "\n"))
		}
	}
	return hunks
}

// Edits are made as the client makes them, on text that is as repetitive as
// can be, and recorded with more or less of what it keeps.
func TestAReversalIsExactOrRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pieces := []string{"a", "b", "c()", "\n", "\n", "\n\t", "\t", "  ", "$&", "é"}
	text := func(most int) string {
		var out strings.Builder
		for range random.IntN(most) {
			out.WriteString(pieces[random.IntN(len(pieces))])
		}
		return out.String()
	}
	tried, exact := map[string]int{}, map[string]int{}
	for range 20_000 {
		before := text(60) + "\n"
		start := random.IntN(len(before))
		step := transcript.Replacement{Old: strings.ToValidUTF8(before[start:start+1+random.IntN(min(12, len(before)-start))], ""), New: text(5), All: random.IntN(5) == 0}
		after, ok := replace(before, []transcript.Replacement{step}, true)
		if !ok || step.Old == "" || after == before {
			continue
		}
		patch := clientPatch(shown(before), shown(after))
		for name, d := range map[string]transcript.Detail{"whole": {Before: &before, Patch: patch}, "large": {Patch: patch}, "subagent": {Bare: true}} {
			d.Replacements = []transcript.Replacement{step}
			tried[name]++
			got, outcome := unreplace(&d, after)
			switch {
			case outcome == proved && got != before:
				t.Fatalf("%s: %+v on %q was reversed to %q", name, step, before, got)
			case outcome == proved:
				exact[name]++
			case outcome == differs:
				t.Fatalf("%s: %+v on %q is said not to have left %q", name, step, before, after)
			}
		}
	}
	for name, least := range map[string]int{"whole": 100, "large": 85, "subagent": 25} {
		if exact[name]*100 < least*tried[name] {
			t.Errorf("%s: only %d of %d were reversed", name, exact[name], tried[name])
		}
	}
}
