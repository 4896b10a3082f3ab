package capture

import (
	"context"
	"database/sql"
	"slices"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/version"
)

// rootState returns the state of the project's own folder, which no listing has, and reports whether there is one.
func (r *Record) rootState() (version.State, bool) {
	if r.named() {
		return version.State{}, false
	}
	state, _, _ := version.Observe(r.root, 0) // What cannot be looked at is no folder.
	return state, state.Kind == version.Folder
}

// saveOpen saves a command that is about to run, with the first half of a change to the project's own folder.
func (r *Record) saveOpen(ctx context.Context, tx *sql.Tx) error {
	open := *r
	if state, exists := r.rootState(); exists {
		open.Changes = []version.Change{{Path: r.root, Before: state}}
	}
	return open.save(ctx, tx)
}

// addRootMode completes that change, if the folder's mode is not what it was.
func (r *Record) addRootMode(ctx context.Context, tx *sql.Tx) error {
	after, exists := r.rootState()
	if !exists || r.Refused || slices.ContainsFunc(r.Changes, func(c version.Change) bool { return c.Path == r.root }) {
		return nil
	}
	before, err := rows.First(ctx, tx, rows.Value[version.State], `SELECT before FROM changes WHERE capture = ? AND path = ?`, r.key, r.root)
	if before != nil && *before != after {
		r.Changes = append(r.Changes, version.Change{Path: r.root, Before: *before, After: after})
	}
	return err
}
