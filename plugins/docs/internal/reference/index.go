package reference

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"

	"plugdeck/plugins/docs/internal/dependency"
	"plugdeck/plugins/docs/internal/source"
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

// each runs a query, and calls row after it has scanned each row into columns.
func (x *Index) each(ctx context.Context, statement string, args, columns []any, row func()) error {
	rows, err := x.db.QueryContext(ctx, statement, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		row()
	}
	return rows.Err()
}

// entries returns the entries that a condition chooses, by id.
func (x *Index) entries(ctx context.Context, condition string, args ...any) (map[uint32]entry, error) {
	found := map[uint32]entry{}
	var id uint32
	var e entry
	columns := []any{&id, &e.file, &e.heading, &e.anchor, &e.kind, &e.name, &e.head, &e.text, &e.deprecation, &e.members}
	return found, x.each(ctx, "SELECT * FROM entries WHERE "+condition, args, columns, func() { found[id] = e })
}

// File is a file that has entries, or one that was skipped.
type File struct{ Path, Title, Skipped string }

// Files lists the skipped files, and then the others in the order in which they were read.
func (x *Index) Files(ctx context.Context) (files []File, err error) {
	var f File
	err = x.each(ctx, "SELECT path, title, skipped FROM files ORDER BY skipped = '', first_entry", nil,
		[]any{&f.Path, &f.Title, &f.Skipped}, func() { files = append(files, f) })
	return files, err
}

// Document returns a document, or a source file's declarations as Markdown, and whether there is such a file.
func (x *Index) Document(ctx context.Context, path string) (d source.Document, found bool, err error) {
	var first, end uint32
	err = x.each(ctx, "SELECT title, front_matter, first_entry, end_entry FROM files WHERE path = ? AND skipped = ''",
		[]any{path}, []any{&d.Title, &d.FrontMatter, &first, &end}, func() { found = true })
	if err != nil || !found {
		return d, false, err
	}
	byID, err := x.entries(ctx, "id >= ? AND id < ?", first, end)
	var ordered []entry
	for id := first; id < end; id++ {
		ordered = append(ordered, byID[id])
	}
	d.Content = join(ordered)
	return d, true, err
}
