package capture

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"plugdeck/plugins/ops-history/internal/version"
)

// StagingPrefix begins the names of the temporary files of a rollback, which no listing has.
const StagingPrefix = ".plugdeck-rollback_"

var opaqueFolder = version.State{Kind: version.Opaque, Mode: fs.ModeDir}

// list stats a folder's entries through its descriptor, which spares the kernel the path.
func list(dir string) ([]entry, error) {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: dir, Err: err}
	}
	file := os.NewFile(uintptr(fd), dir)
	defer file.Close()
	names, err := file.Readdirnames(-1)
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	return statAll(fd, "", names)
}

// listSome is [list] for some of a folder's names. It needs no right to list the folder.
func listSome(dir string, names map[string]bool) ([]entry, error) {
	return statAll(unix.AT_FDCWD, strings.TrimSuffix(dir, "/")+"/", slices.Sorted(maps.Keys(names)))
}

func statAll(folder int, prefix string, names []string) ([]entry, error) {
	entries := make([]entry, 0, len(names))
	var stat unix.Stat_t
	for _, name := range names {
		err := unix.Fstatat(folder, prefix+name, &stat, unix.AT_SYMLINK_NOFOLLOW)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENAMETOOLONG) || strings.HasPrefix(name, StagingPrefix) {
			continue
		} else if err != nil {
			return nil, &fs.PathError{Op: "stat", Path: prefix + name, Err: err}
		}
		e := newEntry(name, &stat)
		if !e.HasContent() {
			e.touched = e.modified
			e.modified = born(folder, prefix+name, &stat)
			e.changed = 0
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func newEntry(name string, stat *unix.Stat_t) entry {
	mode := fs.FileMode(stat.Mode) & fs.ModePerm
	for bit, flag := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if stat.Mode&(unix.S_ISVTX<<bit) != 0 {
			mode |= flag
		}
	}
	e := entry{name: name, modified: stat.Mtim.Nano(), changed: stat.Ctim.Nano(), inode: stat.Ino}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		e.State = version.State{Kind: version.File, Mode: mode, Size: stat.Size}
		e.linked = stat.Nlink > 1
	case unix.S_IFLNK:
		e.State = version.State{Kind: version.Link, Size: stat.Size}
	case unix.S_IFDIR:
		e.State = version.State{Kind: version.Folder, Mode: mode}
	default:
		e.State = version.State{Kind: version.Opaque}
	}
	return e
}

// countUpTo returns how many entries there are below dir, or any number over limit. It does
// not count what is in .git or in the folders that skip picks.
func countUpTo(dir string, limit int, skip func(dir string) bool) (count int) {
	for queue := []string{dir}; len(queue) > 0; queue = queue[1:] {
		folder, err := os.OpenFile(queue[0], os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
		if err != nil {
			continue
		}
		entries, _ := folder.ReadDir(limit + 1) // What cannot be listed is not captured either.
		_ = folder.Close()
		count += len(entries)
		if count > limit {
			return count
		}
		for _, e := range entries {
			if inner := path.Join(queue[0], e.Name()); e.IsDir() && e.Name() != ".git" && !skip(inner) {
				queue = append(queue, inner)
			}
		}
	}
	return count
}

// inodeAndBirth returns those of what stands at path. The birth is 0 where the file system does not say.
func inodeAndBirth(path string) (inode uint64, birth int64, ok bool) {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return 0, 0, false
	}
	return stat.Ino, born(unix.AT_FDCWD, path, &stat), true
}

// folderIdentity is what a folder keeps when it is renamed. It is empty if the file system cannot tell.
func folderIdentity(dir string) string {
	inode, birth, _ := inodeAndBirth(dir)
	if birth == 0 {
		return ""
	}
	return fmt.Sprint(inode, "-", birth)
}
