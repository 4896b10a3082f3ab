// Package rows runs SQL and reads its results.
package rows

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"time"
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

// List returns strings or numbers as one argument, for `IN (SELECT value FROM json_each(?))`.
func List[T cmp.Ordered](values []T) string {
	encoded, _ := json.Marshal(values) // Strings and numbers always encode.
	return string(encoded)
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

// Shrink gives the disk back the pages that a database no longer uses. It works in
// short steps, since a hook may be waiting to write.
func Shrink(ctx context.Context, db *sql.DB) error {
	const incremental, leastWorthRewriting = 2, 1 << 20
	for {
		var mode, free int64
		if err := db.QueryRowContext(ctx, `SELECT auto_vacuum, freelist_count * page_size
			FROM pragma_auto_vacuum, pragma_freelist_count, pragma_page_size`).Scan(&mode, &free); err != nil {
			return err
		}
		var err error
		switch {
		case free == 0, mode != incremental && free < leastWorthRewriting:
			_, err = db.ExecContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`)
			return err
		case mode != incremental: // A file that was made without that mode has to be rewritten once.
			_, err = db.ExecContext(ctx, `PRAGMA auto_vacuum = INCREMENTAL; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)`)
			return err
		}
		if _, err = All(ctx, db, func(*struct{}) []any { return nil }, `PRAGMA incremental_vacuum(1000)`); err != nil {
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// Check reads a whole database, and returns an error if it is damaged.
func Check(ctx context.Context, db *sql.DB) error {
	faults, err := All(ctx, db, Value[string], `PRAGMA quick_check(1)`)
	if err == nil && faults[0] != "ok" {
		err = errors.New(strings.Join(strings.Fields(faults[0]), " "))
	}
	return err
}

// Below is the condition that a column holds the path ?1 or one below it.
func Below(column string) string {
	return "(" + column + " = ?1 OR " + column + " > ?1 || '/' AND " + column + " < ?1 || '0')"
}

// Rebased is a column's path with ?2 in the place of ?1, or as it is if it is not below ?1.
func Rebased(column string) string {
	return column + " = iif(" + Below(column) + ", ?2 || substr(" + column + ", length(?1) + 1), " + column + ")"
}
