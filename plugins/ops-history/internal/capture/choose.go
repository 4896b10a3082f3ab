package capture

import (
	"os"
	"path"
	"slices"

	"plugdeck/plugins/ops-history/internal/disposable"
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

// mustKeep reports whether a path is read whatever its size. The scan after a command has no
// backlog, and need not: the command has done to its targets what it was going to.
func (w *walker) mustKeep(place string) bool {
	return w.backlog && w.targets.mustKeep(place)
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
		next.baseline = false
		if !w.listed(name) {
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
	case w.isGenerated(place, around.ignored):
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

// isGenerated reports whether a tool makes a folder again. ignored says that the project's rules ignore it.
func (w *walker) isGenerated(place string, ignored bool) bool {
	return w.limits.Generated.Folder(place, func() disposable.Ignoring {
		// What a command names is walked without rules, but may be a worktree or another repository.
		if !ignored && (!w.named() || !isRepository(project.Root(path.Dir(place)))) {
			return disposable.NotIgnored
		}
		return disposable.IgnoringOf(w.rulesFor(place))
	})
}

// rulesFor returns the rules that say whether a tool makes a path again, and the path's name under them.
// git applies no outer rules in a nested repository, so there it is that repository's own.
func (w *walker) rulesFor(place string) (rules project.Ignore, name string) {
	nested := project.Root(path.Dir(place))
	if nested == w.root || !project.Contains(w.root, nested) || !isRepository(nested) {
		return w.rootIgnore(), place[len(w.root)+1:]
	}
	return project.NewIgnore(nested), place[len(nested)+1:]
}

// isGeneratedFile reports whether a tool makes a file again that the project's rules ignore.
func (w *walker) isGeneratedFile(place string, e *entry) bool {
	if !w.limits.Generated.File(place, e.Mode, e.Size) {
		return false
	}
	rules, name := w.rulesFor(place)
	return rules.Ignored(name, false)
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
	isGenerated := func(dir string) bool { return w.isGenerated(dir, true) }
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
	found.stamp = f.stamp
	if f.stamp == w.stamps[f.path] {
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
	if !e.Read() && w.passesOver(f, file) {
		return unread{}, false
	}
	if was != nil {
		file.known = was.Hash
	}
	return file, true
}

// passesOver reports whether a file is too large to read, and notes it if so.
func (w *walker) passesOver(f *folder, file unread) bool {
	e := file.entry
	ignored := !w.named() && e.Size > min(w.limits.IgnoredFileSize, maxGeneratedFile) && f.ignore().Match(file.path, false)
	e.generated = ignored && w.isGeneratedFile(w.absolute(file.path), e)
	if !e.generated && e.Size <= w.sizeLimit(file, ignored) {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if e.generated {
		w.built = append(w.built, file.path)
	} else {
		w.large = append(w.large, file.path)
	}
	return true
}

func (w *walker) sizeLimit(file unread, ignored bool) int64 {
	switch {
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
