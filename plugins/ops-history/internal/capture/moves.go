package capture

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/version"
)

// identity is what an entry keeps when it is moved. An inode alone is used again
// as soon as it is free.
type identity struct {
	inode    uint64
	modified int64
	size     int64
	file     bool
}

func (e *entry) identity() identity {
	if e.Kind == version.Folder && e.modified == 0 {
		return identity{}
	}
	return identity{inode: e.inode, modified: e.modified, size: e.Size, file: e.HasContent()}
}

// spot is a name whose entry is not the one that it was. Either may be nil.
type spot struct {
	name   string
	was, e *entry
}

// move is an entry that left one spot for another.
type move struct{ from, to *spot }

// mover finds the moves that a file's deletion and creation do not describe:
// those of folders, and of files that were never read.
type mover struct {
	left, arrived []*spot
}

func (m *mover) note(name string, was, e *entry) {
	if was != nil && e != nil && was.identity() == e.identity() {
		return
	}
	s := &spot{name: name, was: was, e: e}
	if was != nil && !was.Read() {
		m.left = append(m.left, s)
	}
	if e != nil {
		m.arrived = append(m.arrived, s)
	}
}

func (m *mover) match(sc *scan) []move {
	if len(m.left) == 0 {
		return nil
	}
	if len(sc.lost) > 0 {
		m.lookInIgnored(sc)
	}
	for _, spots := range [][]*spot{m.left, m.arrived} {
		slices.SortFunc(spots, func(a, b *spot) int { return strings.Compare(a.name, b.name) })
	}
	renamed := pairOff(m, func(s *spot) identity { return s.was.identity() }, func(s *spot) identity { return s.e.identity() })

	// Between file systems, and in a container's image, mv copies a folder and removes it.
	listings := map[string][]entry{}
	for _, f := range sc.folders {
		listings[f.path] = f.current
	}
	copied := pairOff(m, func(s *spot) version.Hash {
		if s.e != nil || s.was.Kind != version.Folder {
			return version.Hash{}
		}
		old, _ := sc.listing(s.name) // dropping it has reported any damage
		return likeness(old)
	}, func(s *spot) version.Hash {
		if s.was != nil {
			return version.Hash{}
		}
		return likeness(listings[s.name])
	})
	copies := map[string]string{}
	for _, c := range copied {
		copies[c.from.name] = c.to.name
	}
	inside := pairOff(m, func(s *spot) string {
		if dir := copies[path.Dir(s.name)]; dir != "" && s.was.Kind == version.Opaque {
			return path.Join(dir, path.Base(s.name))
		}
		return ""
	}, func(s *spot) string { return s.name })
	return slices.Concat(renamed, copied, inside)
}

// lookInIgnored adds the folders at the top of each ignored one that has just changed, for `mv app tmp/`.
func (m *mover) lookInIgnored(sc *scan) {
	for _, dir := range slices.Concat(sc.omittedAs(generated), sc.omittedAs(overBudget)) {
		place := path.Join(sc.root, dir)
		if info, err := os.Lstat(place); err != nil || info.ModTime().UnixMicro() < sc.previous-slack.Microseconds() {
			continue
		}
		entries, _ := list(place) // what cannot be found counts as removed
		for _, e := range entries {
			if e.Kind == version.Folder {
				e.State = opaqueFolder
				m.arrived = append(m.arrived, &spot{name: path.Join(dir, e.name), e: &e})
			}
		}
	}
}

// pairOff takes out of m the spots whose keys are the same and not zero.
func pairOff[K comparable](m *mover, left, arrived func(*spot) K) (moves []move) {
	var zero K
	waiting, taken := map[K][]*spot{}, map[*spot]bool{}
	for _, s := range m.left {
		if key := left(s); key != zero {
			waiting[key] = append(waiting[key], s)
		}
	}
	m.arrived = slices.DeleteFunc(m.arrived, func(s *spot) bool {
		key := arrived(s)
		from := waiting[key]
		if len(from) > 0 {
			moves = append(moves, move{from: from[0], to: s})
			waiting[key] = from[1:]
			taken[from[0]] = true
		}
		return len(from) > 0
	})
	m.left = slices.DeleteFunc(m.left, func(s *spot) bool { return taken[s] })
	return moves
}

// likeness is the same for a folder and its copy. It is zero for one without a file to tell by.
func likeness(entries []entry) version.Hash {
	if !slices.ContainsFunc(entries, func(e entry) bool { return e.Read() && e.Size > 0 }) {
		return version.Hash{}
	}
	sum := sha256.New()
	for _, e := range entries {
		const alwaysRead = 1 << 10 // A larger file may have been read at only one end.
		fmt.Fprintf(sum, "%s/%d/", e.name, e.Size)
		if e.Size <= alwaysRead {
			sum.Write(e.Hash[:])
		}
	}
	return version.Hash(sum.Sum(nil))
}

// addMoves gives the deltas their sources.
func (sc *scan) addMoves(moves []move) {
	if len(moves) == 0 {
		return
	}
	found := deltaSet{scan: sc, index: map[string]int{}}
	for i, d := range sc.deltas {
		found.index[d.Path] = i
	}
	whole := map[string]bool{}
	revealed := map[string]string{}
	hidden := map[string]string{}
	for _, m := range moves {
		was, e := m.from.was, m.to.e
		from, to := path.Join(sc.root, m.from.name), path.Join(sc.root, m.to.name)
		if was.Kind == version.Opaque && e.Kind == version.Folder && stateOf(m.to.was).Kind == version.Folder {
			continue // its files cannot be told from those that it replaced, and each has its doubt
		}
		sc.made = slices.DeleteFunc(sc.made, func(name string) bool { return name == m.to.name })
		source := found.at(from, stateOf(was), stateOf(m.from.e))
		if was.Kind == version.Opaque && e.Kind == version.Folder {
			source.Before, revealed[to] = e.State, from
		}
		d := found.at(to, stateOf(m.to.was), stateOf(e))
		d.From, d.Doubt = from, ""
		if was.Kind == version.Folder && e.Kind == version.Opaque {
			d.After, hidden[from] = was.State, to
		}
		if was.Kind == version.Opaque && was.modified == 0 {
			d.Doubt = "this file system does not show whether it was moved here or made anew"
		}
		whole[from] = was.Kind == version.Opaque || e.Kind == version.Opaque
		if d.After.Kind == version.Opaque {
			sc.moved = append(sc.moved, m.from.name+" to "+m.to.name)
		}
	}
	found.addUnseenEnds(revealed, hidden)
	maps.DeleteFunc(sc.lost, func(name string, _ *entry) bool { return version.Nearest(whole, path.Join(sc.root, name)) != "" })
}

// deltaSet finds a scan's deltas by path.
type deltaSet struct {
	*scan
	index map[string]int
}

// at returns the delta of a path, which is valid until the next call. A new one gets these states.
func (s *deltaSet) at(name string, before, after version.State) *delta {
	if _, known := s.index[name]; !known {
		s.index[name] = len(s.deltas)
		s.deltas = append(s.deltas, delta{Change: version.Change{Path: name, Before: before, After: after}, time: s.ended})
	}
	return &s.deltas[s.index[name]]
}

// addUnseenEnds deals with the moves of folders that are left out at only one end. The scan has seen their
// files at one end, and this adds the deltas at the other. Each map leads from the end that it saw to the other.
func (s *deltaSet) addUnseenEnds(revealed, hidden map[string]string) {
	for i, d := range slices.Clone(s.deltas) {
		if dir := version.Nearest(revealed, path.Dir(d.Path)); dir != "" && d.From == "" && d.Before == absent {
			s.deltas[i].Doubt = ""
			if d.changed > s.previousEnd {
				d.After.Hash = version.Hash{} // it may have held something else
			}
			replaced := s.at(revealed[dir], absent, absent).After.Kind == version.Opaque
			old := s.at(revealed[dir]+d.Path[len(dir):], absent, absent)
			old.Before = d.After
			if replaced {
				old.Doubt = "a folder that is not captured has taken the place of its own"
			}
		}
		if dir := version.Nearest(hidden, path.Dir(d.Path)); dir != "" && d.Before.Complete() && d.Before != absent {
			there := hidden[dir] + d.Path[len(dir):]
			if state, _ := version.IdentifyIn(s.root, there, d.Before.Size); state == d.Before {
				s.at(there, absent, absent).After = state
			}
		}
	}
}

// throughMoves shortens a move that several scans saw in stages, so that its From is where it was at first.
func throughMoves(deltas []delta) []delta {
	if len(deltas) == 0 || deltas[0].time == deltas[len(deltas)-1].time {
		return deltas
	}
	deltas, arrivals := slices.Clone(deltas), map[string][]delta{}
	for i := range deltas {
		d := &deltas[i]
		for _, earlier := range slices.Backward(arrivals[d.From]) {
			if earlier.time < d.time {
				d.From = earlier.From
				break
			}
		}
		if d.From != "" {
			arrivals[d.Path] = append(arrivals[d.Path], *d)
		}
	}
	return deltas
}
