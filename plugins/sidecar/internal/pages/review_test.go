package pages_test

import (
	"fmt"
	"strings"
	"testing"
)

func renamed(t *testing.T) desk {
	d := newDesk(t, "CLAUDE.md", "Routes live in `src/routes.go`.\n", "src/routes.go", "package src\n")
	d.Commit("start")
	d.Move("src/routes.go", "src/router.go")
	d.Commit("rename")
	return d
}

func TestTheScoreFollowsFindingsAndContext(t *testing.T) {
	d := renamed(t)
	d.sees(d.show("health"), "No score yet", "CLAUDE.md memory always 8 8")
	d.post("health", "scan")
	d.sees(d.show("health"), "90 In good health", "−10 high src/routes.go is now src/router.go")

	d.home.Write(".claude/CLAUDE.md", "@long.md\n@~/private.md\n", ".claude/long.md", strings.Repeat("four", 3300), "private.md", "x",
		".claude/skills/a/SKILL.md", skill, ".claude/skills/b/SKILL.md", "---\ndescription: Does b.\ndisable-model-invocation: true\n---\nDo b.\n")
	d.sees(d.show("health"), "88 In good health", "−2 context", "~/.claude/long.md import always 3,300 3,300", "!private.md",
		"a/SKILL.md skill on demand 2 2", "b/SKILL.md skill on demand 2 0")

	id := d.field(d.show("monitor"), "finding")
	d.refuses("0 to 3650", "monitor", "acknowledge", "finding", id, "days", "-1")
	d.post("monitor", "acknowledge", "finding", id, "days", "7")
	d.sees(d.show("health"), "98 In good health")
	d.sees(d.show("monitor", "tab", "acknowledged"), "src/routes.go is now")
	d.post("monitor", "acknowledge", "finding", id, "days", "0")
	d.sees(d.show("monitor"), "src/routes.go is now")
}

func TestOnlyTheFixThatWasShownIsApplied(t *testing.T) {
	d := newDesk(t, "CLAUDE.md", "Use tabs.\n")
	d.host.Options = `{"provider": "test"}`
	const answer = `{"file": "CLAUDE.md", "edits": [{"old": "tabs", "new": "%s"}]}`
	d.host.Script("test", fmt.Sprintf(answer, "spaces"), fmt.Sprintf(answer, "blanks"))
	d.post("tasks", "create", "title", "Mend the style", "priority", "low")
	d.refuses("preview the fix first", "tasks", "apply", "id", "T-001")
	first := string(d.post("tasks", "preview", "id", "T-001").HTML)
	second := string(d.post("tasks", "preview", "id", "T-001").HTML)
	d.sees(first, "-Use tabs. +Use spaces.")
	d.refuses("no longer the one shown", "tasks", "apply", "id", "T-001", "fingerprint", d.field(first, "fingerprint"))
	d.post("tasks", "apply", "id", "T-001", "fingerprint", d.field(second, "fingerprint"))
	d.holds("CLAUDE.md", "Use blanks.\n")
}

func TestTasksAreFilteredAndPaged(t *testing.T) {
	d := newDesk(t, ".claude/.sidecar/tasks/T-099.md", "---\nstatus: [\n---\n")
	for i := 1; i <= 30; i++ {
		d.Write(fmt.Sprintf(".claude/.sidecar/tasks/T-%03d.md", i), fmt.Sprintf("---\ntitle: Job %d.\npriority: low\n---\n", i))
	}
	d.post("tasks", "create", "title", "Urgent", "priority", "high", "description", "See __init__.py\n\n**Why:** *.go", "files", " a.md \n\n")
	d.post("tasks", "status", "id", "T-002", "status", "dismissed")
	d.sees(d.show("tasks"), "T-099", "Open 30", "Dismissed 1", "1–25 of 30", "!Job 2.", "!Job 30.")
	d.sees(d.show("tasks", "rows", "2"), "Job 30.", "!Urgent")
	d.sees(d.show("tasks", "only", "high"), "Urgent", "!Job")
	d.sees(d.show("tasks", "tab", "dismissed", "q", "JOB"), "Job 2.", "!Job 1.")
	d.sees(d.show("tasks", "id", "T-100"), "See __init__.py Why: *.go Files a.md")
	d.refuses("300 characters", "tasks", "create", "title", strings.Repeat("x", 301), "priority", "low")
	d.refuses("status", "tasks", "status", "id", "T-001", "status", "soon")
}

func TestTheGraphSaysWhatLoadsWhen(t *testing.T) {
	d := newDesk(t, "CLAUDE.md", "x", "AGENTS.md", "y", "web/CLAUDE.md", "z", ".claude/rules/go.md", "---\npaths: **/*.go\n---\nx", ".claude/commands/ship.md", "x",
		".mcp.json", `{"mcpServers": {"db": {}, "muted": {}}}`, ".claude/settings.json", `{"disabledMcpjsonServers": ["muted"]}`)
	d.home.Write(".claude.json", `{"mcpServers": {"db": {}}}`)
	for search, want := range map[string][]string{
		"db": {"A session starts", "db project", "!db user"}, "muted": {"Nothing matches"}, "go.md": {"Claude reads a file", "**/*.go"},
		"web": {"web/**"}, "ship": {"You type its name", "/ship"}, "AGENTS.md": {"Never"},
	} {
		d.sees(d.show("graph", "q", search), want...)
	}
}

func TestAProjectWithOnlySkillsIsOfferedAGuide(t *testing.T) {
	d := newDesk(t, skillFile, skill, "go.mod", "module a\n")
	d.sees(d.show("health"), "no CLAUDE.md yet", "No score yet")
	d.post("health", "init")
	d.sees(d.show("health"), "!no CLAUDE.md yet", "CLAUDE.md memory always")
}
