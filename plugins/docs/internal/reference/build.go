package reference

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"plugdeck/plugins/docs/internal/dependency"
	"plugdeck/plugins/docs/internal/markdown"
	"plugdeck/sdk/edit"
	"plugdeck/sdk/sqlite"
)

// maxEntries bounds the memory that indexing takes. The files after it are listed as skipped.
const maxEntries = 250_000

// softMemoryLimit is in bytes.
const softMemoryLimit = 150 << 20

func (x *Index) buildOnce(ctx context.Context, path string, files *dependency.Files, progress func(done, total int)) error {
	unlock, err := edit.Lock(ctx, path+".build", 10*time.Minute)
	if err != nil {
		return fmt.Errorf("wait for another window's indexing: %w", err)
	}
	defer unlock()
	if err := x.load(ctx); !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	// Left to its own pace, the collector would double the memory that a very large package takes.
	debug.SetMemoryLimit(min(softMemoryLimit, debug.SetMemoryLimit(-1)))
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
		p := newParser(files)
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
