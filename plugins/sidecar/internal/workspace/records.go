package workspace

import (
	"context"
	"errors"
	"time"

	"plugdeck/plugins/sidecar"
	"plugdeck/sdk"
)

// The background jobs.
const (
	ReviewJob  = "review"
	RecheckJob = "recheck"
	MapJob     = "map"
)

// Key returns the bucket's key for one of this project's records.
func (w *Workspace) Key(name string) string { return "project/" + w.id + "/" + name }

// Load reads one of the project's records. One that is absent gives the zero value.
func Load[T any](ctx context.Context, w *Workspace, name string) (T, error) {
	value, _, err := sdk.Load[T](ctx, w.Call.Bucket, w.Key(name))
	return value, err
}

// LoadCache is [Load] for a record that can be made again: a damaged one counts as absent.
func LoadCache[T any](ctx context.Context, w *Workspace, name string) (T, error) {
	value, found, err := sdk.Load[T](ctx, w.Call.Bucket, w.Key(name))
	if found && !errors.Is(err, errors.ErrUnsupported) {
		return value, nil
	}
	return value, err
}

// Save writes a record that the caller has loaded under a lock.
func Save[T any](ctx context.Context, w *Workspace, name string, value T) error {
	return sdk.Save(ctx, w.Call.Bucket, w.Key(name), value)
}

// State is read before every prompt, so it stays small.
type State struct {
	// Enabled says that this user has run set-up or a scan here.
	Enabled bool `json:"enabled"`
	// Reviewed is when the last full review ended, and Attempted when the last one in the background began.
	Reviewed  time.Time `json:"reviewed,omitzero"`
	Attempted time.Time `json:"attempted,omitzero"`
	// Silenced maps a finding to the end of its silence.
	Silenced map[string]time.Time `json:"silenced,omitempty"`
	Spent    sidecar.Spent        `json:"spent,omitzero"`
	// Logged counts the entries of the activity log, dropped ones included.
	Logged int64 `json:"logged"`
	// Shown says which tasks the latest sessions have seen, oldest first.
	Shown []Shown `json:"shown,omitempty"`
}

// Shown is the digest of the tasks that a session was last given in full.
type Shown struct {
	Session string `json:"session"`
	Digest  string `json:"digest"`
}

// RecordVersion is the version of the stored form.
func (State) RecordVersion() int { return 1 }

// State returns the project's state.
func (w *Workspace) State(ctx context.Context) (State, error) { return Load[State](ctx, w, "state") }

// Silenced returns a test of whether a finding is acknowledged now.
func (w *Workspace) Silenced(s State) func(id string) bool {
	return func(id string) bool { return s.Silenced[id].After(w.Now) }
}

// ChangeState changes the state, even if the call has been cancelled. change may run more than once.
func (w *Workspace) ChangeState(ctx context.Context, change func(*State)) (State, error) {
	return sdk.Update(context.WithoutCancel(ctx), w.Call.Bucket, w.Key("state"), func(s *State) error {
		if s.Silenced == nil {
			s.Silenced = map[string]time.Time{}
		}
		change(s)
		return nil
	})
}
