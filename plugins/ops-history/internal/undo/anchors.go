package undo

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

// anchors gives each path the folder from which it is reached. No link below an
// anchor is followed, and an anchor itself is never made, so nothing is restored where it is gone.
type anchors struct {
	// roots are the project and its worktrees.
	roots []string
	// changing are the paths of the rollback, in order.
	changing []string
}

func newAnchors(roots, paths []string) anchors {
	slices.Sort(paths)
	roots = slices.DeleteFunc(slices.Clone(roots), func(root string) bool { return project.Scannable(root) != nil })
	return anchors{roots: roots, changing: paths}
}

func (a anchors) changes(path string) bool {
	_, found := slices.BinarySearch(a.changing, path)
	return found
}

// holder returns the root that path is at or below, or "". That is the outermost, since
// a worktree inside it may be among what was moved.
func (a anchors) holder(path string) (root string) {
	for dir := range version.Above(path) {
		if slices.Contains(a.roots, dir) {
			root = dir
		}
	}
	return root
}

// of returns the project that holds path, or else the nearest folder above all on its way that the rollback changes.
func (a anchors) of(path string) string {
	dir := a.holder(path)
	if dir == "" {
		dir = filepath.Dir(path)
	}
	for above := range version.Above(dir) {
		if a.changes(above) {
			dir = filepath.Dir(above)
		}
	}
	return dir
}

// outside reports whether a path is anything but one of the project's working files.
func (a anchors) outside(path string) bool {
	root := a.holder(path)
	return root == "" || strings.Contains(strings.ToLower(path[len(root):]), "/.git/")
}

// isRealFolder reports whether a folder exists, and no link leads to it.
func isRealFolder(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir() && project.Resolve(dir) == dir
}

// below returns a path relative to a folder above it.
func below(dir, path string) string {
	return strings.TrimPrefix(path[len(dir):], "/")
}
