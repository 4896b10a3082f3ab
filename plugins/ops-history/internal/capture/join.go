package capture

import (
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/version"
)

// join makes one record of the rows of an operation, the first of which is its project's.
// A place that a command could change and that was not watched becomes a change that says so.
func join(parts []Record) Record {
	whole := parts[0]
	if len(parts) == 1 {
		return whole
	}
	whole.Changes, whole.Notes = nil, ""
	whole.Watched = slices.ContainsFunc(parts, func(part Record) bool { return part.Watched && part.Ended != 0 })
	index := map[string]int{}
	add := func(change version.Change) {
		i, seen := index[change.Path]
		if !seen {
			index[change.Path], whole.Changes = len(whole.Changes), append(whole.Changes, change)
		} else if !whole.Changes[i].Before.Complete() && change.Before.Complete() {
			whole.Changes[i] = change
		}
	}
	for _, part := range parts {
		whole.Started = min(whole.Started, part.Started)
		whole.Ended = max(whole.Ended, part.Ended)
		switch {
		case part.Watched && part.Ended != 0:
			whole.Notes += part.Notes
			for _, change := range part.Changes {
				add(change)
			}
		case !whole.Watched:
			whole.Notes += part.Notes
		default:
			if gap, found := part.gap(); found {
				add(gap)
			}
		}
	}
	changes := make([]*version.Change, len(whole.Changes))
	for i := range changes {
		changes[i] = &whole.Changes[i]
	}
	ClearMovesAmong(changes)
	return whole
}

// gap returns the change that stands for a row which was not watched, or is not finished.
// There is none if all that the command changes there was captured by name.
func (r *Record) gap() (gap version.Change, found bool) {
	unknown := version.State{Kind: version.Uncaptured}
	gap = version.Change{Path: r.root, Before: unknown, After: unknown, Doubt: "the hook after the command has not looked at it yet"}
	if !r.Watched {
		gap.Doubt = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(r.Notes), NotCaptured), ".")
	}
	if r.named() {
		gap.Path = r.Cwd
		return gap, true
	}
	return gap, r.Watched || !r.parse().Understood
}

// ClearMovesAmong takes the doubt from what was moved in from a place that is not captured, if another of
// the changes took it from one that is. They are those of a command's places, or of commands that go back together.
func ClearMovesAmong(changes []*version.Change) {
	var arrivals []*version.Change
	for _, change := range changes {
		if change.Doubt == movedIn {
			arrivals = append(arrivals, change)
		}
	}
	if len(arrivals) == 0 {
		return
	}
	left, leftSizes, leftRepository := map[version.Hash]bool{}, map[int64]bool{}, false
	for _, change := range changes {
		leftRepository = leftRepository || change.Before.Kind == version.Repository
		if change.Before.Read() && change.Before != change.After {
			left[change.Before.Hash] = true
			leftSizes[change.Before.Size] = leftSizes[change.Before.Size] || change.Type() == version.Delete
		}
	}
	for _, change := range arrivals {
		after := change.After
		sameRepository := after.Kind == version.Repository && leftRepository
		sameSize := after.Kind == version.File && !after.Read() && leftSizes[after.Size]
		if left[after.Hash] || sameRepository || sameSize {
			change.Doubt = ""
		}
	}
}
