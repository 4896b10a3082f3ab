package capture

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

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
	ignore   project.Ignore
	baseline bool
	ignored  bool
	// counted says that it is in an ignored folder that has just been found to fit the budget.
	counted bool
}

// walker compares a place with its stored listings, by stat alone. Paths are
// relative to the root, which is ".".
type walker struct {
	root   string
	limits Limits
	// targets are what the commands that are running, or about to, name.
	targets targets
	// ahead says that the targets may still be as the commands will find them, and so are kept whatever their size.
	ahead bool
	// ways, if set, makes the targets all that is walked: see [targets.ways]. No ignore rule applies then.
	ways map[string]map[string]bool
	// stamps has every folder that is listed, and listing reads one whose stamp does not match.
	stamps  map[string]int64
	listing func(dir string) ([]entry, error)
	// skip holds the absolute paths of folders that are not part of the place.
	skip  []string
	began int64
	// running says that a command is. It may have changed a folder and then had it ignored.
	running bool
	// recount says that every ignored folder is held against the budget again, and not only the new ones.
	recount bool
	group   errgroup.Group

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
	if w.ways == nil {
		around.ignore = project.NewIgnore(w.root)
	}
	w.omitted = map[string]omission{}
	w.group.SetLimit(16 * workers()) // A folder is quick, so many must be queued to keep every core busy.
	w.group.Go(func() error { return w.visit(ctx, ".", around) })
	return w.group.Wait()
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
	return w.ways != nil && w.targets.effect(w.absolute(dir)) == 0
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
	current, err := w.list(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		if dir == "." {
			return err
		}
		w.omit(dir, unreadable) // Its stored listing stays as it is.
		return nil
	}
	has := func(name string) bool {
		return slices.ContainsFunc(current, func(e entry) bool { return e.name == name })
	}
	if dir != "." && w.ways == nil {
		around.ignore = around.ignore.Enter(dir, has)
	}
	f := &folder{path: dir, current: current, baseline: around.baseline}
	inner, err := w.chooseFolders(f, around)
	if err != nil {
		return err
	}
	same := f.stamp == w.stamps[dir]
	wanted, covered := w.chooseFiles(f, around, same)

	w.mu.Lock()
	w.covered, w.unread = w.covered+covered, append(w.unread, wanted...)
	if around.ignored {
		w.ignoredCount, w.ignoredCovered = w.ignoredCount+len(current), w.ignoredCovered+covered
	} else {
		w.count += len(current)
	}
	if !same {
		w.folders = append(w.folders, f)
	}
	if has(".git") && !w.onTheWay(path.Join(dir, ".git")) {
		w.worktrees = append(w.worktrees, dir)
	}
	tooLarge := w.count > w.limits.Files
	w.mu.Unlock()
	if tooLarge {
		return errTooLarge
	}
	for name, around := range inner {
		visit := func() error { return w.visit(ctx, name, around) }
		if !w.group.TryGo(visit) {
			if err := visit(); err != nil {
				return err
			}
		}
	}
	return nil
}

// chooseFolders returns the folders in f that are entered, and makes the others opaque.
// It gives f its stamp and, unless that is the stored one, its old listing.
func (w *walker) chooseFolders(f *folder, around surroundings) (map[string]surroundings, error) {
	var failure error
	previous := func(name string) *entry {
		if f.old == nil && failure == nil {
			f.old, failure = w.listing(f.path)
		}
		if i, found := slices.BinarySearchFunc(f.old, name, byName); found {
			return &f.old[i]
		}
		return nil
	}
	inner := map[string]surroundings{}
	for i := range f.current {
		e := &f.current[i]
		if e.Kind != version.Folder {
			continue
		}
		name, next := path.Join(f.path, e.name), around
		next.ignored = w.ways == nil && e.name != ".git" && around.ignore.Match(name, true)
		if why := w.reasonToOmit(name, &next, previous); why != 0 {
			w.omit(name, why)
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
		inner[name] = next
	}
	if f.stamp = stamp(f.current); f.stamp != w.stamps[f.path] {
		previous("")
	}
	return inner, failure
}

func byName(e entry, name string) int {
	return strings.Compare(e.name, name)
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
	case !around.ignored && w.ways == nil, w.running && w.listed(name):
		return 0
	case w.limits.Generated.Folder(place, around.ignored):
		return generated
	case !around.ignored, around.counted, w.listed(name) && !w.recount:
		return 0
	}
	named := w.ahead && w.targets.mustKeep(place)
	if was := previous(base); was != nil && was.uncaptured && !named && !w.recount {
		return overBudget
	}
	if around.counted = w.admit(place, named); !around.counted {
		return overBudget
	}
	return 0
}

// admit reports whether an ignored folder fits the budget, and takes its room if so.
// One that a command is about to destroy may be as large as a project.
func (w *walker) admit(place string, named bool) bool {
	isGenerated := func(dir string) bool { return w.limits.Generated.Folder(dir, true) }
	if named {
		return countUpTo(place, w.limits.Files, isGenerated) <= w.limits.Files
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

// chooseFiles returns the files of f that have to be read, and the bytes of those that have been.
func (w *walker) chooseFiles(f *folder, around surroundings, same bool) (wanted []unread, covered int64) {
	pair(f.old, f.current, func(was, e *entry) {
		switch {
		case e == nil || !e.HasContent():
		case same:
			covered += e.Size
		case was != nil && was.sameStat(e) && was.Read() && !was.recent:
			e.Hash = was.Hash
			covered += e.Size
		default:
			if file, ok := w.toRead(f.path, around, was, e); ok {
				wanted = append(wanted, file)
			}
		}
	})
	return wanted, covered
}

// toRead describes a file whose content is not known, and reports false if it is too large to read.
func (w *walker) toRead(dir string, around surroundings, was, e *entry) (unread, bool) {
	same := was != nil && was.sameStat(e)
	file := unread{path: path.Join(dir, e.name), entry: e, backlog: same && !was.Read(), ignored: around.ignored}
	if same {
		e.Hash, e.recent = was.Hash, was.recent // There may be no time to read it again.
	}
	file.named = w.ahead && w.targets.mustKeep(w.absolute(file.path))
	if !e.Read() && e.Size > w.sizeLimit(file, around) {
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

func (w *walker) sizeLimit(file unread, around surroundings) int64 {
	e := file.entry
	ignored := w.ways == nil && e.Size > min(w.limits.IgnoredFileSize, maxGeneratedFile) && around.ignore.Match(file.path, false)
	switch {
	case ignored && w.limits.Generated.File(w.absolute(file.path), e.Mode, e.Size):
		return min(w.limits.IgnoredFileSize, maxGeneratedFile)
	case file.named:
		return w.limits.Share()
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

func (w *walker) omit(name string, why omission) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.omitted[name] = why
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
