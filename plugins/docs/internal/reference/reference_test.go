package reference

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"plugdeck/plugins/docs/internal/markdown"
	"plugdeck/plugins/internal/token"
)

func TestSymbols(t *testing.T) {
	for text, want := range map[string]string{
		"How do I read a file, e.g. JSON?":    "[]",
		"(*Context).ShouldBindJSON or os_env": "[[Context ShouldBindJSON] [os_env]]",
		"is `get` like Map::insert or run()?": "[[get] [Map insert] [run]]",
	} {
		if got := fmt.Sprint(Symbols(text)); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func markdownText() *rapid.Generator[string] {
	pieces := []string{"word ", strings.Repeat("A long sentence. ", 20), "\n", "\n\n", "# ", "---", "```", "- ", ":param a: ", "<!--", "é"}
	return rapid.Map(rapid.SliceOf(rapid.SampledFrom(pieces)), func(parts []string) string { return strings.Join(parts, "") })
}

func TestPassagesAddUpToTheText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, joined := markdownText().Draw(t, "text"), ""
		for _, bounds := range splitPassages(text) {
			joined += text[bounds[0]:bounds[1]]
		}
		if joined != text {
			t.Fatalf("got %q", joined)
		}
	})
}

func TestNoCommentHidesTheNextDeclaration(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first := entry{file: "a.rs", heading: "first", head: "fn first()", text: withoutHeadings(markdownText().Draw(t, "comment"))}
		document := join([]entry{first, {file: "a.rs", heading: "second", head: "fn second()"}})
		if text, _ := markdown.Extract(document, "second"); !strings.Contains(text, "fn second()") {
			t.Fatalf("got %q", document)
		}
	})
}

func FuzzSnippet(f *testing.F) {
	f.Add(`"wait long" AND max* NOT a.b`, "def f(a, b)", "Waits.\n\n:param a: how long\n```\nf(1)\n```", "a b")
	f.Fuzz(func(t *testing.T, query, head, text, members string) {
		q := newQuestion(query, nil)
		weigh(q, nil)
		c := candidate{entry: entry{head: head, text: text, members: members}, best: passage{End: uint32(len(text))}}
		var analyzer token.Analyzer
		shown := snippet(q, &analyzer, c, leastSize)
		if marked := q.mark(&analyzer, shown); strings.ReplaceAll(marked, "\x00", "") != strings.ReplaceAll(shown, "\x00", "") {
			t.Fatalf("marking made %q of %q", marked, shown)
		}
	})
}
