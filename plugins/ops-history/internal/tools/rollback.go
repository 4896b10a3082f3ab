package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/undo"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk"
	"plugdeck/sdk/project"
)

// rollback is a plan with what it is recorded as.
type rollback struct {
	*undo.Plan
	session, subject string
	// earlier, if set, is the change before one that undo cannot take back.
	earlier *history.Operation
}

func (v *view) rollbackOperations(ctx context.Context, in ops.RollbackInput) (out ops.Rollback, err error) {
	offset, err := decodeOffset(in.Cursor)
	if err != nil {
		return out, err
	}
	r, err := v.plan(ctx, in.Target)
	if err != nil {
		return out, err
	}
	if out, err = v.preview(ctx, r, offset); err != nil || !in.Apply {
		return out, err
	}
	return v.apply(ctx, r, out, in.Force)
}

func (v *view) undoOperations(ctx context.Context, in ops.Target) (out ops.Rollback, err error) {
	plan := v.plan
	if in.ID == "" && in.Since == "" {
		plan = v.planLast
	}
	r, err := plan(ctx, in)
	if err != nil {
		return out, err
	}
	if out, err = v.preview(ctx, r, 0); err != nil {
		return out, err
	}
	return v.apply(ctx, r, out, true)
}

var errNoMatch = errors.New("listFileChanges shows those that did")

func (v *view) plan(ctx context.Context, in ops.Target) (*rollback, error) {
	r := new(rollback)
	operations, err := v.selected(ctx, in, r)
	if err != nil {
		return nil, err
	}
	return v.planOperations(ctx, in, r, operations)
}

// planOperations gives r its plan.
func (v *view) planOperations(ctx context.Context, in ops.Target, r *rollback, operations []history.Operation) (_ *rollback, err error) {
	if v.stuck != nil {
		return nil, v.stuck
	}
	request := undo.Request{Operations: operations, Roots: v.trees, Force: in.Force, FilesOnly: only(in) == filesOnly}
	if request.Pattern, err = v.pattern(in.FilePath); err != nil {
		return nil, err
	}
	if only(in) != "" {
		r.subject += subjectOnly + only(in)
	}
	// To a model every other project is outside, whatever it may see.
	root := operations[0].Project
	if !v.bounded() && !slices.Contains(v.own, root) {
		request.Roots = project.Worktrees(root)
	}
	if slices.Contains(request.Roots, root) {
		request.Roots = append([]string{root}, request.Roots...)
	}
	if r.Plan, err = v.Plan(ctx, request); err != nil {
		return nil, err
	}
	if len(r.Files) == 0 && in.FilePath != "" {
		return nil, fmt.Errorf("no file that matches %q is known to have changed in %s: %w", in.FilePath, wording.Plural(len(operations), "operation"), errNoMatch)
	}
	return r, v.warnUncaptured(ctx, history.Scope{Session: r.session, Projects: v.visible})
}

// selected returns the operations to take back, and describes them in r.
func (v *view) selected(ctx context.Context, in ops.Target, r *rollback) (operations []history.Operation, err error) {
	if (in.ID == "") == (in.Since == "") {
		return nil, errors.New("give either id, for one operation, or since, for an operation or a time and all that followed")
	}
	if in.ID != "" {
		op, err := v.find(ctx, in.ID)
		if err != nil {
			return nil, err
		}
		r.session, r.subject = op.Session, subjectOf+op.ID
		return []history.Operation{*op}, nil
	}
	var scope history.Scope
	from, _, timeErr := parseTime("since", in.Since, time.Now())
	first := &history.Operation{}
	if first.At, r.subject = from, subjectSince+string(timestamp(from)); timeErr == nil && from != 0 {
		scope, _, err = v.scope(ctx, ops.Where{Scope: ops.ScopeSession, Session: in.Session})
	} else if first, err = v.find(ctx, in.Since); err == nil {
		r.subject = subjectSince + first.ID
		scope, err = v.sessionOf(ctx, first, in.Session)
	} else if since := strings.TrimSpace(in.Since); since != "" && '0' <= since[0] && since[0] <= '9' {
		err = timeErr
	}
	if err != nil {
		return nil, err
	}
	if operations, err = v.Index.Since(ctx, scope, first.At, first.N); err != nil {
		return nil, err
	}
	if len(operations) == 0 {
		return nil, fmt.Errorf("the session %s has no edit or command since %s", scope.Session, in.Since)
	}
	r.session = scope.Session
	return operations, nil
}

// sessionOf returns the session to go on in from op. After a fork it is in
// several: the named one or the caller's counts, if it is among them.
func (v *view) sessionOf(ctx context.Context, op *history.Operation, named string) (history.Scope, error) {
	if op.Session == "" {
		return history.Scope{}, fmt.Errorf("%s belongs to no session: give it as id", op.ID)
	}
	own := history.Scope{Session: op.Session, Projects: v.visible}
	if repeated, err := v.Index.Repeated(ctx, op); err != nil || !repeated && named == "" {
		return own, err
	}
	scope, _, err := v.scope(ctx, ops.Where{Session: named})
	if err != nil || scope.Session == "" {
		return own, err
	}
	member, err := v.Index.Find(ctx, scope, op.ID)
	switch {
	case member != nil || err != nil:
		return scope, err
	case named != "":
		return own, fmt.Errorf("%s is not in the session %s: leave session out", op.ID, named)
	default:
		return own, nil
	}
}

func (v *view) apply(ctx context.Context, r *rollback, out ops.Rollback, ask bool) (_ ops.Rollback, err error) {
	switch {
	case r.AsItWas():
		out.Notes = append(out.Notes, "Everything is already as it was.")
		return out, nil
	case r.Blocked() || !r.Writes():
		return out, refusal(r, out.Notes)
	case ask || len(out.Outside) > 0:
		if err := v.call.Confirm(ctx, question(r, out, v.call.Door == sdk.DoorCommand)); err != nil {
			return out, err
		}
	}
	if out.RollbackID, err = v.Apply(ctx, r.Plan, r.session, r.subject); err != nil {
		return out, err
	}
	if out.Next != "" {
		out.Notes = append(out.Notes, "Not every file is listed: showOperationDiff with the rollbackId has the rest.")
	}
	out.Applied, out.Next = true, ""
	return out, nil
}
