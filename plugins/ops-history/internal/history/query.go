package history

import (
	"context"
	"strings"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/transcript"
)

// Find returns the operation with an id, or nil.
func (x *Index) Find(ctx context.Context, scope Scope, id string) (*Operation, error) {
	return operationTable.first(ctx, x.db, scope.where().and("o.id = ?", id), "")
}

// shortestID is the fewest characters of an id that stand for it.
const shortestID = 4

// FindShortened returns the operation with an id or else two of those whose id starts so, with or without "toolu_".
func (x *Index) FindShortened(ctx context.Context, scope Scope, id string) ([]Operation, error) {
	found, err := operationTable.all(ctx, x.db, scope.where().and("o.id = ?", id), "")
	for _, start := range []string{id, "toolu_" + id} {
		if len(found) == 0 && err == nil && len(id) >= shortestID {
			found, err = operationTable.all(ctx, x.db, scope.where().and("o.id > ? AND o.id < ?", start, start+"\xff"), "LIMIT 2")
		}
	}
	return found, err
}

// Rollbacks returns the rollbacks of a scope, newest first.
func (x *Index) Rollbacks(ctx context.Context, scope Scope) ([]Operation, error) {
	return operationTable.all(ctx, x.db, scope.where().and("o.tool = ?", capture.Rollback), "ORDER BY at DESC, n DESC")
}

// CalledPlugdeck reports whether the agent did anything in a scope that can start a rollback.
func (x *Index) CalledPlugdeck(ctx context.Context, scope Scope) (bool, error) {
	w := scope.where().and("(o.tool LIKE '%rollbackOperations' OR o.tool = ? AND instr(o.subject, 'plugdeck'))", transcript.Bash)
	found, err := operationTable.first(ctx, x.db, w, "")
	return found != nil, err
}

// Running returns the commands that began after a time and have not ended, newest first.
func (x *Index) Running(ctx context.Context, scope Scope, after int64) ([]Operation, error) {
	w := scope.where().and("o.tool = ? AND o.status = ? AND o.time > ?", transcript.Bash, transcript.Unknown, after)
	return operationTable.all(ctx, x.db, w, "ORDER BY time DESC")
}

// OtherSessions returns the sessions that have changed something in a project from a time on, apart from what a scope's session has.
func (x *Index) OtherSessions(ctx context.Context, scope Scope, project string, from int64) ([]string, error) {
	w := Scope{Projects: []string{project}, From: from}.where().and(`o.session NOT IN ('', ?)
		AND o.n NOT IN (SELECT n FROM copies WHERE session = ?) AND `+changedAnything, scope.Session, scope.Session)
	return rows.All(ctx, x.db, rows.Value[string], `SELECT DISTINCT o.session FROM operations o WHERE `+w.sql, w.args...)
}

// Commands returns a page of shell commands, and how many there are in all.
func (x *Index) Commands(ctx context.Context, scope Scope, after Key, limit int) ([]Operation, int, error) {
	w := x.narrow(ctx, scope).where().and("o.tool = ?", transcript.Bash)
	return operationTable.page(ctx, x.db, w, "o.time", "o.id", after, limit)
}

// Timeline is [Index.Commands] for commands together with whatever changed a file.
func (x *Index) Timeline(ctx context.Context, scope Scope, after Key, limit int) ([]Operation, int, error) {
	w := x.narrow(ctx, scope).where().and("(o.tool = ? OR "+changedFile+")", transcript.Bash)
	return operationTable.page(ctx, x.db, w, "o.time", "o.id", after, limit)
}

// Conditions on an operation, as o.
const (
	changedAnything = `EXISTS (SELECT 1 FROM changes c WHERE c.n = o.n)`
	// changedFile holds if it changed a file or moved a folder.
	changedFile = `EXISTS (SELECT 1 FROM changes c WHERE c.n = o.n AND (c.type != '' OR c.source != ''))`
)

// Since returns the commands and changes from an operation's place on, oldest first.
// n is 0 to start from a time.
func (x *Index) Since(ctx context.Context, scope Scope, at, n int64) ([]Operation, error) {
	w := scope.where().and("(o.at, o.n) >= (?, ?) AND (o.tool = ? OR "+changedAnything+")", at, n, transcript.Bash)
	return operationTable.all(ctx, x.db, w, "ORDER BY at, n")
}

// OutsideSince returns the changes that no operation made, from a time on, newest first.
func (x *Index) OutsideSince(ctx context.Context, projects []string, time int64, limit int) ([]Operation, error) {
	w := Scope{Projects: projects}.where().and("o.tool = ? AND o.time >= ? AND "+changedFile, capture.Outside, time)
	return operationTable.all(ctx, x.db, w, "ORDER BY time DESC LIMIT ?", limit)
}

// LastChanges returns, newest first, the latest edits, commands and rollbacks that changed
// something, and the commands whose changes are not known.
func (x *Index) LastChanges(ctx context.Context, scope Scope, limit int) ([]Operation, error) {
	w := scope.where().and("o.tool != ? AND ("+changedAnything+" OR o.tool = ? AND o.flags & ? = 0)",
		capture.Outside, transcript.Bash, watchedFlag())
	return operationTable.all(ctx, x.db, w, "ORDER BY at DESC, n DESC LIMIT ?", limit)
}

// gitPath holds for a change to a repository.
const gitPath = `path >= 'git:' AND path < 'git;'`

// GitChanges returns the latest operations that changed git's state, newest first.
func (x *Index) GitChanges(ctx context.Context, scope Scope, limit int) ([]Operation, error) {
	const changedGit = `EXISTS (SELECT 1 FROM changes c WHERE c.n = o.n AND ` + gitPath + `)`
	w := x.narrow(ctx, scope).where().in("o.tool", []string{transcript.Bash, capture.Rollback}).and(changedGit)
	return operationTable.all(ctx, x.db, w, "ORDER BY time DESC LIMIT ?", limit)
}

// LastCommand returns the latest command that ended with an exit code, or nil.
func (x *Index) LastCommand(ctx context.Context, scope Scope) (*Operation, error) {
	w := x.narrow(ctx, scope).where().and("o.tool = ? AND o.exit_code IS NOT NULL", transcript.Bash)
	return operationTable.first(ctx, x.db, w, "ORDER BY time DESC")
}

func watchedFlag() any {
	bits, _ := (&Operation{Watched: true}).flags().Value() // It never fails.
	return bits
}

// Repeated reports whether more than one session has the operation.
func (x *Index) Repeated(ctx context.Context, op *Operation) (bool, error) {
	return value[bool](ctx, x.db, `SELECT true FROM copies WHERE n = ?`, op.N)
}

// LastFailure returns the latest command that failed, or nil.
func (x *Index) LastFailure(ctx context.Context, scope Scope) (*Operation, error) {
	w := scope.where().and("o.tool = ? AND o.status = ?", transcript.Bash, transcript.Failed)
	return operationTable.first(ctx, x.db, w, "ORDER BY at DESC, n DESC")
}

// LastPass returns the latest run before op of the same command in the same folder that exited 0, or nil.
func (x *Index) LastPass(ctx context.Context, op *Operation) (*Operation, error) {
	w := Scope{Projects: []string{op.Project}}.where().and(
		"o.tool = ? AND o.exit_code = 0 AND o.cwd = ? AND trim(o.subject, ' '||char(9, 10, 13)) = ? AND (o.at, o.n) < (?, ?)",
		transcript.Bash, op.Cwd, strings.Trim(op.Subject, " \t\n\r"), op.At, op.N)
	return operationTable.first(ctx, x.db, w, "ORDER BY at DESC, n DESC")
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
func (x *Index) Damage(ctx context.Context, scope Scope) (int, error) {
	w := where{sql: "damaged > 0"}.ifSet("session = ?", scope.Session).in("project", scope.Projects)
	return value[int](ctx, x.db, `SELECT ifnull(sum(damaged), 0) FROM sources LEFT JOIN sessions ON id = session WHERE `+w.sql, w.args...)
}

// Unwatched returns how many commands ran between two times with no capture of their changes.
func (x *Index) Unwatched(ctx context.Context, scope Scope, from, to int64) (int, error) {
	return operationTable.count(ctx, x.db, scope.where().and("o.tool = ? AND o.status != ? AND o.at > ? AND o.at < ? AND o.flags & ? = 0",
		transcript.Bash, transcript.Refused, from, to, watchedFlag()))
}
