package tasks

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"plugdeck/plugins/internal/frontmatter"
	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/sdk/edit"
	"plugdeck/sdk/fit"
)

// Outcome is what a review did to the queue.
type Outcome struct {
	Created  []string `json:"tasks_created"`
	Closed   []string `json:"tasks_closed"`
	Reopened []string `json:"tasks_reopened"`
}

const closedByReview = "review"

// Scan is what a review tells the queue.
type Scan struct {
	Findings []sidecar.Finding
	// Silenced reports whether a finding is acknowledged.
	Silenced func(id string) bool
	// Gone reports whether a finding is known to hold no longer. To be absent from Findings does not show that.
	Gone func(id string) bool
}

// Sync makes a task for each finding that never had one and is not silenced,
// closes the tasks whose finding has gone, and opens those again whose finding
// is back. made maps findings to tasks, deleted ones too; Sync adds to it.
func (q *Queue) Sync(ctx context.Context, scan Scan, made map[string]string, now time.Time) (out Outcome, err error) {
	tasks, _, err := q.List()
	if err != nil {
		return out, err
	}
	current := map[string]sidecar.Finding{}
	for _, f := range scan.Findings {
		current[f.ID] = f
	}
	for _, task := range tasks {
		if task.Check == "" {
			continue
		}
		made[task.SourceItemID] = task.ID
		f, stands := current[task.SourceItemID]
		switch {
		case scan.Gone(task.SourceItemID) && task.Status.Open():
			_, err = q.change(ctx, task.ID, Completed, closedByReview, now, func(t Task) bool { return t.Status.Open() })
			out.Closed = append(out.Closed, task.ID)
		case stands && closedItself(task):
			_, err = q.change(ctx, task.ID, Pending, "", now, closedItself)
			out.Reopened = append(out.Reopened, task.ID)
		}
		if err == nil && stands {
			err = q.reword(ctx, task, taskOf(f))
		}
		if err != nil {
			return out, err
		}
	}
	for _, f := range scan.Findings {
		if made[f.ID] != "" || scan.Silenced(f.ID) {
			continue
		}
		task, err := q.Create(ctx, taskOf(f), now)
		if err != nil {
			return out, err
		}
		made[f.ID], out.Created = task.ID, append(out.Created, task.ID)
	}
	return out, nil
}

func closedItself(t Task) bool { return t.Status == Completed && t.ClosedBy == closedByReview }

func titleOf(file, message string) string {
	if !strings.HasPrefix(message, file+" ") {
		message = file + ": " + message
	}
	return fit.Line(message, 160)
}

func taskOf(f sidecar.Finding) Task {
	return Task{
		Title: titleOf(f.File, f.Message),
		Description: fmt.Sprintf("%s, line %d:\n\n> %s\n\n%s\n\n**Evidence:** %s", f.File, f.Line, fit.Line(f.Reference, 500), f.Message,
			f.Evidence),
		Priority: string(f.Severity), Source: Review, SourceItemID: f.ID, Check: f.Check, ContextFiles: Files{f.File},
	}
}

// writtenByScan matches the start of a description as [taskOf] writes it, and captures the file and the message.
var writtenByScan = lazy.Regexp(`^(.+), line \d+:\n\n> .*\n\n(.+)\n\n\*\*Evidence:\*\* .*`)

// reword brings a task's text up to date with its finding, as after a second rename. What a person has written in it stays.
func (q *Queue) reword(ctx context.Context, task, fresh Task) error {
	if strings.HasPrefix(task.Description, fresh.Description) {
		return nil
	}
	entry, err := q.find(task.ID)
	if err != nil {
		return err
	}
	_, err = edit.Update(ctx, filepath.Join(q.Dir, entry.Name()), 0o644, func(old []byte) ([]byte, error) {
		source := string(old)
		task, err := Parse(task.ID, source)
		written := writtenByScan().FindStringSubmatch(task.Description)
		if err != nil || written == nil {
			return old, nil // A task that has just been edited into something else is left alone.
		}
		inFile := func(text string) string { return strings.ReplaceAll(text, "\n", markdown.LineEnd(source, 0)) }
		source = strings.Replace(source, inFile(written[0]), inFile(fresh.Description), 1)
		if task.Title != titleOf(written[1], written[2]) {
			return []byte(source), nil
		}
		retitled := replaceLine(source, "title", strconv.Quote(fresh.Title))
		if after, err := Parse(task.ID, retitled); err == nil && after.Title == fresh.Title {
			source = retitled
		}
		return []byte(source), nil
	})
	return err
}

// replaceLine gives a key of the front matter a new value. Unlike [set], it takes a # for part of the old value.
func replaceLine(source, key, value string) string {
	front := frontmatter.Find(source)
	at := regexp.MustCompile(`(?m)^` + key + `:[^\r\n]*`).FindStringIndex(markdown.ReplaceLoneCR(source)[front.Start:front.End])
	if at == nil {
		return source
	}
	return source[:front.Start+at[0]] + key + ": " + value + source[front.Start+at[1]:]
}
