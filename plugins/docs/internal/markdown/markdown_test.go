package markdown

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"plugdeck/plugins/internal/frontmatter"
)

func headings(content string) (found []string) {
	for _, s := range Sections(content)[1:] {
		found = append(found, fmt.Sprint(s.Level, " ", s.Heading))
	}
	return found
}

func TestHeadingsAreText(t *testing.T) {
	got := headings("<h1 align=\"center\">Tool</h1>\n\n## Use `a*b`<a name=\"x\"></a> ##\n### C#\n### [Q\\&A](x) {#qa}\n")
	if want := []string{"1 Tool", "2 Use a*b", "3 C#", "3 Q&A"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestSectionsAgreeWithAFullParser(t *testing.T) {
	blocks := []string{
		"# one", "   ### three", "####### seven", "#tag", "two\n---", "one\n===", "text", "---", "    # code", "- item\n---",
		"<!--\n# hidden\n-->",
		"```\n# code\n```", "````\n```\n# code\n````", "~~~\n```\n# code\n~~~", "```\n    ```\n# code\n```", "```a``` text",
		"1. ```\n   # code\n   ```", "> ```\n> # code\n> ```", "> ```\n> unclosed",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		var content string
		for range 6 {
			content += blocks[random.IntN(len(blocks))] + "\n\nend\n\n"
		}
		var want []string
		for node := goldmark.DefaultParser().Parse(text.NewReader([]byte(content))).FirstChild(); node != nil; node = node.NextSibling() {
			if heading, ok := node.(*ast.Heading); ok {
				want = append(want, fmt.Sprintf("%d %s", heading.Level, heading.Lines().Value([]byte(content))))
			}
		}
		if got := headings(content); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q in:\n%s", got, want, content)
		}
	}
}

func TestPlain(t *testing.T) {
	for source, want := range map[string]string{
		`**Bold** and *slant*, 2*3 \*`:     "Bold and slant, 2*3 *",
		"[![alt](a.svg)](b(c)) a[0] x](y)": "alt a[0] x](y)",
		"a<br/>b <!-- c --> List<T> <id>":  "a b   List<T> <id>",
		"&lt;a&gt; R&D; `&lt; [a](b)`":     "<a> R&D; &lt; [a](b)",
		"```html\n<b>*x*</b>\n```\n*y*":    "<b>*x*</b>\ny",
	} {
		if got := Plain(source); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestFrontMatter(t *testing.T) {
	for source, want := range map[string][2]string{
		"---\ntitle: \"A: b\" # why\n---\nx":    {"A: b", "x"},
		"---\ntitle: A: b\n---\n\nx":            {"A: b", "x"},
		"---\ntitle: >\n  Two\n  lines\n...\nx": {"Two lines", "x"},
		"---\nTitle: 404\n---":                  {"404", ""},
		"---\ntitle:\nid: 3\n---\nx":            {"", "x"},
		"---\nseo:\n  title: Nested\n---\nx":    {"", "x"},
		"+++\ntitle = 'Hugo'\n+++\nx":           {"Hugo", "x"},
		"---\n\nProse between rules.\n\n---\nx": {"", "---\n\nProse between rules.\n\n---\nx"},
		"---\ntitle: Never closed\n\n# Heading": {"", "---\ntitle: Never closed\n\n# Heading"},
	} {
		front, content := frontmatter.Cut(source)
		if got := [2]string{FrontTitle(front), content}; got != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}

func FuzzSections(f *testing.F) {
	f.Add("---\ntitle: a\n---\n# A {#a}\n[b](c) `d` <a> &amp;\n\ne\n--\n> ```\n# f\n<h2>g</h2>")
	f.Fuzz(func(t *testing.T, source string) {
		front, content := frontmatter.Cut(source)
		if !strings.HasSuffix(source, content) || strings.Contains(FrontTitle(front), "\n") {
			t.Fatalf("got the front matter %q and the content %q", front, content)
		}
		at := 0
		for _, s := range Sections(content) {
			if s.Start != at || s.Body < s.Start || s.End < s.Body {
				t.Fatalf("%+v does not follow %d", s, at)
			}
			if _, found := Extract(content, s.Heading); s.Level > 0 && !found {
				t.Fatalf("%q cannot be asked for", s.Heading)
			}
			Plain(content[s.Body:s.End])
			at = s.End
		}
		if at != len(content) {
			t.Fatalf("the sections end at %d of %d", at, len(content))
		}
	})
}
