// Package store is state.db: one bbolt file with a bucket for each plugin,
// shared by every host process on the machine. It sits beside the wire
// contract because the host and the sdk's test harness both serve it.
//
// bbolt locks its file while it is open, so the file is opened for one
// transaction at a time, behind a side lock with a deadline. A write that has
// returned survives kill -9. A damaged file is reported and never touched.
package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// Format is the version of state.db that this build reads and writes.
const Format = 1

const (
	lockWait   = 10 * time.Second
	metaBucket = ".meta"
	formatKey  = "format"
)

// Store is a state.db that may not exist yet. It holds nothing open.
type Store struct {
	path string
	// checking makes a read load the list of free pages, which otherwise only a write does.
	checking bool
}

// In returns the store in the folder dir.
func In(dir string) *Store {
	return &Store{path: filepath.Join(dir, "state.db")}
}

// Check reads every page of the file and reports the first damage.
func (s *Store) Check(ctx context.Context) error {
	checker := &Store{path: s.path, checking: true}
	return checker.transact(ctx, false, func(tx *bolt.Tx) error {
		return tx.ForEach(func(_ []byte, bucket *bolt.Bucket) error {
			return bucket.ForEach(func(_, _ []byte) error { return nil })
		})
	})
}

// eraseFreePages overwrites the pages that are not in use. bbolt leaves deleted
// and replaced values readable there until it needs the room.
func (s *Store) eraseFreePages(ctx context.Context) error {
	err := s.transact(ctx, true, func(tx *bolt.Tx) error {
		file, err := os.OpenFile(s.path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		zeros := make([]byte, tx.DB().Info().PageSize)
		for id := 0; ; id++ {
			page, err := tx.Page(id)
			if page == nil {
				return err
			}
			if page.Type != "free" {
				continue
			}
			if _, err := file.WriteAt(zeros, int64(id)*int64(len(zeros))); err != nil {
				return err
			}
		}
	})
	if err != nil {
		return fmt.Errorf("the records are deleted, but their text may still be in the file: %w", err)
	}
	return nil
}

// transact runs do in one transaction. A read of a missing file skips do.
func (s *Store) transact(ctx context.Context, write bool, do func(*bolt.Tx) error) error {
	_, err := os.Stat(s.path)
	missing := errors.Is(err, fs.ErrNotExist)
	if missing && !write {
		return nil
	}
	unlock, err := s.lock(ctx, write)
	if err != nil {
		return err
	}
	defer unlock()
	if missing {
		if err := s.create(); err != nil {
			return fmt.Errorf("create %s: %w", s.path, err)
		}
	}
	return s.open(write, do)
}

// lock polls, because a blocking lock would hang behind a suspended process,
// and bbolt's own 50 ms retry starves a process on a busy machine.
func (s *Store) lock(ctx context.Context, write bool) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return nil, fmt.Errorf("create the data folder: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	lock := flock.New(s.path + ".lock")
	try := lock.TryRLockContext
	if write {
		try = lock.TryLockContext
	}
	if _, err := try(ctx, 500*time.Microsecond+rand.N(time.Millisecond)); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("%s is held by another plugdeck process, which may be suspended: try again", s.path)
	} else if err != nil {
		return nil, fmt.Errorf("lock %s: %w", s.path, err)
	}
	return func() { _ = lock.Close() }, nil
}

// create builds the file under another name, so that a crash or a full disk
// never leaves one that looks damaged.
func (s *Store) create() error {
	if _, err := os.Stat(s.path); err == nil {
		return nil
	}
	draft := s.path + ".new"
	_ = os.Remove(draft)
	defer os.Remove(draft)
	db, err := bolt.Open(draft, 0o600, nil)
	if err != nil {
		return err
	}
	err = db.Update(func(tx *bolt.Tx) error {
		meta, err := tx.CreateBucket([]byte(metaBucket))
		if err != nil {
			return err
		}
		return meta.Put([]byte(formatKey), []byte(strconv.Itoa(Format)))
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	return os.Rename(draft, s.path)
}

func (s *Store) open(write bool, do func(*bolt.Tx) error) (err error) {
	info, err := os.Stat(s.path)
	if err != nil {
		return err
	}
	if info.Size() == 0 { // bbolt would treat an empty file as a new database.
		return s.damaged(errors.New("it is empty"))
	}

	// On a truncated or overwritten file bbolt panics or faults, and a panic
	// inside Open leaks the file with its lock.
	var file *os.File
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			if file != nil {
				_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN) // The leaked memory mapping would hold the lock after Close.
				_ = file.Close()
			}
			err = s.damaged(fmt.Errorf("%v", cause))
		}
	}()
	db, err := bolt.Open(s.path, 0o600, &bolt.Options{
		ReadOnly:        !write,
		PreLoadFreelist: s.checking,
		Timeout:         time.Second,
		OpenFile: func(name string, flag int, mode os.FileMode) (*os.File, error) {
			opened, err := os.OpenFile(name, flag&^os.O_CREATE, mode)
			file = opened
			return opened, err
		},
	})
	var system syscall.Errno
	if errors.As(err, &system) || errors.Is(err, bolterrors.ErrTimeout) {
		return fmt.Errorf("open %s: %w", s.path, err)
	} else if err != nil {
		return s.damaged(err)
	}

	run := db.View
	if write {
		run = db.Update
	}
	err = run(func(tx *bolt.Tx) error {
		if tx.Size() > info.Size() {
			return s.damaged(errors.New("it is cut short"))
		}
		if err := s.checkFormat(tx); err != nil {
			return err
		}
		return do(tx)
	})
	if errors.As(err, &system) {
		err = fmt.Errorf("write %s: %w", s.path, err)
	}
	return errors.Join(err, db.Close())
}

func (s *Store) checkFormat(tx *bolt.Tx) error {
	meta := tx.Bucket([]byte(metaBucket))
	if meta == nil {
		return s.damaged(errors.New("it has no format version"))
	}
	if format := string(meta.Get([]byte(formatKey))); format != strconv.Itoa(Format) {
		return fmt.Errorf("%s has format %s and this plugdeck reads format %d: upgrade plugdeck", s.path, format, Format)
	}
	return nil
}

func (s *Store) damaged(cause error) error {
	return fmt.Errorf("%s is damaged (%w) and was left as it is: restore it from a backup, or move it away to start afresh", s.path, cause)
}
