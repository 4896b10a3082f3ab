//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"plugdeck/host/internal/rig"
)

func TestSettingsNameAMistakeBeforeSavingIt(t *testing.T) {
	const file = ".claude/settings.local.json"
	m := shop(t)
	b := openDashboard(t, m)
	b.open("Settings & Security")
	b.follow("Local")
	b.fill("#text", `{"permissions": {"deny": ["Read(./.env)"]}, "permissions": {}}`)
	b.click("Save")
	b.see("the key permissions is there twice")

	b.fill("#text", `{"permissions": {"defaultMode": "bypass", "allow": ["bash(ls"]}, "hooks": {"PreToolUse": [
		{"matcher": "Bash ", "hooks": [{"type": "command", "command": "true"}]},
		{"matcher": "Bash(git *)", "hooks": [{"type": "command", "command": "true"}]},
		{"matcher": "Edit", "hooks": [{"type": "http", "url": "http://"}]}]}}`)
	b.click("Save")
	question := b.answer(false)
	for _, want := range []string{"bypass: That is no mode", "bash(ls: It grants nothing", "a space at one end", "write Bash", "names a host"} {
		if !strings.Contains(question, want) {
			t.Errorf("%q is not in the question %q", want, question)
		}
	}
	wantFile(t, m, file, "")
	b.until("the form to be free", `!document.querySelector("[aria-busy]")`)

	b.fill("#text", `{"permissions": {"defaultMode": "plan"}}`)
	b.click("Save")
	b.see("Saved " + file)
	m.Git("check-ignore", "-q", file) // It fails the test if git sees the file.
}

func TestHooksManagerRefusesAHookThatCouldNeverRun(t *testing.T) {
	m := shop(t)
	b := openDashboard(t, m)
	b.open("Hooks Manager")
	b.follow("New hook")
	b.fill("[name=matcher]", "Bash(git *)")
	b.fill("[name=runs]", "true")
	b.click("Add hook")
	b.see("is no permission rule")
	b.fill("[name=matcher]", "Bash")
	b.fill("[name=type]", "http")
	b.fill("[name=runs]", "http://")
	b.click("Add hook")
	b.see("names a host")
	wantFile(t, m, ".claude/settings.local.json", "")
}

func TestEveryFindingIsListedAndEveryFixMovesTheScore(t *testing.T) {
	m, links := shop(t), ""
	for i := range 30 {
		links += fmt.Sprintf("See [it](gone%d.md).\n", i)
	}
	m.Write("CLAUDE.md", shopGuide+links)
	m.Must("sidecar", "scan")
	b := openDashboard(t, m)
	b.open("Health Auditor")
	b.until("all 33 findings", `document.querySelectorAll("a[href^='tasks?id=']").length == 33`)
	b.look("many findings")
	before, _ := eval[float64](b, `+document.querySelector("#score").textContent`)
	m.Write("gone0.md", "Here.\n")
	b.click("Scan again")
	b.until("a higher score", fmt.Sprintf(`+document.querySelector("#score").textContent > %v`, before))
}

func TestATaskShowsItsAcknowledgementAndItsCurrentTitle(t *testing.T) {
	m := shop(t)
	m.Must("sidecar", "scan")
	m.Git("mv", "src/router.go", "src/paths.go")
	m.Must("sidecar", "scan")
	m.Must("sidecar", "acknowledge", "T-001", "7")
	b := openDashboard(t, m)
	b.open("Task Queue")
	b.see("src/routes.go is now src/paths.go")
	b.until("the mark in place of the priority", `/acknowledged until \d{4}-\d\d-\d\d T-001/.test(document.querySelector("#rows li").innerText)`)
	b.look("acknowledged task")
}

func TestAFixIsRefusedOnceItsRenameIsUndone(t *testing.T) {
	m := shop(t)
	m.Must("sidecar", "scan")
	b := openDashboard(t, m)
	b.open("Task Queue")
	b.follow("CLAUDE.md: src/routes.go is now src/router.go")
	b.click("Preview a fix")
	b.see("+Routes live in `src/router.go`.")
	m.Git("mv", "src/router.go", "src/routes.go")
	b.click("Apply this fix")
	b.see("has already gone")
	wantFile(t, m, "CLAUDE.md", shopGuide)

	b.open("Task Queue")
	b.follow("CLAUDE.md: src/billing/tax.go no longer exists")
	b.click("Preview a fix")
	b.see("This one is yours to edit")
	b.look("fix by hand")
}

func TestTriggerGraphTellsHooksApart(t *testing.T) {
	m := rig.New(t)
	hooks := []string{`{"type": "command", "command": "FOO=/a/b ./x.sh"}`}
	for _, name := range []string{"format", "lint", "notify"} {
		hooks = append(hooks, `{"type": "command", "command": "go run ${CLAUDE_PROJECT_DIR}/cmd/internal/tooling/claude-hooks/`+name+`"}`)
	}
	m.Write(".claude/settings.json", `{"hooks": {"Stop": [{"hooks": [`+strings.Join(hooks, ",")+`]}]}}`)
	b := openDashboard(t, m)
	b.open("Trigger Graph")
	for _, label := range []string{"^x.sh$", "^go run.*/format$", "^go run.*/lint$", "^go run.*/notify$"} {
		b.until("the box "+label, `[...document.querySelectorAll(".graph text")].some((e) => new RegExp(%s).test(e.textContent))`, label)
	}
	b.look("hooks that begin alike")
}

func TestProjectMapFindsAFolderThatHasNoRow(t *testing.T) {
	m := shop(t)
	m.Write("assets/icons/large/outline/cart.svg", "<svg/>")
	m.Must("sidecar", "map")
	b := openDashboard(t, m)
	b.open("Project Map")
	b.fill("[name=q]", "outline")
	b.see("assets/icons/large/outline/")
}

func TestSkillStudioSaysWhatItSkipsAndWhichSkillWins(t *testing.T) {
	m := shop(t)
	m.Write(m.Home+"/Downloads/release-notes/SKILL.md", shopSkill)
	if err := os.Symlink(m.Home+"/.claude/skills/commit", m.Home+"/Downloads/linked"); err != nil {
		t.Fatal(err)
	}
	b := openDashboard(t, m)
	b.open("Skill Studio")
	b.follow("Import")
	b.fill("[name=folder]", "~/Downloads")
	b.fill("[name=scope]", "user")
	b.click("Import")
	b.see("symbolic links, and were left out: linked")
	b.see("Your own skill of this name wins")
	b.see("It wins over this project's skill")
}
