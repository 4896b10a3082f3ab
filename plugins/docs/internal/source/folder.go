package source

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"plugdeck/sdk/project"
)

// listed is the part of a listing whose files are known from the start.
type listed []File

func (l listed) Files(context.Context) ([]File, error) { return l, nil }

func (l listed) Fingerprint() string {
	hash := sha256.New()
	var line []byte
	for _, file := range l {
		line = append(append(append(line[:0], file.Path...), 0), file.Stamp...)
		hash.Write(append(line, 0))
	}
	return hex.EncodeToString(hash.Sum(nil))
}

type folder struct {
	listed
	// root keeps every read inside, even if a link is swapped in after the walk.
	root *os.Root
	// targets gives the real place of each link, relative to root.
	targets map[string]string
	// ignored reports whether a file is left out because git ignores it.
	ignored func(name string, isDir bool) bool
}

// Folder lists the documents below dir, which has no link in its path.
func Folder(ctx context.Context, dir string) (Listing, error) {
	return folderWithout(ctx, dir, func(string, bool) bool { return false })
}

// Shipped is [Folder] less what git ignores, since that is often private. A folder that is
// itself ignored, as a generator's output is, was named on purpose and is listed whole.
func Shipped(ctx context.Context, dir string) (Listing, error) {
	root := project.Root(dir)
	ignore := project.NewIgnore(root)
	base, err := filepath.Rel(root, dir)
	if err != nil || base != "." && ignore.Ignored(base, true) {
		return Folder(ctx, dir)
	}
	return folderWithout(ctx, dir, func(name string, isDir bool) bool { return ignore.Ignored(filepath.Join(base, name), isDir) })
}

func folderWithout(ctx context.Context, dir string, ignored func(name string, isDir bool) bool) (Listing, error) {
	return list(dir, func(f *folder) error {
		f.ignored = ignored
		return filepath.WalkDir(dir, func(place string, entry fs.DirEntry, err error) error {
			switch name := strings.TrimPrefix(place[len(dir):], "/"); {
			case place == dir:
				return err
			case ctx.Err() != nil:
				return ctx.Err()
			case entry.IsDir() && ignored(name, true):
				return fs.SkipDir
			case IsDocument(name) && ignored(name, entry.IsDir()):
				return nil
			default:
				return f.visit(name, entry, err)
			}
		})
	})
}

// Project is [Folder] less what git ignores, what plugins generate, and the repository's other worktrees.
func Project(ctx context.Context, root string, generated []string) (Listing, error) {
	_, repository := project.GitDirs(root)
	return list(root, func(f *folder) error {
		f.ignored = project.NewIgnore(root).Ignored
		return project.Walk(ctx, root, func(entry project.Entry) error {
			if entry.IsDir() && slices.Contains(generated, entry.Path+"/") {
				return fs.SkipDir
			} else if slices.Contains(generated, entry.Path) {
				return nil
			}
			if entry.Repository {
				if _, common := project.GitDirs(filepath.Join(root, entry.Path)); common == repository {
					return fs.SkipDir
				}
			}
			return f.visit(entry.Path, entry.DirEntry, entry.Err)
		})
	})
}

func list(dir string, walk func(*folder) error) (Listing, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	f := &folder{root: root, targets: map[string]string{}}
	if err := walk(f); err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return f, nil
}

func (f *folder) visit(name string, entry fs.DirEntry, failure error) error {
	switch {
	case entry.Name() == ".git" || entry.Name() == "node_modules":
		if entry.IsDir() {
			return fs.SkipDir
		}
	case failure != nil:
		f.skip(name, Cause(failure))
	case entry.Type()&fs.ModeSymlink != 0:
		f.link(name)
	case !entry.IsDir() && IsDocument(name):
		f.add(name)
	}
	if len(f.listed) > MaxFiles {
		return fmt.Errorf("%s has more than %d documents: name its folders as sources of their own", f.root.Name(), MaxFiles)
	}
	return nil
}

// link lists a link to a document of the same source. A linked folder is never
// entered: one inside the source is listed under its own name.
func (f *folder) link(name string) {
	place, err := project.Inside(f.root.Name(), name)
	if !IsDocument(name) {
		if info, statErr := os.Stat(filepath.Join(f.root.Name(), name)); err != nil && statErr == nil && info.IsDir() {
			f.skip(name, "a link to a folder outside the source: add that folder as a source")
		}
		return
	}
	target, _ := filepath.Rel(f.root.Name(), place)
	switch {
	case err != nil:
		f.skip(name, "a link that leads outside the source")
	case !IsDocument(target) || f.ignored(target, false):
		f.skip(name, "a link to a file that is not one of the source's documents")
	default:
		f.targets[name] = target
		f.add(name)
	}
}

func (f *folder) add(name string) {
	var info unix.Stat_t
	switch err := unix.Stat(f.root.Name()+"/"+name, &info); {
	case !utf8.ValidString(name):
		f.skip(name, "its name is not UTF-8: rename it")
	case err != nil:
		f.skip(name, Cause(err))
	case info.Mode&unix.S_IFMT != unix.S_IFREG:
		f.skip(name, "not a regular file")
	case info.Size > MaxFile:
		f.skip(name, errTooLarge.Error())
	default:
		f.listed = append(f.listed, File{Path: name, Stamp: stamp(&info)})
	}
}

func (f *folder) skip(name, reason string) {
	f.listed = append(f.listed, File{Path: name, Stamp: reason, Skipped: reason})
}

// Cause returns an error's text without the path, which the caller shows.
func Cause(err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return err.Error()
}

// stamp uses the change time, which a program that restores the modification
// time cannot set. A file changed within the clock's last tick could change
// again unseen, so it gets a stamp that never recurs.
func stamp(info *unix.Stat_t) string {
	tick := 20 * time.Millisecond
	if info.Ctim.Nsec == 0 {
		tick = 2 * time.Second
	}
	changed := info.Ctim.Nano()
	if time.Since(time.Unix(0, changed)).Abs() < tick {
		changed = -time.Now().UnixNano()
	}
	text := strconv.AppendUint(make([]byte, 0, 64), info.Ino, 36)
	for _, n := range []int64{info.Size, info.Mtim.Nano(), changed} {
		text = strconv.AppendInt(append(text, ' '), n, 36)
	}
	return string(text)
}

// FreshUntil returns how long a check of files that began then, and has just ended, need not be repeated:
// 50 times as long as it took, and 1.5 s at most. A small source is thus always current, and a
// burst of calls spends little of its time on checking.
func FreshUntil(began time.Time) time.Time {
	return began.Add(min(1500*time.Millisecond, 50*time.Since(began)))
}

// Stamp returns a text that changes whenever the file at path does, or the log beside it if it is a database.
func Stamp(path string) (string, error) {
	var info unix.Stat_t
	if err := unix.Stat(path, &info); err != nil {
		return "", &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	text := stamp(&info)
	if unix.Stat(path+"-wal", &info) == nil && info.Size > 0 {
		text += fmt.Sprint(" ", info.Size, info.Mtim.Nano())
	}
	return text, nil
}

func (f *folder) Read(_ context.Context, name string) (Document, error) {
	place := name
	if target, linked := f.targets[name]; linked {
		place = target
	}
	// Without O_NONBLOCK, a pipe put in the file's place would hang the open.
	file, err := f.root.OpenFile(place, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return Document{}, errors.New(Cause(err))
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxFile+1))
	if err != nil {
		return Document{}, errors.New(Cause(err))
	}
	return Parse(name, "", data, extension(name) == ".mdx")
}

func (f *folder) Close() error { return f.root.Close() }
