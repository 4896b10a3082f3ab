package capture

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/gitstate"
	"plugdeck/plugins/ops-history/internal/mirror"
	"plugdeck/sdk/project"
)

// Repository is a git folder that has been seen, at the place where it was last seen.
type Repository struct {
	ID string
	gitstate.Folder
	// identity is empty once the folder is gone.
	identity string
	// Gap is why the copy is not whole, or empty.
	Gap string
}

const selectRepositories = `SELECT id, identity, dir, worktree, gap FROM repositories WHERE `

func (r *Repository) fields() []any {
	return []any{&r.ID, &r.identity, &r.Dir, &r.Worktree, &r.Gap}
}

// Exists reports whether the git folder is still at its place, and is not another one.
func (r *Repository) Exists() bool {
	return r.identity != "" && gitIdentity(r.Dir) == r.identity
}

// gitIdentity is what a git folder keeps when it is moved, and no new one has. It is
// empty if there is none at dir. It takes the birth of a file that git never writes again,
// since a container's file system gives a folder a new one at the first write in it.
func gitIdentity(dir string) string {
	inode, birth, exists := inodeAndBirth(dir)
	if !exists {
		return ""
	}
	if _, fileBirth, found := inodeAndBirth(filepath.Join(dir, "description")); found {
		birth = fileBirth
	}
	if birth == 0 {
		return fmt.Sprint(inode, "-", dir) // An inode alone is used again as soon as it is free.
	}
	return fmt.Sprint(inode, "-", birth)
}

// Repository returns the repository with an id, or nil once it has expired.
func (s *Store) Repository(ctx context.Context, id string) (*Repository, error) {
	return rows.First(ctx, s.db, (*Repository).fields, selectRepositories+`id = ?`, id)
}

// RepositoryAt returns the repository whose git folder is there now, or nil if there is no folder.
func (s *Store) RepositoryAt(ctx context.Context, folder gitstate.Folder) (*Repository, error) {
	if info, err := os.Lstat(folder.Dir); err != nil || !info.IsDir() {
		return nil, nil
	}
	return s.register(ctx, folder)
}

// FormerRepositoryAt returns the last repository that had been found at dir by a time, or nil. Its copy was begun
// when it was found. Where the file system does not say when that was, the time at which it was last seen decides.
func (s *Store) FormerRepositoryAt(ctx context.Context, dir string, time int64) (last *Repository, err error) {
	all, err := rows.All(ctx, s.db, (*Repository).fields, selectRepositories+`dir = ? ORDER BY seen > ?, seen DESC`, dir, time)
	latest := int64(-1)
	for i, r := range all {
		if _, found, _ := inodeAndBirth(string(s.Mirror(r.ID))); found > latest && found/1000 <= time {
			last, latest = &all[i], found
		}
	}
	return last, err
}

// Mirror returns the copy of a repository.
func (s *Store) Mirror(id string) mirror.Mirror {
	return mirror.Mirror(filepath.Join(s.dir, "repositories", id))
}

// register returns the repository at a git folder, which is new if no other has its identity.
func (s *Store) register(ctx context.Context, folder gitstate.Folder) (*Repository, error) {
	identity := gitIdentity(folder.Dir)
	if identity == "" {
		return nil, nil // It has just been removed.
	}
	known, err := rows.First(ctx, s.db, (*Repository).fields, selectRepositories+`identity = ?`, identity)
	isCurrent := known != nil && known.Dir == folder.Dir && (folder.Worktree == "" || known.Worktree == folder.Worktree)
	if err != nil || isCurrent {
		return known, err
	}
	// Two windows may meet it at once, and must agree on its id.
	if err := s.run(ctx,
		rows.Do(`INSERT INTO repositories SELECT ?1, ?2, '', '', ?3, ?4 WHERE NOT EXISTS (SELECT 1 FROM repositories WHERE identity = ?2)`,
			strings.ToLower(rand.Text()[:16]), identity, mirror.ErrUnfinished.Error(), now()),
		rows.Do(`UPDATE repositories SET dir = ?1, worktree = iif(?2 = '', worktree, ?2) WHERE identity = ?3`,
			folder.Dir, folder.Worktree, identity)); err != nil {
		return nil, err
	}
	return rows.First(ctx, s.db, (*Repository).fields, selectRepositories+`identity = ?`, identity)
}

// retire notes that a repository's folder is gone or broken. Its copy stays as it is from now on.
func retire(id string) rows.Statement {
	return rows.Do(`UPDATE repositories SET identity = '', seen = ? WHERE id = ?`, now(), id)
}

// KeepRepository brings the copy of a repository up to date, before a rollback removes it.
func (s *Store) KeepRepository(ctx context.Context, limits Limits, r *Repository) error {
	if err := s.Mirror(r.ID).Update(ctx, r.Dir, limits.Share(), func() bool { return false }); err != nil {
		return fmt.Errorf("keep %s: %w", r.Dir, err)
	}
	_, err := s.db.ExecContext(ctx, `UPDATE repositories SET gap = '', seen = ? WHERE id = ?`, now(), r.ID)
	return err
}

// Relocate notes where a rollback is going to make a repository again.
func (s *Store) Relocate(ctx context.Context, r *Repository) error {
	_, err := s.db.ExecContext(ctx, `UPDATE repositories SET dir = ?, worktree = ?, seen = ? WHERE id = ?`, r.Dir, r.Worktree, now(), r.ID)
	return err
}

// Retire notes that a rollback has removed a repository.
func (s *Store) Retire(ctx context.Context, id string) error {
	return s.run(ctx, retire(id))
}

// Revive notes that the git folder at dir is a repository again, since a rollback has made it from the copy.
// So are the submodules and linked worktrees whose git folders are inside it.
func (s *Store) Revive(ctx context.Context, id, dir string) error {
	inner, err := rows.All(ctx, s.db, (*Repository).fields, selectRepositories+rows.Below("dir")+` AND dir != ?1 ORDER BY seen`, dir)
	if err != nil {
		return err
	}
	var statements []rows.Statement
	for _, r := range append(inner, Repository{ID: id, Folder: gitstate.Folder{Dir: dir}}) {
		statements = append(statements,
			rows.Do(`UPDATE repositories SET identity = '' WHERE identity = ?`, gitIdentity(r.Dir)),
			rows.Do(`UPDATE repositories SET identity = ?, seen = ? WHERE id = ?`, gitIdentity(r.Dir), now(), r.ID))
	}
	return s.run(ctx, statements...)
}

func isRepository(root string) bool {
	own, _ := project.GitDirs(root)
	return own != ""
}
