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

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/sdk/project"
)

// checkHead compares git's HEAD with where it stood before the operations.
func (p *Plan) checkHead(ctx context.Context, steps map[string][]history.Step) {
	ops := map[int64]history.Operation{}
	for _, list := range steps {
		for _, step := range list {
			ops[step.Op.N] = step.Op
		}
	}
	heads := map[string]capture.Head{}
	var moved string
	for _, op := range slices.SortedFunc(maps.Values(ops), func(a, b history.Operation) int { return cmp.Compare(b.At, a.At) }) {
		if _, known := heads[op.Project]; !known && slices.Contains(p.Roots, op.Project) {
			heads[op.Project] = capture.ReadHead(ctx, op.Project)
		}
		now := heads[op.Project]
		if op.Branch != "" && now.Branch != "" && op.Branch != now.Branch {
			p.Blocker = fmt.Sprintf("git was on the branch %s before %s and is now on %s: switch back first", op.Branch, op.ID, now.Branch)
		}
		if op.Head != "" && now.Commit != "" && op.Head != now.Commit {
			moved = fmt.Sprintf("git's HEAD has moved from %s to %s. Only working files change: HEAD and the index stay as they are.", op.Head, now.Commit)
		}
	}
	if moved != "" {
		p.Notes = append(p.Notes, moved)
	}
	if p.Force && p.Blocker != "" {
		p.Notes, p.Blocker = append(p.Notes, "Forced, although "+strings.TrimSuffix(p.Blocker, ": switch back first")+"."), ""
	}
}

// noteNestedHeads names the submodules and nested repositories whose HEAD has moved
// since an operation changed their files. No capture has their commits, but git logs each move.
func (p *Plan) noteNestedHeads(steps map[string][]history.Step) {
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
		if own, _ := project.GitDirs(dir); own != "" {
			if log, err := os.Stat(filepath.Join(own, "logs", "HEAD")); err == nil && log.ModTime().UnixMicro() > at {
				moved = append(moved, dir)
			}
		}
	}
	if len(moved) > 0 {
		p.Notes = append(p.Notes, "git's HEAD has moved in "+capture.Some(moved)+", and stays as it is: only working files change.")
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
	if len(p.Operations) == 0 {
		return nil
	}
	outside, err := e.Index.OutsideSince(ctx, p.Roots, p.Operations[0].At+1, 5)
	var found []string
	for _, op := range outside {
		found = append(found, op.ID)
	}
	if len(found) > 0 {
		p.Notes = append(p.Notes, "Files have also changed outside any recorded operation, which is not taken back: see "+strings.Join(found, ", ")+".")
	}
	return err
}
