package projectmap

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

const written = "# Project Map\n> go-module — A shop — of bicycles.\n> Generated: 2027-01-01T05:00:00Z\n\n## Structure\n\n" +
	"- `src/` — The code. **[entry: main.go]**\n  - `src/a b/` — Uses `x` — a lot.\n- `srcs/` — More.\n\n## Entry Points\n\n- `src/main.go`\n\n---\nModel: small | Tokens: 12\n"

func TestRead(t *testing.T) {
	want := Outline{
		Type: "go-module", Summary: "A shop — of bicycles.", Model: "small", Generated: time.Date(2027, 1, 1, 5, 0, 0, 0, time.UTC), EntryPoints: []string{"src/main.go"},
		Rows: []Row{{"src/", "src/", "The code.", "main.go", 0}, {"src/a b/", "a b/", "Uses `x` — a lot.", "", 1}, {"srcs/", "srcs/", "More.", "", 0}},
	}
	for _, text := range []string{written, "\ufeff" + strings.ReplaceAll(written, "\n", " \r\n")} {
		if got := Read(text); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v", got)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(written)
	f.Fuzz(func(t *testing.T, text string) {
		for i, row := range Read(text).Rows {
			if row.Depth > i || !strings.HasSuffix(row.Path, row.Name) {
				t.Errorf("row %d is %+v", i, row)
			}
		}
	})
}
