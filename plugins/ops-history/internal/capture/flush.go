package capture

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
)

// flusher brings the database's commits to the disk. A commit by itself outlives a crash of
// the process, but not a power cut. Waiting for the disk takes longer than the rest of a hook,
// so it is done only where a version may be about to become the only copy of someone's work.
type flusher struct {
	// log is the database's write-ahead log. SQLite flushes what it moves from there to the database.
	log string
	// needed says that a version or a change has been committed since the last flush.
	needed atomic.Bool
	mu     sync.Mutex
}

// flush returns once all that was marked as needed is on disk.
func (f *flusher) flush() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.needed.Swap(false) {
		return nil
	}
	// Closing a file drops the process's locks on it, but SQLite takes none on its log.
	log, err := os.Open(f.log)
	if err == nil {
		err = errors.Join(log.Sync(), log.Close())
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		f.needed.Store(true)
		return fmt.Errorf("write the captures to disk: %w", err)
	}
	return nil
}

// flushNow is flush for a commit that has just been made.
func (f *flusher) flushNow() error {
	f.needed.Store(true)
	return f.flush()
}

// flushSoon starts a flush and does not wait. If that one fails, the next tries again and says so.
func (f *flusher) flushSoon() {
	if f.needed.Load() {
		go func() { _ = f.flush() }()
	}
}
