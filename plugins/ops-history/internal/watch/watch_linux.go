package watch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	movesFolder = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVED_FROM | unix.IN_MOVED_TO
	endsWatch   = unix.IN_DELETE_SELF | unix.IN_MOVE_SELF | unix.IN_UNMOUNT | unix.IN_IGNORED
	wanted      = movesFolder | unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_DELETE_SELF | unix.IN_MOVE_SELF |
		unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW | unix.IN_EXCL_UNLINK
	zfsMagic = 0x2fc12fc1
)

// localDisks are the file systems that only this kernel writes to, so that it has every event.
var localDisks = []uint32{
	unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.BCACHEFS_SUPER_MAGIC, zfsMagic,
	unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC,
}

// Watcher watches folders below one root. It is safe for concurrent use.
type Watcher struct {
	root string
	// most is how many folders it watches, which leaves the user's editor and dev server most of the system's watches.
	most int

	mu sync.Mutex
	fd int
	// inode is the root's. Renaming a folder above the root sends no event.
	inode   uint64
	watches map[string]int32
	folders map[int32]string
	buffer  []byte
}

// New returns a watcher with no folders yet. If the system has none to give, it watches nothing.
func New(root string) *Watcher {
	limit, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	most, _ := strconv.Atoi(strings.TrimSpace(string(limit))) // Without a limit nothing is watched.
	w := &Watcher{root: root, most: most / 4, fd: -1, buffer: make([]byte, 64<<10)}
	w.reset()
	return w
}

func (w *Watcher) reset() {
	w.close()
	w.fd, _ = unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC) // If it fails, so does every Add.
	w.inode = inodeOf(w.root)
	w.watches = map[string]int32{}
	w.folders = map[int32]string{}
}

func inodeOf(path string) uint64 {
	var stat unix.Stat_t
	_ = unix.Lstat(path, &stat) // What is gone has the inode 0.
	return stat.Ino
}

// Close ends all watches.
func (w *Watcher) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.close()
}

func (w *Watcher) close() {
	if w.fd >= 0 {
		go unix.Close(w.fd) // The kernel takes tens of milliseconds to free the watches.
		w.fd = -1
	}
}

// Add watches a folder, and reports whether its changes will be known from now on.
func (w *Watcher) Add(dir string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, watched := w.watches[dir]; watched {
		return true
	}
	var disk unix.Statfs_t
	place := path.Join(w.root, dir)
	if len(w.watches) >= w.most || unix.Statfs(place, &disk) != nil || !slices.Contains(localDisks, uint32(disk.Type)) {
		return false
	}
	watch, err := unix.InotifyAddWatch(w.fd, place, wanted)
	// A folder that is known under another name is mounted twice, or has been moved since the last events were read.
	if _, taken := w.folders[int32(watch)]; err != nil || taken {
		return false
	}
	w.watches[dir], w.folders[int32(watch)] = int32(watch), dir
	return true
}

// Changes returns what has happened since it was last called, up to this moment.
func (w *Watcher) Changes() Changes {
	w.mu.Lock()
	defer w.mu.Unlock()
	changes := Changes{Folders: map[string]bool{}, Subtrees: map[string]bool{}}
	moved := map[string]bool{}
	for {
		n, err := unix.Read(w.fd, w.buffer)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			moved["."] = moved["."] || !errors.Is(err, unix.EAGAIN) || inodeOf(w.root) != w.inode
			break
		}
		for events := w.buffer[:n]; len(events) >= unix.SizeofInotifyEvent; {
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(events[12:]))
			name := string(bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00"))
			w.note(int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:]), name, changes, moved)
			events = events[end:]
		}
	}
	if moved["."] {
		w.reset()
		return Changes{Folders: changes.Folders, Subtrees: map[string]bool{".": true}}
	}
	delete(moved, ".")
	w.unwatch(moved, changes)
	return changes
}

// note takes in one event. moved collects the folders whose watches no longer stand for their paths.
func (w *Watcher) note(watch int32, mask uint32, name string, changes Changes, moved map[string]bool) {
	dir, known := w.folders[watch]
	switch {
	case mask&unix.IN_Q_OVERFLOW != 0:
		moved["."] = true
	case !known:
	case mask&endsWatch != 0:
		moved[dir] = true
	case name == ".gitignore", name == ".git" && mask&movesFolder != 0:
		changes.Subtrees[dir] = true
	default:
		changes.Folders[dir] = true
		if mask&unix.IN_ISDIR != 0 && mask&movesFolder != 0 {
			moved[path.Join(dir, name)] = true
		}
	}
}

// unwatch ends the watches at and below some folders, and counts each of those as changed.
func (w *Watcher) unwatch(moved map[string]bool, changes Changes) {
	if len(moved) == 0 {
		return
	}
	for dir, watch := range w.watches {
		for at := dir; at != "."; at = path.Dir(at) {
			if moved[at] {
				_, _ = unix.InotifyRmWatch(w.fd, uint32(watch)) // The watch of a removed folder has ended already.
				delete(w.watches, dir)
				delete(w.folders, watch)
				changes.Folders[dir] = true
				break
			}
		}
	}
}
