package bom

import "testing"

func TestDecode(t *testing.T) {
	for content, want := range map[string]string{
		"":                  "",
		"a":                 "a",
		"a\xff":             "a\xff",
		"\ufeff":            "",
		"\ufeffé\ufeff":     "é\ufeff",
		"\xff\xfea\x00":     "a",
		"\xfe\xff\x00a\x00": "a\ufffd",
	} {
		if got := Decode(content); got != want {
			t.Errorf("Decode(%q) = %q, want %q", content, got, want)
		}
	}
}

func TestCutLosesNothing(t *testing.T) {
	for content, want := range map[string]string{"": "", "a": "a", "\ufeffa": "a", "\xff\xfea\x00": "\xff\xfea\x00"} {
		if prefix, rest := Cut(content); rest != want || prefix+rest != content {
			t.Errorf("Cut(%q) = %q, %q", content, prefix, rest)
		}
	}
}
