//go:build e2e

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"plugdeck/host/internal/rig"
)

func TestTheRealClientFindsARegistration(t *testing.T) {
	repository := func(m *rig.Machine) {
		m.Git("init", "-q")
		m.Git("commit", "-q", "--allow-empty", "-m", "first")
	}
	for name, enter := range map[string]func(*rig.Machine){
		"in a subfolder": func(m *rig.Machine) {
			repository(m)
			m.Project = filepath.Dir(m.Write("src/keep", ""))
		},
		"in a linked worktree": func(m *rig.Machine) {
			repository(m)
			m.Git("worktree", "add", "-q", "../feature")
			m.Project = filepath.Dir(m.Write("../feature/src/keep", ""))
		},
		"in a worktree of a bare repository": func(m *rig.Machine) {
			repository(m)
			m.Git("clone", "-q", "--bare", ".", "../bare.git")
			m.Git("-C", "../bare.git", "worktree", "add", "-q", "../feature")
			m.Project = m.Home + "/feature"
		},
		"in a worktree with relative links": func(m *rig.Machine) {
			repository(m)
			m.Git("worktree", "add", "-q", "feature")
			m.Write("feature/.git", "gitdir: ../.git/worktrees/feature\n")
			m.Write(".git/worktrees/feature/gitdir", "../../../feature/.git\n")
			m.Project += "/feature"
		},
		"in a submodule": func(m *rig.Machine) {
			repository(m)
			m.Git("clone", "-q", ".", "../library")
			m.Git("-c", "protocol.file.allow=always", "submodule", "add", "-q", m.Home+"/library", "library")
			m.Project += "/library"
		},
		"below a home that is a repository": func(m *rig.Machine) { m.Git("init", "-q", m.Home) },
	} {
		t.Run(name, func(t *testing.T) {
			m := withFixture(t)
			enter(m)
			m.Must("register")
			s := runClaude(t, m, "count me", calling("mcp__plugdeck__where", "{}"))
			if s.Results[0].IsError {
				t.Errorf("the server is not there: %s", s.Results[0].Text)
			}
			if !strings.Contains(s.Request, "heard count me") {
				t.Error("the hooks did not run")
			}
		})
	}
}
