// Package sqlite opens the SQLite files that plugins keep in their data
// folders, set up to be shared by several processes: write-ahead log, a busy
// timeout, transactions that take the write lock at once, owner-only files and
// a format version. FTS5 is built in.
package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"plugdeck/sdk/edit"
)

// Format is one kind of database.
type Format struct {
	// Migrations[i] is the SQL that takes a file from version i to i+1, so the
	// first creates the tables. A file of a newer version is refused untouched.
	Migrations []string
	// Cache says that the content can be made again, so a damaged file is
	// replaced with an empty one. Otherwise damage is an error and the file stays.
	Cache bool
	// Shrinks makes a new file one whose free pages `PRAGMA incremental_vacuum` can give back.
	Shrinks bool
	// Brief says that its queries are many and short. They are then kept prepared, and one that has begun is not interrupted.
	Brief bool
	// Pragmas are added to each connection's, such as "cache_size(-8000)".
	Pragmas []string
}

// Open opens the database at path, creating or migrating it if need be. It
// takes the lock path.lock meanwhile, so give any lock of your own another name.
func (f Format) Open(ctx context.Context, path string) (*sql.DB, error) {
	// SQLite's busy timeout does not cover switching a new file to WAL.
	unlock, err := edit.Lock(ctx, path+".lock", 30*time.Second)
	if err != nil {
		return nil, err
	}
	defer unlock()

	db, err := f.open(ctx, path)
	if Damaged(err) && f.Cache {
		if err = Remove(path); err == nil {
			db, err = f.open(ctx, path)
		}
	}
	if Damaged(err) {
		return nil, fmt.Errorf("%s is damaged and was left as it is: restore it from a backup, or move it away to start afresh: %w", path, err)
	} else if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, cmp.Or(diskFault(path, err), err))
	}
	return db, nil
}

// diskFault finds out why SQLite says only "disk I/O error" or "unable to open", by writing beside the file.
func diskFault(path string, err error) error {
	if code := codeOf(err); code != codes.SQLITE_IOERR && code != codes.SQLITE_CANTOPEN {
		return nil
	}
	probe := path + ".probe"
	defer os.Remove(probe)
	return errors.Unwrap(os.WriteFile(probe, make([]byte, 64<<10), 0o600))
}

func codeOf(err error) int {
	var failure *driver.Error
	if !errors.As(err, &failure) {
		return 0
	}
	return failure.Code() & 0xff
}

func (f Format) open(ctx context.Context, path string) (*sql.DB, error) {
	// Only a new file is opened here: closing a descriptor of one that this
	// process has open through SQLite would drop SQLite's locks on it.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	// On macOS a plain fsync leaves the data in the drive's cache. Other systems ignore fullfsync.
	defaults := []string{"busy_timeout(10000)", "synchronous(NORMAL)", "fullfsync(1)"}
	// The driver runs pragmas in the order of the alphabet, so a default could undo the format's own choice.
	pragmas := append(slices.DeleteFunc(defaults, f.sets), f.Pragmas...)
	name := address(path, url.Values{"_txlock": {"immediate"}, "_pragma": pragmas})
	db, err := sql.Open("sqlite", name)
	if err != nil {
		return nil, err
	}
	if plain := db; f.Brief {
		db = sql.OpenDB(connector{driver: plain.Driver(), address: name})
		_ = plain.Close() // It has no connection yet.
	}
	if err := f.migrate(ctx, db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// sets reports whether the format has its own value for a pragma.
func (f Format) sets(pragma string) bool {
	name, _, _ := strings.Cut(pragma, "(")
	return slices.ContainsFunc(f.Pragmas, func(own string) bool { return strings.HasPrefix(own, name) })
}

func (f Format) migrate(ctx context.Context, db *sql.DB) error {
	var version, tables int
	// Counting the tables makes SQLite read the schema, and so notice a truncated file.
	row := db.QueryRowContext(ctx, "SELECT user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version")
	if err := row.Scan(&version, &tables); err != nil {
		return err
	}
	if version > len(f.Migrations) {
		return fmt.Errorf("it has format %d and this build reads up to %d: upgrade plugdeck", version, len(f.Migrations))
	}
	if version == len(f.Migrations) {
		return nil
	}
	setup := "PRAGMA journal_mode = WAL"
	if f.Shrinks {
		setup = "PRAGMA auto_vacuum = INCREMENTAL; " + setup
	}
	if _, err := db.ExecContext(ctx, setup); err != nil {
		return err
	}
	return Transact(ctx, db, func(tx *sql.Tx) error {
		for _, migration := range f.Migrations[version:] {
			if _, err := tx.ExecContext(ctx, migration); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, fmt.Sprintf("PRAGMA user_version = %d", len(f.Migrations)))
		return err
	})
}

// OpenReadOnly opens someone else's database. Nothing in it is changed or run.
func OpenReadOnly(ctx context.Context, path string) (*sql.DB, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", address(path, url.Values{"mode": {"ro"}, "_pragma": {"busy_timeout(10000)", "trusted_schema(0)"}}))
	if err != nil {
		return nil, err
	}
	var tables int
	if err := db.QueryRowContext(ctx, "SELECT count(*) FROM sqlite_schema").Scan(&tables); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), db.Close())
	}
	return db, nil
}

func address(path string, query url.Values) string {
	return (&url.URL{Scheme: "file", OmitHost: true, Path: path, RawQuery: query.Encode()}).String()
}

// Transact runs do in a write transaction, and commits if it returns nil.
func Transact(ctx context.Context, db *sql.DB, do func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if err := do(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// Damaged reports whether err says that the file is corrupt or no database.
// Damage deep in a file shows only when a query reaches it.
func Damaged(err error) bool {
	code := codeOf(err)
	return code == codes.SQLITE_CORRUPT || code == codes.SQLITE_NOTADB
}

// Remove deletes a database with its log. It is for caches only.
func Remove(path string) error {
	for _, suffix := range []string{"-wal", "-shm", "-journal", ""} {
		if err := os.Remove(path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
