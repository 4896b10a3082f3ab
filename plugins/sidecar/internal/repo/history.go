package repo

import (
	"context"
	"fmt"
	"maps"
	"math/big"
	"path"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"plugdeck/plugins/sidecar/internal/lazy"
)

// maxCommits is how far back history is read.
const maxCommits = 20_000

// Commit is a commit of the current branch's history, or the changes not yet committed.
type Commit struct {
	// Hash is empty for the changes not yet committed.
	Hash    string
	Time    time.Time
	Subject string
	// Paths are the files that it changed.
	Paths []string

	// age is its place in history: no commit is an ancestor of one with a greater age.
	age     int
	parents []*Commit
	// ancestors has a bit for each age, and is made on first use.
	ancestors *big.Int
}

func (c *Commit) String() string {
	if c.Hash == "" {
		return "the working tree, not yet committed"
	}
	return fmt.Sprintf("%.8s (%s, %q)", c.Hash, c.Time.UTC().Format(time.DateOnly), c.Subject)
}

// Includes reports whether other is c or one of its ancestors.
func (c *Commit) Includes(other *Commit) bool {
	if other.age <= c.age {
		return other == c
	}
	if c.ancestors == nil {
		c.ancestors = new(big.Int)
		for stack := slices.Clone(c.parents); len(stack) > 0; {
			next := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if c.ancestors.Bit(next.age) == 0 {
				c.ancestors.SetBit(c.ancestors, next.age, 1)
				stack = append(stack, next.parents...)
			}
		}
	}
	return c.ancestors.Bit(other.age) == 1
}

// Change is what a commit did to a file.
type Change struct {
	Commit *Commit
	// Before and After name the file's content. They are empty where it does not exist.
	Before, After string
}

// History is every change to every file, from one reading of git's log. With it, any
// question about an earlier tree is answered from memory. It is for one goroutine.
type History struct {
	// Head is the latest commit, or nil if there is no history.
	Head *Commit
	// Uncommitted stands for the working tree, and comes after Head.
	Uncommitted *Commit
	// Index finds every file and folder that history has seen by how it ends.
	Index

	tree    *Tree
	commits []*Commit
	// changes lists each file's, newest first. files has its keys, sorted.
	changes map[string][]Change
	files   []string
}

// History reads the project's history, the first time that it is asked for.
func (t *Tree) History(ctx context.Context) *History {
	if t.history == nil {
		t.history = readHistory(ctx, t)
	}
	return t.history
}

func readHistory(ctx context.Context, t *Tree) *History {
	h := &History{tree: t, Uncommitted: &Commit{}, changes: map[string][]Change{}}
	log, _ := t.Git.run(ctx, "log", "-n", strconv.Itoa(maxCommits), "--date-order", "-c", "--raw", "-z", "--no-renames", "--no-abbrev",
		"--format=%x01%ct %H %P%x02%s%x02", "--")
	h.parse(log)
	if len(h.commits) > 0 {
		h.Head, h.Uncommitted.parents = h.commits[0], h.commits[:1]
		h.reconcile(t.Git.objects(ctx, h.Head.Hash))
	}
	h.files = slices.Sorted(maps.Keys(h.changes))
	folders := map[string]bool{}
	for _, file := range h.files {
		for dir := path.Dir(file); dir != "." && !folders[dir]; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	h.Index = NewIndex(h.files, slices.Sorted(maps.Keys(folders)))
	return h
}

func (h *History) parse(log string) {
	children := map[string][]*Commit{}
	for record := range strings.SplitSeq(log, "\x01") {
		parts := strings.SplitN(record, "\x02", 3)
		header := strings.Fields(parts[0])
		if len(parts) < 3 || len(header) < 2 {
			continue
		}
		seconds, _ := strconv.ParseInt(header[0], 10, 64) // a malformed date is the year 1970
		commit := &Commit{Hash: header[1], Time: time.Unix(seconds, 0), Subject: parts[1], age: len(h.commits) + 1}
		h.commits = append(h.commits, commit)
		for _, child := range children[commit.Hash] {
			child.parents = append(child.parents, commit)
		}
		for _, parent := range header[2:] {
			children[parent] = append(children[parent], commit)
		}
		for fields := strings.Split(strings.TrimLeft(parts[2], "\x00\n"), "\x00"); len(fields) > 1; fields = fields[2:] {
			// The details are a mode for each parent and for the result, then their contents likewise, then a status.
			if details := strings.Fields(fields[0]); len(details) >= 5 {
				half := len(details) / 2
				change := Change{commit, contentID(details[0], details[half]), contentID(details[half-1], details[2*half-1])}
				h.changes[fields[1]] = append(h.changes[fields[1]], change)
				commit.Paths = append(commit.Paths, fields[1])
			}
		}
	}
}

// submodule stands for the content of a submodule, which is in another repository.
const submodule = "submodule"

// contentID turns git's row of zeros, which means no content, into nothing.
func contentID(mode, id string) string {
	if strings.Trim(id, "0") == "" {
		return ""
	} else if strings.HasSuffix(mode, "160000") {
		return submodule
	}
	return id
}

// reconcile adds the changes that the log does not show: those before its oldest commit,
// and those that a merge made by choosing one side.
func (h *History) reconcile(atHead map[string]string) {
	oldest := h.commits[len(h.commits)-1]
	for file, id := range atHead {
		if h.changes[file] == nil {
			h.changes[file] = []Change{{Commit: oldest, After: id}}
		}
	}
	for file, changes := range h.changes {
		if first := changes[len(changes)-1]; first.Before != "" && first.Commit != oldest {
			changes = append(changes, Change{Commit: oldest, After: first.Before})
		}
		if last := changes[0]; last.After != atHead[file] && len(atHead) > 0 {
			changes = slices.Insert(changes, 0, Change{h.mergeAfter(last.Commit), last.After, atHead[file]})
		}
		h.changes[file] = changes
	}
}

func (h *History) mergeAfter(commit *Commit) *Commit {
	for _, later := range slices.Backward(h.commits[:commit.age-1]) {
		if len(later.parents) > 1 && later.Includes(commit) {
			return later
		}
	}
	return h.Head
}

// Changes returns what commits did to a file, newest first.
func (h *History) Changes(file string) []Change { return h.changes[file] }

// Files returns every file that history has seen below a folder, sorted.
func (h *History) Files(dir string) []string { return under(h.files, dir) }

// Content names a file's content at a commit, for [Git.Blob]. It is empty if there was no such file.
func (h *History) Content(at *Commit, file string) string {
	for _, change := range h.changes[file] {
		if at.Includes(change.Commit) {
			return change.After
		}
	}
	return ""
}

// Had reports whether a commit has a file or a folder.
func (h *History) Had(at *Commit, name string) bool {
	return h.Content(at, name) != "" || slices.ContainsFunc(h.Files(name), func(file string) bool { return h.Content(at, file) != "" })
}

// Knows reports whether any commit has a file or a folder.
func (h *History) Knows(name string) bool { return len(h.changes[name])+len(h.Files(name)) > 0 }

// AsOf returns the last commit made by a time, or the first if all are later. It is nil if there is no history.
func (h *History) AsOf(when time.Time) (commit *Commit) {
	for _, commit = range h.commits {
		if !commit.Time.After(when) {
			break
		}
	}
	return commit
}

// Removal returns the commit that took away the last of a file or folder that history knows and the project lacks.
func (h *History) Removal(name string) (last *Commit) {
	for _, file := range append([]string{name}, h.Files(name)...) {
		switch changes := h.changes[file]; {
		case len(changes) == 0:
		case changes[0].After != "":
			return h.Uncommitted
		case last == nil || changes[0].Commit.age < last.age:
			last = changes[0].Commit
		}
	}
	return last
}

// Unfetched reports whether a partial clone left a file out for want of its content. Nobody deleted such a file.
func (h *History) Unfetched(ctx context.Context, file string) bool {
	id := h.Content(h.Uncommitted, file)
	if id == "" || id == submodule || h.tree.Exists(file) {
		return false
	}
	_, fetched := h.tree.Git.Blob(ctx, id)
	return !fetched
}

// Loss returns the first commit after since at which a file's content stops passing a test.
// The content passed at since, and does not pass in the working tree.
func (h *History) Loss(ctx context.Context, since *Commit, file string, passes func(content string) bool) *Commit {
	test := lazy.Memo(func(id string) bool {
		content, ok := h.tree.Git.Blob(ctx, id)
		return id != "" && (!ok || passes(content))
	})
	later := slices.DeleteFunc(slices.Clone(h.changes[file]), func(c Change) bool { return since.Includes(c.Commit) })
	if len(later) == 0 || test(later[0].After) {
		return h.Uncommitted
	}
	// A binary search finds it unless branches interleave, which the content before the change shows.
	firstPassing := sort.Search(len(later), func(i int) bool { return test(later[i].After) })
	if change := later[firstPassing-1]; test(change.Before) {
		return change.Commit
	}
	if i := slices.IndexFunc(later, func(c Change) bool { return test(c.Before) && !test(c.After) }); i >= 0 {
		return later[i].Commit
	}
	return later[len(later)-1].Commit
}
