// Package hooks captures around the agent's edits and commands, and asks before a
// command destroys what could not be kept.
package hooks

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/tidwall/gjson"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/shell"
	"plugdeck/plugins/ops-history/internal/stores"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/sdk"
	"plugdeck/sdk/project"
)

// The jobs that hooks ask for.
const (
	// SnapshotJob finishes a rollback that was killed, and reads what hooks had no time for.
	SnapshotJob = "snapshot"
	// IndexJob reads the transcripts and prunes the captures.
	IndexJob = "index"
)

const (
	// Changing matches the tools that change files.
	Changing = "Bash|Monitor|Write|Edit|MultiEdit|NotebookEdit"
	// maxPayload is the most of a tool's input or response that a capture keeps. The transcript has it all.
	maxPayload = 1 << 20
	// margin is the end of a hook's time, which is left for telling the user and asking for a job.
	margin = 350 * time.Millisecond
)

// Hooks has the handlers of Claude Code's events.
type Hooks struct {
	Stores *stores.Stores
}

// SessionStart has the project's first snapshot taken, and the transcripts read.
func (h *Hooks) SessionStart(ctx context.Context, call *sdk.Call, event sdk.Event) (sdk.HookResult, error) {
	options, _, err := stores.Settings(call)
	if err == nil && options.Capture && project.Scannable(call.Project) == nil {
		err = h.requestSnapshot(ctx, call, event.SessionID)
	}
	return tell(ctx, call, event.SessionID, failed(errors.Join(err, call.StartJob(ctx, IndexJob)))), nil
}

func (h *Hooks) requestSnapshot(ctx context.Context, call *sdk.Call, session string) error {
	store, err := h.Stores.Captures(ctx, call)
	if err != nil {
		return err
	}
	root, err := store.SessionProject(ctx, session, call.Project)
	if err != nil || project.Scannable(root) != nil {
		return err
	}
	return errors.Join(store.RequestSnapshot(ctx, root), call.StartJob(ctx, SnapshotJob))
}

// Stop has each turn indexed soon, so that it outlives its transcript even if nobody asks for it.
func (h *Hooks) Stop(ctx context.Context, call *sdk.Call, event sdk.Event) (sdk.HookResult, error) {
	options, limits, err := stores.Settings(call)
	if err == nil && options.Capture {
		err = h.endTurn(ctx, call, limits, event.SessionID)
	}
	return tell(ctx, call, event.SessionID, failed(errors.Join(err, call.StartJob(ctx, IndexJob)))), nil
}

// endTurn looks at the last edit's file, and has a project that is watched scanned for what events have missed.
func (h *Hooks) endTurn(ctx context.Context, call *sdk.Call, limits capture.Limits, session string) error {
	store, err := h.Stores.Captures(ctx, call)
	if err != nil {
		return err
	}
	if err := store.NoteRewrite(ctx, limits, session, ""); err != nil || !store.Watching(call.Project) {
		return err
	}
	return errors.Join(store.RequestSnapshot(ctx, call.Project), call.StartJob(ctx, SnapshotJob))
}

// outcome is what came of capturing one side of an operation.
type outcome struct {
	capture.Coverage
	// needsJob says that the snapshot job has work to do.
	needsJob bool
	err      error
}

// AroundTool records one side of an edit or a command.
func (h *Hooks) AroundTool(ctx context.Context, call *sdk.Call, event sdk.Event) (sdk.HookResult, error) {
	options, limits, err := stores.Settings(call)
	if err != nil || !options.Capture || event.ToolUseID == "" {
		return sdk.HookResult{}, err
	}
	deadline, ok := ctx.Deadline()
	if !ok {
		deadline = time.Now().Add(time.Minute)
	}
	working, cancel := context.WithDeadline(ctx, deadline.Add(-margin))
	defer cancel()
	record, path := newRecord(event)
	var command *shell.Command
	if record.Tool == transcript.Bash && event.Name == "PreToolUse" {
		command = shell.Resolve(working, record.Script(), project.Resolve(event.Cwd), limits.Generated)
	}

	// The user has to be asked in time even if the store hangs.
	finished := make(chan outcome, 1)
	go func() { finished <- h.capture(working, call, limits, event, record, path, command) }()
	var got outcome
	select {
	case got = <-finished:
	case <-time.After(time.Until(deadline) - margin/2):
		got.err = context.DeadlineExceeded
	}
	late := got.err != nil && working.Err() != nil
	if got.err != nil && command != nil && !got.Checked {
		got.Unkept = capture.AtRisk(limits, call.Project, command, got.err)
	}
	if got.needsJob || got.Unfinished || late {
		got.err = errors.Join(got.err, call.StartJob(ctx, SnapshotJob))
	}
	result := tell(ctx, call, event.SessionID, notices(got, limits, late)...)
	if options.Guard && len(got.Unkept) > 0 {
		result.Decision, result.Reason = sdk.Ask, question(got.Unkept, call.Project)
	}
	return result, nil
}

func (h *Hooks) capture(
	ctx context.Context, call *sdk.Call, limits capture.Limits, event sdk.Event, record capture.Record, path string, command *shell.Command,
) (got outcome) {
	store, err := h.Stores.Captures(ctx, call)
	if err == nil {
		record.Project, err = store.SessionProject(ctx, event.SessionID, call.Project)
	}
	if err == nil {
		got.needsJob, err = store.HasUnfinished(ctx)
	}
	before := event.Name == "PreToolUse"
	if err == nil && before {
		err = store.NoteRewrite(ctx, limits, record.Session, record.Agent)
	}
	switch {
	case err != nil:
	case command != nil:
		got.Coverage, err = store.BeforeCommand(ctx, limits, record, command)
	case record.Tool == transcript.Bash:
		var more bool
		more, err = store.AfterCommand(ctx, limits, record)
		got.needsJob = got.needsJob || more
	case path != "" && before:
		err = store.BeforeEdit(ctx, limits, record, path)
	case path != "":
		err = store.AfterEdit(ctx, limits, record)
	}
	got.err = err
	return got
}

// newRecord returns what the event says of its operation, and the file if it is an edit.
func newRecord(event sdk.Event) (record capture.Record, path string) {
	call := transcript.NewCall(event.ToolName, string(event.ToolInput), event.Cwd)
	record = capture.Record{
		ID: event.ToolUseID, Session: event.SessionID, Agent: event.AgentID, Tool: call.Tool, Cwd: event.Cwd, Input: call.Input, Duration: -1,
	}
	if transcript.Edits(call.Tool) {
		path = call.Subject
		if len(record.Input) > maxPayload {
			quoted, _ := json.Marshal(path) // A string always encodes.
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
	case len(response) > 0 && response[0] == '{' && (len(response) <= maxPayload || call.Tool == transcript.Bash):
		record.Response = string(response)
	}
	return record, path
}
