package history

import (
	"context"
	"slices"

	"plugdeck/plugins/internal/rows"
)

// The tables, each with the names that conditions know it by.
var (
	operationTable = table[Operation]{readColumns, `operations o`, (*Operation).fields}
	changeTable    = table[Change]{changeColumns, `changes`, (*Change).fields}
	promptTable    = table[Prompt]{promptColumns, `prompts p JOIN sessions s ON s.id = p.session`, (*Prompt).fields}
	sessionTable   = table[Session]{`id, project, cwd, started, ended`, `sessions`, (*Session).fields}
	// CROSS makes SQLite start from the table on its left, whose indexes have the order or the path.
	stepsByTime = table[Step]{readColumns + `, ` + changeColumns, `operations o CROSS JOIN changes c USING (n)`, (*Step).fields}
	stepsByPath = table[Step]{readColumns + `, ` + changeColumns, `changes c CROSS JOIN operations o USING (n)`, (*Step).fields}
)

// table says how to read rows as values of T.
type table[T any] struct {
	columns, from string
	fields        func(*T) []any
}

// all returns the rows that meet a condition. rest is what follows that in the query, and args are its arguments.
func (t table[T]) all(ctx context.Context, q rows.Querier, w where, rest string, args ...any) ([]T, error) {
	return rows.All(ctx, q, t.fields, t.query(w, rest), slices.Concat(w.args, args)...)
}

// first returns the first row in an order, or nil.
func (t table[T]) first(ctx context.Context, q rows.Querier, w where, order string) (*T, error) {
	return rows.First(ctx, q, t.fields, t.query(w, order), w.args...)
}

func (t table[T]) query(w where, rest string) string {
	return `SELECT ` + t.columns + ` FROM ` + t.from + ` WHERE ` + w.sql + ` ` + rest
}

func (t table[T]) count(ctx context.Context, q rows.Querier, w where) (int, error) {
	return value[int](ctx, q, `SELECT count(*) FROM `+t.from+` WHERE `+w.sql, w.args...)
}

// page returns the rows that follow a key, newest first, and how many there are in all. time and id are the key's columns.
func (t table[T]) page(ctx context.Context, q rows.Querier, w where, time, id string, after Key, limit int) ([]T, int, error) {
	total, err := t.count(ctx, q, w)
	if err != nil {
		return nil, 0, err
	}
	if after.ID != "" {
		w = w.and(time+" <= ? AND ("+time+", "+id+") < (?, ?)", after.Time, after.Time, after.ID)
	}
	found, err := t.all(ctx, q, w, "ORDER BY "+time+" DESC, "+id+" DESC LIMIT ?", limit)
	return found, total, err
}

// value returns the one value that a query selects, or zero if it selects none.
func value[T any](ctx context.Context, q rows.Querier, query string, args ...any) (value T, err error) {
	found, err := rows.First(ctx, q, rows.Value[T], query, args...)
	if found != nil {
		value = *found
	}
	return value, err
}
