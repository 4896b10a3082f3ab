// Package rows runs SQL and reads its results.
package rows

import (
	"context"
	"database/sql"
)

// Querier is a database or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Each runs a query and visits each row as a T. fields returns where its columns go.
func Each[T any](ctx context.Context, q Querier, fields func(*T) []any, visit func(T) error, query string, args ...any) error {
	result, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer result.Close()
	for result.Next() {
		var row T
		if err := result.Scan(fields(&row)...); err != nil {
			return err
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return result.Err()
}

// All returns every row of a query.
func All[T any](ctx context.Context, q Querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	var all []T
	err := Each(ctx, q, fields, func(row T) error {
		all = append(all, row)
		return nil
	}, query, args...)
	return all, err
}

// First returns the first row of a query, or nil.
func First[T any](ctx context.Context, q Querier, fields func(*T) []any, query string, args ...any) (*T, error) {
	all, err := All(ctx, q, fields, query+" LIMIT 1", args...)
	if len(all) == 0 {
		return nil, err
	}
	return &all[0], err
}

// Value is the fields of a row with one column.
func Value[T any](value *T) []any {
	return []any{value}
}

// Statement is SQL with its arguments.
type Statement struct {
	SQL  string
	Args []any
}

// Do makes a Statement.
func Do(sql string, args ...any) Statement {
	return Statement{SQL: sql, Args: args}
}

// Run runs statements in order, up to the first that fails.
func Run(ctx context.Context, tx *sql.Tx, statements ...Statement) error {
	for _, statement := range statements {
		if _, err := tx.ExecContext(ctx, statement.SQL, statement.Args...); err != nil {
			return err
		}
	}
	return nil
}

// Compact rewrites a database, so that what was deleted is gone from its files.
func Compact(ctx context.Context, db *sql.DB) error {
	_, err := db.ExecContext(ctx, `VACUUM; PRAGMA wal_checkpoint(TRUNCATE)`)
	return err
}
