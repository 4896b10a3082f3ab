package past

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/diff"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/version"
)

// Net is what some operations did to one file, all told.
type Net struct {
	Path string
	// Kind is one of version's types of change.
	Kind string
	// Steps are oldest first.
	Steps []history.Step
	// Before and After are unknown if only a transcript has the steps, until [Reader.Resolve] works them out.
	Before, After Version
	// Mixed says that it includes what someone else changed between the steps.
	Mixed bool
}

// Known reports whether the bytes of both sides are proved.
func (n *Net) Known() bool {
	return n.Before.Complete() && n.After.Complete() && n.Before.Doubt == "" && n.After.Doubt == ""
}

func (n *Net) captured() bool {
	return !slices.ContainsFunc(n.Steps, func(step history.Step) bool { return step.Evidence != history.Captured })
}

// Nets returns the files that operations, which are oldest first, left changed, in the order of their paths. It reads no content.
func (r *Reader) Nets(ctx context.Context, operations []history.Operation, pattern history.Pattern) ([]*Net, error) {
	byPath := map[string][]history.Step{}
	for i := range operations {
		op := &operations[i]
		changes, err := r.Index.Changes(ctx, op)
		if err != nil {
			return nil, err
		}
		for j, change := range changes {
			if change.Kind != "" && (pattern.Text == "" || pattern.Names(op.Project, change.Path)) {
				byPath[change.Path] = append(byPath[change.Path], history.Step{Op: op, Change: &changes[j]})
			}
		}
	}
	var nets []*Net
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		n := &Net{Path: path, Steps: byPath[path]}
		first, last := n.Steps[0], n.Steps[len(n.Steps)-1]
		switch made, gone := first.Kind == version.Create, last.Kind == version.Delete; {
		case n.captured():
			n.Before.State, n.After.State = first.Before, last.After
			n.Kind = version.Change{Before: first.Before, After: last.After}.Type()
		case made && gone:
		case made:
			n.Kind = version.Create
		case gone:
			n.Kind = version.Delete
		default:
			n.Kind = version.Update
		}
		if n.Kind != "" {
			nets = append(nets, n)
		}
	}
	return nets, nil
}

// Separate leaves out of a net change what others changed between its steps, or marks it as mixed.
func (r *Reader) Separate(ctx context.Context, n *Net) error {
	for i := 1; i < len(n.Steps) && n.captured(); i++ {
		if n.Steps[i].Before != n.Steps[i-1].After {
			before, clean, err := r.Without(ctx, n.After, n.Steps)
			n.Mixed = !clean
			if clean {
				n.Before = before
			}
			return err
		}
	}
	return nil
}

// Resolve works out both sides of a net change that was not captured, as far as they can be known. disk is the file as it is now.
func (r *Reader) Resolve(ctx context.Context, n *Net, disk Version) error {
	if n.captured() {
		return nil
	}
	all, err := r.Index.PathHistory(ctx, history.Scope{}, n.Path)
	place := func(own history.Step) int {
		return slices.IndexFunc(all, func(step history.Step) bool { return step.Op.N == own.Op.N })
	}
	first, last := place(n.Steps[0]), place(n.Steps[len(n.Steps)-1])
	if first < 0 || last < first {
		return err
	}
	after, err := r.Around(ctx, all, last, true, disk)
	if err != nil {
		return err
	}
	before, err := r.Rewind(ctx, after.Version, n.Steps)
	if before.Conflict == "" {
		n.Before, n.After = before.Version, after.Version
	}
	return err
}

// NetDiff returns a net change as a unified diff. If its sides are not known, that is the diff of each step in turn.
func (r *Reader) NetDiff(ctx context.Context, n *Net) (string, error) {
	if n.Known() || n.captured() {
		if unified, err := r.Compare(ctx, n.Path, n.Before, n.After); !errors.Is(err, capture.ErrGone) {
			return unified, err
		}
	}
	var diffs strings.Builder
	for _, step := range n.Steps {
		op := *step.Op
		if err := r.Index.Load(ctx, &op); err != nil {
			return "", err
		}
		unified, err := r.Diff(ctx, &op, *step.Change)
		if err != nil {
			return "", err
		}
		diffs.WriteString(unified)
	}
	return diffs.String(), nil
}

// Lines returns how many lines a net change adds and removes. A binary or very large file has none.
func (r *Reader) Lines(ctx context.Context, n *Net) (added, removed int, err error) {
	if n.Known() && max(n.Before.Size, n.After.Size) <= diff.MaxText {
		if before, after, err := r.contents(ctx, n.Before, n.After); err == nil {
			added, removed = diff.Measure(before, after)
			return added, removed, nil
		}
	}
	unified, err := r.NetDiff(ctx, n)
	added, removed = diff.Count(unified)
	return added, removed, err
}
