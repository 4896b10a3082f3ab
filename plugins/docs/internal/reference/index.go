package reference

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"

	"plugdeck/plugins/docs"
	"plugdeck/plugins/docs/internal/dependency"
	"plugdeck/plugins/docs/internal/index"
	"plugdeck/plugins/docs/internal/source"
	"plugdeck/plugins/internal/rows"
	"plugdeck/sdk/sqlite"
)

// Version is the format. It covers the schema, the tokens, the extractor and the weights that are stored.
// It is part of an index's file name, so builds never open one another's.
const Version = 2

// A row in `passages` says that the index is complete.
const schema = `
CREATE TABLE files (path TEXT PRIMARY KEY, title TEXT NOT NULL, front_matter TEXT NOT NULL, skipped TEXT NOT NULL,
	first_entry INTEGER NOT NULL, end_entry INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE entries (id INTEGER PRIMARY KEY, file TEXT NOT NULL, heading TEXT NOT NULL, anchor TEXT NOT NULL, kind TEXT NOT NULL,
	name TEXT NOT NULL, head TEXT NOT NULL, text TEXT NOT NULL, deprecation TEXT NOT NULL, members TEXT NOT NULL);
CREATE TABLE postings (term TEXT PRIMARY KEY, passages BLOB NOT NULL) WITHOUT ROWID;
CREATE TABLE passages (packed BLOB NOT NULL);`

// Index is the open index of a package. It is safe for concurrent use.
type Index struct {
	db       *sql.DB
	passages []passage
}

// Open opens the index at path, and first builds it from files unless some window has done so.
// progress hears how many of the files have been read.
func Open(ctx context.Context, path string, files *dependency.Files, progress func(done, total int)) (*Index, error) {
	db, err := sqlite.Format{Migrations: []string{schema}, Cache: true, Pragmas: []string{"journal_size_limit(0)"}}.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	x := &Index{db: db}
	if err = x.load(ctx); errors.Is(err, sql.ErrNoRows) {
		err = x.buildOnce(ctx, path, files, progress)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return x, nil
}

// Close closes the file.
func (x *Index) Close() error { return x.db.Close() }

func (x *Index) load(ctx context.Context) error {
	var packed []byte
	if err := x.db.QueryRowContext(ctx, "SELECT packed FROM passages").Scan(&packed); err != nil {
		return err
	}
	x.passages = make([]passage, len(packed)/binary.Size(passage{}))
	_, err := binary.Decode(packed, binary.LittleEndian, x.passages)
	return err
}

// entries returns the entries that a condition chooses, in the order of their ids.
func (x *Index) entries(ctx context.Context, condition string, args ...any) ([]entry, error) {
	return rows.All(ctx, x.db, func(e *entry) []any {
		return []any{&e.id, &e.file, &e.heading, &e.anchor, &e.kind, &e.name, &e.head, &e.text, &e.deprecation, &e.members}
	}, "SELECT * FROM entries WHERE "+condition+" ORDER BY id", args...)
}

// Files lists the skipped files, and then those that have entries, in the order in which they were read.
func (x *Index) Files(ctx context.Context) ([]docs.File, error) {
	return rows.All(ctx, x.db, index.FileColumns, "SELECT path, title, skipped FROM files ORDER BY skipped = '', first_entry")
}

// Document returns a document, or a source file's declarations as Markdown, or nil if there is no such file.
func (x *Index) Document(ctx context.Context, path string) (*source.Document, error) {
	var first, end uint32
	d, err := rows.First(ctx, x.db, func(d *source.Document) []any { return []any{&d.Title, &d.FrontMatter, &first, &end} },
		"SELECT title, front_matter, first_entry, end_entry FROM files WHERE path = ? AND skipped = ''", path)
	if d == nil {
		return nil, err
	}
	entries, err := x.entries(ctx, "id >= ? AND id < ?", first, end)
	d.Content = join(entries)
	return d, err
}
