package attach

import (
	"slices"
	"strings"
	"testing"
)

func FuzzParseReadsWhatFormatWrote(f *testing.F) {
	f.Add("package a", "@@ -1 +1 @@\n-x\n+y")
	f.Add("File b.go:\n```\nnot a file\n```\n", "")
	f.Fuzz(func(t *testing.T, file, diff string) {
		sources := []Source{{Name: "a b.go", Text: file + "\n"}, {Name: "c.py", Text: diff + "\n", Diff: true}}
		if got := Parse("Like this:\n```go\nx\n```\n" + Format(sources)); !slices.Equal(got, sources) {
			t.Errorf("got %+v", got)
		}
		for _, source := range Parse(file) {
			if !strings.Contains(file, source.Text) {
				t.Errorf("%q is not in the message", source.Text)
			}
		}
	})
}
