package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/stores"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/undo"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/project"
	"plugdeck/sdk/sqlite"
)

// view is the history as one call may see it.
type view struct {
	*undo.Engine
	call    *sdk.Call
	options stores.Options
	// trees are the caller's project and its worktrees, and own adds the worktrees that it once had.
	trees, own []string
	// visible are the projects that the caller may see, or nil for all.
	visible  []string
	warnings []string
	// caller is the session that made this call, once it has been looked for.
	caller *string
	// stuck is why an interrupted rollback could not be finished.
	stuck error
}

func (t *Tools) view(ctx context.Context, call *sdk.Call) (*view, error) {
	options, limits, err := stores.Settings(call)
	if err != nil {
		return nil, err
	}
	v := &view{Engine: &undo.Engine{Limits: limits}, call: call, options: options, trees: project.Worktrees(call.Project)}
	v.FileSize, v.Capturing = limits.FileSize, options.Capture
	if v.Store, err = t.Stores.Captures(ctx, call); err != nil {
		return nil, err
	}
	if v.Index, err = t.Stores.History(ctx, call); err != nil {
		return nil, err
	}
	if _, err := v.Store.Follow(ctx, call.Project); err != nil {
		return nil, err
	}
	former, err := v.Store.FormerWorktrees(ctx, v.trees)
	v.own = slices.Concat(v.trees, former)
	if call.Door == sdk.DoorMCP && !options.AllProjects {
		v.visible = v.own
	}
	if v.stuck = v.Recover(ctx); v.stuck != nil {
		v.warn("%v.", v.stuck)
	}
	return v, err
}

// within runs do with the caller's view.
func within[Out any](ctx context.Context, t *Tools, call *sdk.Call, do func(*view) (Out, error)) (out Out, err error) {
	v, err := t.view(ctx, call)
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

func (v *view) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(v.warnings, warning) {
		v.warnings = append(v.warnings, warning)
	}
}

func (v *view) warning() string {
	return fit.Text(strings.Join(v.warnings, " "), 1500)
}

// refresh brings the history of some projects, or of all, up to date.
func (v *view) refresh(ctx context.Context, projects []string) error {
	renames, err := v.Store.Renames(ctx)
	if err != nil {
		return err
	}
	// A project's earlier transcripts name the paths that it had.
	paths := slices.Clone(projects)
	for _, rename := range renames {
		if slices.Contains(projects, rename.New) {
			paths = append(paths, rename.Old)
		}
	}
	unreadable, err := v.Index.Sync(ctx, paths, func(done, total int) {
		if total >= 50 {
			v.call.Progress(float64(done), float64(total), "Reading transcripts")
		}
	})
	if err != nil {
		return err
	}
	if len(unreadable) > 0 {
		v.warn("These transcripts may not be read: %s.", wording.Some(unreadable))
	}
	if err := errors.Join(v.Index.Rebase(ctx, renames), v.closeCommands(ctx, projects), v.adoptRewrites(ctx)); err != nil {
		return err
	}
	return v.Index.Import(ctx, v.Store)
}

// closeCommands does the work of the second hook where that did not finish, or where the transcript
// shows that a command ended without one, as an interrupted or a refused command does.
func (v *view) closeCommands(ctx context.Context, projects []string) error {
	open, err := v.Store.OpenCommands(ctx)
	if err != nil {
		return err
	}
	for _, command := range open {
		if projects != nil && !slices.Contains(projects, command.Project) {
			continue
		}
		if command.Reported == 0 {
			op, err := v.Index.Find(ctx, history.Scope{}, command.ID)
			if err != nil {
				return err
			} else if op == nil || op.Status == transcript.Unknown {
				continue
			}
			command.Reported = max(op.Ended, command.Started)
			command.Refused = op.Status == transcript.Refused
		}
		if _, err := v.Store.AfterCommand(ctx, v.Limits, command); err != nil {
			v.warn("What %s changed could not be captured: %v.", command.ID, err)
		}
	}
	return nil
}

// adoptRewrites gives edits what other hooks did to their files before the client recorded their results.
func (v *view) adoptRewrites(ctx context.Context) error {
	rewrites, err := v.Store.Rewrites(ctx, v.Limits)
	for i := 0; i < len(rewrites) && err == nil; i++ {
		var edit *history.Operation
		const recordedPrecision = 1000
		if edit, err = v.Index.Find(ctx, history.Scope{}, rewrites[i].Edit); edit != nil && rewrites[i].Changed < edit.Ended+recordedPrecision {
			err = v.Store.Adopt(ctx, rewrites[i])
		}
	}
	return err
}

// warnUncaptured says so if the last command of a part of the history was not captured.
func (v *view) warnUncaptured(ctx context.Context, scope history.Scope) error {
	if scope.Projects == nil && scope.Session == "" || !v.options.Capture {
		return nil
	}
	last, err := v.Index.LastCommand(ctx, scope)
	if last != nil && !last.Watched {
		v.warn("The last command here was not captured, so what it changed cannot be undone. `plugdeck doctor` says whether later ones will be.")
	}
	return err
}

// lookUp runs a query in the caller's project and then, if it finds nothing or finds
// it in another project, again after reading what else the caller may see.
func lookUp[T any](ctx context.Context, v *view, query func() ([]T, error), projectOf func(T) string) ([]T, error) {
	if err := v.refresh(ctx, v.own); err != nil {
		return nil, err
	}
	found, err := query()
	if err != nil || v.visible != nil {
		return found, err
	}
	var projects []string
	if len(found) > 0 {
		if projects = []string{projectOf(found[0])}; slices.Contains(v.own, projects[0]) {
			return found, nil
		}
	}
	if err := v.refresh(ctx, projects); err != nil {
		return nil, err
	}
	return query()
}

// find returns the loaded operation with an id, in any session that the caller may see.
func (v *view) find(ctx context.Context, id string) (*history.Operation, error) {
	if id = strings.TrimSpace(id); id == "" {
		return nil, errors.New("id is blank: give one from listFileChanges or listBashHistory")
	}
	if isPrompt(id) {
		return nil, fmt.Errorf("%s is a prompt, not an operation: %s shows what it changed", id, v.called("showChanges", "diff "+id))
	}
	query := func() ([]history.Operation, error) {
		return v.Index.FindShortened(ctx, history.Scope{Projects: v.visible}, id)
	}
	found, err := lookUp(ctx, v, query, func(op history.Operation) string { return op.Project })
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, fmt.Errorf("no operation has the id %q%s: %s and %s give the ids",
			id, v.here(), v.called("listFileChanges", "changes"), v.called("listBashHistory", "commands"))
	case len(found) > 1:
		return nil, fmt.Errorf("more than one operation's id starts with %q: give more of it", id)
	}
	return &found[0], v.Index.Load(ctx, &found[0])
}

// called returns what the caller knows a tool by: its name, or its command.
func (v *view) called(tool, command string) string {
	if v.call.Door == sdk.DoorMCP {
		return tool
	}
	return "`plugdeck ops-history " + command + "`"
}

// owns reports whether a path is in the caller's project.
func (v *view) owns(path string) bool {
	return capture.Holder(v.own, path) != ""
}

func (v *view) here() string {
	if v.visible != nil {
		return " in this project"
	}
	return ""
}
