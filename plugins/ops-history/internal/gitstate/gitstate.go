// Package gitstate reads and restores what git knows besides its objects: HEAD,
// branches, tags, the stash, the index, and a merge or rebase under way.
//
// That state is a set of named items, each with a text as its value. An item that
// does not exist has the empty text. Git itself reads and writes them, so the way
// that it stores them does not matter. A remote's address is an item, and its branches are not.
package gitstate

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"plugdeck/internal/gitcmd"
)

// The names of items, and the beginnings of names.
const (
	Head     = "HEAD"
	Stash    = "stash"
	Branches = "refs/heads/"
	Tags     = "refs/tags/"
	// Index is followed by a path, and Config by a key.
	Index  = "index/"
	Config = "config/"
	// Operation is the files of a merge, rebase, cherry-pick, revert or bisection under way.
	Operation = "operation"
	// Location is where a linked worktree is.
	Location = "gitdir"
	// Worktrees is followed by the name of a linked worktree's git folder. Its value is where the worktree is.
	Worktrees = "worktrees/"
)

// Items are values by name.
type Items map[string]string

// Change is an item going from one value to another.
type Change struct {
	Item, Before, After string
}

// Diff returns the changes that lead from some items to others, in the order of their names.
func Diff(before, after Items) []Change {
	var changes []Change
	for item, value := range before {
		if after[item] != value {
			changes = append(changes, Change{Item: item, Before: value, After: after[item]})
		}
	}
	for item, value := range after {
		if before[item] == "" {
			changes = append(changes, Change{Item: item, After: value})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Item, b.Item) })
	return changes
}

// Digest sums up the items that hold commits. It shows whether anyone has worked in a repository.
func (items Items) Digest() string {
	sum := sha256.New()
	for _, item := range slices.Sorted(maps.Keys(items)) {
		if items[item] != "" && (item == Stash || strings.HasPrefix(item, "refs/")) {
			fmt.Fprintf(sum, "%s\x00%s\x00", item, items[item])
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:12])
}

// Folder is a git folder: a repository's own, or that of one of its linked worktrees.
type Folder struct {
	Dir string
	// Worktree is the folder with its files, or empty.
	Worktree string
	// common is set for the copy of a linked worktree's git folder, which lies apart from its repository.
	common string
}

// CopyAt returns the copy of a git folder. If that is a linked worktree's, common is where its repository can be read.
func CopyAt(dir, common string) Folder {
	copied := Folder{Dir: dir}
	if copied.Linked() {
		copied.common = common
	}
	return copied
}

// Outer returns the git folder that holds a linked worktree's. Neither has to exist.
func (f Folder) Outer() string {
	return filepath.Dir(filepath.Dir(f.Dir))
}

func (f Folder) git(environment ...string) gitcmd.Runner {
	dir := f.Worktree
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		dir = f.Dir
	}
	if f.common != "" {
		environment = append(environment, "GIT_COMMON_DIR="+f.common)
	}
	return gitcmd.Runner{Dir: dir, GitDir: f.Dir, Env: append(environment, "GIT_WORK_TREE="+dir)}
}

// Part is the items that git stores together, and that are read together.
type Part struct {
	Name string
	// Shared says that all worktrees of a repository have the same items.
	Shared bool
	// files are the paths in the git folder that change when an item does. Change their order when the part
	// gains items, so that stored stamps no longer match and no command is blamed for the difference.
	files []string
	read  func(Folder, context.Context) (Items, error)
	// write is nil if the items only show what comes and goes with other git folders.
	write func(Folder, context.Context, []Change) error
	holds func(item string) bool
}

func named(names ...string) func(string) bool {
	return func(item string) bool { return slices.Contains(names, item) }
}

func beginning(prefix string) func(string) bool {
	return func(item string) bool { return strings.HasPrefix(item, prefix) }
}

// Parts returns all parts, in the order in which they are restored.
func Parts() []Part {
	return []Part{
		{
			Name: "config", Shared: true, files: []string{"config", "hooks", "info"},
			read: Folder.readConfig, write: Folder.writeConfig, holds: beginning(Config),
		},
		{Name: "index", files: []string{"index"}, read: Folder.readIndex, write: Folder.writeIndex, holds: beginning(Index)},
		{
			Name: "operation", files: slices.Concat(singleFiles, operationFiles),
			read: Folder.readOperation, write: Folder.writeOperation, holds: named(append([]string{Operation}, singleFiles...)...),
		},
		{
			Name: "refs", Shared: true, files: []string{"packed-refs", "refs", "reftable", "logs/refs/stash", "objects/pack"},
			read: Folder.readRefs, write: Folder.writeRefs, holds: func(item string) bool { return item == Stash || beginning("refs/")(item) },
		},
		{Name: "worktrees", Shared: true, files: []string{"worktrees"}, read: Folder.readWorktrees, holds: beginning(Worktrees)},
		{
			Name: "head", files: append([]string{Head, "reftable"}, pickedRefs...),
			read: Folder.readHead, write: Folder.writeHead, holds: named(append([]string{Head}, pickedRefs...)...),
		},
	}
}

// Read asks git for the items of a part.
func (p Part) Read(ctx context.Context, folder Folder) (Items, error) {
	return p.read(folder, ctx)
}

// Stamp sums up what stat says of a part's files, and returns when the newest of them
// changed, in nanoseconds. While the stamp stays the same, so do the items.
func (p Part) Stamp(folder Folder) (stamp, changed int64) {
	var text []byte
	var visit func(path string, deep bool)
	visit = func(path string, deep bool) {
		var stat unix.Stat_t
		if unix.Stat(path, &stat) != nil {
			text = append(text, 0)
			return
		}
		changed = max(changed, stat.Ctim.Nano())
		for _, n := range [...]uint64{stat.Ino, uint64(stat.Size), uint64(stat.Mtim.Nano()), uint64(stat.Ctim.Nano())} {
			text = binary.AppendUvarint(text, n)
		}
		if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
			return
		}
		entries, _ := os.ReadDir(path) // Git will say why it cannot be read.
		for _, entry := range entries {
			if p.write == nil {
				// Of all that happens in a linked worktree's git folder, only a move changes the list of them.
				visit(filepath.Join(path, entry.Name(), Location), false)
			} else if entry.IsDir() || deep && !strings.HasSuffix(entry.Name(), ".sample") {
				visit(filepath.Join(path, entry.Name()), deep)
			}
		}
	}
	for _, name := range p.files {
		// Git renames refs and packs into place, which their folders' times show.
		visit(filepath.Join(folder.Dir, name), name != "refs" && name != "objects/pack")
	}
	sum := sha256.Sum256(text)
	return int64(binary.LittleEndian.Uint64(sum[:])) | 1, changed
}

// Read asks git for the parts that hold some items, and returns all the items of those.
func (f Folder) Read(ctx context.Context, wanted ...string) (Items, error) {
	all := Items{}
	for _, part := range Parts() {
		if !slices.ContainsFunc(wanted, part.holds) {
			continue
		}
		items, err := part.Read(ctx, f)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, items)
	}
	return all, nil
}

// Write gives items their After values. It can be repeated after a crash. The
// objects that the values name have to be there: see [Folder.Fetch].
func (f Folder) Write(ctx context.Context, changes []Change) error {
	for _, part := range Parts() {
		own := slices.DeleteFunc(slices.Clone(changes), func(change Change) bool { return !part.holds(change.Item) })
		if len(own) == 0 || part.write == nil {
			continue
		}
		if err := part.write(f, ctx, own); err != nil {
			return fmt.Errorf("restore the %s of %s: %w", part.Name, f.Dir, err)
		}
	}
	return nil
}

// Lock returns the lock file that shows a git command at work in the folder, or "".
func (f Folder) Lock() string {
	for _, name := range []string{"index.lock", "HEAD.lock", "packed-refs.lock", "config.lock"} {
		if _, err := os.Lstat(filepath.Join(f.Dir, name)); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, unix.ENOTDIR) {
			return filepath.Join(f.Dir, name)
		}
	}
	return ""
}

// Linked reports whether the folder is that of a linked worktree, which has no shared parts.
func (f Folder) Linked() bool {
	_, err := os.Lstat(filepath.Join(f.Dir, "commondir"))
	return err == nil
}
