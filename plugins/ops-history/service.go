package opshistory

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/past"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/undo"
	"plugdeck/sdk"
	"plugdeck/sdk/project"
	"plugdeck/sdk/sqlite"
)

// service holds the two databases, each opened when it is first needed.
type service struct {
	mu    sync.Mutex
	store *capture.Store
	index *history.Index
}

// engine opens the captures, and the history too unless it is for a hook.
func (s *service) engine(ctx context.Context, call *sdk.Call, withHistory bool) (*undo.Engine, Options, error) {
	options, err := sdk.Options[Options](call)
	if err != nil {
		return nil, options, err
	}
	dir, err := call.DataDir()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && s.store == nil {
		s.store, err = capture.Open(ctx, dir)
	}
	if err == nil && s.index == nil && withHistory {
		s.index, err = history.Open(ctx, dir)
	}
	return &undo.Engine{Reader: past.Reader{Index: s.index, Store: s.store, FileSize: options.limits().FileSize}}, options, err
}

func (s *service) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.store != nil {
		_ = s.store.Close() // every commit is already on disk
	}
	if s.index != nil {
		_ = s.index.Close()
	}
}

// view is the history as one call may see it.
type view struct {
	*undo.Engine
	call    *sdk.Call
	options Options
	// own are the caller's project and its worktrees.
	own []string
	// visible are the projects that the caller may see, or nil for all.
	visible  []string
	warnings []string
	// stuck is why an interrupted rollback could not be finished.
	stuck error
}

func (s *service) view(ctx context.Context, call *sdk.Call) (*view, error) {
	engine, options, err := s.engine(ctx, call, true)
	if err != nil {
		return nil, err
	}
	v := &view{Engine: engine, call: call, options: options, own: project.Worktrees(call.Project)}
	if call.Door == sdk.DoorMCP && !options.AllProjects {
		v.visible = v.own
	}
	if v.stuck = engine.Recover(ctx, ""); v.stuck != nil {
		v.warn("%v.", v.stuck)
	}
	return v, nil
}

// within runs do with the caller's view.
func within[Out any](ctx context.Context, s *service, call *sdk.Call, do func(*view) (Out, error)) (out Out, err error) {
	v, err := s.view(ctx, call)
	if err != nil {
		return out, err
	}
	if out, err = do(v); sqlite.Damaged(err) {
		dir, _ := call.DataDir() // it has just been used
		err = fmt.Errorf("%s or %s in %s is damaged and was left as it is: restore it from a backup, or move it away to start afresh: %w",
			history.FileName, capture.FileName, dir, err)
	}
	return out, err
}

func tool[In, Out any](s *service, method func(*view, context.Context, In) (Out, error)) sdk.Handler {
	return sdk.Func(func(ctx context.Context, call *sdk.Call, in In) (Out, error) {
		return within(ctx, s, call, func(v *view) (Out, error) { return method(v, ctx, in) })
	})
}

func (v *view) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(v.warnings, warning) {
		v.warnings = append(v.warnings, warning)
	}
}

func (v *view) warning() string {
	return sdk.Clip(strings.Join(v.warnings, " "), 1500)
}

// refresh brings the history of some projects, or of all, up to date.
func (v *view) refresh(ctx context.Context, projects []string) error {
	unreadable, err := v.Index.Sync(ctx, projects, func(done, total int) {
		if total >= 50 {
			v.call.Progress(float64(done), float64(total), "Reading transcripts")
		}
	})
	if err != nil {
		return err
	}
	if len(unreadable) > 0 {
		v.warn("These transcripts may not be read: %s.", capture.Some(unreadable))
	}
	if err := v.closeCommands(ctx, projects); err != nil {
		return err
	}
	return v.Index.Import(ctx, v.Store)
}

// closeCommands does the work of the second hook for commands that the transcript
// shows to have ended without one, as an interrupted or a refused command does.
func (v *view) closeCommands(ctx context.Context, projects []string) error {
	open, err := v.Store.OpenCommands(ctx)
	if err != nil {
		return err
	}
	for _, command := range open {
		op, err := v.Index.Find(ctx, history.Scope{Projects: projects}, command.ID)
		switch {
		case op == nil || op.Status == transcript.Unknown:
		case op.Status == transcript.Refused:
			err = v.Store.Discard(ctx, command.ID)
		default:
			command.Reported = max(op.Ended, command.Started)
			if _, err := v.Store.AfterCommand(ctx, v.options.limits(), command); err != nil {
				v.warn("What %s changed could not be captured: %v.", command.ID, err)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// search runs a lookup in the caller's project and then, if it finds nothing or
// finds it in another project, after reading what else the caller may see.
// lookup returns the project of what it found.
func (v *view) search(ctx context.Context, lookup func() (project string, found bool, err error)) error {
	if err := v.refresh(ctx, v.own); err != nil {
		return err
	}
	where, found, err := lookup()
	switch {
	case err != nil, v.visible != nil, found && slices.Contains(v.own, where):
		return err
	case found:
		err = v.refresh(ctx, []string{where})
	default:
		err = v.refresh(ctx, nil)
	}
	if err == nil {
		_, _, err = lookup()
	}
	return err
}

// find returns the loaded operation with an id, in any session that the caller may see.
func (v *view) find(ctx context.Context, id string) (op *history.Operation, err error) {
	if id = strings.TrimSpace(id); id == "" {
		return nil, fmt.Errorf("id is blank: give one from listFileChanges or listBashHistory")
	}
	if err := v.search(ctx, func() (string, bool, error) {
		if op, err = v.Index.Find(ctx, history.Scope{Projects: v.visible}, id); op == nil {
			return "", false, err
		}
		return op.Project, true, nil
	}); err != nil {
		return nil, err
	}
	if op == nil {
		return nil, fmt.Errorf("no operation has the id %q%s: listFileChanges and listBashHistory give the ids", id, v.here())
	}
	return op, v.Index.Load(ctx, op)
}

func (v *view) here() string {
	if v.visible != nil {
		return " in this project"
	}
	return ""
}
