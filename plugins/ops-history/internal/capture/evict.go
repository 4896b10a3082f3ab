package capture

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/mirror"
	"plugdeck/plugins/ops-history/internal/version"
)

// candidate is something that could be deleted: a version, a repository's copy, or the objects that git pruned on one day.
type candidate struct {
	// n numbers a version. The others have a folder, and a whole copy has its repository's id too.
	n                  int64
	folder, repository string
	size, used         int64
	// newer is how many later versions of the same file there are.
	newer int64
	// last says that it is the last copy of something that was deleted.
	last bool
	// named says that a record names its repository.
	named bool
}

// evictionOrder sorts candidates from the first to go to the last. What has expired is first. Then come
// the older versions of large files that change often, and the last copies of what was deleted are last.
func evictionOrder(candidates []candidate, cutoff int64) []candidate {
	stage := func(c candidate) int {
		switch {
		case c.used < cutoff:
			return 0
		case !c.last:
			return 1
		default:
			return 2
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(stage(a)-stage(b), cmp.Compare(b.size*b.newer, a.size*a.newer), cmp.Compare(a.used, b.used))
	})
	return candidates
}

// spareVersions returns the versions from before a time that neither a listing nor a record that matches pinned needs.
func (s *Store) spareVersions(ctx context.Context, pinned string, before int64) ([]candidate, error) {
	// Once the scans under way have ended, whatever a listing names is either stored in it or was used after that time.
	if err := s.whileNoScan(ctx, func(*sql.Tx) error { return nil }); err != nil {
		return nil, err
	}
	needed, neededErr := s.needed(ctx, pinned)
	later, laterErr := s.laterVersions(ctx)
	if err := errors.Join(neededErr, laterErr); err != nil {
		return nil, err
	}
	type row struct {
		candidate
		hash []byte
	}
	var spare []candidate
	err := rows.Each(ctx, s.db, func(r *row) []any { return []any{&r.n, &r.size, &r.used, &r.hash} }, func(r row) error {
		if len(r.hash) == len(version.Hash{}) && !needed[version.Hash(r.hash)] {
			newer, known := later[version.Hash(r.hash)]
			r.newer, r.last = max(newer, 1), known && newer == 0
			if r.last {
				r.newer = 0
			}
			spare = append(spare, r.candidate)
		}
		return nil
	}, `SELECT n, stored, used, hash FROM versions WHERE used <= ?`, before)
	return spare, err
}

// laterVersions returns, for each content that a record names, how many later versions its file has had.
// A content that several files had gets the least.
func (s *Store) laterVersions(ctx context.Context) (map[version.Hash]int64, error) {
	byHash, byPath := map[version.Hash]int64{}, map[string]int64{}
	note := func(path string, state version.State) {
		if newer, known := byHash[state.Hash]; state.Read() && (!known || byPath[path] < newer) {
			byHash[state.Hash] = byPath[path]
		}
	}
	err := rows.Each(ctx, s.db, changeFields, func(c version.Change) error {
		note(c.Path, c.After)
		if c.After.HasContent() {
			byPath[c.Path]++
		}
		note(c.Path, c.Before)
		return nil
	}, `SELECT `+changeColumns+` FROM captures JOIN changes ON capture = id WHERE path LIKE '/%' ORDER BY ended DESC`)
	return byHash, err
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
		UNION ALL SELECT `+changeColumns+` FROM deltas UNION ALL SELECT path, after, after, '', '' FROM rewrites`)
	return needed, errors.Join(listings, changes)
}

// spareCopies returns the copies of the repositories that no project has, and the objects that git has
// pruned. It also returns the room that all copies take, which leaves out the objects that git still has.
func (s *Store) spareCopies(ctx context.Context) (spare []candidate, total int64, err error) {
	type row struct {
		candidate
		watched bool
	}
	repositories, err := rows.All(ctx, s.db, func(r *row) []any { return []any{&r.repository, &r.used, &r.watched, &r.named} },
		`SELECT id, seen, id IN (SELECT repository FROM git_parts),
			id IN (SELECT substr(path, 5, instr(path, '/') - 5) FROM changes WHERE path LIKE 'git:%') FROM repositories`)
	for _, r := range repositories {
		copied := s.Mirror(r.repository)
		r.folder = string(copied)
		r.size = mirror.Size(string(copied), true)
		r.last = r.named
		total += r.size
		if !r.watched {
			spare = append(spare, r.candidate)
			continue
		}
		days := copied.Pruned()
		for i, folder := range days {
			day, _ := time.ParseInLocation(time.DateOnly, filepath.Base(folder), time.Local) // Any other name has expired.
			spare = append(spare, candidate{
				folder: folder, size: mirror.Size(folder, true), used: day.AddDate(0, 0, 1).UnixMicro(), newer: int64(len(days) - i), named: r.named,
			})
		}
	}
	return spare, total, err
}
