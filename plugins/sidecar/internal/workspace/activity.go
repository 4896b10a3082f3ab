package workspace

import (
	"context"
	"errors"
	"fmt"
	"time"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

// MaxActivity is how many entries a project's log keeps.
const MaxActivity = 1000

type logEntry struct{ sidecar.Activity }

func (logEntry) RecordVersion() int { return 1 }

func logName(number int64) string { return fmt.Sprintf("activity/%012d", number) }

// Log adds an entry to the log and its cost to the project's total, even if the call has been cancelled.
func (w *Workspace) Log(ctx context.Context, entry sidecar.Activity) error {
	return w.LogChange(ctx, entry, func(*State) {})
}

// LogChange is [Workspace.Log] for work that also changes the state.
func (w *Workspace) LogChange(ctx context.Context, entry sidecar.Activity, change func(*State)) error {
	ctx = context.WithoutCancel(ctx)
	state, err := w.ChangeState(ctx, func(s *State) {
		change(s)
		s.Logged++
		s.Spent.Add(entry.Spent)
	})
	if err != nil {
		return err
	}
	entry.Time = w.Now.UTC().Truncate(time.Second)
	if err := Save(ctx, w, logName(state.Logged), logEntry{entry}); err != nil || state.Logged <= MaxActivity {
		return err
	}
	return w.Call.Bucket.Delete(ctx, w.Key(logName(state.Logged-MaxActivity)))
}

// LogFailure logs work that ended in err, with what it spent, and returns err.
func (w *Workspace) LogFailure(ctx context.Context, action string, client *model.Client, err error) error {
	entry := sidecar.Activity{Action: action, Detail: "failed: " + fit.Line(err.Error(), 300), Spent: client.Spent()}
	return errors.Join(err, w.Log(ctx, entry))
}

// Activity returns the latest entries of the log, newest first.
func (w *Workspace) Activity(ctx context.Context, limit int) (entries []sidecar.Activity, err error) {
	for stored, err := range w.Call.Bucket.All(ctx, sdk.Range{Prefix: w.Key("activity/"), Reverse: true, Limit: limit}) {
		if err != nil {
			return nil, err
		}
		var entry logEntry
		if err := stored.Decode(&entry); err != nil {
			return nil, err
		}
		if entries = append(entries, entry.Activity); len(entries) == limit {
			break
		}
	}
	return entries, nil
}
