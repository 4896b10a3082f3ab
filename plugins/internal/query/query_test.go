package query

import (
	"strings"
	"testing"

	"plugdeck/plugins/internal/token"
)

func show(n *Node) string {
	if n == nil {
		return ""
	}
	if n.Op == "" {
		text := strings.Join(n.Phrase.Terms, "·")
		if n.Phrase.Prefix {
			text += "*"
		}
		return text
	}
	var children []string
	for _, child := range n.Children {
		children = append(children, show(child))
	}
	return "(" + strings.Join(children, " "+string(n.Op)+" ") + ")"
}

func cases() map[string]string {
	return map[string]string{
		"How do I run the tests?":      "(run OR test)",
		"what is it":                   "(what OR is OR it)",
		"what is the IT budget":        "(it OR budget)",
		"WHAT IS THE BUDGET":           "budget",
		"don't retry":                  "retri",
		"node.js":                      "(node OR js OR node·js)",
		`"red pandas"`:                 "red·panda",
		`feed "red pandas"`:            "(feed OR red OR panda OR red·panda)",
		`bind "this"`:                  "(bind OR this)",
		`"red pandas`:                  "(red OR panda)",
		"migrating*":                   "migrating*",
		"*stressed*":                   "stress",
		"x OR y AND z NOT w":           "(x OR (y AND (z NOT w)))",
		"(x OR y) AND open(z)":         "((x OR y) AND open·z)",
		"x y NOT z NOT w":              "((x OR y) NOT (z OR w))",
		"x AND NOT y":                  "(x NOT y)",
		"x and y":                      "(x OR y)",
		"404 NOT FOUND":                "(404 OR found)",
		"Why is x NOT saved?":          "(x OR save)",
		"NOT x":                        "x",
		"DROP TABLE IF NOT EXISTS":     "(drop OR tabl OR exist)",
		"Should I use LIMIT OR FETCH?": "((use OR limit) OR fetch)",
		"(see x) y)":                   "(see OR x OR y)",
		"中文合":                          "(中·文 OR 文·合 OR 中·文·合)",
		" ?! ":                         "",
	}
}

func TestParse(t *testing.T) {
	for text, want := range cases() {
		if got := show(Parse(text).Match); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestWhatIsExcludedDoesNotRank(t *testing.T) {
	if phrases := Parse("x x NOT y").Phrases; len(phrases) != 1 || phrases[0].Terms[0] != "x" {
		t.Errorf("got %v", phrases)
	}
}

func FuzzParse(f *testing.F) {
	for text := range cases() {
		f.Add(text)
	}
	f.Add("() NOT x")
	f.Add("x AND () AND y")
	f.Fuzz(func(t *testing.T, text string) {
		q := Parse(text)
		if (q.Match == nil) != (len(q.Phrases) == 0) {
			t.Fatalf("the condition %s has the phrases %v", show(q.Match), q.Phrases)
		}
		if start, end := token.Next(text, 0); q.Match == nil && start < end && token.Fold(text) == text {
			t.Fatal("a query with a word asks for nothing")
		}
		var walk func(n *Node, depth int)
		walk = func(n *Node, depth int) {
			leaf := n.Op == "" && len(n.Phrase.Terms) > 0 && !strings.ContainsAny(strings.Join(n.Phrase.Terms, ""), `" `)
			if branch := n.Op != "" && len(n.Children) >= 2; !leaf && !branch || depth > 6*(maxDepth+1) {
				t.Fatalf("malformed: %s", show(q.Match))
			}
			for _, child := range n.Children {
				walk(child, depth+1)
			}
		}
		if q.Match != nil {
			walk(q.Match, 0)
		}
	})
}
