package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/capture"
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
	// prompt is set if it takes back one prompt.
	prompt *history.Prompt
	// title says in words what it takes back.
	title string
	// earlier, if set, is the change before one that undo cannot take back.
	earlier *history.Operation
	// stepsPast says that the user may have meant a later change, which is already as it was.
	stepsPast bool
}

func (v *view) rollbackOperations(ctx context.Context, in ops.RollbackInput) (out ops.Rollback, err error) {
	defer capture.CollectOften()()
	offset, err := decodeOffset(in.Cursor)
	if err != nil {
		return out, err
	}
	r, err := v.plan(ctx, in.Target)
	if err != nil {
		return out, err
	}
	detail := fullDiffs
	if v.bounded() && in.Apply {
		detail = fewFiles
	} else if v.bounded() && !in.Diffs {
		detail = shortDiffs
	}
	if out, err = v.preview(ctx, r, offset, detail); err != nil || !in.Apply {
		return out, err
	}
	return v.apply(ctx, r, out, in.Force)
}

func (v *view) undoOperations(ctx context.Context, in ops.UndoInput) (out ops.Rollback, err error) {
	defer capture.CollectOften()()
	plan := v.plan
	switch named := in.ID+in.Since+in.Prompt != ""; {
	case in.Pick && named:
		return out, errors.New("--pick does not go with an id, --prompt or --since: leave one out")
	case in.Pick:
		if in.Prompt, err = v.pick(ctx, in.Target); err != nil {
			return out, err
		}
	case !named:
		plan = v.planLast
	}
	r, err := plan(ctx, in.Target)
	if err != nil {
		return out, err
	}
	return v.askAndApply(ctx, r)
}

func (v *view) redoOperations(ctx context.Context, in ops.RedoInput) (ops.Rollback, error) {
	r, err := v.planRedo(ctx, in)
	if err != nil {
		return ops.Rollback{}, err
	}
	return v.askAndApply(ctx, r)
}

func (v *view) askAndApply(ctx context.Context, r *rollback) (ops.Rollback, error) {
	out, err := v.preview(ctx, r, 0, fullDiffs)
	if err != nil {
		return out, err
	}
	return v.apply(ctx, r, out, true)
}

const alreadyAsItWas = "Everything is already as it was, or has been deleted since."

var errNoMatch = errors.New("leave it out to see the files that did")

func (v *view) plan(ctx context.Context, in ops.Target) (*rollback, error) {
	if len(slices.DeleteFunc([]string{in.ID, in.Prompt, in.Since}, func(given string) bool { return given == "" })) != 1 {
		return nil, errors.New("give either id, for one operation, prompt, for all that a prompt did, " +
			"or since, for an operation, a prompt or a time and all that followed")
	}
	if isPrompt(in.ID) {
		in.ID, in.Prompt = "", in.ID
	}
	if in.Prompt != "" {
		return v.planPrompt(ctx, in)
	}
	if in.ID != "" {
		op, err := v.find(ctx, in.ID)
		if err != nil {
			return nil, err
		}
		return v.planOne(ctx, op, in)
	}
	r := new(rollback)
	operations, err := v.since(ctx, in.Since, in.Session, r)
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
		return nil, fmt.Errorf("no file that matches %q is known to have changed in %s: %w",
			in.FilePath, wording.Plural(len(operations), "operation"), errNoMatch)
	}
	if r.title, err = v.titleOf(ctx, r); err != nil {
		return nil, err
	}
	return r, v.warnUncaptured(ctx, history.Scope{Session: r.session, Projects: v.visible})
}

// since returns an operation, a prompt or a time with all that followed in its session, and describes them in r.
func (v *view) since(ctx context.Context, since, session string, r *rollback) ([]history.Operation, error) {
	scope, first, err := v.start(ctx, strings.TrimSpace(since), session)
	if err != nil {
		return nil, err
	}
	operations, err := v.Index.Since(ctx, scope, first.At, first.N)
	if err != nil {
		return nil, err
	}
	if len(operations) == 0 {
		return nil, fmt.Errorf("the session %s has no edit or command since %s", scope.Session, since)
	}
	r.session, r.subject = scope.Session, subjectSince+first.ID
	if first.ID == "" {
		r.subject += string(timestamp(max(first.At, scope.From)))
	}
	others, err := v.Index.OtherSessions(ctx, scope, operations[0].Project, max(first.At, scope.From))
	if len(others) > 0 {
		v.warn("This covers only the session %s. What other sessions have changed since is left out: %s.", r.session, wording.Some(others))
	}
	return operations, err
}

// start reads a since argument. For a prompt or a time, first is no real operation.
func (v *view) start(ctx context.Context, since, session string) (scope history.Scope, first *history.Operation, err error) {
	first = new(history.Operation)
	from, _, timeErr := parseTime("since", since, time.Now())
	first.At = from
	if timeErr == nil && from != 0 {
		scope, _, err = v.scope(ctx, ops.Where{Scope: ops.ScopeSession, Session: session})
		return scope, first, err
	}
	if !isPrompt(since) {
		if first, err = v.find(ctx, since); err == nil {
			scope, err = v.sessionOf(ctx, first, session)
		} else if since != "" && '0' <= since[0] && since[0] <= '9' {
			err = timeErr
		}
		return scope, first, err
	}
	p, err := v.prompt(ctx, since, session)
	if err != nil {
		return scope, nil, err
	}
	// Of the sessions that a fork has left with the prompt, the one that went on last counts.
	if session == "" {
		p.Session, err = v.Index.LatestWith(ctx, p)
	}
	return history.Scope{Session: p.Session, Projects: v.visible, From: p.Time}, first, err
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
		out.Notes = append(out.Notes, alreadyAsItWas)
		return out, nil
	case r.Blocked() || !r.Writes():
		return out, v.refusal(r, out.Notes)
	case ask || r.stepsPast || len(out.Outside) > 0:
		if err := v.call.Confirm(ctx, question(r, out, v.call.Door == sdk.DoorCommand)); err != nil {
			return out, err
		}
	}
	if out.RollbackID, err = v.Apply(ctx, r.Plan, r.session, r.subject); err != nil {
		return out, err
	}
	if out.Next != "" && !v.bounded() {
		out.Notes = append(out.Notes, "Not every file is listed: `plugdeck ops-history show "+out.RollbackID+"` has the rest.")
	}
	out.Applied, out.Next = true, ""
	return out, nil
}
