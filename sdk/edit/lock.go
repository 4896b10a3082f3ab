package edit

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// Lock keeps other processes, and other goroutines, from the work that the file
// at path stands for. It waits at most patience. The system releases the lock
// of a process that is killed, which a lease in the bucket cannot.
func Lock(ctx context.Context, path string, patience time.Duration) (unlock func(), err error) {
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lock := flock.New(path)
	if _, err := lock.TryLockContext(waiting, 2*time.Millisecond); err != nil && waiting.Err() != nil {
		return nil, fmt.Errorf("another plugdeck process holds %s: try again: %w", path, err)
	} else if err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil // closing releases it whatever happens
}

// Locked reports whether someone holds the lock at path.
func Locked(path string) bool {
	probe := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free
}
