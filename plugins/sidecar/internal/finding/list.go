package finding

import (
	"cmp"
	"slices"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/instructions"
)

// List gathers findings, and makes one of all the occurrences of a reference in a file.
type List struct {
	found []sidecar.Finding
	index map[string]int
}

// Add reports f at an offset in a file, unless its line is exempt. A replacement becomes an edit of the reference there.
func (l *List) Add(file *instructions.File, offset int, f sidecar.Finding) {
	if file.Exempts(offset) {
		return
	}
	f.File, f.Line = file.Path, file.LineAt(offset)
	if f.Replacement != "" {
		f.Edits = []sidecar.Edit{{Start: offset, End: offset + len(f.Reference), Text: f.Replacement}}
	}
	l.Put(f)
}

// Put reports a finding that has its place. One without an id gets that of its reference.
func (l *List) Put(f sidecar.Finding) {
	f.ID = cmp.Or(f.ID, NewID(string(f.Category), f.File, f.Reference))
	i, seen := l.index[f.ID]
	if !seen {
		if l.index == nil {
			l.index = map[string]int{}
		}
		l.index[f.ID], l.found = len(l.found), append(l.found, f)
		return
	}
	kept := &l.found[i]
	if compare(f, *kept) < 0 {
		f, *kept = *kept, f
	}
	kept.Line = min(kept.Line, f.Line)
	for _, edit := range f.Edits {
		if !slices.ContainsFunc(kept.Edits, func(other sidecar.Edit) bool { return other.Start == edit.Start }) {
			kept.Edits = append(kept.Edits, edit)
		}
	}
}

// Has reports whether a finding with this id is in the list.
func (l *List) Has(id string) bool {
	_, ok := l.index[id]
	return ok
}

// Sorted returns the findings in the order of [Sort].
func (l *List) Sorted() []sidecar.Finding { return slices.SortedFunc(slices.Values(l.found), compare) }
