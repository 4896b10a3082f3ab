package capture

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"plugdeck/plugins/ops-history/internal/shell"
	"plugdeck/sdk/project"
)

var errTooLarge = errors.New("the project has too many files")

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
	// ignore reads the rules in it, once they are needed.
	ignore func() *project.Ignore
}

// surroundings is what a folder gets from those above it.
type surroundings struct {
	// ignore has the rules in the folder above, or is nil if that was not visited.
	ignore   *project.Ignore
	baseline bool
	ignored  bool
	// counted says that it is in an ignored folder that has just been found to fit the budget.
	counted bool
}

// walker compares a place with its stored listings, by stat alone. Paths are
// relative to the root, which is ".".
type walker struct {
	request
	root string
	// targets are what the commands that are running, or about to, name.
	targets targets
	// reach is that of a command that is about to run.
	reach shell.Reach
	// ways leads to the targets, which are all that is walked of a [namedRoot]. No ignore rule applies there.
	ways map[string]map[string]bool
	// stamps has every folder that is listed, and listing reads one whose stamp does not match.
	stamps  map[string]int64
	listing func(dir string) ([]entry, error)
	// skip holds the absolute paths of folders that are not part of the place.
	skip  []string
	began int64
	// recount says that every ignored folder is judged again, and not only the new ones. That waits for the
	// end of a turn, since the agent may have a folder ignored with one command and remove it with the next.
	recount bool
	group   errgroup.Group
	// rootIgnore reads the rules at the root, once they are needed.
	rootIgnore func() project.Ignore

	mu      sync.Mutex
	folders []*folder
	unread  []unread
	// count is how many entries were seen, and covered the bytes of those that have been read.
	count, ignoredCount     int
	covered, ignoredCovered int64
	// ignoredRoom is how many more entries ignored folders may add.
	ignoredRoom int
	omitted     map[string]omission
	// large are the files that are over their size limit, and built those that are not read since a tool makes them again.
	large, built []string
	// worktrees are the folders that have a .git.
	worktrees []string
}

func (w *walker) walk(ctx context.Context) error {
	around := surroundings{baseline: !w.listed(".")}
	w.rootIgnore = sync.OnceValue(func() project.Ignore { return project.NewIgnore(w.root) })
	w.tree.catchUp(w)
	w.omitted = map[string]omission{}
	w.group.SetLimit(16 * workers()) // A folder is quick, so many must be queued to keep every core busy.
	err := w.descend(ctx, ".", around)
	return cmp.Or(w.group.Wait(), err)
}

func (w *walker) listed(dir string) bool {
	_, known := w.stamps[dir]
	return known
}

func (w *walker) absolute(name string) string {
	return path.Join(w.root, name)
}

// onTheWay reports whether a folder is visited only to get to the targets below it.
func (w *walker) onTheWay(dir string) bool {
	return w.named() && w.targets.effect(w.absolute(dir)) == 0
}

func (w *walker) list(dir string) ([]entry, error) {
	if w.onTheWay(dir) {
		return listSome(w.absolute(dir), w.ways[w.absolute(dir)])
	}
	return list(w.absolute(dir))
}

func (w *walker) visit(ctx context.Context, dir string, around surroundings) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	watched := w.tree.watch(dir)
	current, err := w.list(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		if dir == "." {
			return err
		}
		// Its stored listing stays as it is.
		return w.tally(dir, &summary{omitted: map[string]omission{dir: unreadable}}, around.ignored, 0)
	}
	f := &folder{path: dir, current: current, baseline: around.baseline}
	f.ignore = sync.OnceValue(func() *project.Ignore { return w.enter(f, around.ignore) })
	found := &summary{entries: len(current), hasGit: f.has(".git") && !w.onTheWay(path.Join(dir, ".git"))}
	inner, err := w.chooseFolders(f, around, found)
	if err != nil {
		return err
	}
	covered := w.chooseFiles(f, around, found)
	if watched {
		w.tree.remember(dir, found, current)
	}
	if err := w.tally(dir, found, around.ignored, covered); err != nil {
		return err
	}
	for name, around := range inner {
		if err := w.descend(ctx, name, around); err != nil {
			return err
		}
	}
	return nil
}

// pass counts a folder from its summary, without a look at the disk, and goes on into the folders in it.
func (w *walker) pass(ctx context.Context, dir string, known *summary, ignored bool) error {
	if err := w.tally(dir, known, ignored, known.size); err != nil {
		return err
	}
	for name, ignored := range known.inner {
		if err := w.descend(ctx, name, surroundings{ignored: ignored, baseline: !w.listed(name)}); err != nil {
			return err
		}
	}
	return nil
}

// descend visits a folder, on another core if there is much to do and one is free.
func (w *walker) descend(ctx context.Context, dir string, around surroundings) error {
	if known := w.tree.recall(dir, w.stamps[dir]); known != nil {
		return w.pass(ctx, dir, known, around.ignored)
	}
	visit := func() error { return w.visit(ctx, dir, around) }
	if dir != "." && w.group.TryGo(visit) {
		return nil
	}
	return visit()
}

// tally adds a folder to the totals. covered is the bytes of its files that have been read.
func (w *walker) tally(dir string, found *summary, ignored bool, covered int64) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.covered += covered
	if ignored {
		w.ignoredCount, w.ignoredCovered = w.ignoredCount+found.entries, w.ignoredCovered+covered
	} else {
		w.count += found.entries
	}
	if found.hasGit {
		w.worktrees = append(w.worktrees, dir)
	}
	maps.Copy(w.omitted, found.omitted)
	if w.count > w.limits.Files {
		return errTooLarge
	}
	return nil
}

func (f *folder) has(name string) bool {
	return find(f.current, name) != nil
}
