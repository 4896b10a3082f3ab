package undo

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sync/errgroup"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

// writer changes files, only ever through an [os.Root] of the project.
type writer struct {
	store *capture.Store
	roots []string
	twins version.Twins
	// id names the rollback, and so its temporary files.
	id   string
	open map[string]*os.Root
	// all is the whole of the rollback, and ends has its renames by both of their paths.
	all  work
	ends map[string][]rename
}

func newWriter(store *capture.Store, record *capture.Record) *writer {
	var paths []string
	for _, change := range record.Changes {
		paths = append(paths, change.Path)
	}
	w := &writer{
		store: store, roots: writable(project.Worktrees(record.Root)), twins: version.TwinsOf(paths), id: record.ID,
		all: workOf(record.Changes), ends: map[string][]rename{},
	}
	for _, r := range w.all.renames {
		w.ends[r.from], w.ends[r.to] = append(w.ends[r.from], r), append(w.ends[r.to], r)
	}
	return w
}

// step is a change with its place.
type step struct {
	version.Change
	root   *os.Root
	writer *writer
	// name and staged are relative to root. staged is the new content, if there is any.
	name, staged string
}

func (w *writer) close() {
	for _, root := range w.open {
		_ = root.Close()
	}
}

func (w *writer) place(change version.Change) (*step, error) {
	dir := holder(w.roots, change.Path)
	if dir == "" {
		return nil, fmt.Errorf("%s is no longer inside the project", change.Path)
	}
	if w.open[dir] == nil {
		_ = os.Mkdir(dir, 0o755) // a command may have removed the project's own folder
		root, err := os.OpenRoot(dir)
		if err != nil {
			return nil, err
		}
		if w.open == nil {
			w.open = map[string]*os.Root{}
		}
		w.open[dir] = root
	}
	return &step{Change: change, root: w.open[dir], writer: w, name: change.Path[len(dir)+1:]}, nil
}

func (w *writer) stagedName(path string) string {
	sum := sha256.Sum256([]byte(path))
	return fmt.Sprintf(".plugdeck-%s-%x", w.id, sum[:8])
}

// write makes changes, which are in the order of their paths. All that needs
// space is done first, beside the files; what follows only renames and removes.
func (w *writer) write(ctx context.Context, todo work) (err error) {
	changes := todo.changes
	defer func() {
		if err != nil {
			w.removeStaged(changes)
		}
	}()
	steps := make([]*step, len(changes))
	for i, change := range changes {
		if steps[i], err = w.place(change); err != nil {
			return err
		}
	}
	reversed := slices.Clone(steps)
	slices.Reverse(reversed)
	for _, phase := range []func(context.Context) error{
		each(steps, 1, (*step).unlockFolder),
		each(steps, 8, func(s *step) error { return w.stage(ctx, s) }),
		each(steps, 4, (*step).checkBefore),
		each(todo.renames, 1, w.lift),
		each(reversed, 1, (*step).remove),
		each(steps, 1, (*step).put),
		each(steps, 4, (*step).checkAfter),
		each(todo.renames, 1, w.land),
		each(reversed, 1, (*step).setFolderMode),
	} {
		if err := phase(ctx); err != nil {
			return err
		}
	}
	syncFolders(todo)
	return nil
}

// each returns a phase that works on some items together. More than one is for what waits on the disk.
func each[T any](items []T, together int, do func(T) error) func(context.Context) error {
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

func (w *writer) stage(ctx context.Context, s *step) error {
	if !s.After.HasContent() || s.After.Kind == s.Before.Kind && s.After.Hash == s.Before.Hash {
		return nil
	}
	content, err := w.store.Content(ctx, s.After)
	if err != nil {
		return fmt.Errorf("%s: %w", s.Path, err)
	}
	// The nearest folder that exists is on the same file system as the file will be.
	dir := filepath.Dir(s.Path)
	for ; len(dir) > len(s.root.Name()); dir = filepath.Dir(dir) {
		if state, _ := w.observe(dir, 0); state.Kind == version.Folder {
			break
		}
	}
	s.staged = filepath.Join(dir, w.stagedName(s.Path))[len(s.root.Name())+1:]
	if s.After.Kind == version.Link {
		return s.root.Symlink(string(content), s.staged)
	}
	file, err := s.root.OpenFile(s.staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("write %s: %w", s.Path, err)
	}
	info, err := s.root.Lstat(s.name)
	if err != nil {
		info, err = os.Stat(dir)
	}
	if err == nil {
		owner := info.Sys().(*syscall.Stat_t)
		_ = file.Chown(int(owner.Uid), int(owner.Gid)) // only root may give a file away, and only root needs to
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Chmod(s.After.Mode), file.Sync(), file.Close()); err != nil {
		return fmt.Errorf("write %s: %w", s.Path, err)
	}
	return nil
}

// is reports whether the path is in a state, a folder's mode aside.
func (s *step) is(want version.State) (bool, error) {
	state, err := s.writer.observe(s.Path, math.MaxInt32)
	return state == want || state.Kind == version.Folder && want.Kind == version.Folder, err
}

func (s *step) checkBefore() error {
	same, err := s.is(s.Before)
	if err == nil && !same {
		err = changedMeanwhile(s.Path)
	}
	return err
}

// checkAfter catches, among others, two names that the file system takes for one.
func (s *step) checkAfter() error {
	same, err := s.is(s.After)
	if err == nil && !same {
		err = fmt.Errorf("%s did not come out as it was planned", s.Path)
	}
	return err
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
		return s.root.Rename(s.staged, s.name)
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

// removeStaged removes the temporary files of changes, wherever they were put.
func (w *writer) removeStaged(changes []version.Change) {
	for _, change := range changes {
		s, err := w.place(change)
		if err != nil {
			continue
		}
		for dir := s.name; dir != "."; {
			dir = filepath.Dir(dir)
			_ = s.root.Remove(filepath.Join(dir, w.stagedName(s.Path))) // most were never made
		}
	}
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
