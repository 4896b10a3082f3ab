//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"plugdeck/host/internal/rig"
)

func TestSidecarMendsTheGuideInTheRealClient(t *testing.T) {
	m := rig.New(t)
	m.Write("CLAUDE.md", "Routes live in `src/routes.go`.\n")
	m.Write("src/routes.go", "package src\n")
	m.Git("init", "-q")
	m.Git("add", ".")
	m.Git("-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "start")
	m.Git("mv", "src/routes.go", "src/router.go")
	m.Must("register")
	m.Must("sidecar", "scan")

	s := runClaude(t, m, "tidy up",
		calling("mcp__plugdeck__sidecar_fix", `{"task_id": "T-001", "apply": true}`),
		calling("Write", struct {
			Path    string `json:"file_path"`
			Content string `json:"content"`
		}{m.Path("store/store.go"), "// Package store keeps things.\npackage store\n"}),
	)
	if !strings.Contains(s.Request, "T-001: CLAUDE.md: src/routes.go is now src/router.go") {
		t.Error("the model was not told of the task")
	}
	if m.Read("CLAUDE.md") != "Routes live in `src/router.go`.\n" {
		t.Errorf("the fix gave %+v", s.Results[0])
	}
	rig.Await(t, "the map to show the new folder", func() bool {
		return strings.Contains(m.Read(".claude/project-map.md"), "`store/` — Package store keeps things.")
	})
}

func TestSidecarTellsTheRealClientOfWhatItJustBroke(t *testing.T) {
	m := rig.New(t)
	m.Write("CLAUDE.md", "Routes live in `src/routes.go`.\nCall `loadPrices()` first.\n")
	m.Write("src/routes.go", "package src\n")
	m.Write("src/prices.go", "package src\n\nfunc loadPrices() {}\n")
	m.Git("init", "-q")
	m.Git("add", ".")
	m.Git("-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "start")
	m.Must("register")
	m.Must("sidecar", "scan")

	s := runClaude(t, m, "tidy up",
		calling("Bash", `{"command": "mv src/routes.go src/router.go"}`),
		calling("Bash", `{"command": "echo 'package src' > src/prices.go"}`),
	)
	for _, want := range []string{
		"CLAUDE.md:1 names src/routes.go, but src/routes.go is now src/router.go",
		"CLAUDE.md:2 names loadPrices, but loadPrices is gone from src/prices.go",
	} {
		if !strings.Contains(s.Request, want) {
			t.Errorf("the model was not told %q", want)
		}
	}
}

func TestTheRealClientPrefersAPersonalSkill(t *testing.T) {
	m := rig.New(t)
	m.Write(".claude/skills/ship/SKILL.md", "---\ndescription: Ships.\n---\nFROM-THE-PROJECT\n")
	m.Write(m.Home+"/.claude/skills/ship/SKILL.md", "---\ndescription: Ships.\n---\nFROM-THE-USER\n")
	if request := runClaude(t, m, "/ship").Request; !strings.Contains(request, "FROM-THE-USER") || strings.Contains(request, "FROM-THE-PROJECT") {
		t.Error("Skill Studio says that the personal skill wins, and the client used the project's")
	}
}

func TestTheRealClientReviewsWithoutAKey(t *testing.T) {
	m := rig.New(t)
	m.Write("CLAUDE.md", "The server listens on port 8080.\nSee `docs/hooks.md`.\n")
	m.Write("server.go", "package main\n\nconst defaultPort = 9090\n")
	m.Must("register")
	s := runClaude(t, m, "/mcp__plugdeck__review", calling("mcp__plugdeck__sidecar_report", `{"findings": [{"category": "contradiction",
		"severity": "high", "file": "CLAUDE.md", "quote": "listens on port 8080", "evidence_file": "server.go",
		"evidence": "defaultPort = 9090", "message": "The port is 9090."}]}`))
	if !strings.Contains(s.Request, "docs/hooks.md does not exist") {
		t.Error("the model was not given the suspect")
	}
	if tasks := m.Must("sidecar", "tasks"); !strings.Contains(tasks, "The port is 9090.") {
		t.Errorf("the report gave %+v, and the tasks are:\n%s", s.Results, tasks)
	}
}
