package library

import (
	"context"
	"time"

	"plugdeck/plugins/docs"
	"plugdeck/plugins/docs/internal/index"
	"plugdeck/sdk"
)

// maxRecorded bounds the skipped files in a [Status]. The index has them all.
const maxRecorded = 100

// statusKey carries the format's version, so that builds never read or overwrite one another's.
func statusKey(id string) string { return "status/1/" + id }

// Status is a source as it was last indexed. It is kept in the bucket, and so
// outlasts the source and its cache.
type Status struct {
	Indexed      time.Time   `json:"indexed"`
	Documents    int         `json:"documents"`
	SkippedCount int         `json:"skipped_count"`
	Skipped      []docs.File `json:"skipped"`
}

func status(ctx context.Context, x *index.Index) (Status, error) {
	state, err := x.State(ctx)
	if err != nil {
		return Status{}, err
	}
	skipped, err := x.Skipped(ctx)
	return Status{
		Indexed: state.Indexed, Documents: state.Documents, SkippedCount: len(skipped), Skipped: skipped[:min(len(skipped), maxRecorded)],
	}, err
}

func (h *handle) record(ctx context.Context, call *sdk.Call) error {
	s, err := status(ctx, h.index)
	if err != nil {
		return err
	}
	if err := sdk.Save(ctx, call.Bucket, statusKey(h.id), s); err != nil {
		call.Log.Warn("cannot record a source's status", "error", err) // the index itself is sound
	}
	return nil
}

// Contents returns a source's status and entries. With an error, they are what
// was last recorded, if anything: the status and its skipped files.
func (l *Library) Contents(ctx context.Context, call *sdk.Call, s Source) (found Status, entries []docs.File, err error) {
	err = l.Use(ctx, call, s, func(x *index.Index) (err error) {
		if found, err = status(ctx, x); err == nil {
			entries, err = x.Entries(ctx)
		}
		return err
	})
	if err == nil || s.Fault != nil {
		return found, entries, err
	}
	found, _, _ = sdk.Load[Status](ctx, call.Bucket, statusKey(l.id(s))) // the source's own error says more
	return found, found.Skipped, err
}
