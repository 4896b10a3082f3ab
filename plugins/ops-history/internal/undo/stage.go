package undo

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"plugdeck/plugins/ops-history/internal/version"
)

func (w *writer) stagedName(path string) string {
	sum := sha256.Sum256([]byte(path))
	return fmt.Sprintf(".plugdeck-%s-%x", w.id, sum[:8])
}

// stagedPlaces returns every path under which a step's new content may have been prepared.
func (w *writer) stagedPlaces(s *step) []string {
	name := w.stagedName(s.Path)
	places := []string{filepath.Join(w.store.StagingFolder(), name)}
	for dir := s.Path; len(dir) > len(s.root.Name()); {
		dir = filepath.Dir(dir)
		places = append(places, filepath.Join(dir, name))
	}
	return places
}

// canStageApart reports whether the files of a folder can be prepared in the data folder, where
// no watcher and no `git add` meets them. That needs a rename to work between the two, and the
// folder must have no attributes for new files to inherit, such as an access list or a security label.
func (w *writer) canStageApart(dir string) bool {
	if can, known := w.sharesDisk.Load(dir); known {
		return can.(bool)
	}
	var here, there unix.Stat_t
	sameDisk := unix.Stat(w.store.StagingFolder(), &here) == nil && unix.Stat(dir, &there) == nil && here.Dev == there.Dev
	// Linux refuses a rename between two mounts of one disk before it looks for the file.
	probe := w.stagedName("")
	sameMount := errors.Is(unix.Rename(filepath.Join(w.store.StagingFolder(), probe), filepath.Join(dir, probe)), unix.ENOENT)
	attributes, _ := unix.Listxattr(dir, nil) // A file system that has none fails it.
	can := sameDisk && sameMount && attributes <= 0
	w.sharesDisk.Store(dir, can)
	return can
}

// stage writes a step's new content under a temporary name.
func (w *writer) stage(ctx context.Context, s *step, flush bool) error {
	hasNewContent := s.After.HasContent() && (s.After.Kind != s.Before.Kind || s.After.Hash != s.Before.Hash)
	if !hasNewContent || w.resuming && w.reuseStaged(s) {
		return nil
	}
	// The nearest folder that exists is on the same file system as the file will be.
	nearest := filepath.Dir(s.Path)
	for ; len(nearest) > len(s.root.Name()); nearest = filepath.Dir(nearest) {
		if state, _ := w.observe(nearest, 0); state.Kind == version.Folder {
			break
		}
	}
	s.staged = filepath.Join(nearest, w.stagedName(s.Path))
	if w.canStageApart(nearest) {
		s.staged = filepath.Join(w.store.StagingFolder(), w.stagedName(s.Path))
	}
	if err := w.writeStaged(ctx, s, nearest, flush); err != nil {
		return fmt.Errorf("write %s: %w", s.Path, err)
	}
	return nil
}

// reuseStaged reports whether a process that died has left the whole new content, and removes any part of it.
func (w *writer) reuseStaged(s *step) bool {
	for _, place := range w.stagedPlaces(s) {
		if state, _ := version.Identify(place, s.After.Size); state == s.After {
			s.staged = place
			return true
		} else if state.Kind != version.Absent {
			_ = os.Remove(place) // If it stays, writing it again says why.
		}
	}
	return false
}

func (w *writer) writeStaged(ctx context.Context, s *step, nearest string, flush bool) error {
	if s.After.Kind == version.Link {
		target, err := w.store.Content(ctx, s.After)
		if err != nil {
			return err
		}
		return os.Symlink(string(target), s.staged)
	}
	file, err := os.OpenFile(s.staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	info, err := s.root.Lstat(s.name)
	if err != nil {
		info, err = os.Stat(nearest)
	}
	if err == nil {
		owner := info.Sys().(*syscall.Stat_t)
		_ = file.Chown(int(owner.Uid), int(owner.Gid)) // Only root may give a file away, and only root needs to.
	}
	if err = errors.Join(w.store.WriteContent(ctx, file, s.After), file.Chmod(s.After.Mode)); err == nil && flush {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// putStaged renames the new content into place. The folder is opened from the anchor, so no link leads it elsewhere.
func (s *step) putStaged() error {
	folder, err := s.root.Open(filepath.Dir(s.name))
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := unix.Renameat(unix.AT_FDCWD, s.staged, int(folder.Fd()), filepath.Base(s.name)); err != nil {
		return fmt.Errorf("replace %s: %w", s.Path, err)
	}
	return nil
}

// removeStaged removes the temporary files of changes, wherever they were put.
func (w *writer) removeStaged(changes []version.Change) {
	for _, change := range changes {
		s, err := w.place(change)
		if err != nil || !change.After.HasContent() {
			continue
		}
		for _, place := range w.stagedPlaces(s) {
			_ = os.Remove(place) // Most were never made.
		}
	}
}
