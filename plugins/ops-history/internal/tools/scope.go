package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/sdk"
	"plugdeck/sdk/project"
)

const (
	// SessionVariable names the session that a server was started in.
	SessionVariable = "CLAUDE_CODE_SESSION_ID"
	// ownCallWait is how long the client may take to write down the call that is being served.
	ownCallWait = 1500 * time.Millisecond
	// ownCommandAge is how long ago the agent may have asked to run the command that is being served.
	ownCommandAge = 10 * time.Minute
)

// scope resolves where, and brings that part of the history up to date. Left
// empty, it is the caller's session if that can be found, and else the project.
func (v *view) scope(ctx context.Context, where ops.Where) (scope history.Scope, listing ops.Listing, err error) {
	scope, listing.Scope = history.Scope{Projects: v.own}, ops.ScopeProject
	switch named := strings.TrimSpace(where.Session); {
	case named != "" && where.Scope != "" && where.Scope != ops.ScopeSession:
		return scope, listing, fmt.Errorf("session and scope %q do not go together: leave one out", where.Scope)
	case named != "":
		var session history.Session
		session, err = v.session(ctx, named)
		scope.Session = session.ID
	case where.Scope == ops.ScopeAll && v.visible == nil:
		scope.Projects, listing.Scope = nil, ops.ScopeAll
		err = v.refresh(ctx, nil)
	case where.Scope == ops.ScopeAll:
		v.warn("Only this project is shown. Others need `plugins.ops-history.options.all_projects: true` in the user's configuration.")
		err = v.refresh(ctx, v.own)
	case where.Scope == ops.ScopeProject:
		err = v.refresh(ctx, v.own)
	default:
		if scope.Session, err = v.callerSession(ctx); err == nil && scope.Session == "" && where.Scope == ops.ScopeSession {
			scope.Session, err = v.likelySession(ctx)
		}
	}
	if scope.Session != "" {
		scope.Projects = v.visible
		listing.Scope = ops.ScopeSession
		listing.Session = scope.Session
	}
	if err == nil {
		listing.DamagedLines, err = v.Index.Damage(ctx, scope)
		err = errors.Join(err, v.warnUncaptured(ctx, scope))
	}
	return scope, listing, err
}

// orProject makes the project the default, in the place of the caller's session.
func orProject(where ops.Where) ops.Where {
	return cmp.Or(where, ops.Where{Scope: ops.ScopeProject})
}

// nearest narrows a project's scope to the caller's worktree, if sessions began there. That is where "the last" is meant.
func (v *view) nearest(ctx context.Context, scope history.Scope) history.Scope {
	here := []string{v.call.Project}
	if len(scope.Projects) < 2 || scope.Session != "" {
		return scope
	}
	if sessions, _ := v.Index.FindSessions(ctx, here, ""); len(sessions) > 0 { // The next query meets the same error.
		scope.Worktree = v.call.Project
	}
	return scope
}

// session returns the session with an id, or with the only id that starts so.
func (v *view) session(ctx context.Context, prefix string) (history.Session, error) {
	query := func() ([]history.Session, error) { return v.Index.FindSessions(ctx, v.visible, prefix) }
	found, err := lookUp(ctx, v, query, func(s history.Session) string { return s.Project })
	switch {
	case err != nil:
		return history.Session{}, err
	case len(found) == 0:
		return history.Session{}, fmt.Errorf("no session has the id %q%s: listSessions gives the ids", prefix, v.here())
	case len(found) > 1:
		return history.Session{}, fmt.Errorf("more than one session's id starts with %q: give more of it", prefix)
	}
	return found[0], nil
}

// callerSession refreshes the project and returns the session that made this
// call, or "". It is looked for every time, since /clear changes it under a
// running server.
func (v *view) callerSession(ctx context.Context) (session string, err error) {
	if v.caller == nil {
		session, err = v.findCaller(ctx)
		v.caller = &session
	}
	return *v.caller, err
}

func (v *view) findCaller(ctx context.Context) (string, error) {
	id := v.toolUseID()
	for deadline := time.Now().Add(ownCallWait); ; {
		if err := v.refresh(ctx, v.own); err != nil || id == "" {
			return "", err
		}
		op, err := v.Index.Find(ctx, history.Scope{Projects: v.visible}, id)
		if op != nil {
			return op.Session, nil
		}
		if err != nil || time.Now().After(deadline) {
			return "", err
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// toolUseID returns the client's id of the call that is being served, or "".
func (v *view) toolUseID() string {
	var meta struct {
		ToolUseID string `json:"claudecode/toolUseId"`
	}
	_ = json.Unmarshal(v.call.Meta, &meta) // Other clients send none.
	return meta.ToolUseID
}

// ownCall returns the agent's operation that is being served, or an empty one: the
// call of a tool, or a command that has just begun and runs plugdeck.
func (v *view) ownCall(ctx context.Context) (*history.Operation, error) {
	if _, err := v.callerSession(ctx); err != nil {
		return nil, err
	}
	own, err := v.Index.Find(ctx, history.Scope{Projects: v.visible}, v.toolUseID())
	if own != nil || err != nil || v.call.Door != sdk.DoorCommand {
		return cmp.Or(own, new(history.Operation)), err
	}
	running, err := v.Index.Running(ctx, history.Scope{Projects: v.own}, time.Now().Add(-ownCommandAge).UnixMicro())
	if i := slices.IndexFunc(running, func(op history.Operation) bool { return strings.Contains(op.Subject, "plugdeck") }); i >= 0 {
		return &running[i], nil
	}
	return new(history.Operation), err
}

// during narrows a scope to the period from since up to and including until. Either may be empty.
func during(scope history.Scope, since, until string) (_ history.Scope, err error) {
	if scope.From, scope.Until, err = parsePeriod(since, until); scope.Until != 0 {
		scope.Until++
	}
	return scope, err
}

// likelySession is for a caller that wants a session and cannot be found in one.
func (v *view) likelySession(ctx context.Context) (string, error) {
	for _, id := range []string{os.Getenv(SessionVariable), ""} {
		if found, err := v.Index.FindSessions(ctx, v.own, id); err != nil {
			return "", err
		} else if len(found) > 0 {
			return found[0].ID, nil
		}
	}
	return "", errors.New("this project has no session yet: leave the scope out, or name a session from listSessions")
}

// pattern reads a filePath argument.
func (v *view) pattern(text string) (history.Pattern, error) {
	if text == "" {
		return history.Pattern{}, nil
	}
	if strings.TrimSpace(text) == "" {
		return history.Pattern{}, errors.New("filePath is blank: give a path or a glob, or leave it out")
	}
	return history.Pattern{Text: text, Absolute: v.absolute(text)}, nil
}

// absolute resolves a path as the caller means it: a person from where they
// stand, and a model from there or else from the project's root.
func (v *view) absolute(path string) string {
	if !filepath.IsAbs(path) {
		near := filepath.Join(v.call.Dir, path)
		if _, err := os.Lstat(near); err != nil && v.call.Door != sdk.DoorCommand {
			near = filepath.Join(v.call.Project, path)
		}
		path = near
	}
	path = filepath.Clean(path)
	return filepath.Join(project.Resolve(filepath.Dir(path)), filepath.Base(path))
}
