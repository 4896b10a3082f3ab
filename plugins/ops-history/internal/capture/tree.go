package capture

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"plugdeck/plugins/ops-history/internal/watch"
	"plugdeck/sdk/project"
)

// maxTrees is how many projects one process watches.
const maxTrees = 4

// summary is what a visit found in one folder.
type summary struct {
	stamp   int64
	entries int
	// size is the bytes of its files.
	size   int64
	hasGit bool
	// inner are the folders in it that are entered, each with whether it is ignored.
	inner   map[string]bool
	omitted map[string]omission
}

// tree is what a process that stays alive remembers of a project between scans, so that a scan
// visits only the folders in which something happened. A summary stands in for a visit as long as
// the folder has had no event, and the stored listing is still the one that the summary saw.
type tree struct {
	// watcher is nil until the second scan, since a process that answers one hook would gain nothing.
	watcher *watch.Watcher
	// settings, rules and index sum up the limits, git's ignore rules and its index, under which the summaries were made.
	settings, rules, index string
	// stamps are the stored ones, for as long as no other scan has followed the one that began at scanned.
	stamps  map[string]int64
	scanned int64
	// worktrees are those that the last scan found.
	worktrees []string
	// recheck, if set, starts a scan: see [rechecks].
	recheck *time.Timer

	mu        sync.Mutex
	summaries map[string]*summary
}

// takeTree returns what is remembered of a project. The caller holds its lock, and gives the tree back with [Store.keepTree].
func (s *Store) takeTree(r request) *tree {
	if r.named() || !r.hurried {
		return nil // A job's scan is there to find what events have missed.
	}
	s.treesMu.Lock()
	t := s.trees[r.key]
	delete(s.trees, r.key)
	s.treesMu.Unlock()
	if t == nil {
		return &tree{}
	}
	if t.recheck != nil {
		t.recheck.Stop()
	}
	if settings := fmt.Sprint(r.limits); t.watcher == nil || settings != t.settings {
		t.close()
		t.watcher = watch.New(r.key)
		t.settings = settings
		t.summaries = map[string]*summary{}
	}
	return t
}

func (s *Store) keepTree(root string, t *tree) {
	if t == nil {
		return
	}
	s.treesMu.Lock()
	defer s.treesMu.Unlock()
	for other, idle := range s.trees {
		if len(s.trees) >= maxTrees {
			idle.close()
			delete(s.trees, other)
		}
	}
	s.trees[root] = t
}

// Watching reports whether scans of the project at root go by events, which miss a few kinds of writes.
func (s *Store) Watching(root string) bool {
	s.treesMu.Lock()
	defer s.treesMu.Unlock()
	return s.trees[root] != nil && s.trees[root].watcher != nil
}

func (t *tree) close() {
	if t.watcher != nil {
		t.watcher.Close()
	}
}

// catchUp drops the summaries that can no longer be trusted.
func (t *tree) catchUp(w *walker) {
	if t == nil || t.watcher == nil {
		return
	}
	changes := t.watcher.Changes()
	// What a command is about to destroy is looked at, whatever the events say.
	for target := range w.targets {
		if name, inside := strings.CutPrefix(target, w.root+"/"); inside {
			changes.Folders[path.Dir(name)], changes.Subtrees[name] = true, true
		} else {
			changes.Subtrees["."] = true
		}
	}
	if w.recount {
		changes.Subtrees["."] = true
	}
	for dir := range changes.Folders {
		delete(t.summaries, dir)
	}
	for dir := range changes.Subtrees {
		t.forget(dir)
	}
	rules, index := gitStamps(w.root, t.worktrees)
	if rules != t.rules {
		clear(t.summaries)
	}
	// A folder that was left out may have to be entered, now that git tracks a file in it.
	if index != t.index {
		maps.DeleteFunc(t.summaries, func(_ string, s *summary) bool { return len(s.omitted) > 0 })
	}
	t.rules, t.index = rules, index
}

// forget drops the summaries of a folder and of all below it.
func (t *tree) forget(dir string) {
	if _, isFolder := t.stamps[dir]; isFolder || t.stamps == nil {
		maps.DeleteFunc(t.summaries, func(other string, _ *summary) bool { return dir == "." || project.Contains(dir, other) })
	}
}

// gitStamps sum up the files outside the watched folders that decide what git ignores, and those that say what it tracks.
func gitStamps(root string, worktrees []string) (rules, index string) {
	stamp := func(file string) string {
		info, err := os.Stat(file)
		if err != nil {
			return ";"
		}
		return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), ";")
	}
	for _, name := range worktrees {
		own, common := project.GitDirs(filepath.Join(root, name))
		rules = rules + stamp(common+"/config") + stamp(common+"/info/exclude")
		index += stamp(own + "/index")
	}
	return rules, index
}

// recall returns the summary of a folder, if it stands for a visit.
func (t *tree) recall(dir string, stored int64) *summary {
	if t == nil || t.watcher == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.summaries[dir]; s != nil && s.stamp == stored {
		return s
	}
	return nil
}

// watch reports whether every later change in a folder will be heard of. It comes before the folder is listed.
func (t *tree) watch(dir string) bool {
	return t != nil && t.watcher != nil && t.watcher.Add(dir)
}

// remember keeps the summary of a watched folder, unless something in it can change without an event there.
func (t *tree) remember(dir string, s *summary, entries []entry) {
	for i := range entries {
		if entries[i].linked {
			return
		}
	}
	for _, why := range s.omitted {
		if why == overBudget || why == elsewhere {
			return
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.summaries[dir] = s
}

// committed takes in the stamps that a scan has stored.
func (t *tree) committed(sc *scan) {
	if t == nil {
		return
	}
	for _, dir := range sc.dropped {
		delete(sc.stamps, dir)
	}
	for _, f := range sc.folders {
		sc.stamps[f.path] = f.stamp
	}
	t.stamps = sc.stamps
	t.scanned = sc.began
	t.worktrees = sc.worktrees
}
