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
