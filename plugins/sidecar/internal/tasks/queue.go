package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"plugdeck/sdk/edit"
)

// maxFile is the size of the largest task file that is read.
const maxFile = 1 << 20

// Queue is a folder of tasks. Readers need no lock. Whoever creates tasks must
// keep other windows out meanwhile.
type Queue struct {
	Dir string
	// Last is the highest number ever given, so that a deleted task's id is not given again.
	Last int
}

// files returns the entries that are named like tasks.
func (q *Queue) files() ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(q.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return !strings.EqualFold(filepath.Ext(entry.Name()), ".md") || number(idOf(entry)) == 0
	}), err
}

func idOf(entry fs.DirEntry) string {
	return strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name()))
}

func (q *Queue) read(entry fs.DirEntry) (Task, error) {
	if info, err := entry.Info(); err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return Task{}, fmt.Errorf("%s is not a regular file of at most %d MiB", entry.Name(), maxFile>>20)
	}
	source, err := os.ReadFile(filepath.Join(q.Dir, entry.Name()))
	if err != nil {
		return Task{}, err
	}
	return Parse(idOf(entry), string(source))
}

// List returns the tasks, the most urgent first, and what is wrong with each file that cannot be read.
func (q *Queue) List() (tasks []Task, problems []string, err error) {
	entries, err := q.files()
	for _, entry := range entries {
		if task, err := q.read(entry); err != nil {
			problems = append(problems, err.Error())
		} else {
			tasks = append(tasks, task)
		}
	}
	slices.SortFunc(tasks, func(a, b Task) int { return cmp.Or(a.rank()-b.rank(), number(a.ID)-number(b.ID)) })
	return tasks, problems, err
}

func (q *Queue) find(id string) (fs.DirEntry, error) {
	entries, err := q.files()
	i := slices.IndexFunc(entries, func(entry fs.DirEntry) bool { return idOf(entry) == id })
	if i < 0 {
		i = slices.IndexFunc(entries, func(entry fs.DirEntry) bool { return number(idOf(entry)) == number(id) })
	}
	if i < 0 {
		return nil, cmp.Or(err, fmt.Errorf("there is no task %q: sidecar_tasks lists them", id))
	}
	return entries[i], nil
}

// Get returns one task.
func (q *Queue) Get(id string) (Task, error) {
	entry, err := q.find(id)
	if err != nil {
		return Task{}, err
	}
	return q.read(entry)
}

// Create gives task the next id and writes it as pending. It never replaces a file.
func (q *Queue) Create(ctx context.Context, task Task, now time.Time) (Task, error) {
	entries, err := q.files()
	for _, entry := range entries {
		q.Last = max(q.Last, number(idOf(entry)))
	}
	for created := false; !created && err == nil; {
		q.Last++
		task.ID = fmt.Sprintf("T-%03d", q.Last)
		task.Status = Pending
		task.CreatedAt = stamp(now)
		if number(task.ID) == 0 {
			return Task{}, fmt.Errorf("the ids have run out: renumber the highest task in %s", q.Dir)
		}
		created, err = edit.Update(ctx, filepath.Join(q.Dir, task.ID+".md"), 0o644, func(old []byte) ([]byte, error) {
			if old != nil {
				return old, nil
			}
			return task.encode()
		})
	}
	return task, err
}

// SetStatus changes a task's status as a person would.
func (q *Queue) SetStatus(ctx context.Context, id string, status Status, now time.Time) (Task, error) {
	if err := status.check(); err != nil {
		return Task{}, err
	}
	return q.change(ctx, id, status, "", now, func(Task) bool { return true })
}

// change sets the status if the task, as it is under the lock, passes when.
func (q *Queue) change(
	ctx context.Context, id string, status Status, closedBy string, now time.Time, when func(Task) bool,
) (task Task, err error) {
	entry, err := q.find(id)
	if err == nil {
		_, err = q.read(entry) // refuses a link
	}
	if err != nil {
		return Task{}, err
	}
	_, err = edit.Update(ctx, filepath.Join(q.Dir, entry.Name()), 0o644, func(old []byte) ([]byte, error) {
		if task, err = Parse(idOf(entry), string(old)); err != nil || !when(task) || task.Status == status && task.ClosedBy == closedBy {
			return old, err
		}
		completed := ""
		if status == Completed {
			completed = "'" + stamp(now) + "'"
		}
		source := set(set(set(string(old), "status", string(status)), "completed_at", completed), "closed_by", closedBy)
		before := task
		task, err = Parse(task.ID, source)
		keptItsText := task.Title == before.Title && task.Description == before.Description
		if err != nil || task.Status != status || !keptItsText {
			return nil, errors.New("its front matter is not one key to a line: change the status by hand")
		}
		return []byte(source), nil
	})
	return task, err
}
