// Package capture keeps the bytes of files around the agent's operations.
//
// Everything is in one SQLite file, apart from the history's so that a hook never
// waits for indexing: the contents, a listing of each project as last seen, and
// a record of each operation. It is state, so damage is reported and nothing is
// deleted. Nothing here writes in a project. Times are microseconds since the epoch.
package capture

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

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

// Limits say what is captured and for how long. Sizes are in bytes.
type Limits struct {
	FileSize, IgnoredFileSize int64
	// Files is the most files and folders that a project may have.
	Files int
	// StoreSize bounds the compressed contents.
	StoreSize int64
	Keep      time.Duration
}

// Store is the captures of all projects. Several processes may have it open.
type Store struct {
	db    *sql.DB
	dir   string
	codec codec
}

// Open opens the store in dir, creating it if need be.
func Open(ctx context.Context, dir string) (*Store, error) {
	// A version may be the only copy of someone's work, so a commit waits for the disk.
	format := sqlite.Format{Migrations: []string{schema}, Pragmas: []string{"synchronous(FULL)", "journal_size_limit(4000000)"}}
	db, err := format.Open(ctx, filepath.Join(dir, FileName))
	if err != nil {
		return nil, err
	}
	return &Store{db: db, dir: dir, codec: newCodec()}, nil
}

// Close closes the store.
func (s *Store) Close() error {
	return s.db.Close()
}

// Lock keeps other processes from scanning or restoring the project at root.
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
	for _, take := range []func(context.Context, time.Duration) (bool, error){waiting.TryRLockContext, own.TryLockContext, all.TryRLockContext} {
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
