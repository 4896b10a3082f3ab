package capture

import (
	"context"
	"database/sql"
	"errors"

	"golang.org/x/sys/unix"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/sqlite"
)

// Rewrite is a change to an edit's file that came after the hook that ended the edit.
//
// The hooks of one event run side by side, so a project's formatter may write the file after ours
// has read it. The client records the edit's result only when all of them have ended. A rewrite from
// before that time is therefore part of the edit, and a later one is someone else's.
type Rewrite struct {
	// Edit is the id of the operation.
	Edit  string
	path  string
	after version.State
	// Changed is when the file was written.
	Changed int64
}

func (r *Rewrite) fields() []any {
	return []any{&r.Edit, &r.path, &r.after, &r.Changed}
}

// NoteRewrite looks at the file of an agent's last operation, if that was an edit.
func (s *Store) NoteRewrite(ctx context.Context, limits Limits, session, agent string) error {
	return s.noteRewrites(ctx, limits, `id = (SELECT id FROM captures WHERE session = ? AND agent = ? ORDER BY started DESC LIMIT 1)`,
		session, agent)
}

// Rewrites is [Store.NoteRewrite] for every agent that has worked lately. It returns the rewrites that no edit has adopted.
func (s *Store) Rewrites(ctx context.Context, limits Limits) ([]Rewrite, error) {
	const last = `ended > ? AND NOT EXISTS (SELECT 1 FROM captures later
		WHERE later.session = captures.session AND later.agent = captures.agent AND later.started > captures.started)`
	if err := s.noteRewrites(ctx, limits, last, now()-abandoned.Microseconds()); err != nil {
		return nil, err
	}
	return rows.All(ctx, s.db, (*Rewrite).fields, `SELECT capture, path, after, changed FROM rewrites WHERE after != ''`)
}

func (s *Store) noteRewrites(ctx context.Context, limits Limits, condition string, args ...any) error {
	edits, err := rows.All(ctx, s.db, (*Rewrite).fields, `SELECT id, path, after, ended FROM captures JOIN changes ON capture = id
		WHERE `+condition+` AND tool NOT IN (?, ?, ?) AND after LIKE 'f%' AND id NOT IN (SELECT capture FROM rewrites)`,
		append(args, transcript.Bash, Rollback, Outside)...)
	for _, edit := range edits {
		state, content, failure := s.take(ctx, edit.path, limits.FileSize, edit.after.Hash)
		var stat unix.Stat_t
		isRewritten := state != edit.after && state.Kind == version.File && state.Read()
		if failure != nil || !isRewritten || unix.Lstat(edit.path, &stat) != nil {
			continue
		}
		changed := stat.Ctim.Nano() / 1000
		if changed > edit.Changed+longestCommand.Microseconds() {
			continue // No hook takes that long.
		}
		err = errors.Join(err, sqlite.Transact(ctx, s.db, func(tx *sql.Tx) error {
			return errors.Join(putContents(ctx, tx, content),
				rows.Run(ctx, tx, rows.Do(`INSERT OR IGNORE INTO rewrites VALUES (?, ?, ?, ?)`, edit.Edit, edit.path, state, changed)))
		}))
	}
	return err
}

// Adopt makes a rewrite part of its edit.
func (s *Store) Adopt(ctx context.Context, r Rewrite) error {
	return sqlite.Transact(ctx, s.db, func(tx *sql.Tx) error {
		edits, err := selectRecords(ctx, tx, `id = ? AND id IN (SELECT capture FROM rewrites WHERE after != '')`, r.Edit)
		if len(edits) == 0 {
			return err
		}
		rewritten := version.Change{Path: r.path, After: r.after}
		row := tx.QueryRowContext(ctx, `SELECT after FROM changes WHERE capture = ? AND path = ?`, r.Edit, r.path)
		if err := row.Scan(&rewritten.Before); err != nil {
			return err
		}
		return errors.Join(reclaim(ctx, tx, []version.Change{rewritten}, edits[0].Ended, r.Changed), rows.Run(ctx, tx, append(renumber(r.Edit),
			rows.Do(`UPDATE changes SET after = ? WHERE capture = ? AND path = ?`, r.after, r.Edit, r.path),
			rows.Do(`UPDATE rewrites SET after = '' WHERE capture = ?`, r.Edit))...))
	})
}
