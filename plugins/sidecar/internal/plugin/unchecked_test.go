package plugin_test

import (
	"os"
	"strings"
	"testing"

	"plugdeck/plugins/sidecar"
)

// vanished has one finding, which only history proves.
func vanished(t *testing.T) bench {
	b := newBench(t, "CLAUDE.md", "It calls `loadRoutes()`.\n", "src/a.go", "package src\nfunc loadRoutes() {}\n")
	b.Commit("start")
	b.put("src/a.go", "package src\n")
	b.Commit("trim")
	equal(t, "tasks made", b.scan().TasksCreated, 1)
	return b
}

// check runs `scan --check`, and returns what it prints and its exit status.
func (b bench) check() (string, int) {
	b.T.Helper()
	text, status, err := b.Command("sidecar_scan", sidecar.ScanInput{Check: true})
	if err != nil {
		b.T.Fatal(err)
	}
	return text, status
}

func (b bench) loseObject(name string) {
	id := strings.TrimSpace(b.Git("rev-parse", name))
	b.Remove(".git/objects/" + id[:2] + "/" + id[2:])
}

func TestWhatCouldNotBeCheckedClosesNoTask(t *testing.T) {
	for name, damage := range map[string]func(bench){
		"a broken configuration": func(b bench) { b.put(".git/config", "[broken") },
		"a broken index":         func(b bench) { b.put(".git/index", "broken") },
		"a broken branch":        func(b bench) { b.put(".git/refs/heads/main", "") },
		"a lost commit":          func(b bench) { b.loseObject("HEAD^") },
		"a lost file":            func(b bench) { b.loseObject("HEAD^:src/a.go") },
		"no git":                 func(b bench) { b.T.Setenv("PATH", "") },
		"history made shallow":   func(b bench) { b.put(".git/shallow", b.Git("rev-parse", "HEAD")) },
		"no repository":          func(b bench) { _ = os.RemoveAll(b.Path(".git")) },
		"a file saved as UTF-16": func(b bench) { b.put("CLAUDE.md", "\xff\xfeI\x00t\x00") },
	} {
		t.Run(name, func(t *testing.T) {
			b := vanished(t)
			damage(b)
			for range 2 {
				text, status := b.check()
				equal(t, "the status", status, 1)
				wantText(t, text, "loadRoutes is no longer in the code")
				if !strings.Contains(text, "Git ") {
					wantText(t, text, "could not be checked again")
				}
			}
			if fix, _ := b.fix(true); fix.Status == "completed" {
				t.Errorf("the fix gave %+v", fix)
			}
			equal(t, "completed tasks", len(b.tasks("completed")), 0)
		})
	}
}

func TestAGitFailureFailsTheCheckUntilItPasses(t *testing.T) {
	b := vanished(t)
	config := b.Read(".git/config")
	b.put(".git/config", "[broken", "CLAUDE.md", "Nothing stale.\n")
	text, status := b.check()
	wantText(t, text, "0 findings", "Git failed", "bad config")
	equal(t, "the status", status, 1)
	equal(t, "pending tasks", len(b.tasks("pending")), 1)

	b.put(".git/config", config)
	_, status = b.check()
	equal(t, "the status afterwards", status, 0)
	equal(t, "pending tasks afterwards", len(b.tasks("pending")), 0)
}

func TestLittleHistoryIsNoFailure(t *testing.T) {
	b := newBench(t, "CLAUDE.md", "It calls `loadRoutes()`, from `main.go`.\n", "main.go", "package main\n")
	for name, step := range []func(){
		func() {},
		func() { b.Git("init", "-qb", "main") },
		func() { b.Commit("start") },
		func() { b.put(".git/shallow", b.Git("rev-parse", "HEAD")) },
	} {
		step()
		if b.scan().Incomplete {
			t.Errorf("step %d gives %q", name, b.scan().Notes)
		}
	}
}

func TestABrokenManifestClosesNoTask(t *testing.T) {
	b := newBench(t, "CLAUDE.md", "Run `npm run lint`.\n", "package.json", `{"scripts": {"lint": "x"}}`)
	b.Commit("start")
	b.put("package.json", `{"scripts": {}}`)
	equal(t, "tasks made", b.scan().TasksCreated, 1)
	b.put("package.json", `{"scripts": <<<<<<<`)
	equal(t, "tasks closed", b.scan().TasksClosed, 0)

	b.put("CLAUDE.md", "Nothing stale.\n")
	_, status := b.check()
	equal(t, "the status", status, 1)
	equal(t, "pending tasks", len(b.tasks("pending")), 0)
	b.Options = `{"exclude": ["package.json"]}`
	_, status = b.check()
	equal(t, "the status once it is excluded", status, 0)
}

func TestAPreviewIsNotAppliedOnceItsFindingHasChanged(t *testing.T) {
	for _, now := range []string{"src/routes.go", "src/paths.go"} {
		b := renamed(t, oneRoute)
		b.scan()
		if _, err := b.fix(false); err != nil {
			t.Fatal(err)
		}
		b.Move("src/router.go", now)
		b.Commit("again")
		if fix, _ := b.fix(true); fix.Applied || b.Read("CLAUDE.md") != oneRoute {
			t.Errorf("after a move to %s, the fix gave %+v", now, fix)
		}
	}
}

func TestSavingAnIgnoredFileAgainClosesNoTask(t *testing.T) {
	b := newBench(t, ".gitignore", "CLAUDE.local.md\n", "CLAUDE.local.md", "Mind `src/a.go`.\n", "src/a.go", "", "src/b.go", "")
	b.Commit("start")
	b.Remove("src/a.go")
	equal(t, "tasks made", b.scan().TasksCreated, 1)
	b.Commit("trim")
	b.put("CLAUDE.local.md", "Be brief.\n\nMind `src/a.go`.\n")
	if again := b.scan(); again.TasksClosed != 0 || again.Total != 1 || again.Findings[0].Line != 3 {
		t.Errorf("got %+v", again)
	}
	b.put("CLAUDE.local.md", "We removed `src/a.go`.\n")
	equal(t, "tasks closed once the line tells of it", b.scan().TasksClosed, 1)
}
