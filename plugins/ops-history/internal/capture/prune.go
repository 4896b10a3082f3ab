package capture

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"plugdeck/plugins/ops-history/internal/rows"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/sqlite"
)

// abandoned is how long a record stays open for a hook that may still come.
const abandoned = 24 * time.Hour

type stored struct {
	n, size, used int64
	hash          []byte
}

// Prune deletes the versions that no operation has named for limits.Keep, and
// then the oldest until the rest fit in limits.StoreSize. The files of a project
// as last seen are kept while the project is in use, since the next command may destroy them.
// Records of that age go too, if the history has imported them.
func (s *Store) Prune(ctx context.Context, limits Limits, imported Mark) error {
	const spent = `SELECT id FROM captures, counter WHERE ended BETWEEN 1 AND ?1 AND store = ?2 AND captures.seq <= ?3 OR ended = 0 AND started < ?4 AND tool != ?5`
	cutoff := now() - limits.Keep.Microseconds()
	stale := now() - abandoned.Microseconds()
	if err := sqlite.Transact(ctx, s.db, func(tx *sql.Tx) error {
		return rows.Run(ctx, tx,
			rows.Do(`DELETE FROM changes WHERE capture IN (`+spent+`)`, cutoff, imported.Store, imported.Seq, stale, Rollback),
			rows.Do(`DELETE FROM captures WHERE id IN (`+spent+`)`, cutoff, imported.Store, imported.Seq, stale, Rollback),
			rows.Do(`DELETE FROM deltas WHERE time < ?`, stale),
			rows.Do(`DELETE FROM sessions WHERE time < ?`, cutoff))
	}); err != nil {
		return err
	}
	for {
		var total, oldest int64
		if err := s.db.QueryRowContext(ctx, `SELECT ifnull(sum(stored), 0), ifnull(min(used), ?) FROM versions`, cutoff).Scan(&total, &oldest); err != nil {
			return err
		}
		if total <= limits.StoreSize && oldest >= cutoff {
			return nil
		}
		if err := s.sweep(ctx, `scanned < ?`, cutoff, `ended = 0`, func(v stored) bool {
			if v.used >= cutoff && total <= limits.StoreSize {
				return false
			}
			total -= v.size
			return true
		}); err != nil || total <= limits.StoreSize {
			return err
		}
		// The projects alone are too much, so the one that has been idle longest goes.
		idlest, err := rows.All(ctx, s.db, rows.Value[string], `SELECT root FROM projects ORDER BY scanned LIMIT 2`)
		if err != nil || len(idlest) < 2 {
			return err
		}
		if err := s.sweep(ctx, `root = ?`, idlest[0], `ended = 0`, func(stored) bool { return false }); err != nil {
			return err
		}
	}
}

// sweep forgets the listings of the projects that match a condition. It then
// offers doomed, oldest first, each version that neither a listing nor a record
// that matches pinned needs, and deletes those that it picks.
func (s *Store) sweep(ctx context.Context, projects string, arg any, pinned string, doomed func(stored) bool) error {
	lock := flock.New(s.pruneLock())
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", s.pruneLock(), err)
	}
	began := now()
	if err := sqlite.Transact(ctx, s.db, func(tx *sql.Tx) error {
		return rows.Run(ctx, tx, rows.Do(`DELETE FROM folders WHERE root IN (SELECT root FROM projects WHERE `+projects+`)`, arg),
			rows.Do(`DELETE FROM deltas WHERE root IN (SELECT root FROM projects WHERE `+projects+`)`, arg),
			rows.Do(`DELETE FROM projects WHERE `+projects, arg))
	}); err != nil {
		return err
	}
	// Whatever is named from now on is used later than began, and so is spared.
	_ = lock.Unlock()
	needed, err := s.needed(ctx, pinned)
	if err != nil {
		return err
	}
	var picked []int64
	if err := rows.Each(ctx, s.db, func(v *stored) []any { return []any{&v.n, &v.size, &v.used, &v.hash} }, func(v stored) error {
		if len(v.hash) == len(version.Hash{}) && !needed[version.Hash(v.hash)] && doomed(v) {
			picked = append(picked, v.n)
		}
		return nil
	}, `SELECT n, stored, used, hash FROM versions WHERE used <= ? ORDER BY used`, began); err != nil {
		return err
	}
	for some := range slices.Chunk(picked, 100) {
		list, _ := json.Marshal(some) // numbers always encode
		const spent = `n IN (SELECT n FROM versions WHERE used <= ? AND n IN (SELECT value FROM json_each(?)))`
		if err := sqlite.Transact(ctx, s.db, func(tx *sql.Tx) error {
			return rows.Run(ctx, tx, rows.Do(`DELETE FROM contents WHERE `+spent, began, string(list)), rows.Do(`DELETE FROM versions WHERE `+spent, began, string(list)))
		}); err != nil {
			return err
		}
		time.Sleep(5 * time.Millisecond) // a hook may be waiting to write
	}
	return nil
}

func (s *Store) needed(ctx context.Context, pinned string) (map[version.Hash]bool, error) {
	needed := map[version.Hash]bool{}
	listings := rows.Each(ctx, s.db, rows.Value[[]byte], func(listing []byte) error {
		entries, err := decodeListing(listing)
		for _, e := range entries {
			needed[e.Hash] = true
		}
		return err
	}, `SELECT listing FROM folders`)
	changes := rows.Each(ctx, s.db, changeFields, func(c version.Change) error {
		needed[c.Before.Hash], needed[c.After.Hash] = true, true
		return nil
	}, `SELECT `+changeColumns+` FROM captures JOIN changes ON capture = id WHERE `+pinned+`
		UNION ALL SELECT `+changeColumns+` FROM deltas`)
	return needed, errors.Join(listings, changes)
}

// Selection picks what to forget. Empty fields pick everything.
type Selection struct {
	Root, Session string
	// From and To bound the time that an operation began.
	From, To int64
}

// Forget deletes the selected records and every version that nothing else names,
// and gives the space back. If whole is set, the projects' listings go too.
func (s *Store) Forget(ctx context.Context, limits Limits, sel Selection, ids []string, whole bool) error {
	list, _ := json.Marshal(ids) // strings always encode
	const selected = `SELECT id FROM captures WHERE id IN (SELECT value FROM json_each(?5))
		OR ?1 IN ('', root) AND ?2 IN ('', session) AND started BETWEEN ?3 AND ?4 AND ended = 0 AND tool != '` + Rollback + `'`
	// The next scan would find an edit's change again, with no record left to explain it.
	unseen, err := rows.All(ctx, s.db, rows.Value[string], `SELECT DISTINCT root FROM captures JOIN projects USING (root)
		WHERE id IN (SELECT value FROM json_each(?)) AND ended > finished AND NOT ?`, string(list), whole)
	for i := 0; i < len(unseen) && err == nil; i++ {
		err = s.Snapshot(ctx, limits, unseen[i])
	}
	if err != nil {
		return err
	}
	args := []any{sel.Root, sel.Session, sel.From, sel.To, string(list)}
	if err := sqlite.Transact(ctx, s.db, func(tx *sql.Tx) error {
		return rows.Run(ctx, tx, rows.Do(`DELETE FROM changes WHERE capture IN (`+selected+`)`, args...),
			rows.Do(`DELETE FROM captures WHERE id IN (`+selected+`)`, args...),
			rows.Do(`DELETE FROM sessions WHERE ?1 IN ('', root) AND ?2 IN ('', id) AND time BETWEEN ?3 AND ?4`, args[:4]...))
	}); err != nil {
		return err
	}
	if err := s.sweep(ctx, fmt.Sprintf(`%t AND ? IN ('', root)`, whole), sel.Root, `true`, func(stored) bool { return true }); err != nil {
		return err
	}
	return rows.Compact(ctx, s.db)
}
