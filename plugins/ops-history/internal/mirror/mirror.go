// Package mirror keeps a copy of a git folder, so that the repository outlives
// `rm -rf .git` and its commits outlive `git gc --prune=now`.
//
// Objects never change, so they are hard links where the disk allows, and cost no
// room until git removes its own. Those that git removes are set aside by day.
// Nothing here writes in a git folder that exists.
package mirror

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"plugdeck/sdk/edit"
)

// ErrTooLarge means that the objects cannot be linked, and are too large to copy.
var ErrTooLarge = errors.New("its objects are on another disk than plugdeck's data, and are over half of max_store_mb")

// ErrUnfinished means that [Mirror.Update] was told to stop. The next one goes on from there.
var ErrUnfinished = errors.New("there was no time to copy it")

// Mirror is the folder that holds the copy of one git folder.
type Mirror string

// Copy returns the copy, which git can read like the original.
func (m Mirror) Copy() string {
	return filepath.Join(string(m), "git")
}

// Pruned returns the folders with the objects that git removed, one for each day, the oldest first.
func (m Mirror) Pruned() []string {
	days, _ := os.ReadDir(filepath.Join(string(m), "pruned")) // Most mirrors have none.
	folders := make([]string, len(days))
	for i, day := range days {
		folders[i] = filepath.Join(string(m), "pruned", day.Name())
	}
	return folders
}

// Objects returns all of the mirror's object folders.
func (m Mirror) Objects() []string {
	var folders []string
	for _, folder := range append(m.Pruned(), m.Copy()) {
		if _, err := os.Stat(filepath.Join(folder, "objects")); err == nil {
			folders = append(folders, filepath.Join(folder, "objects"))
		}
	}
	return folders
}

// Update makes the copy like the git folder at dir. It copies objects only if all of
// them take at most budget bytes, and stops when enough says so.
func (m Mirror) Update(ctx context.Context, dir string, budget int64, enough func() bool) error {
	if err := os.MkdirAll(string(m), 0o700); err != nil {
		return err
	}
	unlock, err := edit.Lock(ctx, filepath.Join(string(m), "lock"), time.Minute)
	if err != nil {
		return err
	}
	defer unlock()
	c := copier{
		from: dir, to: m.Copy(), pruned: filepath.Join(string(m), "pruned", time.Now().Format(time.DateOnly)),
		budget: budget, enough: func() bool { return enough() || ctx.Err() != nil },
	}
	return c.folder(".")
}

// Restore makes a git folder at dir, which must not exist, from the copy. It works
// under the name staging and renames that, so dir is whole or not there.
func (m Mirror) Restore(dir, staging string) error {
	if _, err := os.Stat(m.Copy()); err != nil {
		return fmt.Errorf("the copy of %s is no longer kept: %w", dir, err)
	}
	c := copier{from: m.Copy(), to: staging, budget: -1, durable: true, enough: func() bool { return false }}
	if err := errors.Join(os.MkdirAll(filepath.Dir(dir), 0o777), c.folder(".")); err != nil {
		return errors.Join(err, os.RemoveAll(staging))
	}
	return os.Rename(staging, dir)
}

// copier makes one folder like another. Paths are relative to both.
type copier struct {
	from, to string
	// pruned is where objects go that are no longer in from.
	pruned string
	// budget is the most that from may take if its objects have to be copied, or -1.
	budget int64
	// durable says that every file is flushed, and not only the objects.
	durable bool
	enough  func() bool
}

// holdsObjects reports whether the files of a folder never change once they have their names.
func holdsObjects(dir string) bool {
	dir = "/" + dir + "/"
	above, _, found := strings.Cut(dir, "/objects/")
	return found && !strings.Contains(above, "/refs/") && !strings.HasSuffix(above, "/refs") && !strings.Contains(dir, "/objects/info/")
}

// transient reports whether a name is one that git uses only while a command runs.
func transient(name string) bool {
	return strings.HasSuffix(name, ".lock") || strings.HasPrefix(name, "tmp_") || strings.HasPrefix(name, ".tmp-") || name == "gc.pid"
}

func (c *copier) folder(dir string) error {
	from, to := filepath.Join(c.from, dir), filepath.Join(c.to, dir)
	source, err := os.Stat(from)
	if err != nil {
		return err
	}
	// A folder of objects that was copied whole has the time of its original.
	if copied, err := os.Stat(to); err == nil && holdsObjects(dir) && copied.ModTime().Equal(source.ModTime()) {
		return nil
	}
	entries, err := os.ReadDir(from)
	if err := errors.Join(err, os.MkdirAll(to, source.Mode().Perm()|0o700)); err != nil {
		return err
	}
	stale, err := names(to)
	if err != nil {
		return err
	}
	flat := true
	for _, entry := range entries {
		if transient(entry.Name()) {
			continue
		}
		flat = flat && !entry.IsDir()
		old := stale[entry.Name()]
		delete(stale, entry.Name())
		// Git may remove a file at any moment.
		if err := c.entry(filepath.Join(dir, entry.Name()), entry, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for name := range stale {
		if err := c.remove(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	const coarsestClock = 2 * time.Second
	if flat && holdsObjects(dir) && time.Since(source.ModTime()) > coarsestClock {
		return os.Chtimes(to, time.Time{}, source.ModTime())
	}
	return nil
}

func names(dir string) (map[string]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	byName := make(map[string]fs.DirEntry, len(entries))
	for _, entry := range entries {
		byName[entry.Name()] = entry
	}
	return byName, err
}

// entry copies one name. old is what the copy has under that name, or nil.
func (c *copier) entry(name string, entry, old fs.DirEntry) error {
	from, to := filepath.Join(c.from, name), filepath.Join(c.to, name)
	if old != nil && (old.Type() != entry.Type() || entry.Type() == fs.ModeSymlink) {
		if err := c.remove(name); err != nil {
			return err
		}
		old = nil
	}
	isObject := holdsObjects(filepath.Dir(name)) && entry.Name() != "multi-pack-index"
	switch {
	case entry.IsDir():
		return c.folder(name)
	case entry.Type() == fs.ModeSymlink:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	case !entry.Type().IsRegular(), isObject && old != nil:
		return nil
	case isObject && os.Link(from, to) == nil:
		return nil
	}
	source, err := entry.Info()
	if err != nil || old != nil && sameFile(source, old) {
		return err
	}
	if isObject {
		if err := c.mayCopyObjects(); err != nil {
			return err
		}
	}
	return copyFile(from, to, source, isObject || c.durable)
}

func sameFile(source fs.FileInfo, old fs.DirEntry) bool {
	copied, err := old.Info()
	return err == nil && copied.Size() == source.Size() && copied.Mode() == source.Mode() && copied.ModTime().Equal(source.ModTime())
}

func (c *copier) mayCopyObjects() error {
	if c.budget >= 0 && Size(c.from, false) > c.budget {
		return ErrTooLarge
	}
	c.budget = -1
	if c.enough() {
		return ErrUnfinished
	}
	return nil
}

// remove takes a name out of the copy, and sets aside the objects at or below it.
func (c *copier) remove(name string) error {
	top := filepath.Join(c.to, name)
	err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		inner := strings.TrimPrefix(path, c.to+"/")
		isObject := holdsObjects(filepath.Dir(inner)) && !strings.HasPrefix(filepath.Base(path), "multi-pack-index")
		if err != nil || entry.IsDir() || c.pruned == "" || !isObject {
			return err
		}
		aside := filepath.Join(c.pruned, inner)
		return errors.Join(os.MkdirAll(filepath.Dir(aside), 0o700), os.Rename(path, aside))
	})
	if err != nil {
		return err
	}
	return os.RemoveAll(top)
}

func copyFile(from, to string, source fs.FileInfo, flush bool) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.CreateTemp(filepath.Dir(to), "tmp_")
	if err != nil {
		return err
	}
	defer os.Remove(out.Name())
	if _, err = io.Copy(out, in); err == nil && flush {
		err = out.Sync()
	}
	if err := errors.Join(err, out.Chmod(source.Mode().Perm()), out.Close()); err != nil {
		return err
	}
	// A file that has only just changed may change again within the same tick of the clock, so it is copied again next time.
	if time.Since(source.ModTime()) > 50*time.Millisecond {
		err = os.Chtimes(out.Name(), time.Time{}, source.ModTime())
	} else {
		err = os.Chtimes(out.Name(), time.Time{}, source.ModTime().Add(-2*time.Second))
	}
	return errors.Join(err, os.Rename(out.Name(), to))
}
