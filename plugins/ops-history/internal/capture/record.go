package capture

import (
	"context"
	"crypto/rand"
	"database/sql"
	"strings"

	"plugdeck/plugins/ops-history/internal/rows"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/sqlite"
)

// The tools of operations that are not the agent's.
const (
	// Outside is what changed while no operation was running.
	Outside  = "Outside"
	Rollback = "Rollback"
)

// Record is one captured operation.
type Record struct {
	ID string
	// Seq numbers the records in the order that they were finished.
	Seq                  int64
	Root, Session, Agent string
	Tool, Cwd            string
	// Subject describes an operation that is not the agent's.
	Subject string
	// Reported is when the hook after it ran, and Ended when its changes were known.
	Started, Reported, Ended int64
	// Duration is how long it ran by the client's account, or -1.
	Duration int64
	// Watched says that Changes is all that it did, within the limits that Notes name.
	Watched bool
	// Head is where git stood before it.
	Head Head
	// Notes has one note on each line.
	Notes string
	// Input is the tool's JSON. Response is too, or the error's text if Failed.
	Input, Response string
	Failed          bool
	Changes         []version.Change
}

const recordColumns = `id, root, session, agent, tool, cwd, subject, started, reported, ended, duration, watched, branch, head, notes, failed, input, response`

func (r *Record) fields() []any {
	return []any{
		&r.ID, &r.Root, &r.Session, &r.Agent, &r.Tool, &r.Cwd, &r.Subject, &r.Started, &r.Reported, &r.Ended, &r.Duration,
		&r.Watched, &r.Head.Branch, &r.Head.Commit, &r.Notes, &r.Failed, &r.Input, &r.Response,
	}
}

func (r *Record) note(notes ...string) {
	for _, note := range notes {
		r.Notes += strings.ReplaceAll(note, "\n", " ") + "\n"
	}
}

// NewID returns an id for an operation of one of our own tools.
func NewID(tool string) string {
	return strings.ToLower(tool + "_" + rand.Text()[:16])
}

func selectRecords(ctx context.Context, q rows.Querier, where string, args ...any) ([]Record, error) {
	return rows.All(ctx, q, func(r *Record) []any { return append(r.fields(), &r.Seq) },
		`SELECT `+recordColumns+`, ifnull(seq, 0) FROM captures WHERE `+where, args...)
}

const changeColumns = `path, before, after, doubt, source`

func changeFields(c *version.Change) []any {
	return []any{&c.Path, &c.Before, &c.After, &c.Doubt, &c.From}
}

func (s *Store) withChanges(ctx context.Context, where string, args ...any) ([]Record, error) {
	records, err := selectRecords(ctx, s.db, where, args...)
	for i := 0; i < len(records) && err == nil; i++ {
		records[i].Changes, err = rows.All(ctx, s.db, changeFields, `SELECT `+changeColumns+` FROM changes WHERE capture = ?`, records[i].ID)
	}
	return records, err
}

// save writes a record, and numbers it if it has ended. The versions that it
// names are kept from now.
func (r *Record) save(ctx context.Context, tx *sql.Tx) error {
	var seq *int64
	if r.Ended != 0 {
		if err := tx.QueryRowContext(ctx, `UPDATE counter SET seq = seq + 1 RETURNING seq`).Scan(&seq); err != nil {
			return err
		}
	}
	fields := append(r.fields(), seq)
	if err := rows.Run(ctx, tx,
		rows.Do(`REPLACE INTO captures (`+recordColumns+`, seq) VALUES (?`+strings.Repeat(", ?", len(fields)-1)+`)`, fields...),
		rows.Do(`DELETE FROM changes WHERE capture = ?`, r.ID)); err != nil || len(r.Changes) == 0 {
		return err
	}
	insert, err := tx.PrepareContext(ctx, `INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?)`)
	if err != nil {
		return err
	}
	for _, change := range r.Changes {
		if _, err := insert.ExecContext(ctx, r.ID, change.Path, change.Before, change.After, change.Doubt, change.From); err != nil {
			return err
		}
	}
	return touch(ctx, tx, r.Changes)
}

func touch(ctx context.Context, tx *sql.Tx, changes []version.Change) error {
	update, err := tx.PrepareContext(ctx, `UPDATE versions SET used = ? WHERE hash IN (?, ?)`)
	for i := 0; i < len(changes) && err == nil; i++ {
		_, err = update.ExecContext(ctx, now(), changes[i].Before.Hash[:], changes[i].After.Hash[:])
	}
	return err
}

// Mark is a place in the sequence of one store's records.
type Mark struct {
	Store string
	Seq   int64
}

// Since returns the next few records that were finished after a mark, and the mark after them.
func (s *Store) Since(ctx context.Context, mark Mark) ([]Record, Mark, error) {
	var latest Mark
	if err := s.db.QueryRowContext(ctx, `SELECT store, seq FROM counter`).Scan(&latest.Store, &latest.Seq); err != nil || latest == mark {
		return nil, mark, err
	}
	if latest.Store != mark.Store || latest.Seq < mark.Seq {
		mark = Mark{Store: latest.Store}
	}
	records, err := s.withChanges(ctx, `seq > ? ORDER BY seq LIMIT 100`, mark.Seq)
	if len(records) > 0 {
		mark.Seq = records[len(records)-1].Seq
	}
	return records, mark, err
}

// Save writes the record of a rollback. One that has not ended is its journal:
// see [Store.Unfinished].
func (s *Store) Save(ctx context.Context, record *Record) error {
	return sqlite.Transact(ctx, s.db, func(tx *sql.Tx) error { return record.save(ctx, tx) })
}

// Unfinished returns the rollbacks that are being applied, or whose process died.
func (s *Store) Unfinished(ctx context.Context) ([]Record, error) {
	return s.withChanges(ctx, `ended = 0 AND tool = ?`, Rollback)
}

// Discard removes a record that has not ended.
func (s *Store) Discard(ctx context.Context, id string) error {
	return sqlite.Transact(ctx, s.db, func(tx *sql.Tx) error {
		return rows.Run(ctx, tx,
			rows.Do(`DELETE FROM changes WHERE capture IN (SELECT id FROM captures WHERE id = ? AND ended = 0)`, id),
			rows.Do(`DELETE FROM captures WHERE id = ? AND ended = 0`, id))
	})
}
