package models

import (
	"net/http"
	"slices"
	"testing"
)

func TestAKeyIsCheckedWhereTheProviderReallyLooksAtIt(t *testing.T) {
	for _, c := range []struct {
		provider     string
		publicModels bool
		want         []string
	}{
		{"anthropic", false, []string{"/models", "/models"}},
		{"openrouter", true, []string{"/key"}},
		{"sdkrouter", true, []string{"/models", "/models", "/chat/completions"}},
	} {
		var paths []string
		m := newMock(t, func(w http.ResponseWriter, r *http.Request) {
			paths = append(paths, r.URL.Path)
			good := r.Header.Get("Authorization") == "Bearer "+testKey
			if c.provider == "anthropic" {
				good = r.Header.Get("X-Api-Key") == testKey && r.Header.Get("Anthropic-Version") != ""
			}
			if good || c.publicModels && r.URL.Path == "/models" {
				says("H")(w, r)
			} else {
				refuses(401, "No such user")(w, r)
			}
		})
		check := func(key string) error {
			if err := m.SaveKey(t.Context(), c.provider, key); err != nil {
				t.Fatal(err)
			}
			return m.Check(t.Context(), c.provider)
		}
		if err := check(testKey); err != nil || !slices.Equal(paths, c.want) {
			t.Errorf("%s was asked for %v (%v)", c.provider, paths, err)
		}
		wantError(t, check("a-bad-key"), "refused the key")
	}
}
