package instructions

import (
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"plugdeck/plugins/sidecar/internal/sample"
)

func TestGlobsMatchAsGitignoreDoes(t *testing.T) {
	p := sample.New(t)
	p.Git("init", "-q")
	names := []string{"a.go", "b.ts", "a/b.ts", "a/b/a.go", "b/a/B.ts", "A/a/a"}
	rapid.Check(t, func(t *rapid.T) {
		glob := rapid.StringMatching(`!?/?((a|B|\*|\*\*|\?)/){0,2}(a|B|\*|\*\.go|\?\.TS|[ab]\.\*)/?`)
		globs := Globs(rapid.SliceOfN(glob, 1, 3).Draw(t, "globs"))
		p.Write(".gitignore", strings.Join(globs, "\n"))
		git := exec.Command("git", append([]string{"-c", "core.ignorecase=true", "check-ignore", "--no-index"}, names...)...)
		git.Dir = p.Root
		want, _ := git.Output() // its status is 1 when nothing matches
		var got strings.Builder
		matches := globs.Matcher()
		for _, name := range names {
			if matches(name) {
				got.WriteString(name + "\n")
			}
		}
		if got.String() != string(want) {
			t.Fatalf("we match %q, and git %q", got.String(), want)
		}
	})
}

func FuzzRule(f *testing.F) {
	f.Add("---\npaths: \"" + strings.Repeat("{,}", 60) + "\"\n---\n")
	f.Add("\ufeff---\r\npaths:\r\n\t- '!a/{b,[c}/**'\r\n---\r\n_@a\\ b.md_ [@c.md](d) @.\n\n<x>\n@e#f")
	f.Fuzz(func(t *testing.T, source string) {
		file := NewFile("rule.md", Rule, ".", source)
		file.Header.Paths.Matcher()("a/b/c.go")
		for _, imp := range file.Written {
			if imp.Text[0] != '@' || !strings.HasPrefix(source[imp.Start:], imp.Text) {
				t.Errorf("the import %q is not at %d", imp.Text, imp.Start)
			}
		}
	})
}
