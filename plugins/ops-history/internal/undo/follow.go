package undo

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk/project"
)

// stray is a path of the rollback that is no longer where its last step left it.
type stray struct {
	steps []history.Step
	// at is where it has been followed to, and moved is when it got there.
	at    string
	moved int64
	// doubt is set if what was renamed is something that the operations made.
	doubt string
	// seen says that a later operation has a change of it.
	seen bool
}

// followRenames hands the steps of each path that has been renamed since to the path that it has now, so
// that the change is taken out there and the rename stays. It returns the new paths by the old ones.
func (e *Engine) followRenames(ctx context.Context, request Request, s *selection) (map[string]string, error) {
	strays := s.strays()
	if len(strays) == 0 {
		return nil, nil
	}
	later, err := e.operationsSince(ctx, request)
	if err != nil {
		return nil, err
	}
	for _, op := range later {
		changes, err := e.Index.Changes(ctx, &op)
		if err != nil {
			return nil, err
		}
		found := newRenames(&op, changes)
		for _, stray := range strays {
			if stray.steps[len(stray.steps)-1].Op.At < op.At {
				e.follow(ctx, s, stray, found)
			}
		}
	}
	renamed := map[string]string{}
	for _, path := range slices.Sorted(maps.Keys(strays)) {
		if strays[path].at != path && s.relocate(path, strays[path]) {
			renamed[path] = strays[path].at
		}
	}
	return renamed, nil
}

// strays returns the paths that are gone although their last step left something, and the deleted
// ones whose folder is gone. Those that the operations themselves moved are the concern of [mover].
func (s *selection) strays() map[string]*stray {
	gone := map[string]bool{}
	var isStray func(path string) bool
	isStray = func(path string) bool {
		steps := s.files[path]
		if steps == nil || !deletes(steps[len(steps)-1]) {
			return version.IsGone(path)
		}
		dir := filepath.Dir(path)
		if _, known := gone[dir]; !known {
			gone[dir] = isStray(dir)
		}
		return gone[dir]
	}
	strays := map[string]*stray{}
	for path, steps := range s.files {
		if filepath.IsAbs(path) && isStray(path) && !s.trail.movedAway(path) && s.trail.origin(path).path == path {
			strays[path] = &stray{steps: steps, at: path}
		}
	}
	return strays
}

func deletes(step history.Step) bool {
	return step.After.Kind == version.Absent || step.Kind == version.Delete
}

// operationsSince returns what may have renamed a request's files, oldest first. That leaves
// out rollbacks, which remove one file and bring back another that is like it without any rename.
func (e *Engine) operationsSince(ctx context.Context, request Request) ([]history.Operation, error) {
	// What the user has done since the last command has not been recorded yet.
	if root := request.Roots[0]; e.Capturing && !e.scanned && project.Scannable(root) == nil && isRealFolder(root) {
		e.scanned = true
		if err := errors.Join(e.Store.Snapshot(ctx, e.Limits, root), e.Index.Import(ctx, e.Store)); err != nil {
			return nil, err
		}
	}
	own := map[int64]bool{}
	for _, op := range request.Operations {
		own[op.N] = true
	}
	later, err := e.Index.Since(ctx, history.Scope{Projects: request.Roots}, request.Operations[0].At, 0)
	return slices.DeleteFunc(later, func(op history.Operation) bool { return own[op.N] || !op.Changed || op.Tool == capture.Rollback }), err
}

// renames is what shows the renames of one operation.
type renames struct {
	leg
	// byContent has the files that it made by their hashes, and fresh those of them that are no copy of one that it deleted.
	byContent map[version.Hash][]history.Change
	fresh     []history.Change
}

func newRenames(op *history.Operation, changes []history.Change) renames {
	r := renames{leg: newLeg(op, changes), byContent: map[version.Hash][]history.Change{}}
	deleted := map[version.Hash]bool{}
	for _, change := range changes {
		if change.Kind == version.Delete {
			deleted[change.Before.Hash] = true
		}
		if change.Kind == version.Create && change.After.Read() && change.After.Size > 0 {
			r.fresh = append(r.fresh, change)
			r.byContent[change.After.Hash] = append(r.byContent[change.After.Hash], change)
		}
	}
	r.fresh = slices.DeleteFunc(r.fresh, func(change history.Change) bool { return deleted[change.After.Hash] })
	return r
}

// movedFolder returns the two ends of the move that took a path along, or nothing.
func (r renames) movedFolder(path string) (from, to string) {
	for at := range version.Above(path) {
		// A folder that only went along with the one above it was not renamed itself.
		if there := r.left[at]; there != "" && (from == "" || to == there+from[len(at):]) {
			from, to = at, there
		}
	}
	if from != "" && r.changes[path] != nil && r.changes[to+path[len(from):]] == nil {
		return "", "" // It did not arrive with its folder, so it has been renamed itself too.
	}
	return from, to
}

// follow takes a stray through one later operation.
func (e *Engine) follow(ctx context.Context, s *selection, stray *stray, r renames) {
	from, to := r.movedFolder(stray.at)
	last, change := stray.steps[len(stray.steps)-1], r.changes[stray.at]
	switch {
	case from != "", deletes(last):
	case change != nil && change.Kind == version.Delete:
		from, to = stray.at, r.copyOf(stray.at, change.Before)
		if to == "" && r.byContent[change.Before.Hash] == nil {
			to = e.MostSimilar(ctx, change.Before, r.fresh, func(c history.Change) version.State { return c.After })
		}
	case change == nil && !stray.seen && r.op.Tool == capture.Outside:
		// No scan has seen a file that an edit made and that was renamed at once.
		from, to = stray.at, r.copyOf(stray.at, last.After)
	}
	stray.seen = stray.seen || change != nil
	if to == "" {
		return
	}
	if steps := s.files[from]; steps != nil && (steps[0].Kind == version.Create || steps[0].Before.Kind == version.Absent) {
		stray.doubt = steps[0].Op.ID + " made it as " + from + ", and it has been renamed since"
	}
	stray.at = to + stray.at[len(from):]
	stray.moved = r.op.At
	stray.seen = true
}

// copyOf returns the file that the operation made with a content, or "". Of several, only one with the same name counts.
func (r renames) copyOf(path string, content version.State) string {
	copies := r.byContent[content.Hash]
	if len(copies) > 1 {
		copies = slices.DeleteFunc(slices.Clone(copies), func(c history.Change) bool { return filepath.Base(c.Path) != filepath.Base(path) })
	}
	if len(copies) != 1 {
		return ""
	}
	return copies[0].Path
}

// relocate moves a stray's steps to the path that it was followed to, and reports whether that is still its place.
func (s *selection) relocate(path string, stray *stray) bool {
	steps, there := slices.Clone(stray.steps), s.files[stray.at]
	last := &steps[len(steps)-1]
	switch {
	case slices.ContainsFunc(there, func(step history.Step) bool { return step.Path == stray.at && step.Op.At < stray.moved }):
		return false // That path has a past of its own among the operations.
	case len(there) == 0 && !deletes(*last) && version.IsGone(stray.at):
		return false
	case deletes(*last) && version.IsGone(filepath.Dir(stray.at)) && s.files[filepath.Dir(stray.at)] == nil:
		return false
	}
	change := *last.Change
	change.Doubt = cmp.Or(change.Doubt, stray.doubt)
	last.Change = &change
	s.files[stray.at] = append(steps, there...)
	slices.SortStableFunc(s.files[stray.at], func(a, b history.Step) int { return cmp.Compare(a.Op.At, b.Op.At) })
	delete(s.files, path)
	return true
}

// noteRenames names the files that are written under another name than the operations knew.
func (p *Plan) noteRenames(renamed map[string]string) {
	var names []string
	for old, path := range renamed {
		if f := p.file(path); planned(f) && !f.IsFolder() {
			names = append(names, wording.Relative(p.Roots[0], old)+" is now "+wording.Relative(p.Roots[0], path))
		}
	}
	if len(names) > 0 {
		p.Notes = append(p.Notes, "Renamed since, and taken back under the new name: "+wording.Some(names)+".")
	}
}
