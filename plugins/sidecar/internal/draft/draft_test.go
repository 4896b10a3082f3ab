package draft

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/sample"
)

const one, two = "Xk29fLq81mZp03Rt", "Bv74hNw56cYd12Js"

func TestMerge(t *testing.T) {
	blocks := "url: a\nAPI_TOKEN=" + one + "\nurl: b\nAPI_TOKEN=" + two + "\n"
	for _, c := range []struct{ name, original, edited, want, refusal string }{
		{name: "mark and CRLF", original: "\ufeffa\r\nb\r\n", edited: "a\nnew\nb\n", want: "\ufeffa\r\nnew\r\nb\r\n"},
		{name: "carriage returns", original: "a\rb\r", edited: "a\nnew\nb\n", want: "a\rnew\rb\r"},
		{name: "mixed line ends", original: "a\r\nb\nc\rd\n", edited: "A\nb\nC\nD\n", want: "A\r\nb\nC\rD\n"},
		{name: "no last line end", original: "a\r\nb", edited: "A\nb", want: "A\r\nb"},
		{name: "a secret stays", original: "x\r\nAPI_TOKEN=" + one + "\r\n", edited: "API_TOKEN=[REDACTED]\ny\n", want: "API_TOKEN=" + one + "\r\ny\r\n"},
		{name: "a secret is replaced", original: "API_TOKEN=" + one, edited: "API_TOKEN=" + two, want: "API_TOKEN=" + two},
		{name: "alike secrets stay", original: blocks, edited: "top\nurl: c\nAPI_TOKEN=[REDACTED]\nurl: b\nAPI_TOKEN=[REDACTED]\n", want: "top\n" + strings.Replace(blocks, "url: a", "url: c", 1)},
		{name: "alike secrets swapped", original: blocks, edited: "url: b\nAPI_TOKEN=[REDACTED]\nurl: a\nAPI_TOKEN=[REDACTED]\n", refusal: "mixed up"},
		{name: "one of two alike secrets", original: blocks, edited: "url: b\nAPI_TOKEN=[REDACTED]\n", refusal: "cannot be matched"},
		{name: "a marker from another file", original: "x\n", edited: "API_TOKEN=[REDACTED]\n", refusal: "real value"},
		{name: "a changed marker line", original: "API_TOKEN=" + one, edited: "MY_TOKEN=[REDACTED]", refusal: "real value"},
		{name: "Latin-1", original: "caf\xe9", edited: "cafe", refusal: "not UTF-8"},
		{name: "UTF-16", original: "a\x00b\x00", edited: "ab", refusal: "not UTF-8"},
		{name: "too long", edited: strings.Repeat("x", MaxFile+1), refusal: "at most 1024"},
	} {
		got, err := Merge(c.original, c.edited)
		if got != c.want || (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: got %q, %v", c.name, got, err)
		}
	}
}

func TestAnEditComesBackAsTypedAndKeepsTheRest(t *testing.T) {
	sample.Seed(t)
	lines := rapid.SliceOf(rapid.SampledFrom([]string{"a\n", "a\r\n", "é\r", "\n", "\r\n", " b \r\n", "API_TOKEN=" + one + "\r\n", "c"}))
	rapid.Check(t, func(t *rapid.T) {
		original := rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "mark") + strings.Join(lines.Draw(t, "original"), "")
		if got, err := Merge(original, Show(original)); got != original || err != nil {
			t.Fatalf("without an edit: %q, %v", got, err)
		}
		if got, err := Merge(original+"z\n", Show(original)+"z\nmore"); got != original+"z\nmore" || err != nil {
			t.Fatalf("with a line added: %q, %v", got, err)
		}
		edited := Show(strings.Join(lines.Draw(t, "edited"), ""))
		if got, err := Merge(original, edited); err == nil && (Show(got) != edited || strings.Contains(got, "[REDACTED]")) {
			t.Fatalf("%q was saved as %q", edited, got)
		}
	})
}

func FuzzMerge(f *testing.F) {
	f.Add("\ufeffa\r\nAPI_TOKEN="+one+"\rb\n", "API_TOKEN=[REDACTED]\nc")
	f.Fuzz(func(t *testing.T, original, edited string) {
		if got, err := Merge(original, Show(original)); Check(original) == nil && (got != original || err != nil) {
			t.Errorf("without an edit: %q, %v", got, err)
		}
		if got, err := Merge(original, edited); err == nil && !strings.Contains(edited, "[REDACTED]") && !strings.HasSuffix(markdown.NormalizeNewlines(got), markdown.NormalizeNewlines(edited)) {
			t.Errorf("%q was saved as %q", edited, got)
		}
	})
}
