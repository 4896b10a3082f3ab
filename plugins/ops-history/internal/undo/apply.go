package undo

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/version"
)

// Apply carries out a plan that is not blocked, as a new operation of a session,
// and returns its id. Both versions of every file, and then a journal, are on
// disk before the first file is touched: see [Engine.Recover].
func (e *Engine) Apply(ctx context.Context, plan *Plan, session, subject string) (string, error) {
	root := plan.Roots[0]
	unlock, err := e.Store.Lock(ctx, root)
	if err != nil {
		return "", err
	}
	defer unlock()
	if err := e.keep(ctx, plan); err != nil {
		return "", fmt.Errorf("nothing was changed: %w", err)
	}
	record := &capture.Record{
		ID: capture.NewID(capture.Rollback), Tool: capture.Rollback, Root: root, Cwd: root, Session: session, Subject: subject,
		Started: time.Now().UnixMicro(), Watched: true, Head: capture.ReadHead(ctx, root), Changes: plan.Changes(),
	}
	if err := e.Store.Save(ctx, record); err != nil {
		return "", fmt.Errorf("nothing was changed: %w", err)
	}
	// From here on, stopping half way would be worse than finishing.
	return record.ID, e.finish(context.WithoutCancel(ctx), record, workOf(record.Changes))
}

func (e *Engine) keep(ctx context.Context, plan *Plan) error {
	keeper := e.Store.Keeper()
	for _, f := range plan.Files {
		if !f.Writes() {
			continue
		}
		if f.Target.Text != nil {
			if err := keeper.Keep(ctx, f.Target.State, []byte(*f.Target.Text)); err != nil {
				return err
			}
		}
		if f.Current.Inode != 0 {
			continue // it is moved, not overwritten
		}
		state, content, err := plan.Twins.Observe(f.Root, f.Path, e.FileSize)
		if err != nil {
			return err
		}
		if state != f.Current {
			return changedMeanwhile(f.Path)
		}
		if err := keeper.Keep(ctx, state, content); err != nil {
			return err
		}
	}
	return keeper.Flush(ctx)
}

func changedMeanwhile(path string) error {
	return fmt.Errorf("%s has just changed: preview the rollback again", path)
}

// finish makes the changes that are still to do and ends the record. If it
// cannot, it takes back all of the record's changes and discards it.
func (e *Engine) finish(ctx context.Context, record *capture.Record, todo work) error {
	w := newWriter(e.Store, record)
	defer w.close()
	failure := w.write(ctx, todo)
	if failure == nil {
		ended := *record
		ended.Ended = time.Now().UnixMicro()
		if failure = e.Store.Save(ctx, &ended); failure == nil {
			return nil
		}
	}
	back, _ := w.remaining(w.all.inverse())
	if err := w.write(ctx, back); err != nil {
		return fmt.Errorf("the rollback stopped half way (%w) and could not be taken back (%w). "+
			"Every version is kept: mend the cause, and the next call of this plugin finishes it", failure, err)
	}
	return errors.Join(fmt.Errorf("nothing was changed: %w", failure), e.Store.Discard(ctx, record.ID))
}

// Recover deals with the rollbacks whose process died, in one project or, if root
// is empty, in all. One that had touched no file is dropped, and any other is finished.
func (e *Engine) Recover(ctx context.Context, root string) error {
	records, err := e.Store.Unfinished(ctx)
	for _, record := range records {
		if root == "" || root == record.Root {
			err = errors.Join(err, e.recover(ctx, record.Root, record.ID))
		}
	}
	return err
}

func (e *Engine) recover(ctx context.Context, root, id string) error {
	unlock, err := e.Store.Lock(ctx, root)
	if err != nil {
		return err
	}
	defer unlock()
	records, err := e.Store.Unfinished(ctx) // its process may only have been slow
	i := slices.IndexFunc(records, func(r capture.Record) bool { return r.ID == id })
	if i < 0 {
		return err
	}
	ctx, record := context.WithoutCancel(ctx), &records[i]
	w := newWriter(e.Store, record)
	defer w.close()
	w.removeStaged(record.Changes)
	todo, foreign := w.remaining(w.all)
	if w.untouched(todo, foreign) {
		return e.Store.Discard(ctx, id)
	}
	record.Notes = "The rollback was interrupted, and was finished later.\n"
	if len(foreign) > 0 {
		record.Notes += "Left alone, having been changed meanwhile: " + capture.Some(foreign) + ".\n"
		record.Changes = slices.DeleteFunc(record.Changes, func(c version.Change) bool { return slices.Contains(foreign, c.Path) })
	}
	if err := e.finish(ctx, record, todo); err != nil {
		return fmt.Errorf("finish the interrupted %s: %w", id, err)
	}
	return nil
}

// untouched reports whether what remains, with what is foreign, is all that there was to do.
func (w *writer) untouched(todo work, foreign []string) bool {
	waiting := map[version.Change]bool{}
	for _, change := range todo.changes {
		waiting[change] = true
	}
	return !slices.ContainsFunc(w.all.changes, func(c version.Change) bool { return !waiting[c] && !slices.Contains(foreign, c.Path) }) &&
		!slices.ContainsFunc(todo.renames, func(r rename) bool { return w.where(r) != r.from })
}

// remaining returns what is left of work that was begun, starting from
// what is on disk, and the paths that someone else has changed.
func (w *writer) remaining(all work) (todo work, foreign []string) {
	for _, r := range all.renames {
		if w.where(r) == "" {
			foreign = append(foreign, r.from, r.to)
		} else {
			todo.renames = append(todo.renames, r)
		}
	}
	for _, change := range all.changes {
		state, err := w.observe(change.Path, math.MaxInt32)
		// A folder passes through other modes, and a path that changes its kind is absent for a moment.
		folder := change.Before.Kind == version.Folder || change.After.Kind == version.Folder
		switch {
		case err == nil && state == change.After && !readOnly(state):
		case err == nil && (state == change.Before || folder && (state.Kind == version.Folder || state.Kind == version.Absent)):
			change.Before = state
			todo.changes = append(todo.changes, change)
		default:
			foreign = append(foreign, change.Path)
		}
	}
	return todo, foreign
}
