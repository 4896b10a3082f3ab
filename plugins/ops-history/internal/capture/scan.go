package capture

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"plugdeck/plugins/ops-history/internal/rows"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
	"plugdeck/sdk/sqlite"
)

const (
	// Files are read and stored in chunks of at most this many bytes or files,
	// so that no transaction keeps other windows waiting.
	chunkSize  = 8 << 20
	chunkFiles = 512
	// retryLarge is how long a project with too many files is left alone.
	retryLarge = time.Hour
)

// delta is a change that a scan found.
type delta struct {
	version.Change
	// time is the scan's, and changed is when the file itself last changed.
	time, changed int64
}

// scan is one comparison of a project with how it was last seen.
type scan struct {
	*walker
	// ended is when it had read the files. It is the time of what it found.
	ended int64
	// previous and previousEnd are when the last scan began and ended, or 0.
	previous, previousEnd int64
	deltas                []delta
	// dropped are folders that are no longer listed, and lost those of them that were never captured.
	dropped, lost []string
	// opened are folders that are captured only from now on, and made are new repositories.
	opened, made []string
	// moved says of each folder that is not captured and was moved, from where to where.
	moved []string
	// waiting is how many files there was no time to read, and skipped how many could not be read or kept.
	waiting, skipped int
}

// scan finds what changed. It reads files until enough says so: changed ones
// first and then, if backlog is set, those that have never been read. The caller
// holds the project's lock, and commits the scan.
func (s *Store) scan(ctx context.Context, root string, limits Limits, enough func() bool, backlog bool) (*scan, error) {
	sc := &scan{walker: &walker{root: root, limits: limits, stamps: map[string]int64{}}}
	var tooLarge int64
	err := s.db.QueryRowContext(ctx, `SELECT scanned, finished, too_large FROM projects WHERE root = ?`, root).Scan(&sc.previous, &sc.previousEnd, &tooLarge)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return nil, err
	}
	if int(tooLarge) >= limits.Files && now()-sc.previous < retryLarge.Microseconds() {
		return nil, errTooLarge
	}
	if err := rows.Each(ctx, s.db, func(f *folder) []any { return []any{&f.path, &f.stamp} }, func(f folder) error {
		sc.stamps[f.path] = f.stamp
		return nil
	}, `SELECT path, stamp FROM folders INDEXED BY folders_stamps WHERE root = ?`, root); err != nil {
		return nil, err
	}
	var reading sync.Mutex // or each of the walk's goroutines would open a connection
	sc.listing = func(dir string) ([]entry, error) {
		if !sc.listed(dir) {
			return nil, nil
		}
		reading.Lock()
		defer reading.Unlock()
		var data []byte
		if err := s.db.QueryRowContext(ctx, `SELECT listing FROM folders WHERE root = ? AND path = ?`, root, dir).Scan(&data); err != nil {
			return nil, err
		}
		return decodeListing(data)
	}
	if err := s.db.QueryRowContext(ctx, `SELECT count(*) > 0 FROM captures WHERE ended = 0 AND root = ? AND tool = ? AND started > ?`,
		root, transcript.Bash, now()-longestCommand.Microseconds()).Scan(&sc.running); err != nil {
		return nil, err
	}
	dataFolder := project.Resolve(path.Join(s.dir, "..", "..")) // all of plugdeck's, which may lie in the project
	sc.skip = slices.Concat(project.Worktrees(root)[1:], []string{dataFolder})
	sc.began = max(now(), sc.previousEnd+1)
	if err := sc.walk(ctx); errors.Is(err, errTooLarge) {
		return nil, errors.Join(err, sqlite.Transact(ctx, s.db, func(tx *sql.Tx) error {
			return rows.Run(ctx, tx, rows.Do(`DELETE FROM folders WHERE root = ?`, root),
				rows.Do(`REPLACE INTO projects VALUES (?, ?, ?, ?)`, root, sc.began, sc.began, limits.Files))
		}))
	} else if err != nil {
		return nil, err
	}
	if err := s.read(ctx, sc, enough, backlog); err != nil {
		return nil, err
	}
	sc.ended = max(now(), sc.began+1)
	return sc, sc.compare()
}

func (s *Store) read(ctx context.Context, sc *scan, enough func() bool, backlog bool) error {
	queue := slices.DeleteFunc(sc.unread, func(file unread) bool { return file.backlog && !backlog })
	// Small files come first: they are the most for the time, and the likeliest to be someone's work.
	slices.SortFunc(queue, func(a, b unread) int {
		if a.backlog != b.backlog {
			if a.backlog {
				return 1
			}
			return -1
		}
		return cmp.Compare(a.entry.Size, b.entry.Size)
	})
	queue = slices.DeleteFunc(queue, func(file unread) bool {
		// One project may fill half the store, which leaves room for earlier versions.
		if sc.covered+file.entry.Size > sc.limits.StoreSize/2 {
			sc.skipped++
			return true
		}
		sc.covered += file.entry.Size
		return false
	})
	for first := true; len(queue) > 0 && (first || !enough()); first = false {
		n := 0
		for size := int64(0); n < min(len(queue), chunkFiles) && size < chunkSize; n++ {
			size += queue[n].entry.Size
		}
		contents := make([]packed, n)
		var group errgroup.Group
		group.SetLimit(workers())
		for i, file := range queue[:n] {
			group.Go(func() error {
				state, content, err := version.Observe(path.Join(sc.root, file.path), sc.limits.FileSize)
				if err != nil || state.Kind != file.entry.Kind || !state.Read() {
					file.entry.Hash = version.Hash{}
					return err
				}
				if file.entry.State = state; state.Hash != file.known {
					contents[i] = s.pack(state, content)
				}
				return nil
			})
		}
		if group.Wait() != nil { // such a file stays unread, and is tried again next time
			sc.skipped += len(slices.DeleteFunc(slices.Clone(queue[:n]), func(file unread) bool { return file.entry.Read() }))
		}
		if queue = queue[n:]; !slices.ContainsFunc(contents, func(p packed) bool { return p.data != nil }) {
			continue
		}
		if err := sqlite.Transact(ctx, s.db, func(tx *sql.Tx) error { return putContents(ctx, tx, contents...) }); err != nil {
			return err
		}
	}
	sc.waiting = len(queue)
	return nil
}

// compare turns the folders that differ into deltas.
func (sc *scan) compare() (err error) {
	left := map[uint64]bool{} // by inode, whether a file that left its place had been read
	arrived := map[int]*entry{}
	var moves mover
	var note func(dir string, was, e *entry)
	note = func(dir string, was, e *entry) {
		name := path.Join(dir, cmp.Or(was, e).name)
		before, after := stateOf(was), stateOf(e)
		if before.Kind == version.Folder && after.Kind != version.Folder {
			err = errors.Join(err, sc.drop(name, after.Mode.IsDir(), note))
		}
		switch unseen := before.Mode.IsDir() || before.Kind == version.Folder && !sc.listed(name); {
		case unseen && after.Kind != version.Folder && !after.Mode.IsDir():
			sc.lost = append(sc.lost, name)
		case unseen && after.Kind == version.Folder && !slices.Contains(sc.closed, name):
			sc.opened = append(sc.opened, name)
		case was == nil && e.name == ".git":
			sc.made = append(sc.made, name)
		}
		moves.note(name, was, e)
		if before.HasContent() && (e == nil || e.inode != was.inode) {
			left[was.inode] = was.Read()
		}
		if !differs(was, e) {
			return
		}
		found := delta{Change: version.Change{Path: path.Join(sc.root, name), Before: before, After: after}, time: sc.ended}
		if after.HasContent() {
			if found.changed = e.changed / 1000; !before.HasContent() {
				arrived[len(sc.deltas)] = e
			}
		}
		sc.deltas = append(sc.deltas, found)
	}
	for _, f := range sc.folders {
		if !f.baseline {
			pair(f.old, f.current, func(was, e *entry) { note(f.path, was, e) })
		}
	}
	// Deleting such a file would not put it back where it came from.
	for i, e := range arrived {
		read, moved := left[e.inode]
		earlier := sc.previous*1000 - tick(e)
		if moved && !read && e.modified < earlier || !moved && (e.changed < earlier || bornBefore(sc.deltas[i].Path, earlier)) {
			sc.deltas[i].Doubt = "it was moved here from a place that is not captured"
		}
	}
	sc.addMoves(moves.match(sc))
	slices.SortFunc(sc.deltas, func(a, b delta) int { return strings.Compare(a.Path, b.Path) })
	return err
}

// drop forgets a folder's listings. Its files are deleted ones, unless it has only become ignored.
func (sc *scan) drop(dir string, ignored bool, note func(dir string, was, e *entry)) error {
	sc.dropped = append(sc.dropped, dir)
	old, err := sc.listing(dir)
	for i := range old {
		if !ignored {
			note(dir, &old[i], nil)
		} else if old[i].Kind == version.Folder {
			err = errors.Join(err, sc.drop(path.Join(dir, old[i].name), true, nil))
		}
	}
	return err
}

func stateOf(e *entry) version.State {
	if e == nil {
		return version.State{Kind: version.Absent}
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
	return a.Kind == b.Kind && a.Mode == b.Mode && a.Size == b.Size && (a.Hash == b.Hash || !a.Read() || !b.Read())
}

func (sc *scan) commit(ctx context.Context, tx *sql.Tx) error {
	statements := []rows.Statement{rows.Do(`REPLACE INTO projects VALUES (?, ?, ?, 0)`, sc.root, sc.began, sc.ended)}
	for _, dir := range sc.dropped {
		statements = append(statements, rows.Do(`DELETE FROM folders WHERE root = ? AND path = ?`, sc.root, dir))
	}
	for _, f := range sc.folders {
		if slices.ContainsFunc(f.current, func(e entry) bool { return e.HasContent() && (e.recent || !e.Read()) }) {
			f.stamp = 0
		}
		if stamp, known := sc.stamps[f.path]; !known || stamp != f.stamp || !slices.Equal(f.old, f.current) {
			statements = append(statements, rows.Do(`INSERT INTO folders VALUES (?, ?, ?, ifnull(?, x''))
				ON CONFLICT DO UPDATE SET stamp = excluded.stamp, listing = excluded.listing`, sc.root, f.path, f.stamp, encodeListing(f.current)))
		}
	}
	return rows.Run(ctx, tx, statements...)
}

// notes say what the scan did not cover.
func (sc *scan) notes() []string {
	var notes []string
	for _, gap := range []struct {
		text  string
		names []string
	}{
		{"Removed or moved out of sight, and cannot be restored since it was never captured", sc.lost},
		{"Moved, with its content not captured", sc.moved},
		{"Made, and not taken back since it is not captured", sc.made},
		{"Not covered, having been ignored or unreadable before", sc.opened},
		{"Not covered, being ignored or another worktree", sc.ignored},
		{"Not covered, being over the size limit", sc.large},
		{"Not covered, being unreadable", sc.closed},
	} {
		if len(gap.names) > 0 {
			notes = append(notes, gap.text+": "+Some(gap.names)+".")
		}
	}
	if sc.waiting > 0 {
		notes = append(notes, fmt.Sprintf("Not covered: %d files that there was no time to read before the hook's deadline.", sc.waiting))
	}
	if sc.skipped > 0 {
		notes = append(notes, fmt.Sprintf("Not covered: %d files that are unreadable, or beyond half of max_store_mb.", sc.skipped))
	}
	return notes
}

// Some names the first few of a list, the shortest first.
func Some(names []string) string {
	const most = 6
	names = slices.SortedFunc(slices.Values(names), func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
