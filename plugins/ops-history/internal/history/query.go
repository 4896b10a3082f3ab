package history

import (
	"context"
	"strings"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/gitstate"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/version"
)

// Scope is the part of the history that a query sees.
type Scope struct {
	// Session, if set, is the one session.
	Session string
	// Projects, unless nil, are the only projects.
	Projects []string
	// From and Until, unless 0, leave out the operations before the one, and those from the other on.
	From, Until int64
	// unforked says that the session repeats no other's operations.
	unforked bool
}

// narrow lets a list of one session be read straight off its index, if it is no fork.
func (x *Index) narrow(ctx context.Context, scope Scope) Scope {
	if scope.Session != "" {
		copied, err := rows.First(ctx, x.db, rows.Value[int64], `SELECT n FROM copies WHERE session = ?`, scope.Session)
		scope.unforked = copied == nil && err == nil // the query that follows meets the same error
	}
	return scope
}

// where is a condition on operations, as o.
type where struct {
	sql  string
	args []any
}

func (w where) and(condition string, args ...any) where {
	return where{sql: w.sql + " AND " + condition, args: append(w.args[:len(w.args):len(w.args)], args...)}
}

func (w where) in(column string, values []string) where {
	args := make([]any, len(values))
	for i, value := range values {
		args[i] = value
	}
	return w.and(column+" IN ("+strings.TrimPrefix(strings.Repeat(", ?", len(values)), ", ")+")", args...)
}

func (s Scope) where() where {
	w := where{sql: "o.tool != ''"}
	column := "o.project"
	// The plus keeps SQLite from preferring the project's index to the session's.
	if s.unforked {
		w, column = w.and("o.session = ?", s.Session), "+o.project"
	} else if s.Session != "" {
		const inSession = "o.n IN (SELECT n FROM operations WHERE session = ? UNION ALL SELECT n FROM copies WHERE session = ?)"
		w, column = w.and(inSession, s.Session, s.Session), "+o.project"
	}
	if s.Projects != nil {
		w = w.in(column, s.Projects)
	}
	if s.From != 0 {
		w = w.and("o.time >= ?", s.From)
	}
	if s.Until != 0 {
		w = w.and("o.time < ?", s.Until)
	}
	return w
}

// Key is a row's place in a list, which runs from the newest. The zero Key is before them all.
type Key struct {
	Time     int64
	ID, Path string
}

const selectOperations = `SELECT ` + readColumns + ` FROM operations o WHERE `

func (x *Index) operations(ctx context.Context, w where, rest string, args ...any) ([]Operation, error) {
	return rows.All(ctx, x.db, (*Operation).fields, selectOperations+w.sql+" "+rest, append(w.args, args...)...)
}

func (x *Index) operation(ctx context.Context, w where, order string) (*Operation, error) {
	return rows.First(ctx, x.db, (*Operation).fields, selectOperations+w.sql+" "+order, w.args...)
}

func (x *Index) count(ctx context.Context, from string, w where) (n int, err error) {
	err = x.db.QueryRowContext(ctx, `SELECT count(*) FROM `+from+` WHERE `+w.sql, w.args...).Scan(&n)
	return n, err
}

// Find returns the operation with an id, or nil.
func (x *Index) Find(ctx context.Context, scope Scope, id string) (*Operation, error) {
	return x.operation(ctx, scope.where().and("o.id = ?", id), "")
}

// shortestID is the fewest characters of an id that stand for it.
const shortestID = 4

// FindShortened returns the operation with an id or else two of those whose id starts so, with or without "toolu_".
func (x *Index) FindShortened(ctx context.Context, scope Scope, id string) ([]Operation, error) {
	found, err := x.operations(ctx, scope.where().and("o.id = ?", id), "")
	for _, start := range []string{id, "toolu_" + id} {
		if len(found) == 0 && err == nil && len(id) >= shortestID {
			found, err = x.operations(ctx, scope.where().and("o.id > ? AND o.id < ?", start, start+"\xff"), "LIMIT 2")
		}
	}
	return found, err
}

// Rollbacks returns the rollbacks of a scope, newest first.
func (x *Index) Rollbacks(ctx context.Context, scope Scope) ([]Operation, error) {
	return x.operations(ctx, scope.where().and("o.tool = ?", capture.Rollback), "ORDER BY at DESC, n DESC")
}

// CalledPlugdeck reports whether the agent did anything in a scope that can start a rollback.
func (x *Index) CalledPlugdeck(ctx context.Context, scope Scope) (bool, error) {
	w := scope.where().and("(o.tool LIKE '%rollbackOperations' OR o.tool = ? AND instr(o.subject, 'plugdeck'))", transcript.Bash)
	found, err := x.operation(ctx, w, "")
	return found != nil, err
}

// Running returns the commands that began after a time and have not ended, newest first.
func (x *Index) Running(ctx context.Context, scope Scope, after int64) ([]Operation, error) {
	w := scope.where().and("o.tool = ? AND o.status = ? AND o.time > ?", transcript.Bash, transcript.Unknown, after)
	return x.operations(ctx, w, "ORDER BY time DESC")
}

// OtherSessions returns the sessions that have changed something in a project from a time on, apart from what a scope's session has.
func (x *Index) OtherSessions(ctx context.Context, scope Scope, project string, from int64) ([]string, error) {
	w := Scope{Projects: []string{project}, From: from}.where().and(`o.session NOT IN ('', ?)
		AND o.n NOT IN (SELECT n FROM copies WHERE session = ?) AND EXISTS (SELECT 1 FROM changes c WHERE c.n = o.n)`,
		scope.Session, scope.Session)
	return rows.All(ctx, x.db, rows.Value[string], `SELECT DISTINCT o.session FROM operations o WHERE `+w.sql, w.args...)
}

// LastWritten returns the newest step that left a content at another path than the one given, or nil.
func (x *Index) LastWritten(ctx context.Context, scope Scope, state version.State, not string) (*Step, error) {
	w := scope.where().and("c.after = ? AND c.path != ?", state, not)
	steps, err := x.steps(ctx, `changes c CROSS JOIN operations o USING (n)`, w, "ORDER BY at DESC LIMIT 1")
	if len(steps) == 0 {
		return nil, err
	}
	return &steps[0], nil
}

func (x *Index) page(ctx context.Context, w where, after Key, limit int) ([]Operation, int, error) {
	total, err := x.count(ctx, "operations o", w)
	if err != nil {
		return nil, 0, err
	}
	if after.ID != "" {
		w = w.and("o.time <= ? AND (o.time, o.id) < (?, ?)", after.Time, after.Time, after.ID)
	}
	ops, err := x.operations(ctx, w, "ORDER BY time DESC, id DESC LIMIT ?", limit)
	return ops, total, err
}

// Commands returns a page of shell commands, and how many there are in all.
func (x *Index) Commands(ctx context.Context, scope Scope, after Key, limit int) ([]Operation, int, error) {
	return x.page(ctx, x.narrow(ctx, scope).where().and("o.tool = ?", transcript.Bash), after, limit)
}

// Timeline is [Index.Commands] for commands together with whatever changed a file.
func (x *Index) Timeline(ctx context.Context, scope Scope, after Key, limit int) ([]Operation, int, error) {
	return x.page(ctx, x.narrow(ctx, scope).where().and("(o.tool = ? OR "+changedFile+")", transcript.Bash), after, limit)
}

// changedFile holds if the operation changed a file or moved a folder.
const changedFile = `EXISTS (SELECT 1 FROM changes c WHERE c.n = o.n AND (c.type != '' OR c.source != ''))`

// Step is one change with its operation.
type Step struct {
	Op *Operation
	*Change
}

const (
	// CROSS makes SQLite start from the operations, whose indexes have the order.
	joined      = `operations o CROSS JOIN changes c USING (n)`
	selectSteps = `SELECT ` + readColumns + `, ` + changeColumns + ` FROM `
)

func (s *Step) fields() []any {
	s.Op, s.Change = new(Operation), new(Change)
	return append(s.Op.fields(), s.Change.fields()...)
}

func (x *Index) steps(ctx context.Context, from string, w where, rest string, args ...any) ([]Step, error) {
	return rows.All(ctx, x.db, (*Step).fields, selectSteps+from+" WHERE "+w.sql+" "+rest, append(w.args, args...)...)
}

// ChangeQuery selects file changes.
type ChangeQuery struct {
	Scope
	// Pattern, if it has text, picks the files.
	Pattern Pattern
	// From and To, unless 0, leave out what ran at or before the one and at or after the other.
	From, To int64
	// Outside takes in what no operation changed.
	Outside bool
	After   Key
	Limit   int
}

// FileChanges returns a page of file changes, and how many there are in all.
func (x *Index) FileChanges(ctx context.Context, q ChangeQuery) ([]Step, int, error) {
	w := x.narrow(ctx, q.Scope).where().and("c.type != ''")
	if !q.Outside {
		w = w.and("o.tool != ?", capture.Outside)
	}
	if q.Pattern.Text != "" {
		w = w.and("matches(o.project, c.path, ?, ?)", q.Pattern.Text, q.Pattern.Absolute)
	}
	if q.To != 0 {
		w = w.and("o.at > ? AND o.at < ?", q.From, q.To)
	}
	total, err := x.count(ctx, `changes c JOIN operations o USING (n)`, w)
	if err != nil {
		return nil, 0, err
	}
	if after := q.After; after.ID != "" {
		w = w.and("o.time <= ? AND ((o.time, o.id) < (?, ?) OR o.id = ? AND c.path > ?)", after.Time, after.Time, after.ID, after.ID, after.Path)
	}
	steps, err := x.steps(ctx, joined, w, "ORDER BY time DESC, id DESC, path LIMIT ?", q.Limit)
	return steps, total, err
}

// Changes returns what an operation changed, folders included, by path.
func (x *Index) Changes(ctx context.Context, op *Operation) ([]Change, error) {
	// One command can change every file of a project, and growing the list would take twice its memory.
	count, err := x.count(ctx, "changes", where{sql: "n = ?", args: []any{op.N}})
	if count == 0 {
		return nil, err
	}
	changes := make([]Change, 0, count)
	err = rows.Each(ctx, x.db, (*Change).fields, func(change Change) error {
		changes = append(changes, change)
		return nil
	}, `SELECT `+changeColumns+` FROM changes WHERE n = ? ORDER BY path`, op.N)
	return changes, err
}

// Files returns the first few files that an operation changed, and how many it changed.
func (x *Index) Files(ctx context.Context, op *Operation, limit int) ([]Change, int, error) {
	total, err := x.count(ctx, "changes", where{sql: "n = ? AND type != ''", args: []any{op.N}})
	if err != nil || total == 0 {
		return nil, 0, err
	}
	files, err := rows.All(ctx, x.db, (*Change).fields,
		`SELECT `+changeColumns+` FROM changes WHERE n = ? AND type != '' ORDER BY path LIMIT ?`, op.N, limit)
	return files, total, err
}

// PathHistory returns every change of the given names for one file, oldest first.
func (x *Index) PathHistory(ctx context.Context, scope Scope, paths ...string) ([]Step, error) {
	return x.steps(ctx, `changes c CROSS JOIN operations o USING (n)`, scope.where().in("c.path", paths), "ORDER BY at, n")
}

// Since returns the commands and changes from an operation's place on, oldest first.
// n is 0 to start from a time.
func (x *Index) Since(ctx context.Context, scope Scope, at, n int64) ([]Operation, error) {
	w := scope.where().and("(o.at, o.n) >= (?, ?) AND (o.tool = ? OR EXISTS (SELECT 1 FROM changes c WHERE c.n = o.n))",
		at, n, transcript.Bash)
	return x.operations(ctx, w, "ORDER BY at, n")
}

// OutsideSince returns the changes that no operation made, from a time on, newest first.
func (x *Index) OutsideSince(ctx context.Context, projects []string, time int64, limit int) ([]Operation, error) {
	w := Scope{Projects: projects}.where().and("o.tool = ? AND o.time >= ? AND "+changedFile, capture.Outside, time)
	return x.operations(ctx, w, "ORDER BY time DESC LIMIT ?", limit)
}

// LastChanges returns, newest first, the latest edits, commands and rollbacks that changed
// something, and the commands whose changes are not known.
func (x *Index) LastChanges(ctx context.Context, scope Scope, limit int) ([]Operation, error) {
	w := scope.where().and("o.tool != ? AND (EXISTS (SELECT 1 FROM changes c WHERE c.n = o.n) OR o.tool = ? AND o.flags & ? = 0)",
		capture.Outside, transcript.Bash, watchedFlag())
	return x.operations(ctx, w, "ORDER BY at DESC, n DESC LIMIT ?", limit)
}

// gitPath holds for a change to a repository.
const gitPath = `path >= 'git:' AND path < 'git;'`

// GitChanges returns the latest operations that changed git's state, newest first.
func (x *Index) GitChanges(ctx context.Context, scope Scope, limit int) ([]Operation, error) {
	const changedGit = `EXISTS (SELECT 1 FROM changes c WHERE c.n = o.n AND ` + gitPath + `)`
	w := x.narrow(ctx, scope).where().in("o.tool", []string{transcript.Bash, capture.Rollback}).and(changedGit)
	return x.operations(ctx, w, "ORDER BY time DESC LIMIT ?", limit)
}

// GitPhrases says in git's words what an operation did to git's state.
func (x *Index) GitPhrases(ctx context.Context, op *Operation) ([]string, error) {
	changes, err := rows.All(ctx, x.db, (*Change).fields, `SELECT `+changeColumns+` FROM changes WHERE n = ? AND `+gitPath+` ORDER BY path`,
		op.N)
	var phrases []string
	var items []gitstate.Change
	for _, change := range changes {
		switch _, item, _ := version.SplitGitPath(change.Path); {
		case item != "":
			items = append(items, gitstate.Change{Item: item, Before: change.Before.Text, After: change.After.Text})
		case change.After.Kind == version.Absent:
			phrases = append(phrases, "a repository removed")
		default:
			phrases = append(phrases, "a repository made")
		}
	}
	return append(phrases, gitstate.Describe(items, false)...), err
}

// LastCommand returns the latest command that ended with an exit code, or nil.
func (x *Index) LastCommand(ctx context.Context, scope Scope) (*Operation, error) {
	return x.operation(ctx, x.narrow(ctx, scope).where().and("o.tool = ? AND o.exit_code IS NOT NULL", transcript.Bash), "ORDER BY time DESC")
}

func watchedFlag() any {
	bits, _ := (&Operation{Watched: true}).flags().Value() // It never fails.
	return bits
}

// Repeated reports whether more than one session has the operation.
func (x *Index) Repeated(ctx context.Context, op *Operation) (bool, error) {
	n, err := x.count(ctx, "copies", where{sql: "n = ?", args: []any{op.N}})
	return n > 0, err
}

// LastFailure returns the latest command that failed, or nil.
func (x *Index) LastFailure(ctx context.Context, scope Scope) (*Operation, error) {
	return x.operation(ctx, scope.where().and("o.tool = ? AND o.status = ?", transcript.Bash, transcript.Failed), "ORDER BY at DESC, n DESC")
}

// LastPass returns the latest run before op of the same command in the same folder that exited 0, or nil.
func (x *Index) LastPass(ctx context.Context, op *Operation) (*Operation, error) {
	w := Scope{Projects: []string{op.Project}}.where().and(
		"o.tool = ? AND o.exit_code = 0 AND o.cwd = ? AND trim(o.subject, ' '||char(9, 10, 13)) = ? AND (o.at, o.n) < (?, ?)",
		transcript.Bash, op.Cwd, strings.Trim(op.Subject, " \t\n\r"), op.At, op.N)
	return x.operation(ctx, w, "ORDER BY at DESC, n DESC")
}

// Backup is one of the client's own copies of a file.
type Backup struct {
	transcript.Backup
	Session string
}

// Backups returns the client's copies of a file from between two times, newest first.
func (x *Index) Backups(ctx context.Context, from, to int64, paths ...string) ([]Backup, error) {
	w := where{sql: "time BETWEEN ? AND ?", args: []any{from, to}}.in("path", paths)
	return rows.All(ctx, x.db, func(b *Backup) []any { return []any{&b.Path, &b.Time, &b.Name, &b.Session} },
		`SELECT path, time, name, session FROM backups WHERE `+w.sql+` ORDER BY time DESC`, w.args...)
}

// Damage returns how many lines of the scope's transcripts could not be read whole.
func (x *Index) Damage(ctx context.Context, scope Scope) (lines int, err error) {
	w := where{sql: "damaged > 0"}
	if scope.Session != "" {
		w = w.and("session = ?", scope.Session)
	}
	if scope.Projects != nil {
		w = w.in("project", scope.Projects)
	}
	err = x.db.QueryRowContext(ctx, `SELECT ifnull(sum(damaged), 0) FROM sources LEFT JOIN sessions ON id = session WHERE `+w.sql,
		w.args...).Scan(&lines)
	return lines, err
}

// Unwatched returns how many commands ran between two times with no capture of their changes.
func (x *Index) Unwatched(ctx context.Context, scope Scope, from, to int64) (int, error) {
	return x.count(ctx, "operations o", scope.where().and("o.tool = ? AND o.status != ? AND o.at > ? AND o.at < ? AND o.flags & ? = 0",
		transcript.Bash, transcript.Refused, from, to, watchedFlag()))
}
