package tests

import (
	"strings"
	"testing"
)

func TestTextIsReadAsItWasSavedOrRefused(t *testing.T) {
	m := withFixture(t, "")
	for _, saved := range []string{"café", "\ufeffcafé", "\xff\xfec\x00a\x00f\x00\xe9\x00", "\xfe\xff\x00c\x00a\x00f\x00\xe9"} {
		if got := m.Run(saved, "fixture", "echo", "-"); !strings.Contains(got.Stdout, `"text": "café"`) {
			t.Errorf("%q: got %+v", saved, got)
		}
	}
	for _, args := range [][]string{{"fixture", "echo", "-"}, {"fixture", "echo", "caf\xe9"}} {
		if got := m.Run("caf\xe9", args...); got.Status != 1 || !strings.Contains(got.Stderr, "not UTF-8") {
			t.Errorf("%q: got %+v", args, got)
		}
	}
}
