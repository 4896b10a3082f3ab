package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/mirror"
	"plugdeck/sdk"
)

// Sync brings the index up to date.
func (t *Tools) Sync(ctx context.Context, call *sdk.Call, _ struct{}) (registrybrowser.SyncResult, error) {
	return withMirror(ctx, call, func(m *mirror.Mirror) (result registrybrowser.SyncResult, err error) {
		if result.Fetched, err = m.Sync(ctx, true); err != nil {
			return result, err
		}
		if result.Index, err = m.States(ctx, ""); err != nil {
			return result, err
		}
		if err := allFailed(result.Index); err != nil {
			return result, fmt.Errorf("%w. What was fetched is kept, and the next sync goes on from there", err)
		}
		result.Servers, err = m.Names(ctx)
		return result, err
	})
}

// SyncInBackground is the job that syncs the registries that are due.
func (t *Tools) SyncInBackground(ctx context.Context, call *sdk.Call) error {
	_, err := withMirror(ctx, call, func(m *mirror.Mirror) (int, error) { return m.Sync(ctx, false) })
	return err
}

// allFailed returns an error if every registry has a problem.
func allFailed(states []registrybrowser.IndexState) error {
	var problems []string
	for _, state := range states {
		if state.Problem == "" {
			return nil
		}
		problems = append(problems, fmt.Sprintf("%s: %s", state.Source, state.Problem))
	}
	return errors.New("no registry answered (" + strings.Join(problems, "; ") + ")")
}

// States describes the index, and starts no sync.
func (t *Tools) States(ctx context.Context, call *sdk.Call) ([]registrybrowser.IndexState, error) {
	return withMirror(ctx, call, func(m *mirror.Mirror) ([]registrybrowser.IndexState, error) { return m.States(ctx, "") })
}
