package undo

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/edit"
	"plugdeck/sdk/project"
)

// breaksRepository returns why a move needs git, or "". git notes in its own
// files where a submodule or a worktree is, and a rollback never changes those.
func (m *mover) breaksRepository(ctx context.Context, mv *move) string {
	dir, back := mv.from, mv.to
	if filepath.Base(dir) == ".git" {
		dir, back = filepath.Dir(dir), filepath.Dir(back)
	}
	if info, err := os.Lstat(filepath.Join(dir, ".git")); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	own, _ := project.GitDirs(dir)
	note, _ := edit.Read(filepath.Join(own, "gitdir")) // only a worktree has it
	noted, command := strings.TrimSuffix(strings.TrimSpace(string(note)), "/.git"), "git worktree move"
	if noted == "" {
		note, _ = exec.CommandContext(ctx, "git", "config", "--file", filepath.Join(own, "config"), "core.worktree").Output()
		noted, command = strings.TrimSuffix(string(note), "\n"), "git mv"
	}
	from := func(gitDir string) string {
		if filepath.IsAbs(noted) {
			return project.Resolve(noted)
		}
		return filepath.Join(gitDir, noted)
	}
	if noted == "" || from(own) != dir || from(m.destination(own)) == back {
		return ""
	}
	return "git has noted that this repository is at " + dir + ", and would lose it: move it with `" + command + "`"
}

// destination returns where the moves take a path.
func (m *mover) destination(path string) string {
	for at := range version.Above(path) {
		if mv := m.moves[at]; mv != nil {
			return mv.to + path[len(at):]
		}
	}
	return path
}
