package undo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/inuse"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk/edit"
)

// Apply carries out a plan that is not blocked, as a new operation of a session,
// and returns its id. Both versions of every file, and then a journal, are on
// disk before the first file is touched: see [Engine.Recover].
func (e *Engine) Apply(ctx context.Context, plan *Plan, session, subject string) (string, error) {
	root := plan.Roots[0]
	unlock, err := edit.Lock(ctx, e.Store.RollbackLock(), time.Minute)
	if err != nil {
		return "", fmt.Errorf("another rollback is under way: %w", err)
	}
	defer unlock()
	if err := e.keep(ctx, plan); err != nil {
		return "", fmt.Errorf("nothing was changed: %w", err)
	}
	record := &capture.Record{
		ID: capture.NewID(capture.Rollback), Tool: capture.Rollback, Project: root, Cwd: root, Session: session, Subject: subject,
		Started: time.Now().UnixMicro(), Watched: true, Head: capture.ReadHead(ctx, root), Changes: plan.Changes(),
	}
	if err := e.Store.Save(ctx, record); err != nil {
		return "", fmt.Errorf("nothing was changed: %w", err)
	}
	// From here on, stopping half way would be worse than finishing.
	w := newWriter(e.Store, record)
	defer w.close()
	return record.ID, e.finish(context.WithoutCancel(ctx), w, record, w.all)
}

// keep stores both sides of all that the plan writes.
func (e *Engine) keep(ctx context.Context, plan *Plan) error {
	for path := range inuse.Open(ctx, plan.databases) {
		return fmt.Errorf("%s: %s", path, databaseOpen)
	}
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
			continue // It is moved, not overwritten.
		}
		state, err := plan.Twins.Identify(f.Root, f.Path, -1)
		if err == nil && state.HasContent() {
			state, err = keeper.KeepFile(ctx, f.Path)
		}
		if err != nil {
			return err
		}
		if state != f.Current {
			return changedMeanwhile(f.Path)
		}
	}
	return errors.Join(keeper.Flush(ctx), e.keepRepositories(ctx, plan))
}

func changedMeanwhile(path string) error {
	return fmt.Errorf("%s has just changed: preview the rollback again", path)
}

// finish makes the changes that are still to do and ends the record. If it
// cannot, it takes back all of the record's changes and discards it.
func (e *Engine) finish(ctx context.Context, w *writer, record *capture.Record, todo work) error {
	failure := w.write(ctx, todo)
	if failure == nil {
		ended := *record
		ended.Ended = time.Now().UnixMicro()
		if failure = e.Store.Save(ctx, &ended); failure == nil {
			return nil
		}
	}
	back, _ := w.remaining(ctx, w.all.inverse())
	if err := w.write(ctx, back); err != nil {
		return fmt.Errorf("the rollback stopped half way (%w) and could not be taken back (%w). "+
			"Every version is kept: mend the cause, and the next call of this plugin finishes it", failure, err)
	}
	return errors.Join(fmt.Errorf("nothing was changed: %w", failure), e.Store.Discard(ctx, record.ID))
}

// Recover deals with the rollbacks whose process died. One that had touched nothing is dropped,
// and any other is finished from where it stopped. It leaves them to a process that is at work on one.
func (e *Engine) Recover(ctx context.Context) error {
	if found, err := e.Store.HasUnfinished(ctx); err != nil || !found {
		return err
	}
	lock := flock.New(e.Store.RollbackLock())
	defer lock.Close()
	if free, err := lock.TryLock(); !free {
		return err
	}
	records, err := e.Store.Unfinished(ctx)
	for _, record := range records {
		err = errors.Join(err, e.recover(context.WithoutCancel(ctx), &record))
	}
	return err
}

func (e *Engine) recover(ctx context.Context, record *capture.Record) error {
	w := newWriter(e.Store, record)
	defer w.close()
	w.resuming = true
	todo, foreign := w.remaining(ctx, w.all)
	if w.untouched(todo, foreign) {
		w.removeStaged(w.all.changes)
		return errors.Join(os.RemoveAll(w.store.StagingFolder()), e.Store.Discard(ctx, record.ID))
	}
	record.Notes = "The rollback was interrupted, and was finished later.\n"
	if len(foreign) > 0 {
		record.Notes += "Left alone, having been changed meanwhile: " + wording.Some(foreign) + ".\n"
		isForeign := func(c version.Change) bool { return slices.Contains(foreign, c.Path) }
		w.removeStaged(slices.DeleteFunc(slices.Clone(w.all.changes), func(c version.Change) bool { return !isForeign(c) }))
		record.Changes = slices.DeleteFunc(record.Changes, isForeign)
		w.all = workOf(record.Changes)
	}
	if err := e.finish(ctx, w, record, todo); err != nil {
		return fmt.Errorf("finish the interrupted %s: %w", record.ID, err)
	}
	return nil
}

// untouched reports whether the process died before its first change: each change is still to do, or is foreign.
func (w *writer) untouched(todo work, foreign []string) bool {
	waiting := map[version.Change]bool{}
	for _, change := range slices.Concat(todo.changes, todo.git) {
		waiting[change] = true
	}
	done := func(c version.Change) bool { return !waiting[c] && !slices.Contains(foreign, c.Path) }
	moved := func(r rename) bool { return w.where(r) != r.from }
	return !slices.ContainsFunc(slices.Concat(w.all.changes, w.all.git), done) && !slices.ContainsFunc(todo.renames, moved)
}

// remaining returns what is left of work that was begun, starting from
// what is on disk, and the paths that someone else has changed.
func (w *writer) remaining(ctx context.Context, all work) (todo work, foreign []string) {
	todo.git, foreign = w.remainingGit(ctx, all.git)
	for _, r := range all.renames {
		if w.where(r) == "" {
			foreign = append(foreign, r.from, r.to)
		} else {
			todo.renames = append(todo.renames, r)
		}
	}
	for _, change := range all.changes {
		state, err := w.observe(change.Path, max(change.Before.Size, change.After.Size))
		// A folder passes through other modes, and a path that changes its kind is absent for a moment.
		folder := change.Before.Kind == version.Folder || change.After.Kind == version.Folder
		halfWay := folder && (state.Kind == version.Folder || state.Kind == version.Absent)
		switch {
		case err == nil && state == change.After && !readOnly(state):
		case err == nil && (state == change.Before || halfWay):
			change.Before = state
			todo.changes = append(todo.changes, change)
		default:
			foreign = append(foreign, change.Path)
		}
	}
	return todo, foreign
}
