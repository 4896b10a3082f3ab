package tasks

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"plugdeck/plugins/sidecar/internal/sample"
)

func TestStoredFormats(t *testing.T) {
	for file, want := range map[string]Task{
		"cmdop-claude.md": {ID: "T-001", Title: "[gap] The guide's list of commands is short", Description: "Add the others.\n\n**Files:** CLAUDE.md", Priority: "high",
			Status: Pending, Source: Review, CreatedAt: "2026-03-06T11:12:02.345807Z", ContextFiles: Files{"CLAUDE.md"}, SourceItemID: "0123456789ab"},
		"format-1.md": {ID: "T-002", Title: "CLAUDE.md: src/a.go no longer exists", Description: "CLAUDE.md, line 3", Priority: "medium", Status: Pending,
			Source: Review, CreatedAt: "2027-01-01T04:00:00Z", ContextFiles: Files{"CLAUDE.md"}, SourceItemID: "31bee5368d7f", Check: "path", Format: 1},
	} {
		clean, err := os.ReadFile(filepath.Join("testdata", file))
		if err != nil {
			t.Fatal(err)
		}
		for _, source := range []string{string(clean), "\ufeff\n" + strings.ReplaceAll(string(clean), "\n", "\r\n") + "\r\n\r\n", strings.ReplaceAll(string(clean), "\n", "\r")} {
			if got, err := Parse(want.ID, source); err != nil || !cmp.Equal(got, want) {
				t.Errorf("%s: %v\n%s", file, err, cmp.Diff(want, got))
			}
		}
	}
}

func TestAnEmptyFileIsNoTask(t *testing.T) {
	if task, err := Parse("T-001", "\ufeff\r\n"); err == nil || !strings.Contains(err.Error(), "T-001.md: it is empty") {
		t.Errorf("got %+v, %v", task, err)
	}
}

func TestAStatusChangeKeepsEveryOtherByte(t *testing.T) {
	for _, c := range []struct{ before, after, title string }{
		{"\ufeff---\r\n# mine\r\nTitle: Fix: [it]\r\nStatus:   In Progress  # why\r\nowner: x\r\n---\r\nstatus: no\r\n",
			"\ufeff---\r\n# mine\r\nTitle: Fix: [it]\r\nStatus: dismissed  # why\r\nowner: x\r\n---\r\nstatus: no\r\n", "Fix: [it]"},
		{"---\rtitle: x\rstatus: done # why\rcompleted_at: '2026'\r---\rOne.\rTwo.\r", "---\rtitle: x\rstatus: dismissed # why\r---\rOne.\rTwo.\r", "x"},
		{"---\rtitle: x\r---\r", "---\rtitle: x\rstatus: dismissed\r---\r", "x"},
		{"# A note\rOf two lines\r", "---\rstatus: dismissed\r---\r# A note\rOf two lines\r", "A note"},
		{"\ufeff# Just a note\n", "\ufeff---\nstatus: dismissed\n---\n# Just a note\n", "Just a note"},
		{"---\ntitle: 12\ncontext_files: a.md\ncreated_at: 2026-01-01\n---", "---\ntitle: 12\ncontext_files: a.md\ncreated_at: 2026-01-01\nstatus: dismissed\n---", "12"},
		{"---\ntitle: x\nstatus: done\ncompleted_at: '2026'\n---\n", "---\ntitle: x\nstatus: dismissed\n---\n", "x"},
		{"---\n{title: x, status: pending}\n---\n", "---\n{title: x, status: pending}\n---\n", ""},
	} {
		queue := Queue{Dir: t.TempDir()}
		file := filepath.Join(queue.Dir, "T-007.md")
		if err := os.WriteFile(file, []byte(c.before), 0o644); err != nil {
			t.Fatal(err)
		}
		task, err := queue.SetStatus(t.Context(), "7", Dismissed, time.Now())
		if after, _ := os.ReadFile(file); string(after) != c.after || (err != nil) != (c.title == "") || err == nil && task.Title != c.title {
			t.Errorf("%q became %q, titled %q: %v", c.before, after, task.Title, err)
		}
	}
}

func TestAnyTaskReadsBack(t *testing.T) {
	piece := rapid.SampledFrom([]string{"---", "\n", ":", "#", " ", "'", `"`, "status: done", "é", "\t", "null", "[", "- ", "\u2028", "\u0085", "x"})
	text := rapid.Map(rapid.SliceOfN(piece, 0, 8), func(pieces []string) string { return strings.Join(pieces, "") })
	sample.Seed(t)
	rapid.Check(t, func(t *rapid.T) {
		want := Task{ID: "T-001", Title: strings.Join(strings.Fields(text.Draw(t, "title")+"t"), " "), Description: strings.TrimSpace(text.Draw(t, "description")),
			Priority: "low", Status: Pending, Source: Manual, ContextFiles: Files{text.Draw(t, "file")}, Format: format}
		if want.Validate() != nil {
			return
		}
		source, err := want.encode()
		if err != nil {
			t.Fatal(err)
		}
		want.Status = Completed
		if got, err := Parse(want.ID, set(string(source), "status", "completed")); err != nil || !cmp.Equal(got, want) {
			t.Fatalf("%v\n%s\n%s", err, source, cmp.Diff(want, got))
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("---\ntitle: a: b\nstatus: Done\n---\nbody")
	f.Add("no front matter")
	f.Fuzz(func(t *testing.T, source string) {
		before, err := Parse("T-001", source)
		if err != nil {
			return
		}
		if after, err := Parse("T-001", set(source, "status", "dismissed")); err == nil && after.Description != before.Description {
			t.Errorf("the description %q became %q", before.Description, after.Description)
		}
	})
}
