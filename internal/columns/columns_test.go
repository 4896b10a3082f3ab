package columns

import (
	"slices"
	"testing"
)

func TestAlign(t *testing.T) {
	got := Align([][]string{{"NAME", "NOTE"}, nil, {"é", "two\nlines", "x"}, {"longest", ""}})
	if want := []string{"NAME     NOTE", "é        two lines  x", "longest"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
