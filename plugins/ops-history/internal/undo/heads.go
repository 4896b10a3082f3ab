package undo

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/gitstate"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk/project"
)

// checkedOutElsewhere describes the branches that would move under a worktree in which the operations did not run.
func (e *Engine) checkedOutElsewhere(ctx context.Context, p *Plan, r *Repository) (conflicts []string) {
	if _, err := os.Stat(filepath.Join(r.source.Dir, "worktrees")); err != nil || r.intent == Create {
		return nil
	}
	places, _ := r.source.CheckedOut(ctx) // Git has just read this repository.
	for _, change := range r.Changes {
		place := places[change.Item]
		ranThere := func(step history.Step) bool {
			return step.Op.Project == place || slices.ContainsFunc(commandOf(step.Op).Dirs,
				func(dir string) bool { return project.Root(dir) == place })
		}
		marker := p.file(filepath.Join(place, ".git"))
		goes := p.removes[place] || planned(marker) && marker.Target.Kind == version.Absent
		if place == "" || place == r.Worktree || goes {
			continue
		}
		losesBranch := change.After == "" && !p.switchesBack[place]
		if losesBranch || !slices.ContainsFunc(e.withUndone(ctx, r.steps[change.Item]), ranThere) {
			conflicts = append(conflicts, gitstate.Label(change.Item)+" (it is checked out in "+place+")")
		}
	}
	return conflicts
}

// withUndone adds to some steps of an item those that the rollbacks among them took back. A rollback acts where they did.
func (e *Engine) withUndone(ctx context.Context, steps []history.Step) []history.Step {
	all := slices.Clone(steps)
	for _, step := range steps {
		if step.Op.Tool != capture.Rollback {
			continue
		}
		earlier, _ := e.Index.PathHistory(ctx, history.Scope{Until: step.Op.At}, step.Path) // Without them, the branch blocks.
		for _, undone := range earlier {
			if undone.Op.Tool == transcript.Bash && (undone.After == step.Before || undone.After == step.After) {
				all = append(all, undone)
			}
		}
	}
	return all
}

// firstOperation returns the earliest of those that changed the repository.
func (r *Repository) firstOperation() (first *history.Operation) {
	for _, steps := range r.steps {
		if op := steps[0].Op; first == nil || op.At < first.At {
			first = op
		}
	}
	return first
}

// checkWorktree notes where the rollback leaves HEAD in the worktrees of a repository. An index or a
// HEAD that goes back while the commit under it has moved on would show that commit as undone.
func (p *Plan) checkWorktree(ctx context.Context, r *Repository) {
	if !r.wanted() || r.intent == Delete {
		return
	}
	if r.intent == Create && r.source.Linked() {
		// Its HEAD comes back with it. Git cannot read that from the copy, which is apart from the branches.
		p.heads[r.Worktree] = capture.Head{}
		return
	}
	first := r.firstOperation()
	own, common := r.source.Dir, r.source.Dir
	if r.Worktree != first.Project {
		if own, common = project.GitDirs(first.Project); own == "" || project.Resolve(common) != r.Dir {
			return
		}
	} else if r.source.Linked() {
		_, common = project.GitDirs(first.Project)
	}
	changes := p.restoredIn(own, common)
	if r.intent == Create {
		changes = append(changes, r.Changes...)
	}
	p.heads[first.Project] = headAfter(ctx, own, changes)
	commit := p.heads[first.Project].Commit
	dependsOnHead := slices.ContainsFunc(r.Changes, func(c gitstate.Change) bool {
		return c.Item == gitstate.Head || strings.HasPrefix(c.Item, gitstate.Index)
	})
	if dependsOnHead && first.Head != "" && first.Head != commit && r.Reason == "" {
		p.decide(&r.Verdict, r.intent, fmt.Sprintf("HEAD was at %.7s before %s, and has since been moved to %.7s",
			first.Head, first.ID, commit))
	}
}

// restoredIn returns what the rollback changes in a worktree's own git folder and in that of its repository.
func (p *Plan) restoredIn(own, common string) (changes []gitstate.Change) {
	for _, r := range p.Repositories {
		if r.intent == Restore && (r.Dir == project.Resolve(own) || r.Dir == project.Resolve(common)) {
			changes = append(changes, r.Changes...)
		}
	}
	return changes
}

// headAfter returns where some changes leave the HEAD of a git folder.
func headAfter(ctx context.Context, own string, changes []gitstate.Change) capture.Head {
	branch, commit := itemsAfter(ctx, gitstate.Folder{Dir: own}, changes, gitstate.Head, gitstate.Stash).Resolve()
	return capture.Head{Branch: cmp.Or(branch, capture.Detached), Commit: commit}
}

// headOf returns where the rollback leaves HEAD in a worktree that an operation may have changed from another one.
func (p *Plan) headOf(ctx context.Context, worktree string) capture.Head {
	own, common := project.GitDirs(worktree)
	if changes := p.restoredIn(own, common); own != "" && len(changes) > 0 {
		return headAfter(ctx, own, changes)
	}
	return capture.ReadHead(ctx, worktree)
}

// headMovedSince reports whether the HEAD of an added worktree has left the place where the operations
// left it. A commit that has been undone since does not count. shared and own are the operations'
// steps in the repository and in the worktree's own git folder.
func (p *Plan) headMovedSince(ctx context.Context, worktree gitstate.Folder, shared, own stepLists) bool {
	log, err := os.Stat(filepath.Join(worktree.Dir, "logs", "HEAD"))
	if err != nil || log.ModTime().UnixMicro() <= p.Operations[len(p.Operations)-1].Ended {
		return false
	}
	leftAt, switched := worktree.HeadLog(ctx)
	head := capture.ReadHead(ctx, worktree.Worktree)
	steps := shared[gitstate.Branches+head.Branch]
	if head.Branch == capture.Detached {
		steps = own[gitstate.Head]
	}
	if len(steps) > 0 {
		leftAt = steps[len(steps)-1].After.Text
	}
	return switched || head.Commit == "" || head.Commit != leftAt
}

// involved returns the numbers of the operations that changed the plan's files, and of those that changed its repositories.
func (p *Plan) involved(steps selection) (withFiles, withGit map[int64]bool) {
	withFiles, withGit = map[int64]bool{}, map[int64]bool{}
	for _, list := range steps.files {
		// What was made and removed again, or changed and put back, is the same on every branch.
		if len(list) > 1 && list[0].Before.Complete() && list[0].Before == list[len(list)-1].After {
			continue
		}
		for _, step := range list {
			withFiles[step.Op.N] = true
		}
	}
	for _, r := range p.Repositories {
		for _, list := range r.steps {
			for _, step := range list {
				withGit[step.Op.N] = true
			}
		}
	}
	return withFiles, withGit
}

// checkHead compares where git's HEAD is going to be with where it stood before the operations.
func (p *Plan) checkHead(ctx context.Context, steps selection) {
	withFiles, withGit := p.involved(steps)
	heads, explained := maps.Clone(p.heads), map[string]bool{}
	var switched, moved string
	for _, op := range p.Operations {
		isInvolved := withFiles[op.N] || withGit[op.N]
		if explained[op.Project] || !isInvolved || !slices.Contains(p.Roots, op.Project) {
			continue
		}
		// Once an operation has changed git's state, later ones may well have seen HEAD somewhere else.
		explained[op.Project] = withGit[op.N]
		if len(withFiles) == 0 {
			continue
		}
		if _, known := heads[op.Project]; !known {
			heads[op.Project] = p.headOf(ctx, op.Project)
		}
		head := heads[op.Project]
		if op.Branch != "" && head.Branch != "" && op.Branch != head.Branch {
			switched = cmp.Or(switched, fmt.Sprintf("git was on the branch %s before %s and is now on %s", op.Branch, op.ID, head.Branch))
		}
		if op.Head != "" && head.Commit != "" && op.Head != head.Commit {
			moved = cmp.Or(moved, fmt.Sprintf("git's HEAD has moved from %s to %s, and stays there.", op.Head, head.Commit))
		}
	}
	if moved != "" {
		p.Notes = append(p.Notes, moved)
	}
	if switched != "" {
		p.block(switched, "switch back first")
	}
}

// noteNestedHeads names the submodules and nested repositories whose HEAD someone else has moved
// since an operation changed their files. Git logs each move.
func (p *Plan) noteNestedHeads(ctx context.Context, steps stepLists) {
	since := map[string]int64{}
	for _, f := range p.Files {
		if changes := steps[f.Path]; f.Writes() && len(changes) > 0 {
			for dir := filepath.Dir(f.Path); len(dir) > len(f.Root) && !slices.Contains(p.Roots, dir); dir = filepath.Dir(dir) {
				since[dir] = min(cmp.Or(since[dir], math.MaxInt64), changes[0].Op.At)
			}
		}
	}
	var moved []string
	for dir, at := range since {
		restored := slices.ContainsFunc(p.Repositories, func(r *Repository) bool { return r.Worktree == dir })
		if own, _ := project.GitDirs(dir); own != "" && !restored && hasMovedSince(ctx, own, time.UnixMicro(at)) {
			moved = append(moved, dir)
		}
	}
	if len(moved) > 0 {
		p.Notes = append(p.Notes, "git's HEAD has moved in "+wording.Some(moved)+", and stays as it is: only working files change.")
	}
}

// hasMovedSince reports whether the HEAD of a git folder is at another commit than it was. Git also logs a reset to where it is.
func hasMovedSince(ctx context.Context, gitFolder string, since time.Time) bool {
	log, err := os.Stat(filepath.Join(gitFolder, "logs", "HEAD"))
	if err != nil || !log.ModTime().After(since) {
		return false
	}
	visits := gitstate.Folder{Dir: gitFolder}.Visits(ctx)
	for i, visit := range visits {
		if i > 0 && visit.Second <= since.Unix() {
			return visit.Commit != visits[0].Commit
		}
	}
	return true
}
