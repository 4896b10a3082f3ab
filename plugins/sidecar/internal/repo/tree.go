// Package repo answers questions about a project: which files it has, which
// words its code holds, and what git remembers. It reads nothing outside the
// project, and no question fails for want of git or of history: see [Git.Err].
package repo

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"

	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/sdk/project"
)

const (
	// MaxFiles is the most files that a project may have.
	MaxFiles = 1_000_000
	// MaxRead is the size of the largest file that is read. Claude Code skips larger instructions too.
	MaxRead = 4 << 20
)

// Tree is the files that git tracks or would track. Paths are relative to the
// root, with slashes.
type Tree struct {
	Root string
	// Files and Dirs are sorted. Dirs has neither the root nor other repositories.
	Files, Dirs []string
	// Foreign are the nested repositories and submodules.
	Foreign []string
	Git     *Git

	disk    *os.Root
	ignore  project.Ignore
	isDir   map[string]bool
	links   map[string]bool
	names   func() Index
	history *History
}

var installed = lazy.Set("node_modules .venv venv __pycache__ .tox .mypy_cache .pytest_cache site-packages")

// Open lists the project at root. Close the tree after use.
func Open(ctx context.Context, root string) (*Tree, error) {
	root = project.Resolve(root)
	if err := project.Scannable(root); err != nil {
		return nil, err
	}
	disk, err := os.OpenRoot(root)
	if err != nil {
		return nil, err
	}
	t := &Tree{
		Root: root, Git: OpenGit(root), disk: disk, ignore: project.NewIgnore(root),
		isDir: map[string]bool{".": true}, links: map[string]bool{},
	}
	t.names = sync.OnceValue(func() Index { return NewIndex(t.Files, t.Dirs, t.Foreign) })
	staged := make(chan []staged, 1)
	go func() { staged <- t.Git.index(ctx) }()
	err = project.Walk(ctx, root, t.visit)
	if tracked := <-staged; err == nil {
		t.addTracked(tracked)
	}
	if err != nil {
		t.Close()
		return nil, fmt.Errorf("list the files of %s: %w", root, err)
	}
	slices.Sort(t.Files)
	slices.Sort(t.Dirs)
	return t, nil
}

func (t *Tree) visit(entry project.Entry) error {
	switch {
	case len(t.Files) > MaxFiles:
		return fmt.Errorf("it has more than %d: ignore generated folders in .gitignore", MaxFiles)
	case !entry.IsDir():
		t.Files = append(t.Files, entry.Path)
		if !entry.Type().IsRegular() {
			t.links[entry.Path] = true
		}
	case entry.Repository || entry.Err != nil:
		t.Foreign = append(t.Foreign, entry.Path)
		return fs.SkipDir
	case installed(entry.Name()):
		return fs.SkipDir
	default:
		t.Dirs = append(t.Dirs, entry.Path)
	}
	t.isDir[entry.Path] = entry.IsDir()
	return nil
}

// addTracked adds what the walk did not see: tracked files among installed
// packages, those outside a sparse checkout, and submodules not yet cloned.
func (t *Tree) addTracked(tracked []staged) {
	for _, file := range tracked {
		if _, seen := t.isDir[file.path]; file.submodule && !slices.Contains(t.Foreign, file.path) {
			t.Foreign = append(t.Foreign, file.path)
			continue
		} else if seen || file.submodule {
			continue
		}
		if info, err := t.disk.Lstat(file.path); err != nil && !file.sparse {
			continue
		} else if err != nil || !info.Mode().IsRegular() {
			t.links[file.path] = true
		}
		t.Files = append(t.Files, file.path)
		t.isDir[file.path] = false
		for dir := path.Dir(file.path); !t.isDir[dir]; dir = path.Dir(dir) {
			t.Dirs = append(t.Dirs, dir)
			t.isDir[dir] = true
		}
	}
}

// Close releases the project's folder.
func (t *Tree) Close() {
	t.Git.Close()
	_ = t.disk.Close() // Nothing was written.
}

// FS is the project's folder, ignored files included.
func (t *Tree) FS() fs.FS { return t.disk.FS() }

// Listed reports whether name is among Files or Dirs.
func (t *Tree) Listed(name string) bool {
	_, ok := t.isDir[name]
	return ok
}

// IsDir reports whether name is among Dirs, or is the root.
func (t *Tree) IsDir(name string) bool { return t.isDir[name] }

// Exists reports whether name is there, ignored or not. What cannot be looked
// at, behind a link out of the project or in another repository, counts as there.
func (t *Tree) Exists(name string) bool {
	if t.Listed(name) || slices.ContainsFunc(t.Foreign, func(dir string) bool { return Below(name, dir) }) {
		return true
	}
	_, err := t.disk.Lstat(name)
	return err == nil || !os.IsNotExist(err) && !isErrno(err, syscall.ENOTDIR, syscall.ENAMETOOLONG, syscall.EINVAL)
}

// Ignored reports whether git would ignore name, as a file or as a folder.
func (t *Tree) Ignored(name string) bool {
	return t.ignore.Ignored(name, true) || t.ignore.Ignored(name, false)
}

// Ending returns the files and folders whose path ends with suffix.
func (t *Tree) Ending(suffix string) []string { return t.names().Ending(suffix) }

// Stems is Ending for a suffix that leaves out the extension.
func (t *Tree) Stems(suffix string) []string { return t.names().Stems(suffix) }

// Under returns the files below dir, at any depth.
func (t *Tree) Under(dir string) []string { return under(t.Files, dir) }

func under(sorted []string, dir string) []string {
	if dir == "." {
		return sorted
	}
	from, _ := slices.BinarySearch(sorted, dir+"/")
	to, _ := slices.BinarySearch(sorted, dir+"0") // the byte after the slash
	return sorted[from:to]
}

// Real returns the path of name once links are followed, if that is in the project.
func (t *Tree) Real(name string) (string, bool) {
	place, err := project.Inside(t.Root, name)
	return strings.TrimPrefix(place, t.Root+"/"), err == nil
}

// Stat describes a file, following links that stay in the project.
func (t *Tree) Stat(name string) (fs.FileInfo, error) { return t.disk.Stat(name) }

// Read returns a regular file of at most MaxRead bytes.
func (t *Tree) Read(name string) (string, error) { return read(t.disk, name) }

// ReadFile is [Tree.Read] for a caller that has no need to list the project.
func ReadFile(root, name string) (string, error) {
	disk, err := os.OpenRoot(root)
	if err != nil {
		return "", err
	}
	defer disk.Close()
	return read(disk, name)
}

func read(disk *os.Root, name string) (string, error) {
	file, err := disk.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe would hang
	if err != nil {
		return "", err
	}
	defer file.Close()
	switch info, err := file.Stat(); {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file", name)
	case info.Size() > MaxRead:
		return "", fmt.Errorf("%s is larger than %d MiB", name, MaxRead>>20)
	}
	content, err := io.ReadAll(file)
	return string(content), err
}

// Shareable reports whether name may be shown to a model: it is a regular file
// that git tracks or would track, and holds neither credentials nor one user's own instructions.
func (t *Tree) Shareable(name string) bool {
	isDir, listed := t.isDir[name]
	isFile := listed && !isDir && !t.links[name]
	return isFile && !Sensitive(name) && !IsPersonal(name)
}
