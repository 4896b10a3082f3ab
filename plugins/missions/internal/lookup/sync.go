package lookup

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/missions"
	"plugdeck/plugins/missions/internal/archive"
	"plugdeck/sdk"
	"plugdeck/sdk/edit"
	"plugdeck/sdk/mask"
	"plugdeck/sdk/sqlite"
)

const (
	// format is the version of the bucket's entries.
	format = 1
	// trigram is the shortest text that the full-text index can find.
	trigram   = 3
	batchSize = 500
)

var textIndex = sqlite.Format{Cache: true, Migrations: []string{`
	CREATE TABLE state (epoch TEXT NOT NULL);
	INSERT INTO state VALUES ('');
	CREATE TABLE files (n INTEGER PRIMARY KEY, name TEXT UNIQUE NOT NULL, stamp TEXT NOT NULL,
		kind TEXT NOT NULL, place TEXT NOT NULL, problem TEXT NOT NULL);
	CREATE VIRTUAL TABLE texts USING fts5(asked, answered, content='', contentless_delete=1, tokenize='trigram case_sensitive 1');`, `
	ALTER TABLE files ADD COLUMN project TEXT NOT NULL DEFAULT '';
	UPDATE state SET epoch = '';`, `
	ALTER TABLE files ADD COLUMN series TEXT NOT NULL DEFAULT '';
	CREATE INDEX turns ON files (series, place);
	UPDATE state SET epoch = '';`,
}}

// state ties the bucket to the full-text index and to the folder.
type state struct {
	Format int `json:"format"`
	// Epoch is in the full-text index too. If they differ, one of the two was lost, and both are made again.
	Epoch string `json:"epoch"`
	// Stamp is the folder's, when they were last brought up to date.
	Stamp string `json:"stamp"`
}

func fold(text string) string {
	return strings.ToLower(norm.NFC.String(strings.ReplaceAll(text, "\x00", " ")))
}

// searchable is masked, so that a search cannot be used to spell out a secret.
func searchable(r *archive.Record) (asked, answered string) {
	var said []string
	for _, provider := range r.Providers {
		said = append(append(said, r.Results[provider].Rounds()...), r.Unfinished[provider])
	}
	if r.Synthesis != nil {
		said = append(said, r.Synthesis.Content)
	}
	question := slices.Concat([]string{r.ID, r.Subject, r.Question()}, r.Attached)
	return fold(mask.Text(strings.Join(question, "\n"))), fold(mask.Text(strings.Join(said, "\n")))
}

// use holds the index's lock throughout. No call then reads an index that a
// rebuild has emptied, or waits for this lock while it holds the folder's.
func (x *Index) use(ctx context.Context, do func(*Index) error) (err error) {
	unlock, err := edit.Lock(ctx, x.path+".use", 5*time.Minute)
	if err != nil {
		return err
	}
	defer unlock()
	for range 2 {
		if x.db, err = textIndex.Open(ctx, x.path); err != nil {
			return err
		}
		if err = x.sync(ctx, false); err == nil {
			err = do(x)
		}
		_ = x.db.Close()
		if !sqlite.Damaged(err) {
			break
		}
		err = errors.Join(err, sqlite.Remove(x.path))
	}
	return err
}

// state returns the bucket's state, with no epoch if the full-text index does not share it.
func (x *Index) state(ctx context.Context) (state, error) {
	s, _, err := sdk.Load[state](ctx, x.call.Bucket, x.prefix+"state")
	if err != nil {
		return s, err
	}
	if s.Format > format {
		return s, fmt.Errorf("the index of missions has format %d and this plugdeck reads format %d: upgrade plugdeck", s.Format, format)
	}
	var epoch string
	err = x.db.QueryRowContext(ctx, "SELECT epoch FROM state").Scan(&epoch)
	if epoch != s.Epoch {
		s.Epoch = ""
	}
	return s, err
}

func (x *Index) sync(ctx context.Context, afresh bool) error {
	s, err := x.state(ctx)
	if err == nil && (afresh || s.Epoch == "") {
		s, err = x.wipe(ctx)
	}
	if err != nil {
		return err
	}
	stamp := x.folder.Stamp()
	if stamp != "" && stamp == s.Stamp {
		return nil
	}
	err = x.applyChanges(ctx)
	if x.growing {
		stamp = ""
	}
	if err != nil || stamp == s.Stamp {
		return err
	}
	s.Stamp = stamp
	return sdk.Save(ctx, x.call.Bucket, x.prefix+"state", s)
}

func (x *Index) wipe(ctx context.Context) (state, error) {
	s := state{Format: format, Epoch: rand.Text()}
	value, _ := json.Marshal(s) // it always encodes
	if err := x.call.Bucket.Apply(ctx, new(sdk.Batch).DeletePrefix(x.prefix).Put(x.prefix+"state", value)); err != nil {
		return s, err
	}
	return s, sqlite.Transact(ctx, x.db, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, "DELETE FROM files; INSERT INTO texts (texts) VALUES ('delete-all'); UPDATE state SET epoch = ?", s.Epoch)
		return err
	})
}

// change is a file that was added, rewritten or deleted. A deleted one has no file.
type change struct {
	name string
	file *archive.File
	// old is its row, or 0, and oldPlace its entry's key.
	old      int64
	oldPlace string
}

func (x *Index) changes(ctx context.Context) ([]change, error) {
	files, err := x.folder.Files()
	if err != nil {
		return nil, err
	}
	fresh := map[string]*archive.File{}
	for i, file := range files {
		fresh[file.Name()] = &files[i]
	}
	var changes []change
	var stamp string
	err = rows.Each(ctx, x.db, func(c *change) []any { return []any{&c.old, &c.name, &stamp, &c.oldPlace} }, func(c change) error {
		if c.file = fresh[c.name]; c.file == nil || c.file.Stamp != stamp {
			changes = append(changes, c)
		}
		delete(fresh, c.name)
		return nil
	}, "SELECT n, name, stamp, place FROM files")
	for name, file := range fresh {
		changes = append(changes, change{name: name, file: file})
	}
	return changes, err
}

// applyChanges writes each batch to the bucket before it commits it, so that one which is cut short is done again.
func (x *Index) applyChanges(ctx context.Context) error {
	changes, err := x.changes(ctx)
	for done := 0; err == nil && done < len(changes); done += batchSize {
		if len(changes) > batchSize {
			x.call.Progress(float64(done), float64(len(changes)), "Indexing missions")
		}
		err = sqlite.Transact(ctx, x.db, func(tx *sql.Tx) error {
			var batch sdk.Batch
			for _, c := range changes[done:min(done+batchSize, len(changes))] {
				if err := x.apply(ctx, tx, &batch, c); err != nil {
					return err
				}
			}
			return x.call.Bucket.Apply(ctx, &batch)
		})
	}
	return err
}

func (x *Index) apply(ctx context.Context, tx *sql.Tx, batch *sdk.Batch, c change) error {
	if c.old != 0 {
		batch.Delete(x.entriesPrefix() + c.oldPlace)
		if _, err := tx.ExecContext(ctx, "DELETE FROM files WHERE n = ?1; DELETE FROM texts WHERE rowid = ?1", c.old); err != nil {
			return err
		}
	}
	if c.file == nil {
		return nil
	}
	const addFile = "INSERT INTO files (name, stamp, kind, place, problem, project, series) VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING n"
	var n int64
	r, err := x.folder.Read(*c.file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return tx.QueryRowContext(ctx, addFile, c.name, c.file.Stamp, c.file.Kind, "", err.Error(), "", "").Scan(&n)
	}
	entry := missions.Entry{IndexLine: r.IndexLine(), Status: r.Status, Thread: r.Thread, Project: r.Project, UTC: r.Created.UTC()}
	stamp := c.file.Stamp
	if r.Status == missions.Running && x.folder.Alive(r.ID) {
		stamp = "" // its text grows in the stream files, so it is read again
	}
	value, _ := json.Marshal(entry) // it always encodes
	batch.Put(x.entriesPrefix()+entry.Cursor(), value)
	if err := tx.QueryRowContext(ctx, addFile, c.name, stamp, c.file.Kind, entry.Cursor(), "", r.Project, r.Series()).Scan(&n); err != nil {
		return err
	}
	asked, answered := searchable(r)
	_, err = tx.ExecContext(ctx, "INSERT INTO texts (rowid, asked, answered) VALUES (?, ?, ?)", n, asked, answered)
	x.growing = x.growing || stamp == ""
	return err
}
