package capture

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk/project"
	"plugdeck/sdk/sqlite"
)

// namedRoot begins the name of the listing that one command has of the paths which it
// names and which no project's listing covers. That listing starts at /, and ends with the command.
const namedRoot = "named:"

// request says what to scan, and how.
type request struct {
	// key names the listing: see [Record.root].
	key string
	// project is where the history lists what no command changed.
	project string
	limits  Limits
	// enough says when to stop reading, and hurried that someone is waiting for that.
	enough  func() bool
	hurried bool
	// backlog says that files which have never been read are read too, after the changed ones.
	backlog bool
	// opening, if set, is a command that starts from this scan.
	opening *Record
	// tree, if set, spares the visits to folders in which nothing has happened.
	tree *tree
}

func (r request) named() bool {
	return strings.HasPrefix(r.key, namedRoot)
}

// delta is a change that a scan found.
type delta struct {
	version.Change
	// time is the scan's, and changed is when the file itself last changed, or 0.
	time, changed int64
}

// scan is one comparison of a place with how it was last seen.
type scan struct {
	*walker
	// ended is when it had read the files. It is the time of what it found.
	ended int64
	// previous and previousEnd are when the last scan began and ended, or 0.
	previous, previousEnd int64
	deltas                []delta
	// dropped are folders that are no longer listed, and lost those of them that were never looked into.
	dropped []string
	lost    map[string]*entry
	// opened are folders that are captured only from now on, and made are new repositories.
	opened, made []string
	// moved says of each folder that is not captured and was moved, from where to where.
	moved []string
	// waiting is how many files there was no time to read, and unkept has the reason for each of the others that was not.
	waiting int
	unkept  map[string]string
	// stored says that it has stored some content.
	stored bool
	// repositories are the git folders that were found, and gitWrites what has to be stored of them.
	repositories []*repository
	gitWrites    []rows.Statement
}

// scan finds what changed. The caller holds the project's lock, and commits the scan.
func (s *Store) scan(ctx context.Context, r request) (*scan, error) {
	sc, err := s.prepare(ctx, r)
	if err != nil {
		return nil, err
	}
	if err := sc.walk(ctx); errors.Is(err, errTooLarge) && !r.named() {
		return nil, errors.Join(err, s.run(ctx, append(forgetListing(sc.key),
			rows.Do(`INSERT INTO projects VALUES (?, ?, ?, ?, 0, 0)`, sc.key, sc.began, sc.began, r.limits.Files))...))
	} else if err != nil {
		return nil, err
	}
	// Git's state comes first, since it is small and holds the most work.
	gitDeltas, err := s.scanRepositories(ctx, sc)
	if err == nil {
		err = s.read(ctx, sc)
	}
	if err != nil {
		return nil, err
	}
	sc.ended = max(now(), sc.began+1)
	return sc, sc.compare(gitDeltas)
}

func forgetListing(key string) []rows.Statement {
	var statements []rows.Statement
	for _, table := range []string{"folders", "git_parts", "deltas", "projects"} {
		statements = append(statements, rows.Do(`DELETE FROM `+table+` WHERE root = ?`, key))
	}
	return statements
}

// prepare loads what the last scan left, and what the running commands name.
func (s *Store) prepare(ctx context.Context, r request) (*scan, error) {
	sc := &scan{
		walker: &walker{request: r, root: r.key, stamps: map[string]int64{}, targets: targets{}},
		lost:   map[string]*entry{}, unkept: map[string]string{},
	}
	var tooLarge, ignored int
	err := s.db.QueryRowContext(ctx, `SELECT scanned, finished, too_large, ignored FROM projects WHERE root = ?`, r.key).
		Scan(&sc.previous, &sc.previousEnd, &tooLarge, &ignored)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return nil, err
	}
	if tooLarge > 0 && hasMoreThan(ctx, r.key, r.limits.Files) {
		return nil, errTooLarge
	}
	open, err := s.watchedCommands(ctx, r.key, abandoned)
	if err != nil {
		return nil, err
	}
	running := slices.ContainsFunc(open, func(c Record) bool { return c.Started > now()-longestCommand.Microseconds() })
	if r.opening != nil {
		open, sc.reach = append(open, *r.opening), r.opening.reach
	}
	for _, command := range open {
		for path, effect := range command.targets {
			sc.targets[path] = max(sc.targets[path], effect)
		}
	}
	// The job gives the folders that were too large another chance, and so does a scan after the others have grown.
	if sc.recount = !running && (!r.hurried || ignored > maxIgnoredEntries); sc.recount {
		ignored = 0
	}
	sc.ignoredRoom = maxIgnoredEntries - ignored
	if r.named() {
		sc.root, sc.ways = "/", sc.targets.ways()
		sc.skip, err = rows.All(ctx, s.db, rows.Value[string], `SELECT root FROM captures WHERE operation = ? AND watched`,
			r.key[len(namedRoot):])
	} else {
		sc.skip = project.Worktrees(r.key)[1:]
	}
	sc.skip = append(sc.skip, s.dataFolder())
	sc.began = max(now(), sc.previousEnd+1)
	return sc, errors.Join(err, s.loadStamps(ctx, sc))
}

// watchedCommands returns the commands that began in a place within some time, and have not been finished.
func (s *Store) watchedCommands(ctx context.Context, key string, within time.Duration) ([]Record, error) {
	return selectRecords(ctx, s.db, `ended = 0 AND root = ? AND tool = ? AND watched AND started > ?`,
		key, transcript.Bash, now()-within.Microseconds())
}

// dataFolder returns that of all of plugdeck, which may lie in a project.
func (s *Store) dataFolder() string {
	return project.Resolve(path.Join(s.dir, "..", ".."))
}

// hasMoreThan counts a project's entries by their names alone, which is several times quicker than a scan.
func hasMoreThan(ctx context.Context, root string, limit int) bool {
	_ = project.Walk(ctx, root, func(project.Entry) error { // If it fails, so will the scan.
		limit--
		if limit < 0 {
			return fs.SkipAll
		}
		return nil
	})
	return limit < 0
}

func (s *Store) loadStamps(ctx context.Context, sc *scan) error {
	var reading sync.Mutex // Otherwise each of the walk's goroutines would open a connection.
	sc.listing = func(dir string) ([]entry, error) {
		if !sc.listed(dir) {
			return nil, nil
		}
		reading.Lock()
		defer reading.Unlock()
		return s.storedListing(ctx, sc.key, dir)
	}
	if t := sc.tree; t != nil && t.stamps != nil && t.scanned == sc.previous {
		sc.stamps = t.stamps
		return nil
	} else if t != nil {
		t.stamps = nil
	}
	return rows.Each(ctx, s.db, func(f *folder) []any { return []any{&f.path, &f.stamp} }, func(f folder) error {
		sc.stamps[f.path] = f.stamp
		return nil
	}, `SELECT path, stamp FROM folders INDEXED BY folders_stamps WHERE root = ?`, sc.key)
}

// unfinished reports whether a job could keep more than the scan had time for.
func (sc *scan) unfinished() bool {
	return sc.waiting > 0 || slices.ContainsFunc(sc.repositories, (*repository).unfinished)
}

func (sc *scan) commit(ctx context.Context, tx *sql.Tx) error {
	// A scan that leaves the backlog alone cannot tell that there is none.
	statements := []rows.Statement{rows.Do(`INSERT INTO projects VALUES (?1, ?2, ?3, 0, ?4, ?5) ON CONFLICT DO UPDATE
		SET (scanned, finished, too_large, ignored, pending) = (?2, ?3, 0, ?4, ?5 OR pending AND NOT ?6)`,
		sc.key, sc.began, sc.ended, sc.ignoredCount, sc.unfinished(), sc.backlog)}
	for _, dir := range sc.dropped {
		statements = append(statements, rows.Do(`DELETE FROM folders WHERE root = ? AND path = ?`, sc.key, dir))
	}
	for _, f := range sc.folders {
		if slices.ContainsFunc(f.current, func(e entry) bool { return e.HasContent() && (e.recent || !e.Read()) }) {
			f.stamp = 0
		}
		listing := encodeListing(f.current)
		if stamp, known := sc.stamps[f.path]; !known || stamp != f.stamp || string(listing) != string(encodeListing(f.old)) {
			statements = append(statements, rows.Do(`INSERT INTO folders VALUES (?, ?, ?, ifnull(?, x''))
				ON CONFLICT DO UPDATE SET stamp = excluded.stamp, listing = excluded.listing`, sc.key, f.path, f.stamp, listing))
		}
	}
	return rows.Run(ctx, tx, append(statements, sc.gitWrites...)...)
}

// notes say what the scan did not cover.
func (sc *scan) notes() []string {
	var notes []string
	for _, gap := range []struct {
		text  string
		names []string
	}{
		{"Moved, with its content not captured", sc.moved},
		{"Not covered, having been left out or unreadable before", sc.opened},
		{"Left out, since a tool makes it again", append(sc.omittedAs(generated), sc.built...)},
		{"Not covered, being ignored and holding too many files", sc.omittedAs(overBudget)},
		{"Over the size limit, so kept only before a command that may destroy it", sc.large},
		{"Not covered, being unreadable", sc.omittedAs(unreadable)},
		{"Not covered, being over the budget, unreadable or in use", slices.Collect(maps.Keys(sc.unkept))},
	} {
		if len(gap.names) > 0 {
			notes = append(notes, gap.text+": "+wording.Some(sc.shown(gap.names))+".")
		}
	}
	if sc.waiting > 0 {
		notes = append(notes, fmt.Sprintf("Not covered: %d files that there was no time to read before the hook's deadline.", sc.waiting))
	}
	for _, r := range sc.repositories {
		if r.failure != "" {
			notes = append(notes, fmt.Sprintf("Not covered: the branches and the index of %s, which git cannot read: %s.", r.Dir, r.failure))
		}
	}
	return notes
}

// shown returns names as a note gives them: from the project's root, or whole.
func (sc *scan) shown(names []string) []string {
	if !sc.named() {
		return names
	}
	whole := make([]string, len(names))
	for i, name := range names {
		whole[i] = sc.absolute(name)
	}
	return whole
}

// look scans a place, and gives what changed to the commands that were running.
func (s *Store) look(ctx context.Context, r request) (*scan, error) {
	unlock, err := s.Lock(ctx, r.project)
	if err != nil {
		return nil, err
	}
	defer unlock()
	r.tree = s.takeTree(r)
	defer s.keepTree(r.key, r.tree)
	sc, err := s.scan(ctx, r)
	if err != nil {
		return nil, err
	}
	if err := s.record(ctx, sc); err != nil {
		return nil, err
	}
	if r.opening != nil || !r.hurried {
		return sc, s.disk.flush()
	}
	// What a command has just written is still in its files, so the hook after it need not wait for the disk.
	s.disk.flushSoon()
	if sc.provisional() {
		s.recheckSoon(r)
	}
	return sc, nil
}

// record commits a scan.
func (s *Store) record(ctx context.Context, sc *scan) error {
	opening := sc.opening
	err := sqlite.Transact(ctx, s.db, func(tx *sql.Tx) error {
		if err := errors.Join(sc.commit(ctx, tx), sc.attribute(ctx, tx)); err != nil || opening == nil {
			return err
		}
		opening.Started = sc.ended
		if sc.waiting > 0 {
			opening.note(fmt.Sprintf("Not covered: %d files had not been read when the command began.", sc.waiting))
		}
		return opening.saveOpen(ctx, tx)
	})
	if err != nil {
		return err
	}
	sc.tree.committed(sc)
	if sc.stored || len(sc.deltas) > 0 || len(sc.gitWrites) > 0 {
		s.disk.needed.Store(true)
	}
	return nil
}
