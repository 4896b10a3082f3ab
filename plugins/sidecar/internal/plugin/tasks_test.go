package plugin_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/plugin"
	"plugdeck/sdk/sdktest"
)

func TestLifeOfAFinding(t *testing.T) {
	b := renamed(t, oneRoute)
	b.fails("sidecar_review", nil, "sidecar_scan")
	first := b.scan()
	equal(t, "tasks made", first.TasksCreated, 1)
	equal(t, "tasks made again", b.scan().TasksCreated, 0)
	equal(t, "the finding's task", first.Findings[0].TaskID, "T-001")
	wantText(t, b.tasks("pending")[0].Description, "> src/routes.go", b.Git("log", "-1", "--format=%h"))
	wantText(t, b.Read(".claude/.sidecar/review.md"), "## Staleness", first.Findings[0].ID, "| CLAUDE.md | always |")
	equal(t, "history", b.Read(".claude/.sidecar/history/"+time.Now().UTC().Format(time.DateOnly)+".md"), b.Read(".claude/.sidecar/review.md"))
	equal(t, "git status", b.Git("status", "--porcelain"), "")

	b.put("CLAUDE.md", "Nothing.\n")
	equal(t, "tasks closed", b.scan().TasksClosed, 1)
	b.put("CLAUDE.md", oneRoute)
	if again := b.scan(); again.TasksReopened != 1 || len(b.tasks("")) != 1 {
		t.Errorf("when the finding returns: %+v", again)
	}
	for _, status := range []string{"completed", "dismissed"} {
		sdktest.Must[sidecar.TaskResult](b.Host, "sidecar_task_update", sidecar.TaskUpdateInput{TaskID: "T-001", Status: status})
		b.scan()
		equal(t, "tasks that a person left "+status, len(b.tasks(status)), 1)
	}
	b.Remove(".claude/.sidecar/tasks/T-001.md")
	equal(t, "tasks made after a deletion", b.scan().TasksCreated, 0)
	equal(t, "the next id", sdktest.Must[sidecar.TaskResult](b.Host, "sidecar_task_create", `{"title": "x", "description": ""}`).ID, "T-002")
}

func TestAcknowledge(t *testing.T) {
	b := renamed(t, oneRoute)
	id := b.scan().Findings[0].ID
	b.fails("sidecar_acknowledge", `{"item_id": "nothing"}`, "sidecar_review")
	until := sdktest.Must[sidecar.AcknowledgeResult](b.Host, "sidecar_acknowledge", sidecar.AcknowledgeInput{ItemID: id}).Until
	equal(t, "days", time.Until(until).Round(24*time.Hour), 30*24*time.Hour)
	if again := b.scan(); again.Total != 0 || again.Suppressed != 1 || again.TasksClosed != 0 || b.prompt() != "" {
		t.Errorf("while silenced: %+v, %q", again, b.prompt())
	}
	sdktest.Must[sidecar.AcknowledgeResult](b.Host, "sidecar_acknowledge", `{"item_id": "T-001", "days": 0}`)
	equal(t, "findings afterwards", sdktest.Must[sidecar.StatusResult](b.Host, "sidecar_status", nil).PendingItems, 1)
	wantText(t, b.prompt(), "T-001")
}

func TestEightWindowsShareTheQueue(t *testing.T) {
	b := renamed(t, oneRoute)
	var windows sync.WaitGroup
	for i := range 8 {
		window := b.Window(plugin.New())
		windows.Go(func() {
			_, err := sdktest.Call[sidecar.TaskResult](window, "sidecar_task_create", sidecar.TaskCreateInput{Title: fmt.Sprint("task ", i)})
			_, scanErr := sdktest.Call[sidecar.ScanResult](window, "sidecar_scan", nil)
			if err != nil || scanErr != nil {
				t.Error(err, scanErr)
			}
		})
	}
	windows.Wait()
	titles := map[string]bool{}
	for _, task := range b.tasks("") {
		titles[task.Title] = true
	}
	equal(t, "tasks", len(b.tasks("")), 9)
	equal(t, "titles", len(titles), 9)
	equal(t, "log entries", len(sdktest.Must[sidecar.ActivityResult](b.Host, "sidecar_activity", nil).Entries), 16)
}

func TestUnreadableTasksAreNamedAndLeftAlone(t *testing.T) {
	newer := "---\ntitle: x\nformat: 2\n---\n"
	b := newBench(t, ".claude/.sidecar/tasks/T-001.md", newer, ".claude/.sidecar/tasks/T-002.md", "---\nstatus: soon\n---\n",
		".claude/.sidecar/tasks/T-003.md", "Long\n"+strings.Repeat("\"word\"\n", 50_000), ".claude/.sidecar/tasks/notes.txt", "mine")
	result := sdktest.Must[sidecar.TasksResult](b.Host, "sidecar_tasks", nil)
	wantText(t, strings.Join(result.Problems, "\n"), "T-001.md: it has format 2", `T-002.md: "soon" is no status`)
	wantText(t, result.Tasks[0].Description, "The rest is in T-003.md")
	b.fails("sidecar_task_update", `{"task_id": "T-001", "status": "completed"}`, "upgrade plugdeck")
	b.fails("sidecar_task_update", `{"task_id": "../../../CLAUDE", "status": "completed"}`, "there is no task")
	b.fails("sidecar_task_create", `{"title": " ", "description": ""}`, "needs a title")
	equal(t, "the newer file", b.Read(".claude/.sidecar/tasks/T-001.md"), newer)
}

func TestFixChangesOnlyTheReference(t *testing.T) {
	guide := "\ufeff# Guide\r\n\r\nSee `src/routes.go`, \xff and\n[the routes](src/routes.go).\r\nAPI_TOKEN=" + secret + "\r\nNot `old/src/routes.golden`."
	b := renamed(t, guide)
	b.Move("CLAUDE.md", "AGENTS.md")
	b.Link("CLAUDE.md", "AGENTS.md")
	if err := os.Chmod(b.Path("AGENTS.md"), 0o640); err != nil {
		t.Fatal(err)
	}
	b.scan()
	preview, err := b.fix(false)
	if err != nil || preview.Applied || b.Read("AGENTS.md") != guide {
		t.Fatalf("the preview: %+v, %v", preview, err)
	}
	wantText(t, preview.Diff, "+See `src/router.go`")
	applied, err := b.fix(true)
	if err != nil || applied.Status != "completed" || applied.Diff != preview.Diff {
		t.Fatalf("applying: %+v, %v", applied, err)
	}
	equal(t, "the file", b.Read("AGENTS.md"), strings.Replace(guide, "routes.go", "router.go", 2))
	equal(t, "the backup", b.Read(applied.Backup), guide)
	info, _ := os.Stat(b.Path("AGENTS.md"))
	equal(t, "the mode", info.Mode(), 0o640)
	link, _ := os.Readlink(b.Path("CLAUDE.md"))
	equal(t, "the link", link, "AGENTS.md")
	_, err = b.fix(true)
	wantError(t, err, "T-001 is completed")
}

func TestFixRefusesAFileChangedSinceThePreview(t *testing.T) {
	b := renamed(t, oneRoute)
	b.scan()
	if _, err := b.fix(false); err != nil {
		t.Fatal(err)
	}
	b.put("CLAUDE.md", "Mine.\n"+oneRoute)
	for range 2 {
		_, err := b.fix(true)
		wantError(t, err, "changed since the preview")
	}
	equal(t, "the file", b.Read("CLAUDE.md"), "Mine.\n"+oneRoute)
	b.put("CLAUDE.md", "Mended by hand.\n")
	if result, err := b.fix(false); err != nil || result.Diff != "" || result.Status != "completed" {
		t.Errorf("once mended by hand: %+v, %v", result, err)
	}
}

func TestFixWritesNothingWithoutABackup(t *testing.T) {
	b := renamed(t, oneRoute)
	b.scan()
	b.put(".claude/.sidecar/backups", "a file is in the way")
	_, err := b.fix(true)
	wantError(t, err, "backups")
	equal(t, "the file", b.Read("CLAUDE.md"), oneRoute)
}

func TestFixImportsAHiddenAgentsFile(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		b := newBench(t, "AGENTS.md", "Shared.\n", "CLAUDE.local.md", "Mine."+end+"More")
		b.scan()
		if result, err := b.fix(true); err != nil || result.Status != "completed" {
			t.Fatalf("%+v, %v", result, err)
		}
		equal(t, "the file", b.Read("CLAUDE.local.md"), strings.ReplaceAll("Mine.\nMore\n\n@AGENTS.md\n", "\n", end))
	}
}
