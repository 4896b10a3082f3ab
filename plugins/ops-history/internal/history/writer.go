package history

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/transcript"
)

// writer adds to the history in one transaction. It remembers its first error,
// and does nothing after it.
type writer struct {
	packer
	ctx        context.Context
	tx         *sql.Tx
	statements map[string]*sql.Stmt
	purges     []capture.Selection
	err        error
}

func (x *Index) add(ctx context.Context, do func(*writer)) error {
	return x.write(ctx, func(tx *sql.Tx) error {
		// The driver starts a goroutine for each statement whose context can end.
		// The transaction still ends with ctx.
		w := &writer{ctx: context.WithoutCancel(ctx), tx: tx, statements: map[string]*sql.Stmt{}}
		w.purges, w.err = rows.All(ctx, tx, (*capture.Selection).Args, `SELECT project, session, first, last FROM purges`)
		do(w)
		return w.err
	})
}

// prepare reports whether the query is among the statements, and all is well.
func (w *writer) prepare(query string) bool {
	if w.err == nil && w.statements[query] == nil {
		w.statements[query], w.err = w.tx.PrepareContext(w.ctx, query)
	}
	return w.err == nil
}

// exec returns the id of the row that it inserted, or 0.
func (w *writer) exec(query string, args ...any) int64 {
	if !w.prepare(query) {
		return 0
	}
	var result sql.Result
	if result, w.err = w.statements[query].ExecContext(w.ctx, args...); w.err != nil {
		return 0
	}
	if n, _ := result.RowsAffected(); n == 0 {
		return 0
	}
	id, _ := result.LastInsertId() // SQLite always knows both
	return id
}

// text returns the one value that a query selects, or "".
func (w *writer) text(query string, args ...any) (value string) {
	if w.prepare(query) {
		if err := w.statements[query].QueryRowContext(w.ctx, args...).Scan(&value); !errors.Is(err, sql.ErrNoRows) {
			w.err = err
		}
	}
	return value
}

func (w *writer) purged(project, session string, time int64) bool {
	return slices.ContainsFunc(w.purges, func(purge capture.Selection) bool {
		inPlace := cmp.Or(purge.Project, project) == project && cmp.Or(purge.Session, session) == session
		return inPlace && purge.From <= time && time <= purge.To
	})
}

// session notes activity in a session. Its project is where it was first seen.
func (w *writer) session(id, project, cwd string, first, last int64) {
	w.exec(`INSERT INTO sessions VALUES (?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET started = min(started, excluded.started), ended = max(ended, excluded.ended)`, id, project, cwd, first, last)
}

var (
	operationMarks  = "?" + strings.Repeat(", ?", strings.Count(operationColumns, ","))
	insertOperation = `INSERT OR IGNORE INTO operations (` + operationColumns + `) VALUES (` + operationMarks + `)`
	updateOperation = `UPDATE operations SET searchable = 0, (` + operationColumns + `) = (` + operationMarks + `) WHERE n = ?`
)

// operation adds a sighting of an operation, with its packed detail and, if it
// is a capture, its changes. It reports false for one that was purged.
func (w *writer) operation(op *Operation, detail []byte, captured []Change) bool {
	if len(w.purges) > 0 {
		if w.purged(op.Project, op.Session, max(op.Time, op.At)) && op.Tool != "" {
			w.exec(`INSERT OR IGNORE INTO forgotten VALUES (?)`, op.ID)
			w.exec(`DELETE FROM details WHERE n IN (SELECT n FROM operations WHERE id = ? AND tool = '')`, op.ID)
			w.exec(`DELETE FROM operations WHERE id = ? AND tool = ''`, op.ID)
		}
		if w.text(`SELECT id FROM forgotten WHERE id = ?`, op.ID) != "" {
			return false
		}
	}
	isCapture := op.Hooked
	if op.N = w.exec(insertOperation, op.values()...); op.N == 0 {
		if op = w.merged(op); op == nil {
			return false
		}
		detail = w.pack(&op.Operation)
		if isCapture || !op.Watched {
			w.exec(`DELETE FROM changes WHERE n = ?`, op.N)
		}
	}
	if detail != nil {
		w.exec(`REPLACE INTO details VALUES (?, ?)`, op.N, detail)
	}
	if !op.Watched {
		captured = op.recordedChanges()
	}
	for _, c := range captured {
		w.exec(`INSERT OR IGNORE INTO changes (n, `+changeColumns+`) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
			op.N, c.Path, c.Kind, c.Evidence, c.Before, c.After, c.Doubt, c.From)
	}
	return true
}

// merged merges op into the stored one, and returns that, or nil after an error.
func (w *writer) merged(op *Operation) *Operation {
	if w.err != nil {
		return nil
	}
	var known *Operation
	if known, w.err = operationTable.first(w.ctx, w.tx, where{sql: "id = ?", args: []any{op.ID}}, ""); known == nil {
		return nil
	}
	if w.err = load(w.ctx, w.tx, known); w.err != nil {
		return nil
	}
	if repeater := known.merge(op); repeater != "" {
		w.exec(`INSERT OR IGNORE INTO copies VALUES (?, ?)`, repeater, known.N)
	}
	w.exec(updateOperation, append(known.values(), known.N)...)
	return known
}

// endTasks gives a session's background commands the endings that have been
// seen. Old clients use a task's name again after a resume.
func (w *writer) endTasks(session string) {
	const ending = `FROM endings e WHERE e.session = ?1 AND (e.id = o.id OR e.task = o.task AND e.time >= o.time AND NOT EXISTS (
		SELECT 1 FROM operations later WHERE later.session = o.session AND later.task != '' AND later.task = o.task
		AND later.time > o.time AND later.time <= e.time))`
	w.exec(`UPDATE operations AS o SET searchable = 0, (status, exit_code, ended) = (
			SELECT CASE WHEN e.exit_code IS NULL THEN 'interrupted' WHEN e.exit_code = 0 THEN 'ok' ELSE 'failed' END, e.exit_code, e.time
			`+ending+` ORDER BY e.exit_code IS NULL, e.time LIMIT 1)
		WHERE (session = ?1 OR n IN (SELECT n FROM copies WHERE session = ?1)) AND status = 'background'
		AND EXISTS (SELECT 1 `+ending+`)`, session)
}

// batch adds what was read from a transcript, and moves the file's position.
func (w *writer) batch(b *parsed) {
	project := w.text(`SELECT project FROM sessions WHERE id = ?`, b.Session)
	if project == "" {
		project = b.project
	}
	var first, last int64
	seen := func(time int64) {
		if first == 0 || time < first && time != 0 {
			first = time
		}
		last = max(last, time)
	}
	tasks := len(b.Endings) > 0
	for i, sighting := range b.Operations {
		op := &Operation{Operation: *sighting, Session: b.Session, Project: project}
		if op.Tool != "" {
			op.born = max(b.Born, 1)
		}
		if w.operation(op, b.details[i], nil) && op.Tool != "" {
			seen(max(op.Time, 1))
		}
		tasks = tasks || op.Status == transcript.Background || op.Tool == transcript.Bash && op.Status == transcript.Unknown
	}
	w.conversation(b, project, seen)
	for _, backup := range b.Backups {
		if !w.purged(project, b.Session, backup.Time) {
			w.exec(`INSERT OR IGNORE INTO backups VALUES (?, ?, ?, ?)`, transcript.Absolute(backup.Path, b.Cwd), backup.Time, b.Session, backup.Name)
		}
	}
	for _, e := range b.Endings {
		w.exec(`INSERT OR IGNORE INTO endings VALUES (?, ?, ?, ?, ?)`, b.Session, e.Task, e.ID, e.Time, e.ExitCode)
	}
	if tasks {
		w.endTasks(b.Session)
	}
	if last != 0 && b.Session != "" {
		w.session(b.Session, project, b.Cwd, first, last)
	}
	size := b.File.Size
	if !b.Last {
		size = -1
	}
	w.exec(`REPLACE INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		b.folder, b.File.Path, size, b.File.Modified, b.Offset, b.Tail, b.Session, b.Cwd, b.Born, b.Latest, b.Damaged)
}

// conversation adds what was said in a batch. seen hears the time of each prompt.
func (w *writer) conversation(b *parsed, project string, seen func(time int64)) {
	isKept := func(m transcript.Message, mark string) bool {
		return len(w.purges) == 0 || !w.purged(project, b.Session, m.Time) && w.text(`SELECT id FROM forgotten WHERE id = ?`, mark) == ""
	}
	for _, p := range b.Prompts {
		if isKept(p.Message, markOf("prompt", p.Message)) {
			w.exec(`INSERT INTO prompts (id, session, time, born, mid_turn, text) VALUES (?, ?, ?, ?, ?, ?)
				ON CONFLICT DO UPDATE SET born = excluded.born, text = excluded.text, searchable = 0 WHERE id = excluded.id`,
				promptID(p.Message), b.Session, p.Time, b.Born, p.MidTurn, p.Text)
			seen(p.Time)
		}
	}
	for _, reply := range b.Replies {
		if mark := markOf("reply", reply); isKept(reply, mark) {
			w.exec(`INSERT OR IGNORE INTO replies VALUES (?, ?, ?, ?)`, b.Session, reply.Time, mark, reply.Text)
		}
	}
	if len(b.Replies) > 0 {
		// The first replies may go on from a prompt of an earlier batch.
		w.exec(`UPDATE prompts SET searchable = 0 WHERE session = ?1 AND searchable = 1
			AND time >= ifnull((SELECT max(time) FROM prompts WHERE session = ?1 AND time <= ?2), 0)`, b.Session, b.Replies[0].Time)
	}
}
