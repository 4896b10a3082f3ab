package skills

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"plugdeck/sdk/project"
)

// The limits of one import.
const (
	MaxImportFiles = 5000
	MaxImportBytes = 100 << 20
)

// Import copies the skill in dir, or else every skill directly below it, and
// returns their names. All are checked before the first is copied.
func (s Location) Import(ctx context.Context, dir string) (names []string, err error) {
	sources, err := sourcesIn(dir)
	if err != nil {
		return nil, err
	}
	var size importSize
	for _, source := range sources {
		if _, err := s.unusedFolder(filepath.Base(source)); err != nil {
			return nil, err
		}
		if project.Contains(project.Resolve(source), project.Resolve(s.Dir)) {
			return nil, fmt.Errorf("%s holds the skills folder itself: name a folder with one skill", source)
		}
		if err := size.add(source); err != nil {
			return nil, fmt.Errorf("nothing was imported: %s: %w", source, err)
		}
	}
	for _, source := range sources {
		name := filepath.Base(source)
		if err := s.place(name, func(staged string) error { return copyTree(ctx, source, staged, false) }); err != nil {
			return names, fmt.Errorf("import %s, after %d others: %w", name, len(names), err)
		}
		names = append(names, name)
	}
	return names, nil
}

func isSkill(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, Main))
	return err == nil
}

// LinksIn returns the skills directly below a folder that are symbolic links. [Location.Import] follows none, since it may lead anywhere.
func LinksIn(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // Import reports a folder that cannot be read.
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 && !isSkill(dir) && isSkill(filepath.Join(dir, entry.Name())) {
			names = append(names, entry.Name())
		}
	}
	return names
}

func sourcesIn(dir string) (sources []string, err error) {
	if filepath.Base(dir) == Main {
		dir = filepath.Dir(dir)
	}
	if isSkill(dir) {
		return []string{dir}, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("name a folder that holds %s: %w", Main, err)
	}
	for _, entry := range entries {
		if below := filepath.Join(dir, entry.Name()); entry.IsDir() && entry.Name()[0] != '.' && isSkill(below) {
			sources = append(sources, below)
		}
	}
	if sources == nil {
		return nil, fmt.Errorf("there is no %s in %s, nor in the folders directly below it", Main, dir)
	}
	return sources, nil
}

type importSize struct{ files, bytes int64 }

// add counts a folder in. It refuses a folder that is too large, or whose copy would point outside itself.
func (t *importSize) add(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() == ".git" {
			return skipEntry(entry, err)
		}
		info, err := root.Stat(name) // follows a link only within the folder
		if err != nil {
			return fmt.Errorf("%s is a symbolic link to nothing within the skill: put the file itself there: %w", name, err)
		}
		t.files, t.bytes = t.files+1, t.bytes+info.Size()
		if t.files > MaxImportFiles || t.bytes > MaxImportBytes {
			return fmt.Errorf("an import has at most %d files and %d MB", MaxImportFiles, MaxImportBytes>>20)
		}
		return nil
	})
}

func skipEntry(entry fs.DirEntry, err error) error {
	if err == nil && entry.IsDir() {
		return fs.SkipDir
	}
	return err
}

// copyTree copies a folder with its modes, and its links as links.
func copyTree(ctx context.Context, from, to string, withGit bool) error {
	root, err := os.OpenRoot(from)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err = errors.Join(err, ctx.Err()); err != nil || entry.Name() == ".git" && !withGit {
			return skipEntry(entry, err)
		}
		info, err := entry.Info()
		switch target := filepath.Join(to, name); {
		case err != nil:
			return err
		case info.IsDir():
			return os.Mkdir(target, info.Mode().Perm()|0o700)
		case info.Mode().IsRegular():
			return copyFile(root, name, target, info.Mode().Perm())
		default:
			link, err := root.Readlink(name)
			if err != nil {
				return fmt.Errorf("%s is not a file, a folder or a link: %w", name, err)
			}
			return os.Symlink(link, target)
		}
	})
}

func copyFile(root *os.Root, name, target string, perm fs.FileMode) error {
	in, err := root.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Sync(), out.Close())
}

// move renames a folder or a link. Between disks, the original goes only once its copy is whole.
func move(ctx context.Context, from, to string) error {
	if err := os.Rename(from, to); !errors.Is(err, syscall.EXDEV) {
		return err
	}
	link, err := os.Readlink(from)
	if err == nil {
		err = os.Symlink(link, to)
	} else {
		stage := filepath.Join(filepath.Dir(to), fmt.Sprint(".new-", time.Now().UnixNano()))
		defer os.RemoveAll(stage)
		if err = copyTree(ctx, from, stage, true); err == nil {
			err = os.Rename(stage, to)
		}
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(from)
}

const trashStamp = "20060102-150405.000000"

// Deleted is a skill in a trash, at ID/Name.
type Deleted struct {
	ID, Name string
	Time     time.Time
}

// Delete moves a skill, whole, into the folder trash. Of a link, it moves only the link.
func (s Location) Delete(ctx context.Context, name, trash string) error {
	if _, err := s.Get(name); err != nil {
		return err
	}
	dir := filepath.Join(trash, time.Now().UTC().Format(trashStamp))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return move(ctx, filepath.Join(s.Dir, name), filepath.Join(dir, name))
}

// InTrash lists deleted skills, the latest first.
func InTrash(trash string) (deleted []Deleted) {
	dirs, _ := os.ReadDir(trash) // the first deletion makes it
	for _, dir := range slices.Backward(dirs) {
		when, err := time.Parse(trashStamp, dir.Name())
		entries, _ := os.ReadDir(filepath.Join(trash, dir.Name()))
		if err == nil && len(entries) == 1 && !strings.HasPrefix(entries[0].Name(), ".") {
			deleted = append(deleted, Deleted{dir.Name(), entries[0].Name(), when})
		}
	}
	return deleted
}

// Restore moves a skill back from trash, and returns its name.
func (s Location) Restore(ctx context.Context, id, trash string) (string, error) {
	deleted := InTrash(trash)
	i := slices.IndexFunc(deleted, func(d Deleted) bool { return d.ID == id })
	if i < 0 {
		return "", errors.New("that skill is no longer among the deleted ones")
	}
	name := deleted[i].Name
	folder, err := s.unusedFolder(name)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(project.Resolve(s.Dir), 0o755); err != nil {
		return "", err
	}
	if err := move(ctx, filepath.Join(trash, id, name), folder); err != nil {
		return "", err
	}
	return name, os.Remove(filepath.Join(trash, id))
}
