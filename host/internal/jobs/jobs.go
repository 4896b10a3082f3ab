// Package jobs runs slow work in a detached host process, once across all
// windows. Each job has a folder:
//
//	request  exists while a run is wanted, and holds the asker's directory
//	runner   is locked for as long as a process serves the job
//	gate     is locked briefly, so that a request never slips past a runner that is leaving
//	status   the last run, as JSON
//	log      the runner's standard error
//
// The kernel releases a dead runner's lock, so the next request starts another.
package jobs

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"plugdeck/sdk/edit"
)

const (
	gateWait = 5 * time.Second
	maxLog   = 256 << 10
)

// Job is one job of one plugin, for one project or for all.
type Job struct{ dir string }

// In returns a job below the folder root. project is empty for a global job.
func In(root, plugin, name, project string) Job {
	folder := plugin + "." + name
	if project != "" {
		folder += fmt.Sprintf(".%.8x", sha256.Sum256([]byte(project)))
	}
	return Job{filepath.Join(root, folder)}
}

// All returns every job that was ever asked for.
func All(root string) []Job {
	var all []Job
	folders, _ := os.ReadDir(root)
	for _, folder := range folders {
		all = append(all, Job{filepath.Join(root, folder.Name())})
	}
	return all
}

func (j Job) file(name string) string { return filepath.Join(j.dir, name) }

// Log returns the path of the job's log.
func (j Job) Log() string { return j.file("log") }

func (j Job) gate(ctx context.Context) (leave func(), err error) {
	return edit.Lock(ctx, j.file("gate"), gateWait)
}

// claim takes the runner's lock, or returns nil if a runner has it.
func (j Job) claim() (*os.File, error) {
	file, err := os.OpenFile(j.file("runner"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, nil
		}
		return nil, err
	}
	return file, nil
}

// Request asks for a run in dir. If no runner is there, it starts runner, which must call [Job.Serve].
func (j Job) Request(ctx context.Context, dir string, runner *exec.Cmd) error {
	if err := os.MkdirAll(j.dir, 0o700); err != nil {
		return err
	}
	leave, err := j.gate(ctx)
	if err != nil {
		return err
	}
	defer leave()
	if err := os.WriteFile(j.file("request"), []byte(dir), 0o600); err != nil {
		return err
	}
	lock, err := j.claim()
	if lock == nil {
		return err
	}
	defer lock.Close() // The runner's copy of the descriptor keeps the lock.

	if info, err := os.Stat(j.Log()); err == nil && info.Size() > maxLog {
		_ = os.Remove(j.Log())
	}
	log, err := os.OpenFile(j.Log(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	runner.Dir = "/"
	runner.Stderr = log
	runner.ExtraFiles = []*os.File{lock}
	runner.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := runner.Start(); err != nil {
		return err
	}
	go func() { _ = runner.Wait() }() // The outcome is recorded in the job's status.
	return nil
}

// Status is the state of a job.
type Status struct {
	Plugin   string    `json:"plugin"`
	Name     string    `json:"name"`
	Dir      string    `json:"dir"`
	Started  time.Time `json:"started"`
	Finished time.Time `json:"finished"`
	Error    string    `json:"error"`
	// Active says that it is running, or waiting out its debounce.
	Active bool `json:"-"`
}

// last reads a damaged status as none, since the next run writes another.
func (j Job) last() Status {
	var status Status
	content, _ := os.ReadFile(j.file("status"))
	if json.Unmarshal(content, &status) != nil {
		return Status{}
	}
	return status
}

func (j Job) record(status Status) error {
	content, err := json.Marshal(status)
	if err != nil {
		return err
	}
	return edit.Write(j.file("status"), content, 0o600)
}

// Status returns the job's state across all windows.
func (j Job) Status(ctx context.Context) (Status, error) {
	if _, err := os.Stat(j.dir); err != nil {
		return Status{}, nil
	}
	leave, err := j.gate(ctx)
	if err != nil {
		return Status{}, err
	}
	defer leave()
	status := j.last()
	if status.Active = edit.Locked(j.file("runner")); !status.Active {
		if status.Started.After(status.Finished) {
			status.Finished, status.Error = status.Started, "its process was killed"
		} else if request, err := os.Stat(j.file("request")); err == nil {
			dir, _ := os.ReadFile(j.file("request"))
			names := append(strings.Split(filepath.Base(j.dir), "."), "")
			status.Plugin = names[0]
			status.Name = names[1]
			status.Dir = string(dir)
			status.Finished = request.ModTime()
			status.Error = "its process ended before the run began"
		}
	}
	return status, nil
}
