// Package capture keeps the bytes of files around the agent's operations.
//
// The records are in one SQLite file, apart from the history's so that a hook never
// waits for indexing: the contents, a listing of each project as last seen, and
// a record of each operation. Large contents and the copies of repositories are
// in folders beside it. All of it is state, so damage is reported and nothing is
// deleted. Nothing here writes in a project. Times are microseconds since the epoch.
package capture

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/disposable"
	"plugdeck/sdk/sqlite"
)

// FileName is the store's file in the data folder.
const FileName = "captures.db"

const schema = `
CREATE TABLE counter (store TEXT NOT NULL, seq INTEGER NOT NULL);
INSERT INTO counter VALUES (lower(hex(randomblob(8))), 0);

CREATE TABLE versions (n INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, stored INTEGER NOT NULL, used INTEGER NOT NULL);
CREATE TABLE contents (n INTEGER PRIMARY KEY, data BLOB NOT NULL);

-- The last scan began at scanned. too_large is the limit that the project broke, or 0.
CREATE TABLE projects (root TEXT PRIMARY KEY, scanned INTEGER NOT NULL, finished INTEGER NOT NULL, too_large INTEGER NOT NULL);
CREATE TABLE folders (root TEXT NOT NULL, path TEXT NOT NULL, stamp INTEGER NOT NULL, listing BLOB NOT NULL, UNIQUE (root, path));
CREATE INDEX folders_stamps ON folders (root, path, stamp);
CREATE TABLE sessions (id TEXT PRIMARY KEY, root TEXT NOT NULL, time INTEGER NOT NULL);

-- What scans found while a command was running, until that command has ended.
CREATE TABLE deltas (
	root TEXT NOT NULL, time INTEGER NOT NULL, path TEXT NOT NULL,
	before TEXT NOT NULL, after TEXT NOT NULL, doubt TEXT NOT NULL, source TEXT NOT NULL, changed INTEGER NOT NULL);
CREATE INDEX deltas_by_time ON deltas (root, time);

-- A capture is open while ended is 0. Finished ones are numbered by seq.
CREATE TABLE captures (
	id TEXT PRIMARY KEY, seq INTEGER UNIQUE, root TEXT NOT NULL, session TEXT NOT NULL, agent TEXT NOT NULL,
	tool TEXT NOT NULL, cwd TEXT NOT NULL, started INTEGER NOT NULL, reported INTEGER NOT NULL, ended INTEGER NOT NULL,
	duration INTEGER NOT NULL, watched INTEGER NOT NULL, branch TEXT NOT NULL, head TEXT NOT NULL,
	subject TEXT NOT NULL, notes TEXT NOT NULL, failed INTEGER NOT NULL, input TEXT NOT NULL, response TEXT NOT NULL);
CREATE INDEX captures_by_end ON captures (ended);
CREATE TABLE changes (
	capture TEXT NOT NULL, path TEXT NOT NULL, before TEXT NOT NULL, after TEXT NOT NULL, doubt TEXT NOT NULL, source TEXT NOT NULL,
	PRIMARY KEY (capture, path)) WITHOUT ROWID;
`

const toFormat2 = `
-- A command has a row for each place where it is watched. They share the operation, which is the id of the first.
ALTER TABLE captures ADD COLUMN operation TEXT NOT NULL DEFAULT '';
ALTER TABLE captures ADD COLUMN project TEXT NOT NULL DEFAULT '';
ALTER TABLE captures ADD COLUMN targets BLOB NOT NULL DEFAULT x'';
ALTER TABLE captures ADD COLUMN refused INTEGER NOT NULL DEFAULT 0;
UPDATE captures SET operation = id, project = root;
CREATE INDEX captures_by_operation ON captures (operation);
CREATE INDEX captures_by_agent ON captures (session, agent, started);

-- ignored counts the entries of ignored folders at the last scan. pending says that a job has files left to read.
ALTER TABLE projects ADD COLUMN ignored INTEGER NOT NULL DEFAULT 0;
ALTER TABLE projects ADD COLUMN pending INTEGER NOT NULL DEFAULT 0;

-- identity is empty once the git folder is gone. gap says why its copy is not whole.
CREATE TABLE repositories (
	id TEXT PRIMARY KEY, identity TEXT NOT NULL, dir TEXT NOT NULL, worktree TEXT NOT NULL, gap TEXT NOT NULL, seen INTEGER NOT NULL);
CREATE INDEX repositories_by_identity ON repositories (identity);
-- Git's state as a project's last scan saw it. failure is why git could not read the part.
CREATE TABLE git_parts (
	root TEXT NOT NULL, repository TEXT NOT NULL, part TEXT NOT NULL, stamp INTEGER NOT NULL, failure TEXT NOT NULL, items BLOB NOT NULL,
	UNIQUE (root, repository, part));

-- Where each project's folder is, and for a linked worktree the main one. replaced is when another folder took its path.
CREATE TABLE places (identity TEXT PRIMARY KEY, root TEXT NOT NULL, main TEXT NOT NULL, replaced INTEGER NOT NULL);
INSERT INTO places SELECT DISTINCT root, root, substr(root, 1, instr(root, '/.claude/worktrees/') - 1), 0
	FROM captures WHERE instr(root, '/.claude/worktrees/') > 0;
CREATE TABLE renames (old TEXT NOT NULL, new TEXT NOT NULL, until INTEGER NOT NULL);

-- What an edit's file held when it was next looked at, if that differs, and when it changed.
CREATE TABLE rewrites (capture TEXT PRIMARY KEY, path TEXT NOT NULL, after TEXT NOT NULL, changed INTEGER NOT NULL);
`

// Limits say what is captured and for how long. Sizes are in bytes.
type Limits struct {
	FileSize, IgnoredFileSize int64
	// IgnoredSize bounds the files of a project's ignored folders together.
	IgnoredSize int64
	// Files is the most files and folders that a project may have.
	Files int
	// StoreSize bounds the compressed contents.
	StoreSize int64
	Keep      time.Duration
	// Generated tells the ignored folders that are left out.
	Generated disposable.Table
	// Own are the paths in a project that plugdeck writes by itself, at any time. A folder ends in a slash.
	Own []string
}

// Share is the most that one project's files take, and also the most that is kept for one
// command or rollback. Half of the store leaves room for earlier versions.
func (l Limits) Share() int64 {
	return l.StoreSize / 2
}

// Store is the captures of all projects. Several processes may have it open.
type Store struct {
	db    *sql.DB
	dir   string
	codec codec
	disk  flusher

	rechecks rechecks

	treesMu sync.Mutex
	trees   map[string]*tree
}

// Open opens the store in dir, creating it if need be.
func Open(ctx context.Context, dir string) (*Store, error) {
	format := sqlite.Format{
		Migrations: []string{schema, toFormat2},
		Pragmas:    []string{"journal_size_limit(4000000)"},
		Shrinks:    true,
		Brief:      true,
	}
	path := filepath.Join(dir, FileName)
	db, err := format.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	s := &Store{db: db, dir: dir, codec: newCodec(), disk: flusher{log: path + "-wal"}, trees: map[string]*tree{}}
	s.rechecks.ctx, s.rechecks.cancel = context.WithCancel(context.WithoutCancel(ctx))
	return s, nil
}

// Close closes the store.
func (s *Store) Close() error {
	s.rechecks.end()
	s.treesMu.Lock()
	defer s.treesMu.Unlock()
	for _, t := range s.trees {
		t.close()
	}
	return errors.Join(s.disk.flush(), s.db.Close())
}

// Check reads the whole database, and returns an error if it is damaged.
func (s *Store) Check(ctx context.Context) error {
	return rows.Check(ctx, s.db)
}

// run runs statements in one transaction.
func (s *Store) run(ctx context.Context, statements ...rows.Statement) error {
	return sqlite.Transact(ctx, s.db, func(tx *sql.Tx) error { return rows.Run(ctx, tx, statements...) })
}

// RollbackLock returns the file that is locked for as long as a process carries out a rollback.
func (s *Store) RollbackLock() string {
	return filepath.Join(s.dir, "rollback.lock")
}

// StagingFolder returns the folder in which a rollback may prepare files.
func (s *Store) StagingFolder() string {
	return filepath.Join(s.dir, "staging")
}

// Lock keeps other processes from scanning the project at root.
// The lock ends with its process, and unlock must be called otherwise.
func (s *Store) Lock(ctx context.Context, root string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Join(s.dir, "locks"), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	// Pruning takes this one exclusively, to see the listings at rest.
	all, own := flock.New(s.pruneLock()), flock.New(s.projectLock(root))
	unlock = func() { _, _ = own.Close(), all.Close() }
	waiting := flock.New(s.projectLock(root) + ".wanted")
	defer waiting.Close()
	takes := []func(context.Context, time.Duration) (bool, error){waiting.TryRLockContext, own.TryLockContext, all.TryRLockContext}
	for _, take := range takes {
		if err == nil {
			_, err = take(ctx, 2*time.Millisecond)
		}
	}
	if err != nil {
		unlock()
		return nil, fmt.Errorf("another plugdeck process is busy with %s: try again: %w", root, err)
	}
	return unlock, nil
}

// wanted reports whether someone is waiting in [Store.Lock].
func (s *Store) wanted(root string) bool {
	probe := flock.New(s.projectLock(root) + ".wanted")
	defer probe.Close()
	free, _ := probe.TryLock()
	return !free
}

func (s *Store) projectLock(root string) string {
	name := sha256.Sum256([]byte(root))
	return filepath.Join(s.dir, "locks", fmt.Sprintf("%x", name[:8]))
}

func (s *Store) pruneLock() string {
	return filepath.Join(s.dir, "prune.lock")
}

func now() int64 {
	return time.Now().UnixMicro()
}
