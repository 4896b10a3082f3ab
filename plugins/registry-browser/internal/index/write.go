package index

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk/sqlite"
)

// idBits is how much of a search row's id is the server's.
const idBits = 32

// Put stores records, all or none, and marks them as seen by a pass. A
// superseded version replaces only itself.
func (x *Index) Put(ctx context.Context, pass int64, page []record.Record) error {
	return x.write(ctx, func(w *writer) {
		for _, r := range page {
			w.put(ctx, pass, r)
		}
	})
}

// Sweep marks as unlisted the servers of a registry that a whole pass did not see.
func (x *Index) Sweep(ctx context.Context, source record.Source, pass int64) error {
	for more := true; more; {
		err := x.write(ctx, func(w *writer) {
			var gone []record.Record
			gone, w.err = records(ctx, w.tx, selectRecords+"WHERE source = ? AND listed AND pass < ? LIMIT 500", source, pass)
			for _, r := range gone {
				r.Status = record.Unlisted
				w.put(ctx, 0, r)
			}
			more = len(gone) > 0
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// reindex works out every server's terms again.
func (x *Index) reindex(ctx context.Context) error {
	return x.write(ctx, func(w *writer) {
		var all []record.Record
		all, w.err = records(ctx, w.tx, selectRecords+"WHERE (SELECT stale_terms FROM identity)")
		w.rewrite = true
		for _, r := range all {
			w.put(ctx, 0, r)
		}
		w.exec(ctx, "UPDATE identity SET stale_terms = 0")
	})
}

// PutDetails keeps Smithery's full record of a server, which its list lacks, for use offline.
func (x *Index) PutDetails(ctx context.Context, r record.Record) error {
	return x.write(ctx, func(w *writer) { w.exec(ctx, "REPLACE INTO details VALUES (?, ?)", r.Name, w.encode(r)) })
}

// writer is one transaction. After its first error it does nothing.
type writer struct {
	tx    *sql.Tx
	terms map[string]bool
	added map[record.Source]int
	// searchable is written last and in order of id, since FTS5 starts a new
	// segment whenever an id is lower than the one before.
	searchable map[int64]card
	// rewrite stores a record even if it has not changed.
	rewrite bool
	err     error
}

func (x *Index) write(ctx context.Context, do func(*writer)) error {
	err := sqlite.Transact(ctx, x.db, func(tx *sql.Tx) error {
		w := &writer{tx: tx, terms: map[string]bool{}, added: map[record.Source]int{}, searchable: map[int64]card{}}
		do(w)
		w.exec(ctx, "INSERT OR IGNORE INTO vocabulary SELECT value FROM json_each(?) WHERE value NOT NULL",
			w.encode(slices.Sorted(maps.Keys(w.terms))))
		for source, n := range w.added {
			w.exec(ctx, "INSERT INTO counts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET listed = listed + ?2", source, n)
		}
		for _, row := range slices.Sorted(maps.Keys(w.searchable)) {
			c := w.searchable[row]
			w.exec(ctx, "INSERT INTO search (rowid, source, owner, heading, body) VALUES (?, ?, ?, ?, ?)", row, c.source, c.joinedOwner(),
				c.heading, c.body)
		}
		return w.err
	})
	if err != nil {
		return fmt.Errorf("write the index: %w", err)
	}
	return nil
}

func (w *writer) exec(ctx context.Context, query string, args ...any) {
	if w.err == nil {
		_, w.err = w.tx.ExecContext(ctx, query, args...)
	}
}

// row scans a query's only row, and reports whether there is one.
func (w *writer) row(ctx context.Context, query string, args []any, into ...any) bool {
	if w.err == nil {
		err := w.tx.QueryRowContext(ctx, query, args...).Scan(into...)
		if errors.Is(err, sql.ErrNoRows) {
			return false
		}
		w.err = err
	}
	return w.err == nil
}

func (w *writer) encode(value any) string {
	text, err := json.Marshal(value)
	w.err = errors.Join(w.err, err)
	return string(text)
}

func (w *writer) put(ctx context.Context, pass int64, r record.Record) {
	text := w.encode(r)
	if r.Source == record.Official && r.Status == record.Active {
		w.exec(ctx, "DELETE FROM withdrawn WHERE name = ? AND version = ?", r.Name, r.Version)
	} else if r.Source == record.Official {
		w.exec(ctx, "REPLACE INTO withdrawn VALUES (?, ?, ?)", r.Name, r.Version, text)
	}

	var id, place int64
	var version, oldText string
	var listed bool
	known := w.row(ctx, "SELECT id, place, version, listed, record FROM servers JOIN records ON server = id WHERE name = ?1 AND "+
		"exact = ?1 AND source = ?2",
		[]any{r.Name, r.Source}, &id, &place, &version, &listed, &oldText)
	switch {
	case r.Superseded && (!known || version != r.Version):
		return
	case known && oldText == text && !w.rewrite:
		w.exec(ctx, "UPDATE servers SET pass = max(pass, ?) WHERE id = ?", pass, id)
		return
	case known:
		w.exec(ctx, "DELETE FROM targets WHERE server = ?", id)
	}
	if listed {
		w.exec(ctx, "DELETE FROM search WHERE rowid = ?", place<<idBits|id)
		delete(w.searchable, place<<idBits|id)
		w.added[r.Source]--
	}

	c := cardOf(r)
	w.row(ctx, `INSERT INTO servers VALUES (NULL, ?1, ?2, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12) ON CONFLICT DO UPDATE SET
		version = ?3, listed = ?4, pass = max(pass, ?5), place = ?6, verified = ?9, prior = ?10, heading = ?11, body = ?12 RETURNING id`,
		[]any{r.Source, r.Name, r.Version, r.Status.Listed(), pass, c.place(), c.owner, c.subject, c.verified, c.prior, c.heading, c.body}, &id)
	w.exec(ctx, "REPLACE INTO records VALUES (?, ?)", id, text)
	for _, target := range r.Targets() {
		w.exec(ctx, "INSERT OR IGNORE INTO targets VALUES (?, ?)", target.ID(), id)
	}
	if r.Status.Listed() {
		w.searchable[c.place()<<idBits|id] = c
		w.added[r.Source]++
		for term := range strings.FieldsSeq(c.heading + c.body) {
			w.terms[term] = true
		}
	}
}
