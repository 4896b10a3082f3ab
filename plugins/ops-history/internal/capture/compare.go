package capture

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

// movedIn is the doubt about a file that deleting would not put back where it came from.
const movedIn = "it was moved here from a place that is not captured"

var absent = version.State{Kind: version.Absent}

// comparison turns the folders that differ into deltas.
type comparison struct {
	*scan
	// left says, by inode, whether a file that left its place had been read.
	left map[uint64]bool
	// arrived are the files that are new at their places, by the index of their deltas.
	arrived map[int]*entry
	// built are the files that went and that a tool makes again, by the index of their deltas.
	built map[int]*entry
	moves mover
	err   error
}

// compare gives the scan its deltas, with those of git's state among them.
func (sc *scan) compare(git gitDeltas) error {
	c := &comparison{scan: sc, left: map[uint64]bool{}, arrived: map[int]*entry{}, built: map[int]*entry{}}
	for _, f := range sc.folders {
		if !f.baseline {
			first := len(sc.deltas)
			pair(f.old, f.current, func(was, e *entry) { c.note(f.path, was, e) })
			c.addDatabaseFiles(f, first)
		}
	}
	c.noteRoot()
	for i, e := range c.arrived {
		if c.cameFromElsewhere(sc.deltas[i].Path, e) {
			sc.deltas[i].Doubt = movedIn
		}
	}
	moves := c.moves.match(sc)
	c.markBuilt(moves)
	sc.addMoves(moves)
	sc.addGit(git, moves)
	for name, was := range sc.lost {
		lost := version.Change{Path: sc.absolute(name), Before: version.State{Kind: version.Generated}, After: absent}
		if was.uncaptured || was.Kind == version.Folder {
			lost.Before.Kind = version.Uncaptured
			lost.Doubt = "it was removed, or moved out of sight, and had not been captured"
		}
		// A file may have taken its place.
		if i := slices.IndexFunc(sc.deltas, func(d delta) bool { return d.Path == lost.Path }); i >= 0 {
			sc.deltas[i].Before, sc.deltas[i].Doubt = lost.Before, lost.Doubt
		} else {
			sc.add(lost, 0)
		}
	}
	slices.SortFunc(sc.deltas, func(a, b delta) int { return strings.Compare(a.Path, b.Path) })
	return c.err
}

// markBuilt records which of the removed files a tool makes again, since the ignore rules that show it may have gone with them.
func (c *comparison) markBuilt(moves []move) {
	moved := map[string]bool{}
	for _, m := range moves {
		moved[c.absolute(m.from.name)] = true
	}
	for i, was := range c.built {
		if version.Nearest(moved, c.deltas[i].Path) == "" {
			c.deltas[i].Before = version.State{Kind: version.Generated, Size: was.Size}
		}
	}
}

func (sc *scan) add(change version.Change, changed int64) {
	sc.deltas = append(sc.deltas, delta{Change: change, time: sc.ended, changed: changed})
}

// note compares what had a name at the last scan with what has it now. Either may be nil.
func (c *comparison) note(dir string, was, e *entry) {
	name := path.Join(dir, cmp.Or(was, e).name)
	before, after := stateOf(was), stateOf(e)
	if before.Kind == version.Folder && after.Kind != version.Folder {
		c.drop(name, after.Mode.IsDir())
	}
	switch unseen := c.wasUnseen(name, before); {
	case unseen && after.HasContent() && was.inode == e.inode && e.name == ".git":
		return // A listing of format 1 has the .git file of a worktree as a folder.
	case unseen && after.Kind != version.Folder && !after.Mode.IsDir():
		c.lost[name] = was
	case unseen && after.Kind == version.Folder && c.omitted[name] == 0:
		c.opened = append(c.opened, name)
	case was == nil && e.name == ".git":
		c.made = append(c.made, name)
	case unseen && c.omitted[name] == overBudget && was.changed != 0 && was.changed != e.changed:
		unknown := version.State{Kind: version.Uncaptured}
		reason := "files in it were added or removed, and it holds too many to be captured"
		c.add(version.Change{Path: c.absolute(name), Before: unknown, After: unknown, Doubt: reason}, e.changed/1000)
	}
	c.noteEntry(name, was, e)
}

// wasUnseen reports whether the last scan found a folder at a name, and did not look into it.
func (c *comparison) wasUnseen(name string, before version.State) bool {
	return before.Mode.IsDir() || before.Kind == version.Folder && !c.listed(name)
}

// noteEntry is the part of [comparison.note] that does not concern what is inside a folder.
func (c *comparison) noteEntry(name string, was, e *entry) {
	before, after := stateOf(was), stateOf(e)
	c.moves.note(name, was, e)
	if before.HasContent() && (e == nil || e.inode != was.inode) {
		c.left[was.inode] = was.Read()
	}
	if !differs(was, e) {
		return
	}
	if e == nil && was.generated {
		c.built[len(c.deltas)] = was
	}
	var changed int64
	if after.HasContent() {
		changed = e.changed / 1000
		if !before.HasContent() {
			c.arrived[len(c.deltas)] = e
		}
	}
	c.add(version.Change{Path: c.absolute(name), Before: before, After: after}, changed)
}

// noteRoot records the removal of the project's own folder, which alone lets a rollback make it again.
func (c *comparison) noteRoot() {
	hadEntries := slices.ContainsFunc(c.folders, func(f *folder) bool { return f.path == "." && len(f.old) > 0 && len(f.current) == 0 })
	if _, err := os.Lstat(c.root); hadEntries && errors.Is(err, fs.ErrNotExist) {
		c.add(version.Change{Path: c.root, Before: version.State{Kind: version.Folder, Mode: 0o755}, After: absent}, 0)
	}
}

// addDatabaseFiles adds the files of a SQLite database that stayed as they were while
// another changed, since they have to be restored together. The folder's deltas begin at first.
func (c *comparison) addDatabaseFiles(f *folder, first int) {
	changed := map[string]bool{}
	var candidates []delta
	for _, d := range c.deltas[first:] {
		changed[d.Path] = true
		if version.MayBeDatabase(d.Path, d.Before) || version.MayBeDatabase(d.Path, d.After) {
			candidates = append(candidates, d)
		}
	}
	for _, d := range candidates {
		for _, file := range version.DatabaseFiles(d.Path) {
			state := stateOf(find(f.current, path.Base(file)))
			isHere := state.Kind == version.File && path.Dir(file) == c.absolute(f.path)
			if isHere && !changed[file] && version.IsDatabase(file) {
				changed[file] = true
				c.add(version.Change{Path: file, Before: state, After: state}, d.changed)
			}
		}
	}
}

func (c *comparison) cameFromElsewhere(place string, e *entry) bool {
	earlier := c.previous*1000 - tick(e.changed)
	if read, moved := c.left[e.inode]; moved {
		return !read && e.modified < earlier
	}
	return e.changed < earlier || bornBefore(place, earlier)
}

// drop forgets a folder's listings. Its files are deleted ones, unless it is only left out from now on.
func (c *comparison) drop(dir string, leftOut bool) {
	c.dropped = append(c.dropped, dir)
	old, err := c.listing(dir)
	c.err = errors.Join(c.err, err)
	for i := range old {
		if !leftOut {
			c.note(dir, &old[i], nil)
		} else if old[i].Kind == version.Folder {
			c.drop(path.Join(dir, old[i].name), true)
		}
	}
}

func stateOf(e *entry) version.State {
	if e == nil {
		return absent
	}
	return e.State
}

func differs(was, e *entry) bool {
	before, after := stateOf(was), stateOf(e)
	switch {
	case before.Kind == version.Opaque || after.Kind == version.Opaque:
		return before.HasContent() || after.HasContent()
	case before.HasContent() && after.HasContent() && (!before.Read() || !after.Read()):
		return !resembles(before, after) || was.modified != e.modified || was.inode != e.inode
	default:
		return before != after
	}
}

// resembles reports whether two states can be the same version, though one may not have been read.
func resembles(a, b version.State) bool {
	if a.Kind == version.GitItem || a.Read() && b.Read() {
		return a == b
	}
	return a.Kind == b.Kind && a.Mode == b.Mode && a.Size == b.Size
}

// addGit adds the deltas of git's state, and of the repositories that came or went other than by one of the moves.
func (sc *scan) addGit(git gitDeltas, moves []move) {
	for _, d := range git.items {
		sc.add(d.Change, d.changed)
	}
	moved := map[string]bool{}
	for _, m := range moves {
		// A folder whose files are captured is not moved back as one thing, and its .git has a move of its own.
		if m.from.was.Kind == version.Opaque || m.to.e.Kind == version.Opaque {
			moved[sc.absolute(m.from.name)], moved[sc.absolute(m.to.name)] = true, true
		}
	}
	var gone []string
	for _, r := range git.gone {
		gone = append(gone, r.Dir)
	}
	for _, r := range git.gone {
		if version.Nearest(moved, r.Dir) != "" {
			continue
		}
		sc.gitWrites = append(sc.gitWrites, retire(r.ID))
		if r.Gap == "" {
			maps.DeleteFunc(sc.lost, func(name string, _ *entry) bool { return sc.absolute(name) == r.Dir })
		}
		if !inside(gone, r.Dir) {
			sc.add(version.Change{Path: version.GitPath(r.ID, ""), Before: version.State{Kind: version.Repository}, After: absent}, 0)
		}
	}
	sc.addMadeRepositories(gone, moved)
}

// inside reports whether dir is below one of dirs.
func inside(dirs []string, dir string) bool {
	return slices.ContainsFunc(dirs, func(outer string) bool { return outer != dir && project.Contains(outer, dir) })
}

// addMadeRepositories adds the deltas of the repositories that are new. gone are the git folders that went, and moved the ends of moves.
func (sc *scan) addMadeRepositories(gone []string, moved map[string]bool) {
	var made []string
	isNew := func(r *repository) bool {
		arrived := slices.ContainsFunc(sc.made, func(name string) bool { return sc.absolute(name) == r.Dir })
		carried := arrived && version.Nearest(moved, r.Dir) != "" && sc.isOlder(r.Dir)
		return r.first && !carried && (arrived || slices.Contains(gone, r.Dir) && !moved[r.Dir])
	}
	for _, r := range sc.repositories {
		if isNew(r) {
			made = append(made, r.Dir)
		}
	}
	for _, r := range sc.repositories {
		if isNew(r) && !inside(made, r.Dir) {
			change := version.Change{Path: version.GitPath(r.ID, ""), Before: absent, After: version.State{Kind: version.Repository, Text: r.digest}}
			if sc.isOlder(r.Dir) && !slices.Contains(gone, r.Dir) {
				change.Doubt = movedIn
			}
			sc.add(change, 0)
		}
	}
}

// isOlder reports whether a folder is known to have been made before the last scan.
func (sc *scan) isOlder(dir string) bool {
	_, birth, _ := inodeAndBirth(dir)
	return birth != 0 && birth < sc.previous*1000-tick(birth)
}
