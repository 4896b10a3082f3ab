package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk/project"
)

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
		if explained[op.Project] || !withFiles[op.N] && !withGit[op.N] || !slices.Contains(p.Roots, op.Project) {
			continue
		}
		// Once an operation has changed git's state, later ones may well have seen HEAD somewhere else.
		if explained[op.Project] = withGit[op.N]; len(withFiles) == 0 {
			continue
		}
		if _, known := heads[op.Project]; !known {
			heads[op.Project] = capture.ReadHead(ctx, op.Project)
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
func (p *Plan) noteNestedHeads(steps stepLists) {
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
		if own, _ := project.GitDirs(dir); own != "" && !restored {
			if log, err := os.Stat(filepath.Join(own, "logs", "HEAD")); err == nil && log.ModTime().UnixMicro() > at {
				moved = append(moved, dir)
			}
		}
	}
	if len(moved) > 0 {
		p.Notes = append(p.Notes, "git's HEAD has moved in "+wording.Some(moved)+", and stays as it is: only working files change.")
	}
}

// checkUnseen stops a rollback that would leave whatever an uncaptured command did.
func (p *Plan) checkUnseen() {
	var ids []string
	for _, op := range p.Operations {
		if !op.Changed && p.Pattern.Text == "" && op.Unseen() {
			ids = append(ids, op.ID)
		}
	}
	if len(ids) > 0 && slices.ContainsFunc(p.Operations, func(op history.Operation) bool { return op.Changed }) {
		p.block("what "+wording.Some(ids)+" changed was not captured", "pick the files to take back with filePath")
	}
}

// block stops the whole rollback, unless it is forced.
func (p *Plan) block(reason, advice string) {
	if p.Force {
		p.Notes = append(p.Notes, "Forced, although "+reason+".")
	} else {
		p.Blocker = strings.TrimPrefix(p.Blocker+"; "+reason+": "+advice, "; ")
	}
}

// addGaps says once what the operations' captures did not cover, and what else changed meanwhile.
func (e *Engine) addGaps(ctx context.Context, p *Plan) error {
	var order []string
	ids := map[string][]string{}
	for _, op := range p.Operations {
		if !op.Watched {
			if err := e.Index.Load(ctx, &op); err != nil {
				return err
			}
		}
		gaps, err := e.Index.Gaps(ctx, &op)
		if err != nil {
			return err
		}
		for _, gap := range gaps {
			if ids[gap] == nil {
				order = append(order, gap)
			}
			ids[gap] = append(ids[gap], op.ID)
		}
	}
	for _, gap := range order {
		if len(p.Operations) > 1 && len(ids[gap]) == 1 {
			gap += " (" + ids[gap][0] + ")"
		} else if len(p.Operations) > 1 {
			gap += fmt.Sprintf(" (%s and %d more)", ids[gap][0], len(ids[gap])-1)
		}
		p.Notes = append(p.Notes, gap)
	}
	return e.noteOutside(ctx, p)
}

// noteOutside names what has changed meanwhile that no operation did.
func (e *Engine) noteOutside(ctx context.Context, p *Plan) error {
	if len(p.Operations) == 0 {
		return nil
	}
	outside, err := e.Index.OutsideSince(ctx, p.Roots, p.Operations[0].At+1, 5)
	var ids, files []string
	for _, op := range outside {
		some, total, filesErr := e.Index.Files(ctx, &op, 7)
		err = errors.Join(err, filesErr)
		// A file that is written whole keeps nothing of such a change.
		isListed := len(some) == total && total > 0
		some = slices.DeleteFunc(some, func(file history.Change) bool {
			f := p.file(file.Path)
			return f != nil && f.Writes() && f.Action != Merge || slices.Contains(p.databases, file.Path)
		})
		if isListed && len(some) == 0 {
			continue
		}
		for _, file := range some {
			files = append(files, strings.TrimPrefix(file.Path, op.Project+"/"))
		}
		ids = append(ids, op.ID)
	}
	if slices.Sort(files); len(ids) > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("Changed by you or by another program, and not taken back: %s. See %s.",
			wording.Some(slices.Compact(files)), strings.Join(ids, ", ")))
	}
	return err
}
