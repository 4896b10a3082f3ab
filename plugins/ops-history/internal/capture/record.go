package capture

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/shell"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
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
	// key names the row. A command has one for each place where it is watched, and that of its project has the ID as its key.
	key string
	// Seq numbers the records in the order that they were finished.
	Seq int64
	// Project is where the history lists it.
	Project, Session, Agent string
	// root names the listing that the row is compared with: a project's folder, or a command's [namedRoot].
	root      string
	Tool, Cwd string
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
	// Refused says that the transcript has it as a command that never ran.
	Refused bool
	Changes []version.Change
	// targets are what a command names, for as long as it is running.
	targets targets
	// reach is what a command may destroy without naming it. It is not stored.
	reach shell.Reach
}

const recordColumns = `id, operation, project, root, session, agent, tool, cwd, subject, started, reported, ended, duration, watched,
	branch, head, notes, failed, refused, input, response, targets`

func (r *Record) fields() []any {
	return []any{
		&r.key, &r.ID, &r.Project, &r.root, &r.Session, &r.Agent, &r.Tool, &r.Cwd, &r.Subject, &r.Started, &r.Reported, &r.Ended,
		&r.Duration, &r.Watched, &r.Head.Branch, &r.Head.Commit, &r.Notes, &r.Failed, &r.Refused, &r.Input, &r.Response, &r.targets,
	}
}

// Script returns the text of a command.
func (r *Record) Script() string {
	return gjson.Get(r.Input, "command").Str
}

func (r *Record) parse() *shell.Command {
	return shell.Parse(r.Script(), project.Resolve(r.Cwd))
}

// named reports whether the row watches the paths that a command names, and not a project.
func (r *Record) named() bool {
	return strings.HasPrefix(r.root, namedRoot)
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
		records[i].Changes, err = rows.All(ctx, s.db, changeFields, `SELECT `+changeColumns+` FROM changes WHERE capture = ?`, records[i].key)
	}
	return records, err
}

// save writes a record, and numbers it if it has ended. The versions that it
// names are kept from now.
func (r *Record) save(ctx context.Context, tx *sql.Tx) error {
	var seq *int64
	r.key, r.root = cmp.Or(r.key, r.ID), cmp.Or(r.root, r.Project)
	if r.Ended != 0 {
		r.targets = nil
		if err := tx.QueryRowContext(ctx, `UPDATE counter SET seq = seq + 1 RETURNING seq`).Scan(&seq); err != nil {
			return err
		}
	}
	fields := append(r.fields(), seq)
	if err := rows.Run(ctx, tx,
		rows.Do(`REPLACE INTO captures (`+recordColumns+`, seq) VALUES (?`+strings.Repeat(", ?", len(fields)-1)+`)`, fields...),
		rows.Do(`DELETE FROM changes WHERE capture = ?`, r.key)); err != nil || len(r.Changes) == 0 {
		return err
	}
	for _, c := range r.Changes {
		_, err := tx.ExecContext(ctx, `INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?)`, r.key, c.Path, c.Before, c.After, c.Doubt, c.From)
		if err != nil {
			return err
		}
	}
	return touch(ctx, tx, r.Changes)
}

func touch(ctx context.Context, tx *sql.Tx, changes []version.Change) (err error) {
	for i := 0; i < len(changes) && err == nil; i++ {
		if c := &changes[i]; c.Before.Read() || c.After.Read() {
			_, err = tx.ExecContext(ctx, `UPDATE versions SET used = ? WHERE hash IN (?, ?)`, now(), c.Before.Hash[:], c.After.Hash[:])
		}
	}
	return err
}

// Mark is a place in the sequence of one store's records.
type Mark struct {
	Store string
	Seq   int64
}

// Since returns the next few operations that were finished after a mark, and the mark after them.
func (s *Store) Since(ctx context.Context, mark Mark) ([]Record, Mark, error) {
	var latest Mark
	if err := s.db.QueryRowContext(ctx, `SELECT store, seq FROM counter`).Scan(&latest.Store, &latest.Seq); err != nil || latest == mark {
		return nil, mark, err
	}
	if latest.Store != mark.Store || latest.Seq < mark.Seq {
		mark = Mark{Store: latest.Store}
	}
	finished, err := rows.All(ctx, s.db, func(r *Record) []any { return []any{&r.ID, &r.Seq} },
		`SELECT operation, seq FROM captures WHERE seq > ? ORDER BY seq LIMIT 100`, mark.Seq)
	if err != nil {
		return nil, mark, err
	}
	var records []Record
	for _, row := range finished {
		mark.Seq = row.Seq
		if slices.ContainsFunc(records, func(r Record) bool { return r.ID == row.ID }) {
			continue
		}
		parts, err := s.withChanges(ctx, `operation = ? ORDER BY id != operation`, row.ID)
		if err != nil {
			return nil, mark, err
		}
		if len(parts) > 0 && parts[0].key == row.ID && parts[0].Ended != 0 {
			records = append(records, join(parts))
		}
	}
	return records, mark, nil
}

// renumber has the history import a record again.
func renumber(key string) []rows.Statement {
	return []rows.Statement{
		rows.Do(`UPDATE counter SET seq = seq + 1`), rows.Do(`UPDATE captures SET seq = (SELECT seq FROM counter) WHERE id = ?`, key),
	}
}

// Save writes the record of a rollback, and returns once that and all that was kept
// before it are on disk. A record that has not ended is its journal: see [Store.Unfinished].
func (s *Store) Save(ctx context.Context, record *Record) error {
	if err := sqlite.Transact(ctx, s.db, func(tx *sql.Tx) error { return record.save(ctx, tx) }); err != nil {
		return err
	}
	if err := s.disk.flushNow(); err != nil {
		return errors.Join(err, s.Discard(ctx, record.ID)) // A journal that stayed would be carried out.
	}
	return nil
}

// Unfinished returns the rollbacks that are being applied, or whose process died.
func (s *Store) Unfinished(ctx context.Context) ([]Record, error) {
	return s.withChanges(ctx, `ended = 0 AND tool = ?`, Rollback)
}

// HasUnfinished reports whether [Store.Unfinished] has any.
func (s *Store) HasUnfinished(ctx context.Context) (found bool, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT count(*) > 0 FROM captures WHERE ended = 0 AND tool = ?`, Rollback).Scan(&found)
	return found, err
}

// Discard removes the journal of a rollback that changed nothing.
func (s *Store) Discard(ctx context.Context, id string) error {
	return s.run(ctx, deleteRecords(`SELECT id FROM captures WHERE id = ? AND ended = 0`, id)...)
}

// deleteRecords deletes, with their changes, the records whose keys a query selects.
func deleteRecords(keys string, args ...any) []rows.Statement {
	return []rows.Statement{
		rows.Do(`DELETE FROM changes WHERE capture IN (`+keys+`)`, args...), rows.Do(`DELETE FROM captures WHERE id IN (`+keys+`)`, args...),
	}
}
