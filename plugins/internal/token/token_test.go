package token

import (
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"
)

// terms returns each word's term, with its parts in brackets.
func terms(text string) string {
	var analyzer Analyzer
	var out []string
	for start, end := Next(text, 0); start < end; start, end = Next(text, end) {
		word := analyzer.Word(text[start:end])
		out = append(out, word.Text)
		for _, part := range word.Parts {
			out = append(out, "("+part.Text+")")
		}
	}
	return strings.Join(out, " ")
}

func TestTerms(t *testing.T) {
	for text, want := range map[string]string{
		"Migrations, migrated!":     "migrat migrat",
		"useEffect HTTPSServer":     "useeffect (use) (effect) httpsserver (https) (server)",
		"URLs IPv6 iOS S3":          "url ipv6 io (os) s3",
		"__init__ _stress_ MAX_AGE": "init stress max_age (max) (age)",
		"C++17 C# F#7 a#b page#1":   "c++ 17 c# f# 7 a b page 1",
		"notepad++":                 "notepad++ (notepad)",
		"node.js 20.04":             "node js 20 04",
		"Caf\u00e9 cafe\u0301 ＡＢＣ":  "cafe cafe abc",
		"跑gen后 ガ":                   "跑 gen 后 ガ",
		"\u1112\u1161\u11ab\u1100\u1173\u11af \u30ab\u3099 ﾃﾞｰﾀ": "한 글 ガ デ ー タ",
		"हिन्दी ⚠️":                                              "हिन्दी",
	} {
		if got := terms(text); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestComposedAndDecomposedTextHaveTheSameTerms(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`([가-힣]|[ぁ-ゖァ-ヺー]|[À-ž]|[Ѐ-ӿ]|[一-丠ဦ]|[a-zA-Z_ ]){0,20}`).Draw(t, "text")
		if composed, decomposed := terms(norm.NFC.String(text)), terms(norm.NFD.String(text)); composed != decomposed {
			t.Fatalf("composed %q, decomposed %q", composed, decomposed)
		}
	})
}

// FTS5 must take each term as one token, or phrases would not line up.
func FuzzTerms(f *testing.F) {
	f.Add("useEffect C++ ½ ﷺ İ 中文 _\u0301_ \xff")
	f.Fuzz(func(t *testing.T, text string) {
		var analyzer Analyzer
		for start, end := Next(text, 0); start < end; start, end = Next(text, end) {
			word := analyzer.Word(text[start:end])
			for _, term := range append([]Term{word.Term}, word.Parts...) {
				if term.Text == "" || !utf8.ValidString(term.Text) || strings.ContainsFunc(term.Text, func(r rune) bool {
					return r < utf8.RuneSelf && !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789_+#", r)
				}) {
					t.Errorf("%q gives the term %q", text[start:end], term.Text)
				}
			}
		}
	})
}
