package undo

import (
	"path/filepath"
	"slices"

	"plugdeck/sdk/project"
)

// breaksWorktree returns why a move needs git, or "". Git notes in its own files where a linked worktree is.
func breaksWorktree(mv *move) string {
	own, common := project.GitDirs(mv.from)
	if own == common || !slices.Contains(project.Worktrees(filepath.Dir(common)), mv.from) {
		return ""
	}
	return "git has noted that this worktree is at " + mv.from + ", and would lose it: move it with `git worktree move`"
}
