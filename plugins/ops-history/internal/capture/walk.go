package capture

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

var errTooLarge = errors.New("the project has too many files")

var opaqueFolder = version.State{Kind: version.Opaque, Mode: fs.ModeDir}

func workers() int {
	return min(runtime.GOMAXPROCS(0), 8)
}

// folder is a folder that may have changed.
type folder struct {
	path         string
	old, current []entry
	stamp        int64
	// baseline says that it is seen for the first time but is not new, so its
	// files were not created.
	baseline bool
}

// unread is a file whose content is needed.
type unread struct {
	path  string
	entry *entry
	// known is its hash at the last scan, if it had one.
	known version.Hash
	// backlog says that it has not changed, and only waits for its first reading.
	backlog bool
}

// walker compares a project with its stored listings, by stat alone. Paths are
// relative to the root, which is ".".
type walker struct {
	root   string
	limits Limits
	// stamps has every folder that is listed, and listing reads one whose stamp does not match.
	stamps  map[string]int64
	listing func(dir string) ([]entry, error)
	// skip holds the absolute paths of folders that are not part of the project.
	skip  []string
	began int64
	// running says that a command is. It may have changed a folder and then had it ignored.
	running bool
	group   errgroup.Group

	mu      sync.Mutex
	folders []*folder
	unread  []unread
	// count is how many entries were seen, and covered the bytes of those that have been read.
	count   int
	covered int64
	// ignored, large and closed are what is not covered: folders, files, and folders that cannot be listed.
	ignored, large, closed []string
}

func (w *walker) walk(ctx context.Context) error {
	w.group.SetLimit(16 * workers()) // a folder is quick, so many must be queued to keep every core busy
	w.group.Go(func() error { return w.visit(ctx, ".", project.NewIgnore(w.root), !w.listed(".")) })
	return w.group.Wait()
}

func (w *walker) listed(dir string) bool {
	_, known := w.stamps[dir]
	return known
}

func (w *walker) visit(ctx context.Context, dir string, ignore project.Ignore, baseline bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	current, err := list(path.Join(w.root, dir))
	if err != nil {
		if dir == "." && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if !errors.Is(err, fs.ErrNotExist) {
			w.add(&w.closed, dir) // its stored listing stays as it is
			return nil
		}
	}
	if dir != "." {
		ignore = ignore.Enter(dir, func(name string) bool {
			return slices.ContainsFunc(current, func(e entry) bool { return e.name == name })
		})
	}
	ignored := map[string]bool{}
	for i := range current {
		if e := &current[i]; e.Kind == version.Folder {
			name := path.Join(dir, e.name)
			ignored[e.name] = ignore.Match(name, true) || slices.Contains(w.skip, path.Join(w.root, name))
		}
	}
	f := &folder{path: dir, current: current, stamp: stamp(current, ignored), baseline: baseline}
	same := f.stamp == w.stamps[dir]
	if !same {
		if f.old, err = w.listing(dir); err != nil {
			return err
		}
	}
	var wanted []unread
	var below []func() error
	var covered int64
	pair(f.old, current, func(was, e *entry) {
		if e == nil || e.Kind == version.Opaque {
			return
		}
		if e.Kind != version.Folder {
			if same {
				covered += e.Size
			} else if file, ok := w.file(dir, ignore, was, e); ok {
				wanted = append(wanted, file)
			} else if e.Read() {
				covered += e.Size
			}
			return
		}
		name := path.Join(dir, e.name)
		if ignored[e.name] {
			if !w.running || was == nil || was.Kind != version.Folder || slices.Contains(w.skip, path.Join(w.root, name)) {
				e.State = opaqueFolder
				w.add(&w.ignored, name)
				return
			}
			f.stamp = 0
		}
		existed := same || was != nil && (was.Kind == version.Folder || was.Mode.IsDir())
		below = append(below, func() error { return w.visit(ctx, name, ignore, !w.listed(name) && (baseline || existed)) })
	})

	w.mu.Lock()
	w.count, w.covered, w.unread = w.count+len(current), w.covered+covered, append(w.unread, wanted...)
	if !same {
		w.folders = append(w.folders, f)
	}
	tooLarge := w.count > w.limits.Files
	w.mu.Unlock()
	if tooLarge {
		return errTooLarge
	}
	for _, visit := range below {
		if !w.group.TryGo(visit) {
			if err := visit(); err != nil {
				return err
			}
		}
	}
	return nil
}

// file gives e the hash that it had if it has not changed, and says whether it has to be read.
func (w *walker) file(dir string, ignore project.Ignore, was, e *entry) (unread, bool) {
	same := was != nil && was.sameStat(e)
	if same && was.Read() && !was.recent {
		e.Hash = was.Hash
		return unread{}, false
	}
	file := unread{path: path.Join(dir, e.name), entry: e, backlog: same && !was.Read()}
	if e.Size > w.limits.FileSize || e.Size > w.limits.IgnoredFileSize && ignore.Match(file.path, false) {
		w.add(&w.large, file.path)
		return unread{}, false
	}
	if was != nil {
		file.known = was.Hash
	}
	if same {
		e.Hash = was.Hash // in case there is no time to read it again
	}
	e.recent = e.changed > w.began*1000-tick(e)
	return file, true
}

// tick is more than the step of the clock that stamped e, in nanoseconds.
func tick(e *entry) int64 {
	if e.changed%int64(10*time.Millisecond) == 0 {
		return int64(2 * time.Second)
	}
	return int64(50 * time.Millisecond)
}

func (w *walker) add(list *[]string, name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	*list = append(*list, name)
}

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
	entries := make([]entry, 0, len(names))
	var stat unix.Stat_t
	for _, name := range names {
		if err := unix.Fstatat(fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, &fs.PathError{Op: "stat", Path: path.Join(dir, name), Err: err}
		}
		e := newEntry(name, &stat)
		if !e.HasContent() {
			e.modified, e.changed = born(fd, name, &stat), 0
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
	switch kind := stat.Mode & unix.S_IFMT; {
	case name == ".git":
		e.State = opaqueFolder
	case kind == unix.S_IFREG:
		e.State = version.State{Kind: version.File, Mode: mode, Size: stat.Size}
	case kind == unix.S_IFLNK:
		e.State = version.State{Kind: version.Link, Size: stat.Size}
	case kind == unix.S_IFDIR:
		e.State = version.State{Kind: version.Folder, Mode: mode}
	default:
		e.State = version.State{Kind: version.Opaque}
	}
	return e
}
