package edit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var documents = []string{
	`{}`, `{"a":1.50,"b":{"c":[1,2]}}`, "{\n  \"a\": \"\\u00e9\",\n  \"b\": {}\n}\n", "\ufeff{\r\n\t\"b\": {\r\n\t\t\"c\": []\r\n\t}\r\n}", `{ "b" : { "c" : [ ] } , "a" : 1e3 }`,
}

func TestSettingAKeyAndDeletingItGivesBackEveryByte(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 16))
	for range 300 {
		document := []byte(documents[random.IntN(len(documents))])
		path := []string{[]string{"new", "/a.b/é c", "*", "0", "<&>"}[random.IntN(5)]}
		if random.IntN(2) == 0 && bytes.Contains(document, []byte(`"b"`)) {
			path = []string{"b", path[0]}
		}
		edited, err := SetJSON(document, map[string][]int{"x": {1}}, path...)
		var got map[string][]int
		if found, _ := GetJSON(edited, &got, path...); err != nil || !found || got["x"][0] != 1 {
			t.Fatalf("%q with %q became %q (%v)", document, path, edited, err)
		}
		if bytes.Contains(document, []byte("\r\n")) && bytes.Count(edited, []byte("\n")) != bytes.Count(edited, []byte("\r\n")) {
			t.Fatalf("mixed line ends: %q", edited)
		}
		if back, err := DeleteJSON(edited, path...); err != nil || !bytes.Equal(back, document) {
			t.Fatalf("%q with %q came back as %q (%v)", document, path, back, err)
		}
	}
}

func TestWhatDoesNotParseOrFitIsRefused(t *testing.T) {
	for _, document := range []string{`{"a":`, `[]`, `{"a":1} x`, `{"a":"text"}`} {
		if edited, err := SetJSON([]byte(document), 1, "a", "b"); err == nil {
			t.Errorf("%s became %s", document, edited)
		}
	}
}

func FuzzSetJSON(f *testing.F) {
	for _, document := range documents {
		f.Add(document, "c")
	}
	f.Fuzz(func(t *testing.T, document, key string) {
		key = strings.ToValidUTF8(key, "")
		edited, err := SetJSON([]byte(document), 7, "b", key)
		if err != nil || key == Append {
			return
		}
		var got int
		if _, err := GetJSON(edited, &got, "b", key); err != nil || got != 7 {
			t.Fatalf("%q became %q (%v)", document, edited, err)
		}
		if json.Valid([]byte(document)) && !json.Valid(edited) {
			t.Fatalf("%q became %q", document, edited)
		}
	})
}

func TestUpdateKeepsTheLinkTheModeAndEveryWritersChange(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	if os.WriteFile(target, nil, 0o640) != nil || os.Chmod(target, 0o640) != nil || os.Symlink("target", link) != nil {
		t.Fatal("set-up failed")
	}
	var writers sync.WaitGroup
	for i := range 16 {
		writers.Go(func() {
			if _, err := Update(t.Context(), link, 0o600, func(old []byte) ([]byte, error) { return fmt.Appendln(old, i), nil }); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	content, _ := os.ReadFile(target)
	info, _ := os.Stat(target)
	entries, _ := os.ReadDir(dir)
	if to, _ := os.Readlink(link); bytes.Count(content, []byte("\n")) != 16 || info.Mode() != 0o640 || to != "target" || len(entries) != 2 {
		t.Errorf("got %q, mode %s, a link to %q and the files %v", content, info.Mode(), to, entries)
	}
}

func TestUpdateRefusesAReadOnlyFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kept")
	if err := os.WriteFile(path, []byte("old"), 0o444); err != nil {
		t.Fatal(err)
	}
	changed, err := Update(t.Context(), path, 0o644, func([]byte) ([]byte, error) { return []byte("new"), nil })
	if content, _ := os.ReadFile(path); changed || err == nil || string(content) != "old" {
		t.Errorf("it has %q (%v)", content, err)
	}
}

func TestUpdateStartsAgainWhenAnotherProgramWrites(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	interfere := sync.OnceFunc(func() { _ = os.WriteFile(path, []byte("theirs "), 0o600) })
	_, err := Update(t.Context(), path, 0o600, func(old []byte) ([]byte, error) {
		interfere()
		return append(old, "ours"...), nil
	})
	if content, _ := os.ReadFile(path); err != nil || string(content) != "theirs ours" {
		t.Errorf("got %q (%v)", content, err)
	}
}

func TestASyntaxErrorGivesItsPlaceAndCause(t *testing.T) {
	for document, want := range map[string]string{
		"{\r\n  \"a\": 1,\r\n}": "line 2, column 9 (no comma may follow the last item)",
		"{\n  // mine\n}":       "line 2, column 3 (JSON has no comments)",
		"{\"é\": 1\n \"b\": 2}": "line 2, column 2 (a comma or a colon is missing before this)",
		"{\"a\": \"open\n}":     "line 1, column 12 (the line ends inside a value)",
		"\ufeff{\"é\": [1\n\n":  "line 1, column 9 (it ends before all its brackets and quotes are closed)",
		"{\"a\": 1}}":           "line 1, column 9 ('}' does not belong here)",
		"{\"a\": “b”}":          "line 1, column 7 ('“' does not belong here)",
	} {
		if _, err := GetJSON([]byte(document), new(any)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", document, err, want)
		}
	}
}
