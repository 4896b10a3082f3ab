// Package project finds a project's root and its files, the way git would. It
// needs neither git nor a repository.
package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/internal/bom"
	"plugdeck/internal/paths"
)

// Root returns the git worktree around dir, or else dir, with symbolic links
// resolved. A repository at the home folder or at / does not count: it keeps
// dotfiles, and is not what the user is working on.
func Root(dir string) string {
	dir = Resolve(dir)
	for at := dir; Scannable(at) == nil; at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at
		}
	}
	return dir
}

// Scannable returns an error for the home folder and those above it, which are
// never scanned, indexed or captured as a project.
func Scannable(root string) error {
	home, err := os.UserHomeDir()
	if root == filepath.Dir(root) || err == nil && Contains(root, Resolve(home)) {
		return fmt.Errorf("%s is not a project, since it holds your home folder: run this in a project's folder", root)
	}
	return nil
}

// Contains reports whether path is root or lies below it. Both are clean and
// absolute; the disk is not consulted.
func Contains(root, path string) bool {
	return path == root || strings.HasPrefix(path, strings.TrimSuffix(root, "/")+"/")
}

// Resolve makes path absolute and follows its symbolic links, dangling ones
// too, as far as the path exists.
func Resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return resolve(path, 0)
}

func resolve(path string, hops int) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		return resolved
	}
	if path == filepath.Dir(path) || hops > 40 {
		return path
	}
	path = filepath.Join(resolve(filepath.Dir(path), hops), filepath.Base(path))
	target, err := os.Readlink(path)
	if err != nil {
		return path
	}
	return resolve(paths.From(filepath.Dir(path), target), hops+1)
}

// errOutside is the cause when [Inside] refuses a path.
var errOutside = errors.New("is outside the project")

// Inside returns the real place of path, which may be relative to root and need
// not exist, or an error if that is outside root. Use it, or [os.Root], on
// every path that a repository or a model supplied.
func Inside(root, path string) (string, error) {
	place := Resolve(paths.From(root, path))
	if !Contains(Resolve(root), place) {
		return "", fmt.Errorf("%s %w", path, errOutside)
	}
	return place, nil
}

// GitDirs returns the git folder of the worktree at root and the one that it
// shares with the repository's other worktrees. Both are empty without git.
func GitDirs(root string) (own, common string) {
	own = filepath.Join(root, ".git")
	if _, err := os.Stat(own); errors.Is(err, fs.ErrNotExist) {
		return "", ""
	}
	own = follow(own, "gitdir: ", own)
	return own, follow(filepath.Join(own, "commondir"), "", own)
}

// follow returns the path that the file holds after prefix, or else fallback.
func follow(file, prefix, fallback string) string {
	content, err := readRegular(file)
	target, found := strings.CutPrefix(string(content), prefix)
	if err != nil || !found {
		return fallback
	}
	return Resolve(paths.From(filepath.Dir(file), strings.TrimSpace(target)))
}

// Worktrees returns root, then the other worktrees of its repository.
func Worktrees(root string) []string {
	trees := []string{root}
	_, common := GitDirs(root)
	if common == "" {
		return trees
	}
	markers := []string{common}
	linked, _ := os.ReadDir(filepath.Join(common, "worktrees")) // most repositories have none
	for _, entry := range linked {
		markers = append(markers, follow(filepath.Join(common, "worktrees", entry.Name(), "gitdir"), "", ""))
	}
	for _, marker := range markers {
		if tree := filepath.Dir(marker); filepath.Base(marker) == ".git" && !slices.Contains(trees, tree) {
			trees = append(trees, tree)
		}
	}
	return trees
}

// readRegular refuses links, as git does for .gitignore, and pipes, which would hang.
func readRegular(path string) ([]byte, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	content, err := os.ReadFile(path)
	return bom.Decode(content), err
}
