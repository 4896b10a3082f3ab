package undo

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/past"
	"plugdeck/plugins/ops-history/internal/version"
)

var absent = version.State{Kind: version.Absent}

// move is something that goes back to its place by a rename, as it is and unread:
// a .git, an ignored folder, a large file, or whatever else is left in a moved folder.
type move struct {
	from, to string
	state    version.State
	// doubt needs force, and obstacle rules the move out.
	doubt, obstacle string
	// leftover says that it moves only because its folder does.
	leftover bool
}

// mover adds to a plan the moves that keep a folder whole.
type mover struct {
	*Plan
	files map[string]*File
	// moves are by where they start, and arrivals by where they end.
	moves, arrivals map[string]*move
}

func (p *Plan) addMoves() {
	if len(p.trail) == 0 {
		return
	}
	m := &mover{Plan: p, files: p.byPath(), moves: map[string]*move{}, arrivals: map[string]*move{}}
	m.refuseCarried()
	m.find()
	m.dropStopovers()
	// A move that is ruled out stays in the way of others.
	for again := true; again; {
		again = false
		for _, from := range slices.Sorted(maps.Keys(m.moves)) {
			if mv := m.moves[from]; mv.obstacle == "" {
				mv.obstacle = m.obstacle(mv)
				again = again || mv.obstacle != ""
			}
		}
	}
	for _, mv := range m.moves {
		mv.doubt = cmp.Or(mv.doubt, m.overwritten(mv))
		m.leave(mv)
	}
	for _, mv := range m.moves {
		if mv.obstacle == "" {
			m.arrive(mv, cmp.Or(mv.doubt, breaksWorktree(mv)))
		}
	}
	p.setFiles(m.files)
}

// refuseCarried refuses each file that one operation changed and another moved along with an uncaptured folder.
func (m *mover) refuseCarried() {
	for i, l := range m.trail {
		for path, change := range l.changes {
			f := m.files[path]
			if f == nil || change.Type() == "" || change.From != "" {
				continue
			}
			stayed := func(t trail) bool {
				o := t.origin(path)
				return o.path == path && !o.made && o.doubt == ""
			}
			wasCarried := func() bool { return !stayed(m.trail[i+1:]) || f.Action != Unchanged && !stayed(m.trail[:i]) }
			if id := m.trail.carrier(i, path); id != "" && wasCarried() {
				m.refuse(&f.Verdict, l.op.ID+" changed it, and "+id+" moved it with a folder that is not captured: "+
					"take them back one by one, the later first")
			}
		}
	}
}

// dropStopovers leaves out the places where something unread stood only between one move and the next.
func (m *mover) dropStopovers() {
	for i, l := range m.trail {
		for path := range l.left {
			if f := m.files[path]; f != nil && f.uncovered && f.Current == absent && m.trail[:i].origin(path).path != path {
				f.Action, f.Reason, f.uncovered = Unchanged, "", false
			}
		}
	}
}

func (m *mover) find() {
	for _, path := range m.trail.unread() {
		if o := m.trail.origin(path); !o.made && o.path != path {
			m.consider(path, o, false)
		} else if f := m.files[path]; o.path == path && !o.rewritten && f.looksUnchanged() {
			f.Action, f.Reason, f.uncovered = Unchanged, "", false // it has been moved away and back
		}
	}
	for _, f := range m.Files {
		if f.Current.Kind != version.Folder || f.Target.Kind == version.Folder || version.Nearest(m.moves, f.Path) != "" {
			continue
		}
		o := m.trail.origin(f.Path)
		if o.path == f.Path {
			continue
		}
		if home := m.files[o.path]; home != nil && home.Writes() && home.Target.Kind == version.Folder {
			home.From = f.Path
		}
		m.findInside(f, o)
	}
}

// findInside considers what is in a folder that goes back to its origin.
func (m *mover) findInside(f *File, o origin) {
	entries, _ := os.ReadDir(f.Path) // a folder that cannot be listed is not removed either
	for _, entry := range entries {
		path, back := filepath.Join(f.Path, entry.Name()), origin{path: filepath.Join(o.path, entry.Name()), doubt: o.doubt}
		inner, home := m.files[path], m.files[back.path]
		switch {
		case m.moves[path] != nil:
		case inner == nil, inner.Action == Skip, inner.Action == Unchanged:
			m.consider(path, back, true)
		case inner.Current.Kind == version.Folder && inner.Target.Kind != version.Folder:
		case inner.Target.Kind != version.Absent, home != nil && home.Target.Unread():
			m.consider(path, back, true)
		}
	}
}

// looksUnchanged reports whether what stands at the path of an uncovered file is as large as what stood there.
func (f *File) looksUnchanged() bool {
	return f != nil && f.uncovered && f.Current.Kind != version.Absent && f.Current.Size == f.Target.Size
}

// consider notes the move of a path back to its origin, unless the plan restores the origin from a capture.
func (m *mover) consider(path string, o origin, leftover bool) {
	root := m.anchors.of(path)
	if m.Pattern.Text != "" && !m.Pattern.Names(root, o.path) {
		return
	}
	state, _ := m.Twins.Identify(root, path, 0)
	own, home := m.files[path], m.files[o.path]
	restored := home != nil && home.Target.Read() && own != nil && (own.Action == Delete || o.rewritten)
	if state.Kind == version.Absent || restored || own != nil && own.Action == Blocked {
		return
	}
	if home != nil && home.Target.Unread() && m.wasRewritten(path, home.Target.State) {
		o.doubt = cmp.Or(o.doubt, rewrittenUnread)
	}
	state.Hash = (version.Hash{})
	if !state.HasContent() {
		state = version.State{Kind: version.Opaque}
	}
	state.Inode = inode(path)
	m.moves[path] = &move{from: path, to: o.path, state: state, doubt: o.doubt, leftover: leftover}
	m.arrivals[o.path] = cmp.Or(m.arrivals[o.path], m.moves[path])
}

const rewrittenUnread = "the operations also changed it, and its earlier content was not captured: force moves it back as it is now"

// wasRewritten reports whether the operations did more to an unread file than move it to path, so that a rename would not restore it.
func (m *mover) wasRewritten(path string, was version.State) bool {
	if o := m.trail.origin(path); o.rewritten || !o.made {
		return o.rewritten
	}
	// No scan knew it again at this path. A copy between file systems keeps its size and time, and a change does not.
	info, err := os.Lstat(path)
	return err != nil || info.Size() != was.Size || info.ModTime().UnixMicro() > m.Operations[0].At
}

// below returns the plan's files inside a folder.
func (p *Plan) below(dir string) []*File {
	first, _ := p.search(dir + "/")
	end, _ := p.search(dir + "0") // "0" follows "/"
	return p.Files[first:end]
}

// isTaken reports whether something stands at a path, or is going to, that a move may not replace.
func (m *mover) isTaken(root, path string) bool {
	home, leaving := m.files[path], m.moves[path]
	if home != nil && home.Target.Read() {
		return true
	}
	occupant, _ := m.Twins.Identify(root, path, 0)
	isKept := home != nil && home.Current.Read() && home.conflict == ""
	replaced := isKept && home.Action != Blocked && home.Action != Unchanged
	movesAway := leaving != nil && leaving.obstacle == ""
	return occupant.Kind != version.Absent && !replaced && !movesAway
}

// obstacle returns why a move cannot be made, or "".
func (m *mover) obstacle(mv *move) string {
	root := m.anchors.of(mv.to)
	if !isRealFolder(root) || mv.state.Inode == 0 {
		return "that place is out of reach"
	}
	if own := m.files[mv.from]; own != nil && own.refilled() && (mv.leftover || own.conflict != "") {
		return "it has a change of its own to take back first"
	}
	if other := m.arrivals[mv.to]; other != mv {
		return other.from + " goes there too"
	}
	for _, end := range []string{mv.from, mv.to} {
		for at := range version.Above(filepath.Dir(end)) {
			if other := cmp.Or(m.moves[at], m.arrivals[at]); other != nil {
				return other.from + " has to be moved back first"
			}
		}
	}
	if reason := noFolder(m.files, root, mv.to); reason != "" {
		return reason
	}
	for _, f := range slices.Concat(m.below(mv.from), m.below(mv.to)) {
		if planned(f) {
			return f.Path + " has a change of its own to take back first"
		}
	}
	if m.isTaken(root, mv.to) {
		return "something else is there"
	}
	return ""
}

// overwritten returns the doubt about a move that starts where another file stood, which nothing brings back.
func (m *mover) overwritten(mv *move) string {
	f := m.files[mv.from]
	if f == nil || !f.Target.Unread() || m.arrivals[mv.from] != nil || m.judge.File(f.Path, f.Target.Mode, f.Target.Size) {
		return ""
	}
	return "it was moved over " + mv.from + ", whose earlier content was not captured: force moves it back, and leaves nothing there"
}

func (m *mover) file(path string) *File {
	if m.files[path] == nil {
		m.files[path] = &File{Path: path, Evidence: history.Captured, Root: m.anchors.of(path), Current: absent}
	}
	return m.files[path]
}

func (m *mover) leave(mv *move) {
	f := m.file(mv.from)
	if mv.obstacle != "" {
		m.refuse(&f.Verdict, "it cannot be moved back to "+mv.to+": "+mv.obstacle)
		return
	}
	f.Current = mv.state
	f.Reason = ""
	f.uncovered = false
	f.Forceable = false
	if f.refilled() {
		f.Action = Restore
	} else {
		f.Action, f.Target = Delete, past.Version{State: absent}
	}
}

// refilled reports whether something is to be restored where a move starts.
func (f *File) refilled() bool {
	return f.Action != Unchanged && f.Target.Complete() && f.Target.Doubt == "" && f.Target.Kind != version.Absent
}

func (m *mover) arrive(mv *move, doubt string) {
	f := m.file(mv.to)
	f.From = mv.from
	f.Target = past.Version{State: mv.state}
	f.uncovered = false
	m.decide(&f.Verdict, Move, doubt)
}
