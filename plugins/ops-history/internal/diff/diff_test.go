package diff

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

func TestHunksLeadBothWays(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"a\n", "a\n", "a\n", "a\n", "a\n", "b\n", "\n", "-c\r\n", `\d`}
	text := func() string {
		var out strings.Builder
		for range random.IntN(40) {
			out.WriteString(pieces[random.IntN(len(pieces))])
		}
		return out.String()
	}
	for range 2000 {
		before, after := text(), text()
		hunks := compare(before, after, before, after)
		if got, ok := Revert(after, hunks); !ok || got != before {
			t.Fatalf("%q to %q went back to %q by\n%s", before, after, got, Format("a", "b", hunks))
		}
		if got, want := Unified("a", "b", before, after), udiff.Unified("a", "b", before, after); body(got) != body(want) {
			t.Fatalf("got\n%s\nwant\n%s", got, want)
		}
	}
}

// body leaves out the hunks' headers, whose counts of 1 are optional.
func body(unified string) string {
	var out strings.Builder
	for line := range strings.Lines(unified) {
		if !strings.HasPrefix(line, "@@") {
			out.WriteString(line)
		}
	}
	return out.String()
}

func FuzzRevert(f *testing.F) {
	f.Add("a\nb\n", 2, 1, "-c\n+b")
	f.Add("", -5, 1<<40, `\`)
	f.Fuzz(func(t *testing.T, text string, start, count int, lines string) {
		hunk := Hunk{NewStart: start, NewLines: count, Lines: strings.Split(lines, "\n")}
		_, after := hunk.Sides()
		if _, ok := Revert(text, []Hunk{hunk}); ok && !strings.Contains(text+"\n", after) {
			t.Fatalf("%q was taken out of %q", after, text)
		}
	})
}

func TestOriginsAndCountsAgreeWithTheDiff(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	text := func() (lines []string) {
		for range random.IntN(12) {
			lines = append(lines, []string{"a\n", "-- b\n", "++ c\n", "\n", "@@ -1,1 +1,1 @@\n"}[random.IntN(5)])
		}
		return lines
	}
	for range 500 {
		old, updated := text(), text()
		before, after := strings.Join(old, ""), strings.Join(updated, "")
		origins, kept := Origins(before, after), 0
		for line, origin := range origins {
			if origin >= 0 {
				kept++
				if old[origin] != updated[line] {
					t.Fatalf("line %d of %q does not come from line %d of %q", line, after, origin, before)
				}
			}
		}
		added, removed := Count(Unified("a", "b", before, after))
		measuredAdded, measuredRemoved := Measure(before, after)
		if added != len(updated)-kept || removed != len(old)-kept || added != measuredAdded || removed != measuredRemoved {
			t.Fatalf("%q to %q keeps %d lines, but counts +%d -%d and measures +%d -%d", before, after, kept, added, removed, measuredAdded, measuredRemoved)
		}
	}
}
