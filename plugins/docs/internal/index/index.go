// Package index keeps one source's documents in one SQLite file, with an FTS5
// index of their terms. The same format serves as a cache of a folder and as a
// file that is shipped.
//
// Any number of processes may read and update one index. An Index value is for
// one goroutine at a time.
package index

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"time"

	"plugdeck/plugins/docs"
	"plugdeck/plugins/docs/internal/source"
	"plugdeck/plugins/internal/rank"
	"plugdeck/plugins/internal/rows"
	"plugdeck/sdk/sqlite"
)

const (
	// Version is the format. It covers the schema, the tokens and rank.Stream.
	Version = 2
	// applicationID is "pddx", and tells our files from other databases.
	applicationID = 0x70646478
)

// The text in `terms` is stems that package token made, so stock SQLite can
// query it. `forms` has the words that a prefix query could not find by their
// stems. `bodies` is apart from `files` so that listing reads no text.
const schema = `
PRAGMA application_id = 0x70646478;
CREATE TABLE files (
	id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, stamp TEXT NOT NULL, digest TEXT NOT NULL,
	title TEXT NOT NULL, skipped TEXT NOT NULL, sections INTEGER NOT NULL,
	path_words INTEGER NOT NULL, title_words INTEGER NOT NULL, heading_words INTEGER NOT NULL, body_words INTEGER NOT NULL
);
CREATE TABLE bodies (id INTEGER PRIMARY KEY, stream BLOB NOT NULL, front_matter TEXT NOT NULL, content TEXT NOT NULL);
CREATE VIRTUAL TABLE terms USING fts5(path, title, headings, body, parts,
	content='', contentless_delete=1, tokenize="ascii tokenchars '_+#'");
INSERT INTO terms (terms, rank) VALUES ('hashsize', 8388608);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab(terms, row);
CREATE TABLE forms (word TEXT PRIMARY KEY, term TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE state (
	fingerprint TEXT NOT NULL, indexed INTEGER NOT NULL, documents INTEGER NOT NULL, sections INTEGER NOT NULL,
	path_words INTEGER NOT NULL, title_words INTEGER NOT NULL, heading_words INTEGER NOT NULL, body_words INTEGER NOT NULL
);
INSERT INTO state VALUES ('', 0, 0, 0, 0, 0, 0, 0);`

// readAgain makes the next update read every file, for a format that only changes the terms.
const readAgain = `UPDATE files SET stamp = '', digest = ''; UPDATE state SET fingerprint = '';`

// Errors of [OpenShipped].
var (
	ErrOutdated = errors.New("it has an earlier format")
	ErrCmdop    = errors.New("it has cmdop-claude's layout")
	ErrForeign  = errors.New("is not a docs index: make one with `plugdeck docs build`")
)

// Index is an open index.
type Index struct {
	db   *sql.DB
	path string
	file os.FileInfo
}

// Open opens or creates an index to be kept up to date. A damaged one is emptied.
func Open(ctx context.Context, path string) (*Index, error) {
	format := sqlite.Format{
		Migrations: []string{schema, readAgain},
		Cache:      true,
		Brief:      true,
		Pragmas:    []string{"cache_size(-8000)", "journal_size_limit(4194304)"},
	}
	db, err := format.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	return newIndex(db, path)
}

// OpenShipped opens a file that [Index.Export] wrote, read-only.
func OpenShipped(ctx context.Context, path string) (*Index, error) {
	db, err := sqlite.OpenReadOnly(ctx, path)
	if sqlite.Damaged(err) {
		return nil, fmt.Errorf("%s is damaged, or %w", path, ErrForeign)
	} else if err != nil {
		return nil, err
	}
	if err := identify(ctx, db, path); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return newIndex(db, path)
}

func identify(ctx context.Context, db *sql.DB, path string) error {
	var application, version, views int
	if err := db.QueryRowContext(ctx, "SELECT *, (SELECT count(*) FROM sqlite_schema WHERE type = 'view') FROM "+
		"pragma_application_id, pragma_user_version").
		Scan(&application, &version, &views); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	if application == applicationID && version > Version {
		return fmt.Errorf("%s has format %d and this build reads up to %d: upgrade plugdeck", path, version, Version)
	}
	// The file may be a stranger's, and a view in a table's place could run for ever.
	if application == applicationID && views == 0 {
		if version < Version {
			return ErrOutdated
		}
		return nil
	}
	if theirs, err := source.IsCmdop(ctx, db); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	} else if theirs {
		return ErrCmdop
	}
	return fmt.Errorf("%s %w", path, ErrForeign)
}

func newIndex(db *sql.DB, path string) (*Index, error) {
	file, err := os.Stat(path)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	db.SetMaxOpenConns(1)
	return &Index{db: db, path: path, file: file}, nil
}

// Close closes the file.
func (x *Index) Close() error { return x.db.Close() }

// Replaced reports whether the open file is no longer the one at its path.
func (x *Index) Replaced() bool {
	now, err := os.Stat(x.path)
	return err != nil || !os.SameFile(now, x.file)
}

// State describes the last update that ran to its end.
type State struct {
	rank.Totals
	// Fingerprint is that of the listing, or empty while an update is unfinished.
	Fingerprint string
	Indexed     time.Time
}

// State reads the state.
func (x *Index) State(ctx context.Context) (State, error) {
	var s State
	var indexed int64
	err := x.db.QueryRowContext(ctx, "SELECT * FROM state").Scan(&s.Fingerprint, &indexed, &s.Documents, &s.Sections,
		&s.Words[rank.Path], &s.Words[rank.Title], &s.Words[rank.Heading], &s.Words[rank.Body])
	s.Indexed = time.Unix(indexed, 0).UTC()
	return s, err
}

// Entries lists the skipped files and then the documents, each by path.
func (x *Index) Entries(ctx context.Context) ([]docs.File, error) {
	return rows.All(ctx, x.db, FileColumns, "SELECT path, title, skipped FROM files ORDER BY skipped = '', path")
}

// Skipped lists the skipped files.
func (x *Index) Skipped(ctx context.Context) ([]docs.File, error) {
	return rows.All(ctx, x.db, FileColumns, "SELECT path, title, skipped FROM files WHERE skipped != '' ORDER BY path")
}

// FileColumns returns where a row's path, title and reason for skipping go.
func FileColumns(f *docs.File) []any { return []any{&f.Path, &f.Title, &f.Reason} }

// Document returns the document at path, or nil if there is none.
func (x *Index) Document(ctx context.Context, path string) (*source.Document, error) {
	return rows.First(ctx, x.db, source.DocumentColumns,
		"SELECT title, front_matter, content FROM files JOIN bodies USING (id) WHERE path = ?", path)
}

// Export writes a compact copy to path, which must be absent or empty. The
// index cannot be updated in step afterwards: its stamps are gone.
func (x *Index) Export(ctx context.Context, path string) error {
	_, err := x.db.ExecContext(ctx, `UPDATE files SET stamp = ''; INSERT INTO terms (terms) VALUES ('optimize'); VACUUM INTO ?`, path)
	return err
}
