package capture

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"plugdeck/plugins/ops-history/internal/shell"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

const (
	// An ignored folder is captured if it has at most maxIgnoredFolder entries, and
	// as long as those of a project have at most maxIgnoredEntries together.
	maxIgnoredFolder  = 10_000
	maxIgnoredEntries = 50_000
	// maxGeneratedFile is the largest ignored file that is read although a tool makes it again.
	maxGeneratedFile = 1 << 20
	// maxReachedFile is the largest file that is read since a command may destroy it, although it does not name it.
	maxReachedFile = 256 << 20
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

// unread is a file whose content is needed.
type unread struct {
	path  string
	entry *entry
	// known is its hash at the last scan, if it had one.
	known version.Hash
	// backlog says that it has not changed, and only waits for its first reading.
	backlog bool
	// named says that a command may destroy it, and ignored that it is in an ignored folder.
	named, ignored bool
}

// omission is why a folder is not looked into.
type omission int

const (
	// generated is a folder that a tool makes again.
	generated omission = iota + 1
	// overBudget is an ignored folder with too many files.
	overBudget
	// elsewhere is a folder with a listing of its own, such as another worktree, or plugdeck's data.
	elsewhere
	gitFolder
	unreadable
)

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
	// large are the files that are over their size limit.
	large []string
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

// mustKeep reports whether a path is read whatever its size. The scan after a command has no
// backlog, and need not: the command has done to its targets what it was going to.
func (w *walker) mustKeep(place string) bool {
	return w.backlog && w.targets.mustKeep(place)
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

// pass goes through a folder that is as its summary says.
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
	if w.covered += covered; ignored {
		w.ignoredCount, w.ignoredCovered = w.ignoredCount+found.entries, w.ignoredCovered+covered
	} else {
		w.count += found.entries
	}
	if found.hasGit {
		w.worktrees = append(w.worktrees, dir)
	}
	if maps.Copy(w.omitted, found.omitted); w.count > w.limits.Files {
		return errTooLarge
	}
	return nil
}

func (f *folder) has(name string) bool {
	return find(f.current, name) != nil
}

// enter returns the ignore rules in a folder, given those above it if they are known.
func (w *walker) enter(f *folder, above *project.Ignore) *project.Ignore {
	if above != nil {
		return new(above.Enter(f.path, f.has))
	}
	rules := w.rootIgnore()
	for end := range len(f.path) + 1 {
		if dir := f.path[:end]; dir != "." && (end == len(f.path) || f.path[end] == '/') {
			rules = rules.Enter(dir, func(name string) bool {
				_, err := os.Lstat(path.Join(w.root, dir, name))
				return err == nil
			})
		}
	}
	return &rules
}

// chooseFolders returns the folders in f that are entered, and makes the others opaque.
// It gives f its stamp and, unless that is the stored one, its old listing.
func (w *walker) chooseFolders(f *folder, around surroundings, found *summary) (map[string]surroundings, error) {
	var failure error
	previous := func(name string) *entry {
		if f.old == nil && failure == nil {
			f.old, failure = w.listing(f.path)
		}
		return find(f.old, name)
	}
	var inner map[string]surroundings
	for i := range f.current {
		e := &f.current[i]
		if e.Kind != version.Folder {
			continue
		}
		if inner == nil {
			inner, found.inner, found.omitted = map[string]surroundings{}, map[string]bool{}, map[string]omission{}
		}
		name, next := path.Join(f.path, e.name), around
		if !w.named() && e.name != ".git" {
			next.ignore = f.ignore()
			next.ignored = next.ignore.Match(name, true)
		}
		if why := w.reasonToOmit(name, &next, previous); why != 0 {
			found.omitted[name] = why
			e.State, e.uncaptured = opaqueFolder, why != generated
			if why == overBudget {
				e.changed = e.touched
			}
			continue
		}
		if next.baseline = false; !w.listed(name) {
			was := previous(e.name)
			next.baseline = around.baseline || was != nil && (was.Kind == version.Folder || was.Mode.IsDir())
		}
		inner[name], found.inner[name] = next, next.ignored
	}
	if f.stamp = stamp(f.current); f.stamp != w.stamps[f.path] {
		previous("")
	}
	return inner, failure
}

// reasonToOmit returns why a folder is left out, or 0.
func (w *walker) reasonToOmit(name string, around *surroundings, previous func(name string) *entry) omission {
	place, base := w.absolute(name), path.Base(name)
	switch {
	case w.onTheWay(name):
		return 0
	case base == ".git":
		return gitFolder
	case slices.Contains(w.skip, place):
		return elsewhere
	case !around.ignored && !w.named(), w.listed(name) && !w.recount:
		return 0
	case w.limits.Generated.Folder(place, around.ignored):
		return generated
	case !around.ignored, around.counted:
		return 0
	}
	extra := w.extraRoom(place)
	if was := previous(base); was != nil && was.uncaptured && extra == 0 && !w.recount {
		return overBudget
	}
	if around.counted = w.admit(place, extra); !around.counted {
		return overBudget
	}
	return 0
}

// extraRoom returns how many entries an ignored folder may have, whatever the budget, since a command may be about to destroy it.
func (w *walker) extraRoom(place string) int {
	switch {
	case w.mustKeep(place):
		return w.limits.Files
	case w.reach == shell.AllFiles:
		return maxIgnoredEntries
	default:
		return 0
	}
}

// admit reports whether an ignored folder fits its extra room, or else the budget, of which it then takes its share.
func (w *walker) admit(place string, extra int) bool {
	isGenerated := func(dir string) bool { return w.limits.Generated.Folder(dir, true) }
	if extra > 0 {
		return countUpTo(place, extra, isGenerated) <= extra
	}
	count := countUpTo(place, maxIgnoredFolder, isGenerated)
	w.mu.Lock()
	defer w.mu.Unlock()
	if count > min(maxIgnoredFolder, w.ignoredRoom) {
		return false
	}
	w.ignoredRoom -= count
	return true
}

// chooseFiles queues the files of f that have to be read, and returns the bytes of those that have been.
func (w *walker) chooseFiles(f *folder, around surroundings, found *summary) (covered int64) {
	for i := range f.current {
		if f.current[i].HasContent() {
			found.size += f.current[i].Size
		}
	}
	if found.stamp = f.stamp; f.stamp == w.stamps[f.path] {
		return found.size
	}
	var wanted []unread
	pair(f.old, f.current, func(was, e *entry) {
		switch {
		case e == nil || !e.HasContent():
		case was != nil && was.sameStat(e) && was.Read() && !was.recent:
			e.Hash = was.Hash
			covered += e.Size
		default:
			if file, ok := w.toRead(f, around, was, e); ok {
				wanted = append(wanted, file)
			}
		}
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	w.folders, w.unread = append(w.folders, f), append(w.unread, wanted...)
	return covered
}

// toRead describes a file whose content is not known, and reports false if it is too large to read.
func (w *walker) toRead(f *folder, around surroundings, was, e *entry) (unread, bool) {
	same := was != nil && was.sameStat(e)
	file := unread{path: path.Join(f.path, e.name), entry: e, backlog: same && !was.Read(), ignored: around.ignored}
	if same {
		e.Hash, e.recent = was.Hash, was.recent // There may be no time to read it again.
	}
	file.named = w.mustKeep(w.absolute(file.path))
	if !e.Read() && e.Size > w.sizeLimit(f, file) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.large = append(w.large, file.path)
		return unread{}, false
	}
	if was != nil {
		file.known = was.Hash
	}
	return file, true
}

func (w *walker) sizeLimit(f *folder, file unread) int64 {
	e := file.entry
	ignored := !w.named() && e.Size > min(w.limits.IgnoredFileSize, maxGeneratedFile) && f.ignore().Match(file.path, false)
	switch {
	case ignored && w.limits.Generated.File(w.absolute(file.path), e.Mode, e.Size):
		return min(w.limits.IgnoredFileSize, maxGeneratedFile)
	case file.named:
		return w.limits.Share()
	case w.reach >= shell.SomeFiles, w.reach == shell.TrackedFiles && !ignored:
		return maxReachedFile
	case ignored:
		return min(w.limits.IgnoredFileSize, w.limits.FileSize)
	default:
		return w.limits.FileSize
	}
}

// tick is more than the step of the clock that gave a file its time, in nanoseconds.
func tick(changed int64) int64 {
	if changed%int64(10*time.Millisecond) == 0 {
		return int64(2 * time.Second)
	}
	return int64(50 * time.Millisecond)
}

// omittedAs returns the folders that were left out for a reason.
func (w *walker) omittedAs(why omission) []string {
	var names []string
	for name, reason := range w.omitted {
		if reason == why {
			names = append(names, name)
		}
	}
	return names
}
