package undo

import (
	"cmp"
	"maps"
	"slices"

	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/version"
)

// leg is what one operation changed, by path. left leads from where it moved something to where that went.
type leg struct {
	op      *history.Operation
	changes map[string]*history.Change
	left    map[string]string
}

// trail follows a path back through the moves of operations, which are oldest first.
type trail []leg

// newTrail returns the trail of operations with their changes. It is empty if they moved nothing.
func newTrail(operations []history.Operation, changes [][]history.Change) (t trail) {
	hasMove := func(list []history.Change) bool {
		return slices.ContainsFunc(list, func(change history.Change) bool { return change.From != "" })
	}
	if !slices.ContainsFunc(changes, hasMove) {
		return nil
	}
	for i := range operations {
		t = append(t, newLeg(&operations[i], changes[i]))
	}
	t.fillUnread()
	return t
}

// fillUnread gives a file that was moved unread the content that the next operation on it
// found at its new place. It can then be restored even if that operation destroyed it,
// or passed over if a tool makes it again.
func (t trail) fillUnread() {
	next := map[string]*history.Change{}
	for _, l := range slices.Backward(t) {
		for path, arrival := range l.changes {
			source, later := l.changes[arrival.From], next[path]
			if source == nil || later == nil || !source.Before.Unread() || source.Before.Size != later.Before.Size {
				continue
			}
			if later.Before.Kind == version.Generated {
				source.Before = later.Before
			} else if later.Before.Read() && source.Before.Kind == later.Before.Kind {
				source.Before.Hash, source.Before.Inode = later.Before.Hash, 0
			}
		}
		maps.Copy(next, l.changes)
	}
}

func newLeg(op *history.Operation, changes []history.Change) leg {
	l := leg{op: op, changes: make(map[string]*history.Change, len(changes)), left: map[string]string{}}
	for i, change := range changes {
		l.changes[change.Path] = &changes[i]
		if change.From != "" {
			l.left[change.From] = change.Path
		}
	}
	return l
}

// at returns the change of a path, or an empty one.
func (l leg) at(path string) version.Change {
	if change := l.changes[path]; change != nil {
		return change.Change
	}
	return version.Change{}
}

// origin is where something stood before a trail, or where it was made on the way.
type origin struct {
	path  string
	made  bool
	doubt string
	// rewritten says that an operation changed the file where it stood, before or after a move.
	rewritten bool
}

func (t trail) origin(path string) origin {
	o := origin{path: path}
	for _, l := range slices.Backward(t) {
		if own := l.at(o.path); own.From == "" {
			o.made = o.made || own.Before.Kind == version.Absent
			o.rewritten = o.rewritten || own.Type() == version.Update
		}
		for at := range version.Above(o.path) {
			change := l.at(at)
			if change.From != "" {
				o.path, o.doubt = change.From+o.path[len(at):], cmp.Or(o.doubt, change.Doubt)
				break
			}
			if change.After.Kind == version.Absent || l.left[at] != "" {
				o.made = true
				return o
			}
		}
	}
	return o
}

// before returns the part of the trail that comes before an operation.
func (t trail) before(op *history.Operation) trail {
	if i := slices.IndexFunc(t, func(l leg) bool { return l.op == op }); i >= 0 {
		return t[:i]
	}
	return t
}

// movedAway reports whether an operation moved a path, or a folder above it, somewhere else.
func (t trail) movedAway(path string) bool {
	return slices.ContainsFunc(t, func(l leg) bool { return version.Nearest(l.left, path) != "" })
}

// unread returns the paths at which the operations left something that they moved
// and that is not captured, or did not read.
func (t trail) unread() []string {
	var paths []string
	for _, l := range t {
		for path, change := range l.changes {
			if change.From != "" && change.After.Kind != version.Folder {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// carrier returns the id of an operation that moved an uncaptured folder, if the operation at index i
// changed a path in that folder. The move has no change for that path, so its steps cannot be followed.
func (t trail) carrier(i int, path string) string {
	for j, l := range t {
		if _, known := l.changes[path]; known || len(l.left) == 0 {
			continue
		}
		for at := range version.Above(path) {
			change := l.at(at)
			arrivedEarlier := j < i && change.From != "" && change.After.Kind == version.Opaque
			leftLater := j > i && l.left[at] != "" && change.Before.Kind == version.Opaque
			if arrivedEarlier || leftLater {
				return l.op.ID
			}
		}
	}
	return ""
}
