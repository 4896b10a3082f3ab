// Package index is the local copy of the registries: each server's latest
// version, and the older versions that were withdrawn. It is a cache in one
// SQLite file, which several processes may read while one writes.
package index

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk/sqlite"
)

// A search row's id is its server's place (see [card.place]) and then its id,
// so the first matches of a common word are the likeliest and a search can stop early.
const schema = `
CREATE TABLE identity (id TEXT NOT NULL);
INSERT INTO identity VALUES (lower(hex(randomblob(8))));
CREATE TABLE servers (
	id INTEGER PRIMARY KEY, source TEXT NOT NULL, name TEXT NOT NULL COLLATE NOCASE, exact TEXT NOT NULL, version TEXT NOT NULL,
	listed INTEGER NOT NULL, pass INTEGER NOT NULL, place INTEGER NOT NULL, owner TEXT NOT NULL, subject TEXT NOT NULL,
	verified INTEGER NOT NULL, prior REAL NOT NULL, heading TEXT NOT NULL, body TEXT NOT NULL, UNIQUE (name, exact, source));
CREATE INDEX servers_listed ON servers (source, listed);
CREATE INDEX servers_subject ON servers (subject, place);
CREATE INDEX servers_verified ON servers (length(owner), owner) WHERE verified AND listed;
CREATE TABLE records (server INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE targets (target TEXT NOT NULL, server INTEGER NOT NULL, PRIMARY KEY (target, server)) WITHOUT ROWID;
CREATE INDEX targets_server ON targets (server);
CREATE TABLE withdrawn (name TEXT NOT NULL, version TEXT NOT NULL, record TEXT NOT NULL, PRIMARY KEY (name, version));
CREATE TABLE details (name TEXT PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE counts (source TEXT PRIMARY KEY, listed INTEGER NOT NULL);
CREATE TABLE vocabulary (term TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE VIRTUAL TABLE search USING fts5 (source, owner, heading, body, content='', contentless_delete=1, detail=column, tokenize=ascii);`

// staleTerms is the migration for a change to the tokenizer: [Open] then works out the terms again from the records.
const staleTerms = `ALTER TABLE identity ADD COLUMN stale_terms INTEGER NOT NULL DEFAULT 1`

// Index is an open index.
type Index struct {
	db *sql.DB
	// ID is new whenever the file is, which tells a checkpoint that its rows are gone.
	ID string
}

// Open opens the index at path, making an empty one if it is missing or damaged.
func Open(ctx context.Context, path string) (*Index, error) {
	// A page must be on disk before the checkpoint that passes it.
	format := sqlite.Format{Migrations: []string{schema, staleTerms}, Cache: true, Brief: true, Pragmas: []string{"synchronous(FULL)"}}
	db, err := format.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	x := &Index{db: db}
	var stale bool
	err = db.QueryRowContext(ctx, "SELECT id, stale_terms FROM identity").Scan(&x.ID, &stale)
	if stale {
		err = x.reindex(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("read %s: %w", path, err), db.Close())
	}
	return x, nil
}

// Close closes the index.
func (x *Index) Close() error { return x.db.Close() }

// Count returns how many servers of a registry a search can find.
func (x *Index) Count(ctx context.Context, source record.Source) (n int, err error) {
	err = x.db.QueryRowContext(ctx, "SELECT coalesce(sum(listed), 0) FROM counts WHERE source = ?", source).Scan(&n)
	return n, err
}

// Names returns how many distinct names a search can find.
func (x *Index) Names(ctx context.Context) (n int, err error) {
	err = x.db.QueryRowContext(ctx, "SELECT count(DISTINCT exact) FROM servers WHERE listed").Scan(&n)
	return n, err
}

// Seen returns how many servers of a registry were stored by a pass.
func (x *Index) Seen(ctx context.Context, source record.Source, pass int64) (n int, err error) {
	err = x.db.QueryRowContext(ctx, "SELECT count(*) FROM servers WHERE source = ? AND pass = ?", source, pass).Scan(&n)
	return n, err
}

const selectRecords = "SELECT record FROM servers JOIN records ON server = id "

// Named returns the servers with a name in any letter case: the exact spelling first, then the official registry's.
func (x *Index) Named(ctx context.Context, name string) ([]record.Record, error) {
	return records(ctx, x.db, selectRecords+"WHERE name = ?1 ORDER BY exact != ?1, source", name)
}

// Offering returns the servers that run from a package or an address, the listed and the verified first.
func (x *Index) Offering(ctx context.Context, target record.Target) ([]record.Record, error) {
	return records(ctx, x.db, selectRecords+"WHERE id IN (SELECT server FROM targets WHERE target = ?) ORDER BY NOT listed, place LIMIT 20",
		target.ID())
}

// Withdrawn returns the versions of an official server that are known to be deprecated or deleted.
func (x *Index) Withdrawn(ctx context.Context, name string) ([]record.Record, error) {
	return records(ctx, x.db, "SELECT record FROM withdrawn WHERE name = ? ORDER BY version", name)
}

// Details returns what [Index.PutDetails] kept for a name, if anything.
func (x *Index) Details(ctx context.Context, name string) ([]record.Record, error) {
	return records(ctx, x.db, "SELECT record FROM details WHERE name = ?", name)
}

func records(ctx context.Context, db rows.Querier, query string, args ...any) (found []record.Record, err error) {
	err = rows.Each(ctx, db, rows.Value[[]byte], func(text []byte) error {
		found = append(found, record.Record{})
		return json.Unmarshal(text, &found[len(found)-1])
	}, query, args...)
	return found, err
}

// card is what ranking needs of a server.
type card struct {
	id             int64
	source         record.Source
	name           string
	owner, subject string
	verified       bool
	// prior weighs the server whatever the query, around 1.
	prior float64
	// heading holds the terms of the name and the title, and body those of the
	// description. Each term has a space on both sides.
	heading, body string
}

func cardOf(r record.Record) card {
	publisher := r.Publisher()
	spaced := func(text string) string { return " " + strings.Join(terms(text), " ") + " " }
	return card{
		source: r.Source, name: r.Name, owner: publisher.Owner, subject: r.Subject(), verified: publisher.Verified, prior: prior(r),
		heading: spaced(publisher.Labels + " " + r.Short() + " " + r.Title), body: spaced(r.Description),
	}
}

// place orders servers before any query is known: short names first, and among those the weightier.
func (c card) place() int64 {
	return int64(min(strings.Count(c.subject, "-"), 9)*100) + int64((2-c.prior)*50)
}

// joinedOwner is the owner as one term, so that only the whole of it matches.
func (c card) joinedOwner() string { return strings.Join(words(c.owner), "") }
