package undo

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

// rename is a [move] as the journal has it. It is lifted to a temporary name
// before the other changes are made, and landed after them, so that two can
// change places. Its inode tells how far a process that died had come.
type rename struct {
	from, to string
	inode    uint64
}

// work is a rollback's renames, and its changes as they are while those are lifted.
type work struct {
	changes []version.Change
	renames []rename
	// git are the changes to repositories.
	git []version.Change
}

func workOf(changes []version.Change) (w work) {
	for _, change := range changes {
		if change.IsGit() {
			w.git = append(w.git, change)
			continue
		}
		if change.After.Inode != 0 {
			w.renames = append(w.renames, rename{from: change.From, to: change.Path, inode: change.After.Inode})
			change.After = absent
		}
		if change.Before.Inode != 0 {
			change.Before = absent
		}
		if change.Before != absent || change.After != absent {
			w.changes = append(w.changes, change)
		}
	}
	return w
}

func (w work) inverse() (back work) {
	for _, change := range w.changes {
		back.changes = append(back.changes, change.Inverse())
	}
	for _, change := range w.git {
		back.git = append(back.git, change.Inverse())
	}
	for _, r := range w.renames {
		back.renames = append(back.renames, rename{from: r.to, to: r.from, inode: r.inode})
	}
	return back
}

// inode returns that of what stands at path, or 0.
func inode(path string) uint64 {
	info, err := os.Lstat(path)
	if err != nil {
		return 0
	}
	return info.Sys().(*syscall.Stat_t).Ino
}

// lifted returns the temporary name of a rename, which its inverse has too. It is in the
// nearest folder that holds both ends, since the rollback cannot remove that one.
func (w *writer) lifted(r rename) string {
	dir := filepath.Dir(r.from)
	for !project.Contains(dir, filepath.Dir(r.to)) {
		dir = filepath.Dir(dir)
	}
	sum := sha256.Sum256(fmt.Append(nil, min(r.from, r.to), max(r.from, r.to), r.inode))
	return filepath.Join(dir, fmt.Sprintf(".plugdeck-%s-moving-%x", w.id, sum[:8]))
}

// where returns the path at which a rename's subject stands, or "".
func (w *writer) where(r rename) string {
	if inode(w.lifted(r)) != 0 {
		return w.lifted(r)
	}
	for _, path := range []string{r.to, r.from} {
		if state, _ := w.twins.Identify(w.anchors.of(path), path, 0); state.Kind != version.Absent && inode(path) == r.inode {
			return path
		}
	}
	return ""
}

func (w *writer) lift(r rename) error {
	switch w.where(r) {
	case r.from:
		return w.rename(r.from, w.lifted(r))
	case "":
		return changedMeanwhile(r.from)
	default:
		return nil
	}
}

func (w *writer) land(r rename) error {
	if w.where(r) == r.to {
		return nil
	}
	if inode(r.to) != 0 {
		return fmt.Errorf("%s is in the way of %s", r.to, w.lifted(r))
	}
	return w.rename(w.lifted(r), r.to)
}

func (w *writer) rename(from, to string) error {
	s, err := w.place(version.Change{Path: from})
	if err != nil {
		return err
	}
	if w.anchors.of(to) != s.root.Name() {
		return os.Rename(from, to)
	}
	return s.root.Rename(s.name, below(s.root.Name(), to))
}

// observe returns what stands at a path while the renames are lifted, whether or not they are.
func (w *writer) observe(path string, limit int64) (version.State, error) {
	for at := range version.Above(path) {
		for _, r := range w.ends[at] {
			if w.where(r) == at {
				return absent, nil
			}
		}
	}
	return w.twins.Identify(w.anchors.of(path), path, limit)
}
