package undo

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

// With manyFiles or more, it is quicker to flush the whole disk than each file.
const manyFiles = 200

// writer changes files, only ever through an [os.Root] of their anchor.
type writer struct {
	store   *capture.Store
	anchors anchors
	twins   version.Twins
	// id names the rollback, and so its temporary files.
	id   string
	open map[string]*os.Root
	// sharesDisk remembers the answers of [writer.canStageApart], by folder.
	sharesDisk sync.Map
	// resuming says that a process which died has begun the work.
	resuming bool
	// all is the whole of the rollback, and ends has its renames by both of their paths.
	all  work
	ends map[string][]rename
}

func newWriter(store *capture.Store, record *capture.Record) *writer {
	var paths []string
	for _, change := range record.Changes {
		if !change.IsGit() {
			paths = append(paths, change.Path)
		}
	}
	w := &writer{
		store: store, anchors: newAnchors(project.Worktrees(record.Project), paths), twins: version.TwinsOf(paths), id: record.ID,
		all: workOf(record.Changes), ends: map[string][]rename{}, open: map[string]*os.Root{},
	}
	for _, r := range w.all.renames {
		w.ends[r.from], w.ends[r.to] = append(w.ends[r.from], r), append(w.ends[r.to], r)
	}
	return w
}

// step is a change with its place.
type step struct {
	version.Change
	root *os.Root
	// name is relative to root.
	name string
	// staged is the file with the new content, if there is any.
	staged string
}

func (w *writer) close() {
	for _, root := range w.open {
		_ = root.Close()
	}
}

func (w *writer) place(change version.Change) (*step, error) {
	dir := w.anchors.of(change.Path)
	if w.open[dir] == nil {
		root, err := os.OpenRoot(dir)
		if err != nil {
			return nil, err
		}
		w.open[dir] = root
	}
	return &step{Change: change, root: w.open[dir], name: below(dir, change.Path)}, nil
}

// write makes changes, which are in the order of their paths. All that needs
// space is done first, under temporary names; what follows only renames and removes.
func (w *writer) write(ctx context.Context, todo work) (err error) {
	changes := todo.changes
	defer func() {
		if err != nil {
			w.removeStaged(changes)
		}
		_ = os.RemoveAll(w.store.StagingFolder()) // It is empty, unless a process died in it.
	}()
	if err := os.MkdirAll(w.store.StagingFolder(), 0o700); err != nil {
		return err
	}
	steps := make([]*step, len(changes))
	for i, change := range changes {
		if steps[i], err = w.place(change); err != nil {
			return err
		}
	}
	reversed := slices.Clone(steps)
	slices.Reverse(reversed)
	flushEach := len(steps) < manyFiles || !canFlushDisk
	flushAll := func(context.Context) error {
		if flushEach {
			return nil
		}
		return each(slices.Collect(maps.Keys(w.open)), 1, flushDisk)(ctx)
	}
	for _, do := range []phase{
		each(steps, 1, (*step).unlockFolder),
		each(steps, 8, func(s *step) error { return w.stage(ctx, s, flushEach) }),
		flushAll,
		each(steps, 4, func(s *step) error { return w.expect(s.Path, s.Before, changedMeanwhile) }),
		w.eachRepository(todo.git, w.checkGit),
		w.eachRepository(todo.git, w.removeRepository),
		each(todo.renames, 1, w.lift),
		each(reversed, 1, (*step).remove),
		each(steps, 1, (*step).put),
		each(steps, 4, func(s *step) error { return w.expect(s.Path, s.After, notAsPlanned) }),
		each(todo.renames, 1, w.land),
		w.eachRepository(todo.git, w.makeRepository),
		w.eachRepository(todo.git, w.writeGit),
		each(reversed, 1, (*step).setFolderMode),
	} {
		if err := do(ctx); err != nil {
			return err
		}
	}
	if flushEach {
		syncFolders(todo)
	}
	return flushAll(ctx)
}

// phase is one stage of a rollback. The next begins only when it is done.
type phase func(context.Context) error

// each returns a phase that works on every item, with up to together of them at once.
func each[T any](items []T, together int, do func(T) error) phase {
	return func(ctx context.Context) error {
		group, failed := errgroup.WithContext(ctx)
		group.SetLimit(together)
		for _, item := range items {
			group.Go(func() error {
				if failed.Err() != nil {
					return nil
				}
				return do(item)
			})
		}
		return group.Wait()
	}
}

// unlockFolder lets the files in a folder change before its own mode does.
func (s *step) unlockFolder() error {
	if !readOnly(s.Before) {
		return nil
	}
	return s.root.Chmod(s.name, s.Before.Mode|0o700)
}

// expect returns the error that mismatch makes unless a path is in a state, a folder's mode aside.
func (w *writer) expect(path string, want version.State, mismatch func(path string) error) error {
	state, err := w.observe(path, want.Size)
	if err != nil || state == want || state.Kind == version.Folder && want.Kind == version.Folder {
		return err
	}
	return mismatch(path)
}

// notAsPlanned is what comes, among others, of two names that the file system takes for one.
func notAsPlanned(path string) error {
	return fmt.Errorf("%s did not come out as it was planned", path)
}

func (s *step) remove() error {
	wasFolder, isFolder := s.Before.Kind == version.Folder, s.After.Kind == version.Folder
	if s.Before.Kind == version.Absent || s.After.Kind != version.Absent && wasFolder == isFolder {
		return nil
	}
	return s.root.Remove(s.name)
}

func (s *step) put() error {
	switch {
	case s.staged != "":
		return s.putStaged()
	case s.After.Kind == version.File:
		return s.root.Chmod(s.name, s.After.Mode)
	case s.After.Kind == version.Folder && s.Before.Kind != version.Folder:
		return s.root.Mkdir(s.name, 0o700)
	default:
		return nil
	}
}

func (s *step) setFolderMode() error {
	if s.After.Kind != version.Folder {
		return nil
	}
	return s.root.Chmod(s.name, s.After.Mode)
}

// syncFolders makes the renames last, before the journal says that they are done.
func syncFolders(done work) {
	dirs := map[string]bool{}
	for _, change := range done.changes {
		dirs[filepath.Dir(change.Path)] = true
	}
	for _, r := range done.renames {
		dirs[filepath.Dir(r.from)], dirs[filepath.Dir(r.to)] = true, true
	}
	for dir := range dirs {
		if folder, err := os.Open(dir); err == nil {
			_, _ = folder.Sync(), folder.Close() // not every file system can
		}
	}
}
