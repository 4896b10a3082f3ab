// Package edit changes files that others own. A write is atomic and keeps the
// file's mode and any symbolic link to it; a JSON edit changes one key and
// keeps every other byte; a file that does not parse is refused.
//
// Links are followed, so check a path from a repository with project.Inside first.
package edit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"plugdeck/sdk/project"
)

// MaxFile is the size of the largest file that [Read] reads.
const MaxFile = 256 << 20

// Read returns the content of the regular file at path, or nil if there is none.
func Read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > MaxFile:
		return nil, fmt.Errorf("%s has %d MB, and the limit is %d MB", path, info.Size()>>20, MaxFile>>20)
	}
	return os.ReadFile(path)
}

// Write replaces the content of path, so that a reader or a crash sees the old
// or the new and nothing between. A new file gets perm, less the umask, and its
// folders are made. A file that is itself a mount point, as in many containers,
// cannot be replaced, and is overwritten in place.
func Write(path string, content []byte, perm fs.FileMode) error {
	target := project.Resolve(path)
	// Folders are as private as the file: 0600 gives 0700, and 0644 gives 0755.
	if err := os.MkdirAll(filepath.Dir(target), perm|perm&0o444>>2|0o700); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	file, err := renameio.NewPendingFile(target,
		renameio.WithTempDir(filepath.Dir(target)), renameio.WithPermissions(perm), renameio.WithExistingPermissions())
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	defer func() { _ = file.Cleanup() }() // does nothing after the rename
	if info, err := os.Stat(target); err == nil {
		owner := info.Sys().(*syscall.Stat_t)
		_ = file.Chown(int(owner.Uid), int(owner.Gid)) // only root may give a file away, and only root needs to
	}
	if _, err = file.Write(content); err == nil {
		err = file.CloseAtomicallyReplace()
	}
	if errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EXDEV) {
		err = overwrite(target, content)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

// overwrite never empties the file first, and puts the old content back if the new does not fit.
func overwrite(path string, content []byte) error {
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	fill := func(content []byte) error {
		if _, err := file.WriteAt(content, 0); err != nil {
			return err
		}
		return errors.Join(file.Truncate(int64(len(content))), file.Sync())
	}
	if err = fill(content); err != nil {
		err = errors.Join(err, fill(old))
	}
	return errors.Join(err, file.Close())
}

// Update passes the content of path, nil if it is missing, to change, and
// writes what comes back if that differs. Updates by other plugdeck processes
// wait their turn; if another program writes meanwhile, change runs again. A
// read-only file is refused.
func Update(ctx context.Context, path string, perm fs.FileMode, change func(old []byte) ([]byte, error)) (changed bool, err error) {
	unlock, err := lockFolder(ctx, project.Resolve(path))
	if err != nil {
		return false, err
	}
	defer unlock()
	old, err := Read(path)
	for err == nil {
		var updated, current []byte
		if updated, err = change(bytes.Clone(old)); err != nil {
			return false, fmt.Errorf("%s: %w", path, err)
		}
		if bytes.Equal(updated, old) {
			return false, nil
		}
		if info, err := os.Stat(path); err == nil && info.Mode()&0o222 == 0 { // Replacing it by a rename would ignore that it is read-only.
			return false, fmt.Errorf("%s is read-only, and was left as it is: make it writable, then try again", path)
		}
		if current, err = Read(path); err == nil && bytes.Equal(current, old) {
			err = Write(path, updated, perm)
			return err == nil, err
		}
		old, err = current, errors.Join(err, ctx.Err())
	}
	return false, err
}

// lockFolder locks the nearest folder above path that exists, which leaves no
// lock file among the user's. If that folder is not the file's own, a process
// that comes after the folder is made may not wait; Update's second read covers that.
func lockFolder(ctx context.Context, path string) (unlock func(), err error) {
	dir := filepath.Dir(path)
	for _, err := os.Stat(dir); err != nil && dir != filepath.Dir(dir); _, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); ctx.Err() != nil && err != nil {
		return nil, fmt.Errorf("another plugdeck process is editing %s: try again: %w", path, err)
	}
	// Any other failure is a file system that cannot lock folders, such as NFS.
	return func() { _ = lock.Close() }, nil
}
