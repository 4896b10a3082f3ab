package capture

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/edit"
	"plugdeck/sdk/sqlite"
)

// abandoned is how long a record stays open for a hook that may still come.
const abandoned = 24 * time.Hour

// Prune deletes what no operation has named for limits.Keep, and then, in the order of [evictionOrder],
// as much as it takes to fit in limits.StoreSize. The files of a project as last seen are kept
// while the project is in use, since the next command may destroy them. Records of that
// age go too, if the history has imported them. The disk gets the room back.
func (s *Store) Prune(ctx context.Context, limits Limits, imported Mark) error {
	const spent = `SELECT id FROM captures, counter
		WHERE ended BETWEEN 1 AND ?1 AND store = ?2 AND captures.seq <= ?3 OR ended = 0 AND started < ?4 AND tool != ?5`
	cutoff, stale := now()-limits.Keep.Microseconds(), now()-abandoned.Microseconds()
	if err := s.run(ctx, append(deleteRecords(spent, cutoff, imported.Store, imported.Seq, stale, Rollback),
		rows.Do(`DELETE FROM deltas WHERE time < ?`, stale),
		rows.Do(`DELETE FROM rewrites WHERE changed < ?`, stale),
		rows.Do(`DELETE FROM sessions WHERE time < ?`, cutoff))...); err != nil {
		return err
	}
	const idle = `scanned < ? AND NOT pending OR root LIKE '` + namedRoot + `%' AND root NOT IN (SELECT root FROM captures WHERE ended = 0)`
	if err := s.forgetListings(ctx, idle, cutoff); err != nil {
		return err
	}
	for {
		over, err := s.evict(ctx, limits.StoreSize, cutoff)
		if err != nil || !over {
			return errors.Join(err, s.removeStrays(ctx), rows.Shrink(ctx, s.db))
		}
		// The projects alone are too much, so the one that has been idle longest goes.
		idlest, err := rows.All(ctx, s.db, rows.Value[string], `SELECT root FROM projects WHERE root LIKE '/%' ORDER BY scanned LIMIT 2`)
		if err != nil || len(idlest) < 2 {
			return errors.Join(err, rows.Shrink(ctx, s.db))
		}
		if err := s.forgetListings(ctx, `root = ?`, idlest[0]); err != nil {
			return err
		}
	}
}

// evict deletes what has expired and what does not fit in room, and reports whether the rest is still too much.
func (s *Store) evict(ctx context.Context, room, cutoff int64) (over bool, err error) {
	var total, oldest int64
	row := s.db.QueryRowContext(ctx, `SELECT ifnull(sum(stored), 0), ifnull(min(used), ?) FROM versions`, cutoff)
	if err := row.Scan(&total, &oldest); err != nil {
		return false, err
	}
	candidates, mirrored, err := s.spareCopies(ctx)
	total += mirrored
	if err != nil {
		return false, err
	}
	began := now()
	if total > room || oldest < cutoff {
		versions, err := s.spareVersions(ctx, `ended = 0`, began)
		if err != nil {
			return false, err
		}
		candidates = append(candidates, versions...)
	}
	var doomed []candidate
	for _, c := range evictionOrder(candidates, cutoff) {
		if c.used < cutoff || total > room && c.size > 0 {
			doomed, total = append(doomed, c), total-c.size
		}
	}
	return total > room, s.remove(ctx, doomed, began)
}

// forgetListings deletes the listings of the projects that match a condition, while no scan is under way.
func (s *Store) forgetListings(ctx context.Context, condition string, args ...any) error {
	query := `SELECT root FROM projects WHERE ` + condition
	if first, err := rows.First(ctx, s.db, rows.Value[string], query, args...); first == nil {
		return err
	}
	return s.whileNoScan(ctx, func(tx *sql.Tx) error {
		roots, err := rows.All(ctx, tx, rows.Value[string], query, args...)
		for _, root := range roots {
			err = errors.Join(err, rows.Run(ctx, tx, forgetListing(root)...))
		}
		return err
	})
}

func (s *Store) whileNoScan(ctx context.Context, do func(*sql.Tx) error) error {
	unlock, err := edit.Lock(ctx, s.pruneLock(), time.Hour)
	if err != nil {
		return err
	}
	defer unlock()
	return sqlite.Transact(ctx, s.db, do)
}

// remove deletes candidates, except for the versions that something has named since a time.
func (s *Store) remove(ctx context.Context, doomed []candidate, since int64) error {
	var numbers []int64
	for _, c := range doomed {
		if c.folder == "" {
			numbers = append(numbers, c.n)
		} else if err := s.removeCopy(ctx, c); err != nil {
			return err
		}
	}
	for some := range slices.Chunk(numbers, 100) {
		list := rows.List(some)
		const spent = `n IN (SELECT n FROM versions WHERE used <= ? AND n IN (SELECT value FROM json_each(?)))`
		var hashes [][]byte
		if err := sqlite.Transact(ctx, s.db, func(tx *sql.Tx) (err error) {
			if err = rows.Run(ctx, tx, rows.Do(`DELETE FROM contents WHERE `+spent, since, list)); err == nil {
				hashes, err = rows.All(ctx, tx, rows.Value[[]byte], `DELETE FROM versions WHERE `+spent+` RETURNING hash`, since, list)
			}
			return err
		}); err != nil {
			return err
		}
		for _, hash := range hashes {
			_ = os.Remove(s.largeFile(version.Hash(hash))) // Most versions have no file.
		}
		time.Sleep(5 * time.Millisecond) // A hook may be waiting to write.
	}
	return nil
}

func (s *Store) removeCopy(ctx context.Context, c candidate) error {
	if c.repository != "" {
		result, err := s.db.ExecContext(ctx, `DELETE FROM repositories WHERE id = ?1 AND seen <= ?2
			AND id NOT IN (SELECT repository FROM git_parts)`, c.repository, c.used)
		if err != nil {
			return err
		}
		if deleted, _ := result.RowsAffected(); deleted == 0 { // SQLite always knows.
			return nil
		}
	}
	return os.RemoveAll(c.folder)
}

// removeStrays deletes the large files that a process left when it died before it had recorded them.
func (s *Store) removeStrays(ctx context.Context) error {
	files, _ := os.ReadDir(s.largeFolder()) // There may be none.
	for _, file := range files {
		var recorded bool
		if err := s.db.QueryRowContext(ctx, `SELECT count(*) > 0 FROM versions WHERE hash = unhex(?)`, file.Name()).Scan(&recorded); err != nil {
			return err
		}
		if info, err := file.Info(); err == nil && !recorded && time.Since(info.ModTime()) > time.Hour {
			_ = os.Remove(filepath.Join(s.largeFolder(), file.Name())) // The next run tries again.
		}
	}
	return nil
}

// Selection picks what to forget. An empty project or session picks every one.
type Selection struct {
	Project, Session string
	// From and To bound the time that an operation began.
	From, To int64
}

// Args are the selection's fields in order, for the parameters ?1 to ?4 of a query.
func (s *Selection) Args() []any {
	return []any{&s.Project, &s.Session, &s.From, &s.To}
}

// Forget deletes the selected records and all that nothing else names, and
// gives the space back. If whole is set, the projects' listings go too.
func (s *Store) Forget(ctx context.Context, limits Limits, sel Selection, ids []string, whole bool) error {
	const selected = `SELECT id FROM captures WHERE operation IN (SELECT value FROM json_each(?5))
		OR ?1 IN ('', project) AND ?2 IN ('', session) AND started BETWEEN ?3 AND ?4 AND ended = 0 AND tool != '` + Rollback + `'`
	// The next scan would find an edit's change again, with no record left to explain it.
	unseen, err := rows.All(ctx, s.db, rows.Value[string], `SELECT DISTINCT root FROM captures JOIN projects USING (root)
		WHERE id IN (SELECT value FROM json_each(?)) AND ended > finished AND NOT ?`, rows.List(ids), whole)
	for i := 0; i < len(unseen) && err == nil; i++ {
		err = s.Snapshot(ctx, limits, unseen[i])
	}
	if err != nil {
		return err
	}
	if err := s.run(ctx, append(deleteRecords(selected, append(sel.Args(), rows.List(ids))...),
		rows.Do(`DELETE FROM rewrites WHERE capture NOT IN (SELECT id FROM captures)`),
		rows.Do(`DELETE FROM sessions WHERE ?1 IN ('', root) AND ?2 IN ('', id) AND time BETWEEN ?3 AND ?4`, sel.Args()...),
		rows.Do(`DELETE FROM places WHERE ?1 AND ?2 IN ('', root)`, whole, sel.Project))...); err != nil {
		return err
	}
	const forgotten = `?1 AND ?2 IN ('', root) OR root LIKE '` + namedRoot + `%' AND root NOT IN (SELECT root FROM captures)`
	if err := s.forgetListings(ctx, forgotten, whole, sel.Project); err != nil {
		return err
	}
	began := now()
	doomed, versionsErr := s.spareVersions(ctx, `true`, began)
	copies, _, copiesErr := s.spareCopies(ctx)
	if err := errors.Join(versionsErr, copiesErr); err != nil {
		return err
	}
	doomed = append(doomed, slices.DeleteFunc(copies, func(c candidate) bool { return c.named })...)
	return errors.Join(s.remove(ctx, doomed, began), rows.Compact(ctx, s.db))
}
