package reference

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"plugdeck/plugins/docs/internal/dependency"
	"plugdeck/plugins/docs/internal/markdown"
	"plugdeck/plugins/docs/internal/source"
	"plugdeck/sdk/edit"
	"plugdeck/sdk/sqlite"
)

// Version is the format. It covers the schema, the tokens, the extractor and the weights that are stored.
// It is part of an index's file name, so builds never open one another's.
const Version = 1

// A row in `passages` says that the index is complete.
const schema = `
CREATE TABLE files (path TEXT PRIMARY KEY, title TEXT NOT NULL, front_matter TEXT NOT NULL, skipped TEXT NOT NULL,
	first_entry INTEGER NOT NULL, end_entry INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE entries (id INTEGER PRIMARY KEY, file TEXT NOT NULL, heading TEXT NOT NULL, anchor TEXT NOT NULL, kind TEXT NOT NULL,
	name TEXT NOT NULL, head TEXT NOT NULL, text TEXT NOT NULL, deprecation TEXT NOT NULL, members TEXT NOT NULL);
CREATE TABLE postings (term TEXT PRIMARY KEY, passages BLOB NOT NULL) WITHOUT ROWID;
CREATE TABLE passages (packed BLOB NOT NULL);`

// maxEntries bounds the memory that indexing takes. The files after it are listed as skipped.
const maxEntries = 250_000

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

func (x *Index) buildOnce(ctx context.Context, path string, files *dependency.Files, progress func(done, total int)) error {
	unlock, err := edit.Lock(ctx, path+".build", 10*time.Minute)
	if err != nil {
		return fmt.Errorf("wait for another window's indexing: %w", err)
	}
	defer unlock()
	if err := x.load(ctx); !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	err = sqlite.Transact(ctx, x.db, func(tx *sql.Tx) error {
		b := builder{tx: tx, analysis: newAnalysis(), seen: map[[16]byte]bool{}}
		done := 0
		if err := eachParsed(ctx, files, func(file parsedFile) error {
			done++
			progress(done, len(files.List))
			return b.add(file)
		}); err != nil {
			return err
		}
		return b.finish()
	})
	if err != nil {
		return fmt.Errorf("write the index %s: %w", path, err)
	}
	return x.load(ctx)
}

// eachParsed visits the files in order. The next ones are read and parsed meanwhile.
func eachParsed(ctx context.Context, files *dependency.Files, visit func(parsedFile) error) error {
	group, ctx := errgroup.WithContext(ctx)
	parsed := make(chan parsedFile, 4)
	group.Go(func() error {
		defer close(parsed)
		p := parser{files: files, comments: map[string]string{}}
		for _, file := range files.List {
			select {
			case parsed <- p.parse(file):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	group.Go(func() error {
		for file := range parsed {
			if err := visit(file); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

// builder writes an index in one transaction.
type builder struct {
	tx       *sql.Tx
	analysis *analysis
	entries  int
	// seen has the digests of what has been added, so that copies are left out.
	seen map[[16]byte]bool
}

func (b *builder) isNew(identity string) bool {
	digest := sha256.Sum256([]byte(identity))
	key := [16]byte(digest[:16])
	known := b.seen[key]
	b.seen[key] = true
	return !known
}

func (b *builder) add(file parsedFile) error {
	switch {
	case b.entries > maxEntries:
		file = parsedFile{path: file.path, skipped: fmt.Sprintf("the package has more than %d declarations and sections", maxEntries)}
	case len(file.entries) > 0 && file.entries[0].kind == section:
		if !b.isNew(join(file.entries)) {
			file.entries = nil
		}
	default:
		file.entries = slices.DeleteFunc(file.entries, func(e entry) bool { return !b.isNew(e.identity()) })
	}
	if len(file.entries) == 0 && file.skipped == "" {
		return nil
	}
	first, anchors := b.entries, markdown.Anchors{}
	var values []any
	for _, e := range file.entries {
		if e.kind != section || e.head != "" {
			e.anchor = anchors.Next(e.heading)
		}
		values = append(values, b.entries, e.file, e.heading, e.anchor, string(e.kind), e.name, e.head, e.text, e.deprecation, e.members)
		b.analysis.add(b.entries, e)
		b.entries++
	}
	return errors.Join(b.insert("entries", 10, values),
		b.insert("files", 6, []any{file.path, file.title, file.frontMatter, file.skipped, first, b.entries}))
}

// insert writes rows of so many columns, several in each statement.
func (b *builder) insert(table string, columns int, values []any) error {
	const rowsAtOnce = 20
	row := "(?" + strings.Repeat(",?", columns-1) + ")"
	for chunk := range slices.Chunk(values, rowsAtOnce*columns) {
		if _, err := b.tx.Exec("INSERT INTO "+table+" VALUES "+row+strings.Repeat(","+row, len(chunk)/columns-1), chunk...); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) finish() error {
	var values []any
	for _, term := range slices.Sorted(maps.Keys(b.analysis.postings)) {
		values = append(values, term, b.analysis.postings[term].data)
	}
	packed, err := binary.Append([]byte{}, binary.LittleEndian, b.analysis.finish())
	return errors.Join(err, b.insert("postings", 2, values), b.insert("passages", 1, []any{packed}))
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
