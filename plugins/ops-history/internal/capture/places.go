package capture

import (
	"cmp"
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
	"plugdeck/sdk/sqlite"
)

// place is a project's folder where it was last seen.
type place struct {
	identity, root string
	// replaced is when another folder was found at its path, or 0.
	replaced int64
}

func (p *place) fields() []any {
	return []any{&p.identity, &p.root, &p.replaced}
}

const selectPlaces = `SELECT identity, root, replaced FROM places WHERE `

// Rename is a project's folder going from one path to another. What was recorded under
// Old up to the time Until belongs to the project at New.
type Rename struct {
	Old, New string
	Until    int64
}

// Renames returns every rename that has been noticed.
func (s *Store) Renames(ctx context.Context) ([]Rename, error) {
	return rows.All(ctx, s.db, func(r *Rename) []any { return []any{&r.Old, &r.New, &r.Until} },
		`SELECT old, new, until FROM renames ORDER BY rowid`)
}

// Follow moves the records of the project at root there, if its folder was last seen at
// another path. It reports whether the folder has been seen before.
func (s *Store) Follow(ctx context.Context, root string) (known bool, err error) {
	last, err := rows.First(ctx, s.db, (*place).fields, selectPlaces+`identity = ?`, cmp.Or(folderIdentity(root), root))
	if last == nil {
		return false, err
	}
	stayed := last.root == root && last.replaced == 0
	mountedTwice := last.root != root && folderIdentity(last.root) == last.identity
	if stayed || mountedTwice {
		return true, nil
	}
	old, until := last.root, cmp.Or(last.replaced, now())
	update := func(table, condition string, columns ...string) rows.Statement {
		for i, column := range columns {
			columns[i] = rows.Rebased(column)
		}
		return rows.Do(`UPDATE OR REPLACE `+table+` SET `+strings.Join(columns, ", ")+` WHERE ?3 AND `+condition, old, root, until)
	}
	recorded := rows.Below("project") + ` AND started <= ?3`
	statements := []rows.Statement{
		update("changes", `capture IN (SELECT id FROM captures WHERE `+recorded+`)`, "path", "source"),
		update("rewrites", `changed <= ?3`, "path"),
		update("captures", recorded, "project", "root", "cwd"),
		update("sessions", `time <= ?3`, "root"),
		update("repositories", `(seen <= ?3 OR identity = '')`, "dir", "worktree"),
		update("places", `replaced IN (0, ?3)`, "root", "main"),
		update("renames", `until <= ?3`, "new"),
		rows.Do(`UPDATE places SET replaced = iif(identity = ?1, 0, ?3) WHERE root = ?2 AND (identity = ?1 OR replaced = 0)`,
			last.identity, root, now()),
		rows.Do(`INSERT INTO renames VALUES (?, ?, ?)`, old, root, until),
		rows.Do(`DELETE FROM renames WHERE old = new`),
	}
	if last.replaced == 0 && old != root {
		statements = slices.Concat(statements, forgetListing(root), []rows.Statement{
			update("projects", rows.Below("root"), "root"), update("folders", rows.Below("root"), "root"),
			update("git_parts", rows.Below("root"), "root"), update("deltas", rows.Below("root"), "root", "path", "source"),
		})
	}
	return true, sqlite.Transact(ctx, s.db, func(tx *sql.Tx) error {
		// Another window may have done it meanwhile.
		again, err := rows.First(ctx, tx, (*place).fields, selectPlaces+`identity = ?`, last.identity)
		if err != nil || again == nil || *again != *last {
			return err
		}
		return rows.Run(ctx, tx, statements...)
	})
}

// settle is [Store.Follow], and remembers a folder that is new.
func (s *Store) settle(ctx context.Context, root string) error {
	if known, err := s.Follow(ctx, root); known || err != nil || project.Scannable(root) != nil || version.IsGone(root) {
		return err
	}
	// The folder that had this path may have been renamed to make room.
	if err := s.followBeside(ctx, root); err != nil {
		return err
	}
	main := ""
	if own, common := project.GitDirs(root); own != common {
		main = filepath.Dir(common)
	}
	identity := cmp.Or(folderIdentity(root), root)
	return s.run(ctx, rows.Do(`UPDATE places SET replaced = ? WHERE root = ? AND replaced = 0 AND identity != ?`,
		now(), root, identity),
		rows.Do(`INSERT OR IGNORE INTO places VALUES (?, ?, ?, 0)`, identity, root, main))
}

// followBeside looks for the folder that was at root among those beside it, so that
// a command which renames it is not taken for one that deleted every file.
func (s *Store) followBeside(ctx context.Context, root string) error {
	last, err := rows.First(ctx, s.db, (*place).fields, selectPlaces+`root = ? AND replaced = 0`, root)
	if last == nil {
		return err
	}
	entries, _ := os.ReadDir(filepath.Dir(root)) // That folder may be gone too.
	for _, entry := range entries {
		if path := filepath.Join(filepath.Dir(root), entry.Name()); entry.IsDir() && folderIdentity(path) == last.identity {
			_, err := s.Follow(ctx, path)
			return err
		}
	}
	return nil
}

// FormerWorktrees returns the linked worktrees of a repository that have been removed. trees are those that it has.
func (s *Store) FormerWorktrees(ctx context.Context, trees []string) (former []string, err error) {
	for _, tree := range trees {
		roots, err := rows.All(ctx, s.db, rows.Value[string], `SELECT DISTINCT root FROM places WHERE main = ?`, tree)
		if err != nil {
			return nil, err
		}
		former = append(former, slices.DeleteFunc(roots, func(root string) bool { return !version.IsGone(root) })...)
	}
	return former, nil
}

// SessionProject returns the project of an operation whose hook ran in the project at root. That is
// the one that the session began in, wherever its commands have gone since, or a worktree of that one.
func (s *Store) SessionProject(ctx context.Context, session, root string) (string, error) {
	first := func() (*string, error) {
		return rows.First(ctx, s.db, rows.Value[string], `SELECT root FROM sessions WHERE id = ?`, session)
	}
	if err := s.settle(ctx, root); err != nil {
		return "", err
	}
	began, err := first()
	if began != nil && version.IsGone(*began) {
		if err = s.followBeside(ctx, *began); err == nil {
			began, err = first()
		}
	}
	switch {
	case err != nil:
		return "", err
	case began == nil:
		_, err = s.db.ExecContext(ctx, `INSERT OR IGNORE INTO sessions VALUES (?, ?, ?)`, session, root, now())
		return root, err
	case *began == root:
		return root, nil
	case slices.Contains(project.Worktrees(*began), root), version.IsGone(*began) && !project.Contains(root, *began):
		return root, nil
	case project.Scannable(*began) != nil && project.Scannable(root) == nil && isRepository(root):
		return root, nil
	default:
		return *began, nil
	}
}

// ProjectAround returns the nearest folder above root in which a session began, or "". What such a session changes is that project's.
func (s *Store) ProjectAround(ctx context.Context, root string) (string, error) {
	for dir := filepath.Dir(root); project.Scannable(dir) == nil; dir = filepath.Dir(dir) {
		if found, err := rows.First(ctx, s.db, rows.Value[string], `SELECT id FROM sessions WHERE root = ?`, dir); found != nil || err != nil {
			return dir, err
		}
	}
	return "", nil
}
