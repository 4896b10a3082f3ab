package index

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"plugdeck/plugins/docs/internal/source"
	"plugdeck/plugins/internal/rank"
	"plugdeck/plugins/internal/rows"
	"plugdeck/sdk/sqlite"
)

// batchSize is about how much text one transaction holds, and so how much
// work a killed process loses.
const batchSize = 8 << 20

// largeRecord is the size of text from which a record is handled alone.
const largeRecord = 1 << 20

// ErrPaused means that an update stopped as it was asked to. The next one goes on from there.
var ErrPaused = errors.New("indexing is unfinished")

// row is what the index holds of a file.
type row struct {
	id                  int64
	path, stamp, digest string
}

// Update brings the index in step with a listing, and reports whether it had
// to. It waits for another process's update, and finishes one that was cut short.
//
// progress hears how many of the files are up to date. If it returns false
// before the end, what is done is kept and the error is [ErrPaused].
func (x *Index) Update(ctx context.Context, listing source.Listing, progress func(done, total int) bool) (changed bool, err error) {
	fingerprint := listing.Fingerprint()
	if state, err := x.State(ctx); err != nil || state.Fingerprint == fingerprint {
		return false, err
	}
	lock := flock.New(x.path + ".update")
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return false, fmt.Errorf("wait for another window's indexing: %w", err)
	}
	defer lock.Close()
	if state, err := x.State(ctx); err != nil || state.Fingerprint == fingerprint {
		return false, err
	}

	files, err := listing.Files(ctx)
	if err != nil {
		return false, err
	}
	unlisted, err := x.rowsByPath(ctx)
	if err != nil {
		return false, err
	}
	var stale []source.File
	old := map[string]row{}
	for _, file := range files {
		if have := unlisted[file.Path]; have.stamp != file.Stamp {
			stale, old[file.Path] = append(stale, file), have
		}
		delete(unlisted, file.Path)
	}

	// Reading and analysing take about as long as writing, so they run side by side.
	group, ctx := errgroup.WithContext(ctx)
	records := make(chan *record, 8)
	group.Go(func() error {
		r := reader{listing: listing}
		for len(stale) > 0 {
			if err := send(ctx, records, r.read(ctx, stale[0], old[stale[0].Path])); err != nil {
				return err
			}
			if stale = stale[1:]; !progress(len(files)-len(stale), len(files)) && len(stale) > 0 {
				fingerprint = "" // the writer reads it after the close
				break
			}
		}
		close(records)
		return nil
	})
	group.Go(func() error {
		for gone, done := unlisted, false; !done; gone = nil {
			if err := sqlite.Transact(ctx, x.db, func(tx *sql.Tx) (err error) {
				done, err = writeBatch(ctx, tx, gone, records, &fingerprint)
				return err
			}); err != nil {
				return fmt.Errorf("write the index %s: %w", x.path, err)
			}
		}
		return nil
	})
	if err := group.Wait(); err != nil || len(stale) == 0 {
		return true, err
	}
	return true, ErrPaused
}

// send queues a record. It waits for a large one to be written, so that memory
// never holds several.
func send(ctx context.Context, records chan<- *record, rec *record) error {
	select {
	case records <- rec:
	case <-ctx.Done():
		return ctx.Err()
	}
	if len(rec.Content) < largeRecord {
		return nil
	}
	select {
	case <-rec.written:
		// Left to its own pace, the collector lets the next one pile on top of this.
		*rec = record{}
		debug.FreeOSMemory()
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (x *Index) rowsByPath(ctx context.Context) (map[string]row, error) {
	byPath := map[string]row{}
	return byPath, rows.Each(ctx, x.db, func(r *row) []any { return []any{&r.path, &r.id, &r.stamp, &r.digest} },
		func(r row) error { byPath[r.path] = r; return nil }, "SELECT path, id, stamp, digest FROM files")
}

// writeBatch removes what is gone and writes records until the batch is full.
// The fingerprint is stored only with the last of them.
func writeBatch(ctx context.Context, tx *sql.Tx, gone map[string]row, records <-chan *record, fingerprint *string) (done bool, err error) {
	w := writer{tx: tx}
	w.exec("UPDATE state SET fingerprint = ''")
	for _, r := range gone {
		w.remove(r.id)
	}
	for size := 0; size < batchSize && w.err == nil; {
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case rec, more := <-records:
			if !more {
				w.exec(`UPDATE state SET (fingerprint, indexed, documents, sections, path_words, title_words, heading_words, body_words) =
					(SELECT ?, unixepoch(), count(*), total(sections), total(path_words), total(title_words), total(heading_words), total(body_words)
					FROM files WHERE skipped = '')`, *fingerprint)
				return true, w.err
			}
			w.write(rec)
			size += len(rec.Content) + 256
			close(rec.written)
		}
	}
	return false, w.err
}

// writer runs statements in a transaction, and keeps the first error.
type writer struct {
	tx  *sql.Tx
	err error
}

// exec returns the id of the row that was inserted last. The transaction holds the context.
func (w *writer) exec(statement string, args ...any) (id int64) {
	if w.err != nil {
		return 0
	}
	var result sql.Result
	if result, w.err = w.tx.Exec(statement, args...); w.err == nil {
		id, w.err = result.LastInsertId()
	}
	return id
}

func (w *writer) remove(id int64) {
	w.exec("DELETE FROM files WHERE id = ?", id)
	w.exec("DELETE FROM bodies WHERE id = ?", id)
	w.exec("DELETE FROM terms WHERE rowid = ?", id)
}

func (w *writer) write(rec *record) {
	if rec.same {
		w.exec("UPDATE files SET stamp = ? WHERE id = ?", rec.Stamp, rec.id)
		return
	}
	if rec.id != 0 {
		w.remove(rec.id)
	}
	id := w.exec("INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rec.Path, rec.Stamp, rec.digest, rec.Title, rec.Skipped,
		rec.sections, rec.words[rank.Path], rec.words[rank.Title], rec.words[rank.Heading], rec.words[rank.Body])
	if rec.Skipped != "" {
		return
	}
	w.exec("INSERT INTO bodies VALUES (?, ?, ?, ?)", id, []byte(rec.stream), rec.FrontMatter, rec.Content)
	w.exec("INSERT INTO terms (rowid, path, title, headings, body, parts) VALUES (?, ?, ?, ?, ?, ?)", id, rec.columns[rank.Path].String(),
		rec.columns[rank.Title].String(), rec.columns[rank.Heading].String(), rec.columns[rank.Body].String(), rec.parts.String())
	for _, form := range rec.forms {
		w.exec("INSERT OR IGNORE INTO forms VALUES (?, ?)", form.Word, form.Text)
	}
}
