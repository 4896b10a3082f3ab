package plugin_test

import (
	"strings"
	"testing"

	"plugdeck/plugins/sidecar"
	"plugdeck/sdk/sdktest"
)

func (b bench) fixAll(apply bool) (sidecar.FixResult, error) {
	return sdktest.Call[sidecar.FixResult](b.Host, "sidecar_fix", sidecar.FixInput{All: true, Apply: apply})
}

func TestFixAllAppliesEveryCertainFixAfterOnePreview(t *testing.T) {
	const guide = "See `src/a.go`, `src/b.go` and `src/c.go`.\r\nMind `src/d.go`.\r\n"
	b := newBench(t, "CLAUDE.md", guide, ".claude/rules/r.md", "Read `src/a.go`.\n",
		"src/a.go", "package a\n", "src/b.go", "package b\n", "src/c.go", "package c\n", "src/d.go", "package d\n")
	b.Commit("start")
	for _, name := range []string{"a", "b", "d"} {
		b.Move("src/"+name+".go", "lib/"+name+".go")
	}
	b.Remove("src/c.go")
	b.Commit("move")
	for _, f := range b.scan().Findings {
		if f.Reference == "src/d.go" {
			sdktest.Must[sidecar.AcknowledgeResult](b.Host, "sidecar_acknowledge", sidecar.AcknowledgeInput{ItemID: f.ID})
		}
	}
	b.fails("sidecar_fix", "{}", "either a task_id")
	preview, err := b.fixAll(false)
	if err != nil || len(preview.TaskIDs) != 3 || preview.Applied || b.Read("CLAUDE.md") != guide {
		t.Fatalf("the preview: %+v, %v", preview, err)
	}
	b.Move("lib/b.go", "lib/other.go")
	b.Commit("move again")
	_, err = b.fixAll(true)
	wantError(t, err, "changed since the preview")
	equal(t, "the rule", b.Read(".claude/rules/r.md"), "Read `src/a.go`.\n")

	preview, _ = b.fixAll(false)
	applied, err := b.fixAll(true)
	if err != nil || applied.Diff != preview.Diff || len(applied.Backups) != 2 {
		t.Fatalf("applying: %+v, %v", applied, err)
	}
	equal(t, "the guide", b.Read("CLAUDE.md"), "See `lib/a.go`, `lib/other.go` and `src/c.go`.\r\nMind `src/d.go`.\r\n")
	equal(t, "its backup", b.Read(applied.Backups[1]), guide)
	equal(t, "completed tasks", len(b.tasks("completed")), 3)
	again, _ := b.fixAll(true)
	wantText(t, again.Note, "No open task has a certain fix")
}

func TestFixAllNeedsNoScanFirst(t *testing.T) {
	b := renamed(t, oneRoute)
	if _, err := b.fixAll(true); err != nil {
		t.Fatal(err)
	}
	wantText(t, b.Read("CLAUDE.md"), "src/router.go")
}

func TestAPreviewedRenameIsNotAppliedOnceTheFileHasGone(t *testing.T) {
	b := renamed(t, oneRoute)
	b.scan()
	if _, err := b.fix(false); err != nil {
		t.Fatal(err)
	}
	b.Remove("src/router.go")
	b.script(claims())
	_, err := b.fix(true)
	wantError(t, err, "the project has changed")
	equal(t, "the file", b.Read("CLAUDE.md"), oneRoute)
}

func TestNoFixImportsANearCopy(t *testing.T) {
	const shared = "# Guide\n\nKeep functions short.\nWrap each error.\nTest what you change.\n"
	b := newBench(t, "CLAUDE.md", shared+"Be brief.\n", "AGENTS.md", shared+"Be kind.\n")
	wantText(t, b.scan().Findings[0].Message, "is a near copy of it")
	fix, err := b.fix(true)
	if all, _ := b.fixAll(true); err != nil || fix.Applied || all.Applied {
		t.Errorf("got %+v, %v", fix, err)
	}
	task := sdktest.Must[sidecar.TaskResult](b.Host, "sidecar_task_create", sidecar.TaskCreateInput{Title: "Join them"})
	b.script(edits("CLAUDE.md", "", "@AGENTS.md"))
	b.fails("sidecar_fix", sidecar.FixInput{TaskID: task.ID, Apply: true}, "near copy")
	equal(t, "the file", b.Read("CLAUDE.md"), shared+"Be brief.\n")
}

func TestATaskFollowsItsFindingAndKeepsWhatAPersonWrote(t *testing.T) {
	const file = ".claude/.sidecar/tasks/T-001.md"
	b := renamed(t, oneRoute)
	b.scan()
	b.put(file, strings.ReplaceAll(b.Read(file)+"\nAsk before doing this.\n", "\n", "\r\n"))
	b.Move("src/router.go", "src/paths.go")
	b.Commit("again")
	b.scan()
	task := b.tasks("pending")[0]
	equal(t, "the title", task.Title, "CLAUDE.md: src/routes.go is now src/paths.go")
	wantText(t, b.Read(file), "is now src/paths.go\r\n\r\n**Evidence:**", "Ask before doing this.\r\n")

	b.put(file, strings.Replace(b.Read(file), task.Title, "My own title", 1))
	b.Move("src/paths.go", "src/ways.go")
	b.scan()
	task = b.tasks("pending")[0]
	equal(t, "a person's title", task.Title, "My own title")
	wantText(t, task.Description, "src/ways.go")
}
