package mdx

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/txtar"
)

func cases(t testing.TB) []txtar.File {
	archive, err := txtar.ParseFile("testdata/cases.txtar")
	if err != nil {
		t.Fatal(err)
	}
	return archive.Files
}

func TestConvert(t *testing.T) {
	for files := cases(t); len(files) > 0; files = files[2:] {
		if got, want := Convert(string(files[0].Data)), string(files[1].Data); got != want {
			t.Errorf("%s gives:\n%s\nwant:\n%s", files[0].Name, got, want)
		}
	}
}

// At this size, work that grew with the square would run into the test's timeout.
func TestUnclosedSyntaxStaysText(t *testing.T) {
	for _, unit := range []string{"{", "<a b={", "<!--", "export const a = (\n\n", "$$\n"} {
		source := strings.Repeat(unit, 300_000)
		if got := Convert(source); strings.TrimSpace(got) != strings.TrimSpace(source) {
			t.Errorf("%q: got %d bytes of %d", unit, len(got), len(source))
		}
	}
}

func FuzzConvert(f *testing.F) {
	for _, file := range cases(f) {
		f.Add(string(file.Data))
	}
	f.Fuzz(func(t *testing.T, source string) {
		got := Convert(source)
		if utf8.ValidString(source) && !utf8.ValidString(got) {
			t.Errorf("a character was cut: %q", got)
		}
		if !strings.ContainsAny(source, "<{") && !strings.Contains(source, "port") && !strings.Contains(source, "mdx-code-block") &&
			strings.Join(strings.Fields(got), "") != strings.Join(strings.Fields(source), "") {
			t.Errorf("plain Markdown became %q", got)
		}
		fence := strings.Repeat("~", 3+strings.Count(source, "~"))
		if code := fence + "\n" + source + "\n" + fence + "\n"; Convert("<A>\n"+code+"</A>") != code {
			t.Errorf("code was changed: %q", Convert(code))
		}
	})
}
