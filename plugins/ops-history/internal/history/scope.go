package history

import (
	"context"
	"slices"
	"strings"

	"plugdeck/plugins/internal/rows"
)

// Scope is the part of the history that a query sees.
type Scope struct {
	// Session, if set, is the one session.
	Session string
	// Projects, unless nil, are the only projects.
	Projects []string
	// Worktree, if set, leaves out the operations in other worktrees, unless their sessions began in this one.
	Worktree string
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

// where is the condition of a query, with its arguments.
type where struct {
	sql  string
	args []any
}

func (w where) and(condition string, args ...any) where {
	return where{sql: w.sql + " AND " + condition, args: slices.Concat(w.args, args)}
}

// ifSet adds a condition on one text or time, unless that is empty or 0.
func (w where) ifSet(condition string, value any) where {
	if value == "" || value == int64(0) {
		return w
	}
	return w.and(condition, value)
}

// in adds that a column has one of some values, unless those are nil.
func (w where) in(column string, values []string) where {
	if values == nil {
		return w
	}
	args := make([]any, len(values))
	for i, value := range values {
		args[i] = value
	}
	return w.and(column+" IN ("+strings.TrimPrefix(strings.Repeat(", ?", len(values)), ", ")+")", args...)
}

// where is a condition on operations, as o.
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
	if s.Worktree != "" {
		w = w.and("(+o.project = ? OR +o.session IN (SELECT id FROM sessions WHERE project = ?))", s.Worktree, s.Worktree)
	}
	return w.in(column, s.Projects).ifSet("o.time >= ?", s.From).ifSet("o.time < ?", s.Until)
}

// Key is a row's place in a list, which runs from the newest. The zero Key is before them all.
type Key struct {
	Time     int64
	ID, Path string
}
