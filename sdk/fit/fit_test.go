package fit

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestNoSizeShowsPartOfASecretOrPanics(t *testing.T) {
	text := "é😀 ghp_" + strings.Repeat("Zq7x", 9) + "\nafter"
	for size := -2; size < len(text)+2; size++ {
		first, _ := Split(text, size)
		line := Line(text, size)
		for _, got := range []string{first, Text(text, size), line} {
			if strings.Contains(got, "Zq") || !utf8.ValidString(got) {
				t.Errorf("size %d gave %q", size, got)
			}
		}
		if room := max(size, 0); utf8.RuneCountInString(line) > room || Size(first) > room+len(`""`) {
			t.Errorf("size %d gave %q and %q", size, line, first)
		}
	}
}

func TestLineDropsOnlyWhatDoesNotShow(t *testing.T) {
	if got, want := Line("a\x1b\u202eb\n \U0001F469\u200d\U0001F4BB", 20), "ab \U0001F469\u200d\U0001F4BB"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRowsKeepsTheFirstWhateverTheSize(t *testing.T) {
	for size, want := range map[int]int{-1: 1, 7: 1, 8: 2, 100: 3} {
		if got := Rows([]string{"a", "b", "c"}, size); len(got) != want {
			t.Errorf("size %d kept %q", size, got)
		}
	}
}
