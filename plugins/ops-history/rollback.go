package opshistory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/undo"
	"plugdeck/sdk"
	"plugdeck/sdk/project"
)

// Target says what to take back.
type Target struct {
	ID       string `json:"id,omitempty" jsonschema:"That one operation"`
	Since    string `json:"since,omitempty" jsonschema:"An operation id, an ISO time or an age such as 30m: that and all that followed in its session"`
	Session  string `json:"session,omitempty" jsonschema:"For a time; default: the current session"`
	FilePath string `json:"filePath,omitempty" jsonschema:"Only this file, folder or glob"`
	Force    bool   `json:"force,omitempty" jsonschema:"Overwrite later changes and skip what cannot be restored; asks the user"`
}

// RollbackInput is the input of rollbackOperations.
type RollbackInput struct {
	Target
	Apply  bool   `json:"apply,omitempty"`
	Cursor string `json:"cursor,omitempty"`
}

// Rollback is the result of rollbackOperations and undoOperations.
type Rollback struct {
	Applied bool `json:"applied"`
	// RollbackID is the id of the rollback as an operation, once it is applied.
	RollbackID string `json:"rollbackId,omitempty"`
	// Blocked says that it cannot be applied. Reason, or else a file's, says why.
	Blocked bool   `json:"blocked"`
	Reason  string `json:"reason,omitempty"`
	Session string `json:"session,omitempty"`
	// OperationCount is how many edits and commands it takes back.
	OperationCount int `json:"operationCount"`
	// Files is a page of FileCount, those that block it first.
	Files     []RollbackFile `json:"files"`
	FileCount int            `json:"fileCount"`
	// Notes say what was not covered.
	Notes []string `json:"notes"`
	Next  string   `json:"next,omitempty"`
	root  string
}

// RollbackFile is what a rollback does to one file.
type RollbackFile struct {
	// FilePath ends in a slash for a folder.
	FilePath string `json:"filePath"`
	// Action is restore, create, delete, move, unchanged, skip or blocked.
	Action string `json:"action"`
	// From is where a move starts.
	From     string `json:"from,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Evidence string `json:"evidence"`
	// Diff leads from the file as it is to the file as it was. A long one is cut.
	Diff string `json:"diff"`
}

// rollback is a plan with what it is recorded as.
type rollback struct {
	*undo.Plan
	session, subject string
}

func (v *view) rollbackOperations(ctx context.Context, in RollbackInput) (out Rollback, err error) {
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

func (v *view) undoOperations(ctx context.Context, in Target) (out Rollback, err error) {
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

func (v *view) plan(ctx context.Context, in Target) (*rollback, error) {
	if v.stuck != nil {
		return nil, v.stuck
	}
	pattern, err := v.pattern(in.FilePath)
	if err != nil {
		return nil, err
	}
	r := new(rollback)
	ops, root, err := v.selected(ctx, in, r)
	if err != nil {
		return nil, err
	}
	if in.FilePath != "" {
		r.subject += subjectOnly + in.FilePath
	}
	// A model writes only in its own project, whatever it may see.
	roots := v.own
	if !v.bounded() && !slices.Contains(v.own, root) {
		roots = project.Worktrees(root)
	}
	if slices.Contains(roots, root) {
		roots = append([]string{root}, roots...)
	}
	if r.Plan, err = v.Plan(ctx, undo.Request{Operations: ops, Pattern: pattern, Roots: roots, Force: in.Force}); err != nil {
		return nil, err
	}
	if len(r.Files) == 0 && pattern.Text != "" {
		return nil, fmt.Errorf("no file that matches %q is known to have changed in %s: %w", pattern.Text, plural(len(ops), "operation"), errNoMatch)
	}
	return r, nil
}

// selected returns the operations to take back and their project, and describes them in r.
func (v *view) selected(ctx context.Context, in Target, r *rollback) (ops []history.Operation, root string, err error) {
	if (in.ID == "") == (in.Since == "") {
		return nil, "", errors.New("give either id, for one operation, or since, for an operation or a time and all that followed")
	}
	if in.ID != "" {
		op, err := v.find(ctx, in.ID)
		if err != nil {
			return nil, "", err
		}
		r.session, r.subject = op.Session, subjectOf+op.ID
		return []history.Operation{*op}, op.Project, nil
	}
	var scope history.Scope
	from, _, timeErr := parseTime("since", in.Since, time.Now())
	first := &history.Operation{}
	if first.At, r.subject = from, subjectSince+string(timestamp(from)); timeErr == nil && from != 0 {
		scope, _, err = v.scope(ctx, Where{Scope: ScopeSession, Session: in.Session})
	} else if first, err = v.find(ctx, in.Since); err == nil {
		r.subject = subjectSince + first.ID
		scope, err = v.sessionOf(ctx, first, in.Session)
	} else if since := strings.TrimSpace(in.Since); since != "" && '0' <= since[0] && since[0] <= '9' {
		err = timeErr
	}
	if err != nil {
		return nil, "", err
	}
	if ops, err = v.Index.Since(ctx, scope, first.At, first.N); err != nil {
		return nil, "", err
	}
	if len(ops) == 0 {
		return nil, "", fmt.Errorf("the session %s has no edit or command since %s", scope.Session, in.Since)
	}
	r.session = scope.Session
	return ops, ops[0].Project, nil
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
	scope, _, err := v.scope(ctx, Where{Session: named})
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

func (v *view) apply(ctx context.Context, r *rollback, out Rollback, ask bool) (_ Rollback, err error) {
	if r.Blocked() {
		return out, blockedError(r.Plan)
	}
	if len(r.Changes()) == 0 {
		if r.AsItWas() {
			out.Notes = append(out.Notes, "Every file is already as it was.")
			return out, nil
		}
		return out, fmt.Errorf("there is nothing that can be taken back, so nothing was changed.\n%s", strings.Join(append(reasons(r.Plan, undo.Skip), out.Notes...), "\n"))
	}
	if ask {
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
