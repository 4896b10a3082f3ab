package opshistory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/sdk"
	"plugdeck/sdk/project"
)

const (
	snapshotJob = "snapshot"
	indexJob    = "index"
	// maxPayload is the most of a tool's input or response that a capture keeps. The transcript has it all.
	maxPayload = 1 << 20
	// hookMargin is the end of a hook's time, which is left for asking for a job.
	hookMargin = 200 * time.Millisecond
)

func (s *service) sessionStart(ctx context.Context, call *sdk.Call, event sdk.Event) (sdk.HookResult, error) {
	engine, options, err := s.engine(ctx, call, false)
	if err == nil && options.Capture && project.Scannable(call.Project) == nil {
		if _, err = engine.Store.SessionRoot(ctx, event.SessionID, call.Project); err == nil {
			err = call.StartJob(ctx, snapshotJob)
		}
	}
	return tell(ctx, call, event, errors.Join(err, call.StartJob(ctx, indexJob)))
}

// stop has each turn indexed soon, so that it outlives its transcript even if nobody asks for it.
func (s *service) stop(ctx context.Context, call *sdk.Call, _ sdk.Event) (sdk.HookResult, error) {
	return sdk.HookResult{}, call.StartJob(ctx, indexJob)
}

func (s *service) aroundTool(ctx context.Context, call *sdk.Call, event sdk.Event) (sdk.HookResult, error) {
	working := ctx
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		working, cancel = context.WithDeadline(ctx, deadline.Add(-hookMargin))
		defer cancel()
	}
	more, err := s.capture(working, call, event)
	if late := err != nil && working.Err() != nil; more || late {
		err = call.StartJob(ctx, snapshotJob) // the operation's notes say what was missed
	}
	return tell(ctx, call, event, err)
}

// capture records one side of an operation, and reports whether files are left to read.
func (s *service) capture(ctx context.Context, call *sdk.Call, event sdk.Event) (more bool, err error) {
	if event.ToolUseID == "" || project.Scannable(call.Project) != nil {
		return false, nil
	}
	engine, options, err := s.engine(ctx, call, false)
	if err != nil || !options.Capture {
		return false, err
	}
	store, limits := engine.Store, options.limits()
	record, path := newRecord(event)
	if record.Root, err = store.SessionRoot(ctx, event.SessionID, call.Project); err != nil {
		return false, err
	}
	if err := engine.Recover(ctx, record.Root); err != nil {
		call.Log.Warn("an interrupted rollback is not finished", "error", err)
	}
	switch before := event.Name == "PreToolUse"; {
	case event.ToolName == transcript.Bash && before:
		return store.BeforeCommand(ctx, limits, record)
	case event.ToolName == transcript.Bash:
		return store.AfterCommand(ctx, limits, record)
	case path == "":
		return false, nil
	case before:
		return false, store.BeforeEdit(ctx, limits, record, path)
	default:
		return false, store.AfterEdit(ctx, limits, record)
	}
}

// newRecord returns what the event says of its operation, and the file if it is an edit.
func newRecord(event sdk.Event) (record capture.Record, path string) {
	record = capture.Record{
		ID: event.ToolUseID, Session: event.SessionID, Agent: event.AgentID, Tool: event.ToolName, Cwd: event.Cwd,
		Input: string(event.ToolInput), Duration: -1,
	}
	if event.ToolName != transcript.Bash {
		if path = transcript.NewCall(event.ToolName, record.Input, event.Cwd).Subject; len(record.Input) > maxPayload {
			quoted, _ := json.Marshal(path) // a string always encodes
			record.Input = `{"file_path":` + string(quoted) + `}`
		}
	}
	if duration := gjson.GetBytes(event.Raw, "duration_ms"); duration.Type == gjson.Number {
		record.Duration = duration.Int() * 1000
	}
	switch response := event.ToolResponse; {
	case event.Name == "PostToolUseFailure":
		record.Failed, record.Response = true, event.Error
		if event.IsInterrupt {
			record.Response = "[Request interrupted by user]\n" + event.Error
		}
	case len(response) > 0 && response[0] == '{' && (len(response) <= maxPayload || event.ToolName == transcript.Bash):
		record.Response = string(response)
	}
	return record, path
}

// tell lets the user know, once in a session, that their work is not being captured.
func tell(ctx context.Context, call *sdk.Call, event sdk.Event, failure error) (sdk.HookResult, error) {
	if failure == nil {
		return sdk.HookResult{}, nil
	}
	if told, _ := call.Bucket.Get(ctx, "told"); string(told) == event.SessionID {
		return sdk.HookResult{}, failure
	}
	_ = call.Bucket.Put(ctx, "told", []byte(event.SessionID)) // on a full disk the user is told again, which is the lesser evil
	return sdk.HookResult{Notice: fmt.Sprintf("ops-history could not capture, so some changes cannot be undone: %v", failure)}, nil
}

func (s *service) snapshot(ctx context.Context, call *sdk.Call) error {
	engine, options, err := s.engine(ctx, call, false)
	if err != nil || !options.Capture || project.Scannable(call.Project) != nil {
		return err
	}
	if err := engine.Recover(ctx, call.Project); err != nil {
		return err
	}
	return engine.Store.Snapshot(ctx, options.limits(), call.Project)
}

// maintain indexes every project, prunes the captures, and fills the full-text index.
func (s *service) maintain(ctx context.Context, call *sdk.Call) error {
	_, err := within(ctx, s, call, func(v *view) (struct{}, error) {
		// Pruning does not wait on the rest, since it may be what frees the disk.
		indexing := v.refresh(ctx, nil)
		imported, err := v.Index.Imported(ctx)
		return struct{}{}, errors.Join(indexing, err, v.Store.Prune(ctx, v.options.limits(), imported), v.Index.MakeSearchable(ctx, nil))
	})
	return err
}
