// Package mirror keeps the index in step with the registries, and asks them
// directly for what it does not hold yet.
package mirror

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/index"
	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/plugins/registry-browser/internal/registry"
	"plugdeck/sdk"
	"plugdeck/sdk/edit"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/sqlite"
)

const (
	// Job is the name of the background sync.
	Job = "sync"
	// maxAge is the age at which the index is synced again.
	maxAge = 24 * time.Hour
	// retryAfter is how long the background sync leaves a registry alone after a failure.
	retryAfter = 15 * time.Minute

	// wantsKey is the problem of a registry that was asked without a key.
	wantsKey = "it wants a key: set SMITHERY_API_KEY"
)

// ErrOff means that the registries that a call needs are switched off.
var ErrOff = errors.New("no registry to ask is switched on: set options.official_url or options.smithery_url")

// Mirror is the index and the registries, for the length of one call.
type Mirror struct {
	*index.Index
	call    *sdk.Call
	dir     string
	clients map[record.Source]registry.Client
}

// With runs do on a mirror. A registry without a URL is switched off. If the
// index proves damaged it is emptied, and do runs again.
func With(ctx context.Context, call *sdk.Call, clients map[record.Source]registry.Client, do func(*Mirror) error) error {
	dir, err := call.DataDir()
	if err != nil {
		return err
	}
	path := filepath.Join(dir, "index.db")
	run := func() error {
		x, err := index.Open(ctx, path)
		if err != nil {
			return err
		}
		defer x.Close()
		return do(&Mirror{x, call, dir, clients})
	}
	if err := run(); !sqlite.Damaged(err) {
		return err
	}
	if err := sqlite.Remove(path); err != nil {
		return err
	}
	return run()
}

// sources returns the registries that are switched on, in order of preference, or only the one that is named.
func (m *Mirror) sources(only record.Source) []record.Source {
	var sources []record.Source
	for _, source := range []record.Source{record.Official, record.Smithery} {
		if m.clients[source].URL != "" && (only == "" || only == source) {
			sources = append(sources, source)
		}
	}
	return sources
}

// checkpoint is how far the sync of one registry has come.
type checkpoint struct {
	// Index and URL are what the rest is true of.
	Index string `json:"index"`
	URL   string `json:"url"`

	// Synced is when the last whole pass ended.
	Synced time.Time `json:"synced,omitzero"`
	// Since is the registry's time from which the next pass asks for changes.
	Since time.Time `json:"since,omitzero"`
	// Total is how many servers the registry says it has, and Partial that it gave fewer.
	Total   int  `json:"total,omitempty"`
	Partial bool `json:"partial,omitempty"`

	Pass    pass    `json:"pass,omitzero"`
	Failure failure `json:"failure,omitzero"`
}

func (checkpoint) RecordVersion() int { return 1 }

// pass is a walk through a registry's list that has not ended.
type pass struct {
	ID     int64  `json:"id"`
	Cursor string `json:"cursor"`
	Rows   int    `json:"rows"`
	// Began is by the registry's clock, and Newest is the latest change seen.
	Began  time.Time `json:"began"`
	Newest time.Time `json:"newest"`
}

// failure is why the last sync stopped.
type failure struct {
	Message string    `json:"message"`
	Retry   time.Time `json:"retry"`
	// Keyless says that the registry wants a key and there was none.
	Keyless bool `json:"keyless,omitempty"`
}

func checkpointKey(source record.Source) string { return "sync/" + string(source) }

func (m *Mirror) load(ctx context.Context, source record.Source) (checkpoint, error) {
	c, _, err := sdk.Load[checkpoint](ctx, m.call.Bucket, checkpointKey(source))
	client := m.clients[source]
	if c.Index != m.ID || c.URL != client.URL {
		c = checkpoint{Index: m.ID, URL: client.URL}
	}
	if c.Failure.Keyless && client.Key != "" {
		c.Failure = failure{}
	}
	return c, err
}

func (c checkpoint) due() bool {
	return (c.Pass.ID != 0 || time.Since(c.Synced) > maxAge) && time.Now().After(c.Failure.Retry)
}

// States describes the index. It fetches nothing.
func (m *Mirror) States(ctx context.Context, only record.Source) ([]registrybrowser.IndexState, error) {
	states, _, err := m.states(ctx, only)
	return states, err
}

// states also returns the indexes of the states that are waiting for a sync.
func (m *Mirror) states(ctx context.Context, only record.Source) (states []registrybrowser.IndexState, waiting []int, _ error) {
	running := edit.Locked(m.lockFile())
	for i, source := range m.sources(only) {
		c, loadErr := m.load(ctx, source)
		count, countErr := m.Count(ctx, source)
		if err := cmp.Or(loadErr, countErr); err != nil {
			return nil, nil, err
		}
		states = append(states, registrybrowser.IndexState{
			Source: string(source), Servers: count, Total: c.Total, Complete: !c.Synced.IsZero() && !c.Partial, SyncedAt: c.Synced,
			Syncing: running && (c.due() || c.Pass.ID != 0), Problem: c.Failure.Message,
		})
		if c.due() && !running {
			waiting = append(waiting, i)
		}
	}
	if len(states) == 0 {
		return nil, nil, ErrOff
	}
	return states, waiting, nil
}

// SyncIfDue is [Mirror.States], and starts the background sync if one is due.
func (m *Mirror) SyncIfDue(ctx context.Context, only record.Source) ([]registrybrowser.IndexState, error) {
	states, waiting, err := m.states(ctx, only)
	if len(waiting) == 0 {
		return states, err
	}
	// The job's status has the errors that could not be saved in a checkpoint, such as a full disk.
	last, err := m.call.JobStatus(ctx, Job)
	if err == nil {
		err = m.call.StartJob(ctx, Job)
	}
	for _, i := range waiting {
		state := &states[i]
		state.Syncing = err == nil
		if err != nil {
			state.Problem = "no sync could be started: " + fit.Line(err.Error(), 300)
		} else if last.Error != "" {
			state.Problem = "the last sync failed: " + fit.Line(last.Error, 300)
		}
	}
	return states, nil
}

// explain says why a registry did not answer, and what to do where that is known.
func (m *Mirror) explain(source record.Source, err error) string {
	switch {
	case source != record.Smithery || !registry.WantsKey(err):
		return fit.Line(err.Error(), 300)
	case m.clients[source].Key == "":
		return wantsKey
	}
	return "it refused the key: check SMITHERY_API_KEY"
}
