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
