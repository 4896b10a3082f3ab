package undo

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/internal/gitcmd"
	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/gitstate"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/shell"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

// addWorktrees gives the linked worktrees that came or went the steps that no capture has. Git's
// list shows that one was added, but its files are not read until a command runs in it.
func (e *Engine) addWorktrees(ctx context.Context, p *Plan, s *selection) error {
	for _, id := range slices.Sorted(maps.Keys(s.git)) {
		for item, steps := range s.git[id] {
			if !strings.HasPrefix(item, gitstate.Worktrees) {
				continue
			}
			meant := false
			for _, life := range lives(steps) {
				concerned, err := e.addWorktree(ctx, p, s, id, item, life)
				if err != nil {
					return err
				}
				meant = meant || concerned
			}
			if !meant {
				delete(s.git[id], item)
			}
		}
		if len(s.git[id]) == 0 {
			delete(s.git, id)
		}
	}
	return nil
}

// lives splits the steps of a worktree's name wherever a command gave it to a new worktree.
func lives(steps []history.Step) (all [][]history.Step) {
	start := 0
	for i, step := range steps {
		if i > 0 && step.Before.Kind == version.Absent && step.Op.Tool != capture.Rollback {
			all = append(all, steps[start:i])
			start = i
		}
	}
	return append(all, steps[start:])
}

// gitFolderOf returns the git folder that a worktree had during its steps, or nil. Others may have been at dir before and since.
func (e *Engine) gitFolderOf(ctx context.Context, dir string, steps []history.Step) (*capture.Repository, error) {
	if removal := slices.IndexFunc(steps, deletes); removal >= 0 {
		return e.Store.FormerRepositoryAt(ctx, dir, steps[removal].Op.Ended)
	}
	present, err := e.Store.RepositoryAt(ctx, gitstate.Folder{Dir: dir, Worktree: steps[len(steps)-1].After.Text})
	if present != nil || err != nil {
		return present, err
	}
	return e.Store.FormerRepositoryAt(ctx, dir, math.MaxInt64)
}

// blockMove stops a rollback that would have to move a worktree back, which only git does properly.
func (p *Plan) blockMove(steps []history.Step) {
	isMove := func(step history.Step) bool { return step.Before.Text != "" && step.After.Text != "" }
	i := slices.IndexFunc(steps, isMove)
	if i < 0 {
		return
	}
	if from := steps[i].Before.Text; version.IsGone(filepath.Join(from, ".git")) {
		reason := fmt.Sprintf("%s moved the worktree %s to %s", steps[i].Op.ID, from, steps[i].After.Text)
		p.block(reason, "move it back with `git worktree move`")
	}
}

// addWorktree reports whether the rollback has to do with one worktree of the repository with an id.
func (e *Engine) addWorktree(ctx context.Context, p *Plan, s *selection, id, item string, steps []history.Step) (bool, error) {
	first, last := steps[0], steps[len(steps)-1]
	made := first.Before.Kind == version.Absent
	// Claude Code adds worktrees for its subagents at any time, also while a command runs.
	if made && first.Op.Tool != capture.Rollback && !speaksOfWorktrees(ctx, first.Op) {
		return false, nil
	}
	main, err := e.Store.Repository(ctx, id)
	if main == nil {
		return true, err
	}
	// A worktree of the project is part of it, also while it is gone.
	if _, common := project.GitDirs(p.Roots[0]); !made && common != "" && project.Resolve(common) == main.Dir {
		p.Roots = append(slices.Clip(p.Roots), first.Before.Text)
	}
	if first.Op.Tool == capture.Rollback {
		return true, nil
	}
	p.blockMove(steps)
	linked, err := e.gitFolderOf(ctx, filepath.Join(main.Dir, item), steps)
	if linked == nil {
		return false, err
	}
	own, whole := s.itemsOf(linked.ID), version.State{Kind: version.Repository}
	switch removal := slices.IndexFunc(steps, deletes); {
	case made:
		step := madeBy(first.Op, version.GitPath(linked.ID, ""), whole)
		if p.headMovedSince(ctx, linked.Folder, s.git[id], own) {
			step.Doubt = "someone has committed or switched branches there since"
		}
		own[""] = slices.Insert(own[""], 0, step)
		s.beginWith(first.Op, first.After.Text)
		if deletes(last) {
			return true, nil
		}
		p.removes[first.After.Text] = true
		return true, p.addCheckout(ctx, s, first.Op, first.After.Text)
	case removal >= 0 && (own[""] == nil || own[""][0].Before.Kind == version.Absent):
		step := madeBy(steps[removal].Op, version.GitPath(linked.ID, ""), absent)
		step.Before = whole
		own[""] = slices.Insert(own[""], 0, step)
	}
	return true, nil
}

// speaksOfWorktrees reports whether a command does, or a script that it runs.
func speaksOfWorktrees(ctx context.Context, op *history.Operation) bool {
	return strings.Contains(op.Subject, "worktree") || shell.Resolve(ctx, op.Subject, project.Resolve(op.Cwd), nil).TellsGit("worktree")
}

func madeBy(op *history.Operation, path string, state version.State) history.Step {
	change := version.Change{Path: path, Before: absent, After: state}
	return history.Step{Op: op, Change: &history.Change{Change: change, Evidence: history.Captured}}
}

// firstSince returns the index of the first step that is an operation's own or a later one, or -1.
func firstSince(steps []history.Step, op *history.Operation) int {
	return slices.IndexFunc(steps, func(step history.Step) bool { return step.Op.At >= op.At })
}

// beginWith puts the making of each path in a worktree, by the operation that added it, before the steps that found the path there.
func (s *selection) beginWith(op *history.Operation, root string) {
	for path, steps := range s.files {
		if i := firstSince(steps, op); i >= 0 && project.Contains(root, path) && steps[i].Before.Kind != version.Absent {
			s.files[path] = slices.Insert(steps, i, madeBy(op, path, steps[i].Before))
		}
	}
}

// addCheckout gives the other paths in the worktree that step, from what is on disk.
func (p *Plan) addCheckout(ctx context.Context, s *selection, op *history.Operation, root string) error {
	if own, common := project.GitDirs(root); own == common {
		return nil
	}
	differs := differing(ctx, root)
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		step := madeBy(op, path, version.State{})
		if entry.IsDir() && p.judge.InFolder(path) {
			step.Before.Kind, step.After.Kind = version.Generated, version.Opaque
			s.files[path] = []history.Step{step}
			return fs.SkipDir
		}
		if firstSince(s.files[path], op) >= 0 {
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if version.Nearest(differs, path) != "" && !entry.IsDir() && info.ModTime().UnixMicro() > op.Ended {
			step.Doubt = "it has been written since " + op.ID + " added this worktree"
		}
		step.After, err = version.Identify(path, info.Size())
		s.files[path] = append(s.files[path], step)
		return err
	})
}

// differing returns the files and folders of a worktree that are not as git would check them out. If git cannot tell, that is all of it.
func differing(ctx context.Context, root string) map[string]bool {
	arguments := strings.Fields("status --porcelain -z --no-renames --ignored -unormal")
	status, err := gitcmd.Runner{Dir: root}.Output(ctx, arguments...)
	differs := map[string]bool{root: err != nil}
	for line := range strings.SplitSeq(string(status), "\x00") {
		if len(line) > len("XY ") {
			differs[filepath.Join(root, line[len("XY "):])] = true
		}
	}
	return differs
}

// breaksWorktree returns why a move needs git, or "". Git notes in its own files where a linked worktree is.
func breaksWorktree(mv *move) string {
	own, common := project.GitDirs(mv.from)
	if own == common || !slices.Contains(project.Worktrees(filepath.Dir(common)), mv.from) {
		return ""
	}
	return "git has noted that this worktree is at " + mv.from + ", and would lose it: move it with `git worktree move`"
}
