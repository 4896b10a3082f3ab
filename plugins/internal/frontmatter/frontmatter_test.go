package frontmatter

import (
	"strings"
	"testing"
)

func TestFind(t *testing.T) {
	for _, c := range []struct{ text, front, body string }{
		{"---\na: 1\n---\nbody", "a: 1\n", "body"},
		{"\ufeff\r\n--- \r\na: 1\r\n---\t\r\nbody", "a: 1\r\n", "body"},
		{"---\ra: 1\r---\rbody", "a: 1\r", "body"},
		{"---\n---", "", ""},
		{"---\nprose\n...\n---\nbody", "prose\n...\n", "body"},
		{"---\na: 1\n", "", "---\na: 1\n"},
		{"----\na: 1\n---\n", "", "----\na: 1\n---\n"},
		{"+++\na = 1\n+++\n", "", "+++\na = 1\n+++\n"},
		{"title\n---\na: 1\n---\n", "", "title\n---\na: 1\n---\n"},
	} {
		if b := Find(c.text); c.text[b.Start:b.End] != c.front || c.text[b.Body:] != c.body {
			t.Errorf("Find(%q) = %+v, want %q and then %q", c.text, b, c.front, c.body)
		}
	}
}

func TestCut(t *testing.T) {
	huge := "---\na: " + strings.Repeat("x", maxSettings) + "\n---\n"
	for _, c := range []struct{ text, front, content string }{
		{"---\ntitle: A\n---\n\nbody", "title: A", "body"},
		{"+++\ntitle = \"A\"\n+++\nbody", `title = "A"`, "body"},
		{"---\n# a comment\ntitle: A\n...\nbody", "# a comment\ntitle: A", "body"},
		{"---\n---\nbody", "", "body"},
		{"---\nOnly prose here.\n---\nbody", "", "---\nOnly prose here.\n---\nbody"},
		{huge, "", huge},
	} {
		if front, content := Cut(c.text); front != c.front || content != c.content {
			t.Errorf("Cut(%.40q) = %.40q, %.40q", c.text, front, content)
		}
	}
}

func FuzzOffsetsAreInOrder(f *testing.F) {
	f.Add("---\r\na: 1\r---\nbody")
	f.Fuzz(func(t *testing.T, text string) {
		if b := Find(text); b.Start > b.End || b.End > b.Body || b.Body > len(text) {
			t.Errorf("Find(%q) = %+v", text, b)
		}
		if _, content := Cut(text); !strings.HasSuffix(text, content) {
			t.Errorf("Cut(%q) left %q", text, content)
		}
	})
}
