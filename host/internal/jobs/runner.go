package jobs

import (
	"context"
	"os"
	"syscall"
	"time"
)

// lockDescriptor is where a runner inherits its lock.
const lockDescriptor = 3

// Work is what a runner does.
type Work struct {
	Plugin, Name string
	// Debounce is the least time from one start to the next.
	Debounce time.Duration
	// Run does one run, for the directory that asked.
	Run func(ctx context.Context, dir string) error
}

// InheritLock returns the lock that [Job.Request] handed to this process, and
// keeps it from the process's own children.
func InheritLock() *os.File {
	syscall.CloseOnExec(lockDescriptor)
	return os.NewFile(lockDescriptor, "runner")
}

// Serve runs the job until no request is left, and then releases lock.
func (j Job) Serve(ctx context.Context, lock *os.File, work Work) error {
	for {
		if wanted, err := j.releaseUnlessRequested(ctx, lock); !wanted {
			return err
		}
		status := j.last()
		if err := j.waitUntil(ctx, status.Started.Add(work.Debounce), work.Debounce); err != nil {
			return err
		}
		dir, err := j.take(ctx)
		if err != nil {
			return err
		}
		status.Plugin = work.Plugin
		status.Name = work.Name
		status.Dir = dir
		status.Started = time.Now()
		if err := j.record(status); err != nil {
			return err
		}
		status.Error = ""
		if err := work.Run(ctx, dir); err != nil {
			status.Error = err.Error()
		}
		if _, err := os.Stat(j.dir); err != nil {
			return err // the data folder was deleted, and must not come back
		}
		status.Finished = time.Now()
		if err := j.record(status); err != nil {
			return err
		}
	}
}

func (j Job) releaseUnlessRequested(ctx context.Context, lock *os.File) (wanted bool, err error) {
	leave, err := j.gate(ctx)
	if err != nil {
		return false, err
	}
	defer leave()
	if _, err := os.Stat(j.file("request")); err != nil {
		_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_UN) // Closing is not enough, since a process being forked may share the descriptor.
		_ = lock.Close()
		return false, nil
	}
	return true, nil
}

// waitUntil waits no longer than most, in case the clock was put back. It gives
// up when the request has been deleted.
func (j Job) waitUntil(ctx context.Context, due time.Time, most time.Duration) error {
	timer := time.After(min(time.Until(due), most))
	for {
		select {
		case <-timer:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Second):
			if _, err := os.Stat(j.file("request")); err != nil {
				return err
			}
		}
	}
}

func (j Job) take(ctx context.Context) (dir string, err error) {
	leave, err := j.gate(ctx)
	if err != nil {
		return "", err
	}
	defer leave()
	content, err := os.ReadFile(j.file("request"))
	if err != nil {
		return "", err
	}
	return string(content), os.Remove(j.file("request"))
}
