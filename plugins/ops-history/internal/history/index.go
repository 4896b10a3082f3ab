// Package history is the lasting record of operations, drawn from transcripts and captures.
//
// It outlives both, so it is state: a source that vanishes deletes nothing, and
// only [Index.Purge] does. Writing is idempotent, and a file's position is
// committed with what was read from it, so any number of processes may index at
// once and be killed at any point. Times are microseconds since the epoch.
package history

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"plugdeck/plugins/internal/rows"
	"plugdeck/sdk/edit"
	"plugdeck/sdk/sqlite"
)

// FileName is the index's file in the data folder.
const FileName = "history.db"

const schema = `
CREATE TABLE sources (
	folder TEXT NOT NULL, path TEXT NOT NULL, size INTEGER NOT NULL, modified INTEGER NOT NULL,
	offset INTEGER NOT NULL, tail INTEGER NOT NULL, session TEXT NOT NULL, cwd TEXT NOT NULL,
	born INTEGER NOT NULL, latest INTEGER NOT NULL, damaged INTEGER NOT NULL,
	PRIMARY KEY (folder, path)) WITHOUT ROWID;
CREATE INDEX sources_damaged ON sources (session) WHERE damaged > 0;
CREATE TABLE mark (store TEXT NOT NULL, seq INTEGER NOT NULL);
INSERT INTO mark VALUES ('', 0);

CREATE TABLE sessions (id TEXT PRIMARY KEY, project TEXT NOT NULL, cwd TEXT NOT NULL, started INTEGER NOT NULL, ended INTEGER NOT NULL);
CREATE TABLE prompts (session TEXT NOT NULL, time INTEGER NOT NULL, text TEXT NOT NULL, UNIQUE (session, time));

-- A row without a tool is a result that waits for its call.
CREATE TABLE operations (
	n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, session TEXT NOT NULL, project TEXT NOT NULL,
	time INTEGER NOT NULL, at INTEGER NOT NULL, ended INTEGER NOT NULL, born INTEGER NOT NULL,
	tool TEXT NOT NULL, status TEXT NOT NULL, exit_code INTEGER, task TEXT NOT NULL, flags INTEGER NOT NULL,
	searchable INTEGER NOT NULL DEFAULT 0, cwd TEXT NOT NULL, agent TEXT NOT NULL, branch TEXT NOT NULL, head TEXT NOT NULL,
	client TEXT NOT NULL, subject TEXT NOT NULL, summary TEXT NOT NULL, notes TEXT NOT NULL);
CREATE INDEX operations_by_time ON operations (time, tool);
CREATE INDEX operations_by_session ON operations (session, time);
CREATE INDEX operations_by_project ON operations (project, tool, time);
CREATE INDEX operations_tasks ON operations (session, task) WHERE task != '';
CREATE INDEX operations_unsearchable ON operations (project) WHERE searchable = 0;
CREATE TABLE details (n INTEGER PRIMARY KEY, data BLOB NOT NULL);
-- The sessions that repeat an operation, after a resume or a fork.
CREATE TABLE copies (session TEXT NOT NULL, n INTEGER NOT NULL, PRIMARY KEY (session, n)) WITHOUT ROWID;
-- A change without a type is a folder's.
CREATE TABLE changes (
	n INTEGER NOT NULL, path TEXT NOT NULL, type TEXT NOT NULL, evidence TEXT NOT NULL,
	before TEXT NOT NULL, after TEXT NOT NULL, doubt TEXT NOT NULL, source TEXT NOT NULL, PRIMARY KEY (n, path)) WITHOUT ROWID;
CREATE INDEX changes_by_path ON changes (path);
CREATE TABLE endings (
	session TEXT NOT NULL, task TEXT NOT NULL, id TEXT NOT NULL, time INTEGER NOT NULL, exit_code INTEGER,
	PRIMARY KEY (session, task, id, time)) WITHOUT ROWID;
CREATE TABLE backups (
	path TEXT NOT NULL, time INTEGER NOT NULL, session TEXT NOT NULL, name TEXT NOT NULL,
	PRIMARY KEY (path, time, session)) WITHOUT ROWID;

CREATE VIRTUAL TABLE search USING fts5 (subject, failure, prompt, content = '', contentless_delete = 1, tokenize = 'porter unicode61');

CREATE TABLE purges (project TEXT NOT NULL, session TEXT NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL);
CREATE TABLE forgotten (id TEXT PRIMARY KEY) WITHOUT ROWID;
`

// toFormat2 adds the replies and the prompts that were typed during a turn, for which every transcript
// is read again, and empties the full-text index, which now holds the terms of package token.
const toFormat2 = `
UPDATE sources SET size = -1, offset = 0;

-- A fork repeats a prompt under the same id, and is born later.
ALTER TABLE prompts RENAME TO old_prompts;
CREATE TABLE prompts (
	n INTEGER PRIMARY KEY, id TEXT NOT NULL, session TEXT NOT NULL, time INTEGER NOT NULL, born INTEGER NOT NULL DEFAULT 0,
	mid_turn INTEGER NOT NULL DEFAULT 0, searchable INTEGER NOT NULL DEFAULT 0, text TEXT NOT NULL, UNIQUE (session, time));
INSERT INTO prompts (id, session, time, text) SELECT prompt_id(time, text), session, time, text FROM old_prompts;
DROP TABLE old_prompts;
CREATE INDEX prompts_by_id ON prompts (id, born);
CREATE INDEX prompts_by_time ON prompts (time, id);
CREATE INDEX prompts_unsearchable ON prompts (session) WHERE searchable = 0;
CREATE TABLE replies (session TEXT NOT NULL, time INTEGER NOT NULL, mark TEXT NOT NULL, text TEXT NOT NULL, UNIQUE (session, time, mark));

-- An exchange is a prompt with its replies, as package rank reads it.
CREATE TABLE exchanges (n INTEGER PRIMARY KEY, words INTEGER NOT NULL, stream BLOB NOT NULL);
CREATE VIRTUAL TABLE recall USING fts5 (terms, content = '', contentless_delete = 1, tokenize = "ascii tokenchars '+#_'");
CREATE VIRTUAL TABLE recall_terms USING fts5vocab (recall, 'row');

DROP TABLE search;
CREATE VIRTUAL TABLE search USING fts5 (
	subject, failure, prompt, written, content = '', contentless_delete = 1, tokenize = "ascii tokenchars '+#'");
UPDATE operations SET searchable = 0;
`

// Index is the history of all projects. It is safe for concurrent use.
type Index struct {
	db   *sql.DB
	path string
	// origins caches a transcript.Origin by a transcript's path, or by its folder's name.
	origins sync.Map
	// indexed caches, by folder, the transcripts that were last found to be wholly indexed.
	indexed sync.Map
}

// Open opens the index in dir, creating it if need be.
func Open(ctx context.Context, dir string) (*Index, error) {
	if err := errors.Join(registerMatch(), registerPromptID()); err != nil {
		return nil, err
	}
	format := sqlite.Format{
		Migrations: []string{schema, toFormat2},
		Pragmas:    []string{"page_size(16384)", "cache_size(1400)", "wal_autocheckpoint(6000)", "journal_size_limit(4000000)"},
	}
	path := filepath.Join(dir, FileName)
	db, err := format.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	return &Index{db: db, path: path}, nil
}

// Close closes the index.
func (x *Index) Close() error {
	return x.db.Close()
}

// Check reads the whole database, and returns an error if it is damaged.
func (x *Index) Check(ctx context.Context) error {
	return rows.Check(ctx, x.db)
}

// write runs do in a transaction. SQLite lets a busy writer begin again before a
// waiting one wakes, so writers pass a gate, which the waiting one holds.
func (x *Index) write(ctx context.Context, do func(*sql.Tx) error) error {
	open, err := edit.Lock(ctx, x.path+".gate", time.Minute)
	if err != nil {
		return err
	}
	defer open()
	if err := sqlite.Transact(ctx, x.db, func(tx *sql.Tx) error {
		open()
		return do(tx)
	}); err != nil {
		return fmt.Errorf("write %s: %w", x.path, err)
	}
	return nil
}

// wanted reports whether another writer is waiting at the gate.
func (x *Index) wanted() bool { return edit.Locked(x.path + ".gate") }
