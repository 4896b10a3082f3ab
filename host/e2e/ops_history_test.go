//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/rig"
)

const retryGo = "package client\n\nimport \"time\"\n\n// Retry calls do until it succeeds.\nfunc Retry(do func() error) error {\n\tfor range 3 {\n\t\tif do() == nil {\n\t\t\treturn nil\n\t\t}\n\t\ttime.Sleep(time.Second)\n\t}\n\treturn do()\n}\n"

func historyProject(t *testing.T) *rig.Machine {
	m := rig.New(t)
	m.Configure("plugins:\n  sidecar: {enabled: false}\n")
	m.Write("client/retry.go", retryGo)
	m.Write(".gitignore", "node_modules/\n.claude/\n")
	m.Write("node_modules/left/index.js", "\n")
	m.Git("init", "-q")
	m.Write("drafts/plan.md", "never committed\r\n")
	m.Write("drafts/deep/é.bin", "\x00\xff")
	m.Must("register")
	return m
}

func shell(command string) turn {
	return calling("Bash", fmt.Sprintf(`{"command": %q}`, command))
}

// rollBack calls rollbackOperations on the call of an earlier turn.
func rollBack(n int, more string) turn {
	return func(earlier []toolResult) use {
		return use{"mcp__plugdeck__rollbackOperations", fmt.Sprintf(`{"id": %q, %s}`, earlier[n].ID, more)}
	}
}

func TestHistoryUndoesARealRemoval(t *testing.T) {
	m := historyProject(t)
	s := runClaude(t, m, "tidy up", shell("rm -r drafts"), shell("test ! -e drafts"),
		calling("mcp__plugdeck__listFileChanges", "{}"), rollBack(0, `"apply": true`))
	if s.Results[1].IsError {
		t.Fatalf("the folder was not removed: %+v", s.Results)
	}
	if list := gjson.Parse(s.Results[2].Text); list.Get("scope").Str != "session" || list.Get("operations.#.changeType").Raw != `["delete","delete"]` {
		t.Errorf("the list is %s", list)
	}
	if m.Read("drafts/plan.md") != "never committed\r\n" || m.Read("drafts/deep/é.bin") != "\x00\xff" {
		t.Errorf("the files are not back after %+v", s.Results[3])
	}
}

func TestHistoryCannotBeForcedWithNobodyThere(t *testing.T) {
	m := historyProject(t)
	s := runClaude(t, m, "rewrite the plan", shell("echo theirs > drafts/plan.md"),
		func(earlier []toolResult) use {
			m.Write("drafts/plan.md", "mine, later\n")
			return rollBack(0, `"apply": true`)(earlier)
		},
		rollBack(0, `"apply": true, "force": true`))
	if blocked := s.Results[1]; !blocked.IsError || !strings.Contains(blocked.Text, "plan.md: it has changed since") {
		t.Errorf("after a later edit: %+v", blocked)
	}
	forced := s.Results[2]
	if !forced.IsError || !strings.Contains(forced.Text, "plugdeck ops-history rollback") || strings.Contains(forced.Text, "--yes") {
		t.Errorf("with force: %+v", forced)
	}
	if got := m.Read("drafts/plan.md"); got != "mine, later\n" {
		t.Errorf("the file holds %q", got)
	}
}

func TestHistoryPageRollsBack(t *testing.T) {
	m := historyProject(t)
	runClaude(t, m, "Which files make up the client?", shell("ls client"))
	retry := m.Path("client/retry.go")
	runClaude(t, m, "Make Retry back off, and <b>clean up</b> what is left over",
		calling("Read", fmt.Sprintf(`{"file_path": %q}`, retry)),
		calling("Edit", fmt.Sprintf(`{"file_path": %q, "old_string": "time.Sleep(time.Second)", "new_string": "time.Sleep(time.Second << attempt)"}`, retry)),
		shell(`echo "client/retry.go:11:29: undefined: attempt" >&2; exit 1`),
		calling("Write", fmt.Sprintf(`{"file_path": %q, "content": "# Backoff\n"}`, m.Path("docs/backoff.md"))),
		shell("rm -r drafts && sed -i.bak 's/for range/for attempt := range/' client/retry.go"))

	b := openDashboard(t, m)
	b.open("History")
	b.see("<b>clean up</b>")
	b.look("History")
	b.follow("Net diff")
	b.see("for attempt := range 3")
	b.look("History prompt")

	b.fill(`input[name="q"]`, "undefined attempt")
	b.until("the search", `!document.querySelector("main .split")`)
	b.see("exit 1")
	b.look("History search")

	b.open("History")
	b.click("Roll back to before it")
	b.see("Taking back 4 operations")
	b.click("Close")
	b.until("the preview to close", `!document.querySelector("dialog[open]")`)
	b.click("Undo this prompt")
	b.see("Taking back 4 operations changes 5 files")
	b.look("History preview")
	if m.Read("drafts/plan.md") != "" {
		t.Fatal("the preview changed a file")
	}
	b.click("Apply the rollback")
	b.see("Rolled back 5 files")
	if _, err := os.Stat(m.Path("docs")); err == nil || m.Read("client/retry.go") != retryGo || m.Read("drafts/plan.md") != "never committed\r\n" {
		t.Fatal("the project is not as it was")
	}

	m.Write("client/retry.go", "mine, later\n")
	b.see("Undo of the prompt")
	b.clickIn(`[id^="entry-rollback"]`, "Undo this")
	b.see("This rollback is blocked")
	b.click("Preview with force")
	b.click("Force the rollback")
	b.answer(false)
	b.see("Cancelled.")
	if b.text(".notice.failure") != "" {
		t.Error("cancelling shows an error")
	}
	b.click("Force the rollback")
	b.look("History blocked")
	if question := b.answer(true); !strings.Contains(question, "client/retry.go (it has changed since") {
		t.Errorf("the question is %q", question)
	}
	rig.Await(t, "the redo", func() bool { return strings.Contains(m.Read("client/retry.go"), "for attempt := range 3") })
}

func TestHistoryUndoesAHardResetAndAClean(t *testing.T) {
	m := rig.New(t)
	m.Write(".gitignore", "data/\n")
	m.Write("CLAUDE.md", "Notes.\n")
	m.Git("init", "-q")
	for n := range 3 {
		m.Write("client/retry.go", fmt.Sprint(retryGo, "// ", n, "\n"))
		m.Git("add", "-A")
		m.Git("commit", "-qm", fmt.Sprint("commit ", n))
	}
	m.Must("setup")
	m.Write("client/staged.go", "package client\n")
	m.Git("add", "client/staged.go")
	m.Write("client/staged.go", "package client // and more\n")
	m.Write("data/dev.csv", "id,name\r\n1,first\r\n")
	state := func() string {
		const questions = "git log --format=%H; git ls-files -s; git status --short; cat client/*.go data/dev.csv"
		output, _ := m.Command("sh", "-c", questions).CombinedOutput()
		return string(output)
	}
	before := state()

	runClaude(t, m, "start again", shell("git reset --hard HEAD~2 && git clean -fdx"))
	if m.Read("data/dev.csv") != "" || m.Read("client/staged.go") != "" {
		t.Fatalf("the accident did not happen:\n%s", state())
	}
	if said := m.Must("ops-history", "undo", "--yes"); !strings.Contains(said, " back to "+before[:7]) {
		t.Errorf("undo said:\n%s", said)
	}
	if after := state(); after != before {
		t.Errorf("the project was\n%s\nand is\n%s", before, after)
	}
}
