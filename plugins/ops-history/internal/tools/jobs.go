package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/disposable"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/hooks"
	"plugdeck/plugins/ops-history/internal/past"
	"plugdeck/plugins/ops-history/internal/stores"
	"plugdeck/plugins/ops-history/internal/undo"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk"
)

// Snapshot is the job that finishes a rollback which was killed, and reads what hooks had no time for.
func (t *Tools) Snapshot(ctx context.Context, call *sdk.Call) error {
	_, limits, err := stores.Settings(call)
	if err != nil {
		return err
	}
	store, err := t.Stores.Captures(ctx, call)
	if err != nil {
		return err
	}
	engine := undo.Engine{Reader: past.Reader{Store: store}, Limits: limits}
	return errors.Join(engine.Recover(ctx), store.Snapshots(ctx, limits))
}

// Maintain is the job that indexes every project, prunes the captures, and fills the full-text index.
func (t *Tools) Maintain(ctx context.Context, call *sdk.Call) error {
	_, err := within(ctx, t, call, func(v *view) (struct{}, error) {
		// Pruning does not wait on the rest, since it may be what frees the disk.
		indexing := v.refresh(ctx, nil)
		imported, err := v.Index.Imported(ctx)
		pruning := v.Store.Prune(ctx, v.Limits, imported)
		searching := errors.Join(v.Index.MakeSearchable(ctx, nil), v.Index.MakeRecallable(ctx, nil))
		return struct{}{}, errors.Join(indexing, err, pruning, searching, hooks.ForgetNotices(ctx, call))
	})
	return err
}

// Doctor checks both databases, and whether this project's commands are being captured.
func (t *Tools) Doctor(ctx context.Context, call *sdk.Call) ([]sdk.Check, error) {
	store, storeErr := t.Stores.Captures(ctx, call)
	if storeErr == nil {
		storeErr = store.Check(ctx)
	}
	index, indexErr := t.Stores.History(ctx, call)
	if indexErr == nil {
		indexErr = index.Check(ctx)
	}
	checks := []sdk.Check{databaseCheck(capture.FileName, storeErr), databaseCheck(history.FileName, indexErr)}
	options, _, err := stores.Settings(call)
	if err := disposable.Table(options.Generated).Check(); err != nil {
		checks = append(checks, sdk.Check{Status: sdk.CheckFailure, Message: err.Error(), Fix: "Mend it in your configuration."})
	}
	if storeErr != nil || indexErr != nil || err != nil {
		return checks, err
	}
	return within(ctx, t, call, func(v *view) ([]sdk.Check, error) {
		if err := v.refresh(ctx, v.own); err != nil {
			return checks, err
		}
		if v.stuck != nil {
			checks = append(checks, sdk.Check{Status: sdk.CheckFailure, Message: v.stuck.Error(), Fix: "Mend the cause. Every version is kept."})
		}
		last, err := v.Index.LastCommand(ctx, history.Scope{Projects: v.own})
		if last != nil && !last.Watched && options.Capture {
			cause := cmp.Or(strings.TrimPrefix(wording.FirstLine(last.Notes, 300), capture.NotCaptured), "no hook ran for it")
			message := fmt.Sprintf("this project's last command, at %s, was not captured, since %s",
				timestamp(last.Time).Local(), strings.TrimSuffix(cause, "."))
			checks = append(checks, sdk.Check{Status: sdk.CheckWarning, Message: message, Fix: "Mend the cause, and start a new session."})
		}
		return checks, err
	})
}

func databaseCheck(name string, err error) sdk.Check {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return sdk.Check{
			Status: sdk.CheckWarning, Message: "there was no time to read all of " + name, Fix: "Lower max_store_mb, or purge old history.",
		}
	case err != nil:
		fix := "Restore it from a backup, or move it away to start afresh. It was left as it is."
		return sdk.Check{Status: sdk.CheckFailure, Message: fmt.Sprintf("%s cannot be used: %v", name, err), Fix: fix}
	default:
		return sdk.Check{Status: sdk.CheckOK, Message: name + " is sound"}
	}
}
