package declarations

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
)

// describe writes a declaration as the cases do: line, kind, name, signature, comment and deprecation.
func describe(found []Declaration) string {
	var text strings.Builder
	for _, d := range found {
		visibility := "private"
		if d.Public {
			visibility = "public"
		}
		fmt.Fprintf(&text, "%d %s %s %s | %s", d.Line, visibility, d.Kind, d.FullName(), d.Signature)
		if d.Comment != "" {
			fmt.Fprintf(&text, " | %q", d.Comment)
		}
		if d.Deprecated {
			fmt.Fprintf(&text, " | deprecated %q", d.Deprecation)
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// cases returns pairs of files: a source, and what it declares.
func cases(t testing.TB) [][]txtar.File {
	archive, err := txtar.ParseFile("testdata/cases.txtar")
	if err != nil {
		t.Fatal(err)
	}
	return slices.Collect(slices.Chunk(archive.Files, 2))
}

func TestCasesHoweverTheyAreSaved(t *testing.T) {
	for _, pair := range cases(t) {
		source := string(pair[0].Data)
		for _, saved := range []string{source, "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n")} {
			if diff := cmp.Diff(string(pair[1].Data), describe(Extract(pair[0].Name, []byte(saved)))); diff != "" {
				t.Errorf("%s:\n%s", pair[0].Name, diff)
			}
		}
	}
}

func TestAnUnknownLanguageGivesNothing(t *testing.T) {
	if Supported("notes.txt") || !Supported("src/Main.JAVA") || Extract("notes.txt", []byte("class A {}")) != nil {
		t.Error("the language does not go by the extension")
	}
}

func TestALiteralThatIsNotClosedSpoilsOnlyItsOwnLine(t *testing.T) {
	for _, slip := range []string{`'it`, `"it`, `/it`} {
		source := "let slip = " + slip + ";\nconst closed = ['{', \"{\", /{/];\nexport function after() {}\n"
		if found := Extract("a.js", []byte(source)); len(found) == 0 || found[len(found)-1].Name != "after" {
			t.Errorf("after %s, the declarations are\n%s", slip, describe(found))
		}
	}
}

// BenchmarkRepetitiveInput reads one long line of each piece in every language, at two lengths.
// The bytes a second are the same at both, unless a piece takes more than linear time.
func BenchmarkRepetitiveInput(b *testing.B) {
	sources := cases(b)
	pieces := []string{
		"{", "class A {", "a<", "a<b;", "const a=1,", "/*", "`${", "'", `\'`, "=/[", "@a ", "/** a */\n", "export ", "a.", "def a(",
	}
	for _, piece := range pieces {
		for _, count := range []int{2_000, 20_000} {
			b.Run(fmt.Sprintf("%d×%q", count, piece), func(b *testing.B) {
				source := []byte(strings.Repeat(piece, count) + strings.Repeat("}", count) + "\n")
				b.SetBytes(int64(len(source) * len(sources)))
				for b.Loop() {
					for _, pair := range sources {
						Extract(pair[0].Name, source)
					}
				}
			})
		}
	}
}

func FuzzExtract(f *testing.F) {
	for _, pair := range cases(f) {
		f.Add(pair[0].Name, string(pair[0].Data))
	}
	f.Fuzz(func(t *testing.T, name, source string) {
		if strings.HasPrefix(source, "\xff\xfe") || strings.HasPrefix(source, "\xfe\xff") {
			t.Skip("the lines of UTF-16 cannot be counted in its bytes")
		}
		lines := strings.Count(source, "\n") + 1
		for _, d := range Extract(name, []byte(source)) {
			isSound := d.Name != "" && d.Kind != "" && d.Line >= 1 && d.Line <= lines
			if !isSound || strings.Contains(d.Signature, "\n") || len(d.Signature) > 2*maxSignature {
				t.Fatalf("%+v", d)
			}
		}
	})
}
