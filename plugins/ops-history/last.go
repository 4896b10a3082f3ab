package opshistory

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
)

// The parts of a rollback's subject. They are stored, and [view.reachOf] reads them back.
const (
	subjectOf    = "Rollback of "
	subjectSince = "Rollback since "
	subjectOnly  = ", only "
)

// reach is what a rollback took back: one operation, or a session's from a time on.
type reach struct {
	id, session string
	from        int64
	// partly says that some of their files may have been left.
	partly bool
}

func (r reach) covers(op *history.Operation) bool {
	return op.ID == r.id || r.from != 0 && op.Session == r.session && op.At >= r.from
}

// reachOf returns what a rollback took back of the files that filePath picks.
func (v *view) reachOf(ctx context.Context, op *history.Operation, filePath string) (reach, error) {
	subject, only, _ := strings.Cut(op.Subject, subjectOnly)
	r := reach{session: op.Session, partly: only != "" && only != filePath}
	since, ok := strings.CutPrefix(subject, subjectSince)
	if !ok {
		r.id = strings.TrimPrefix(subject, subjectOf)
		return r, nil
	}
	first, err := v.Index.Find(ctx, history.Scope{}, since)
	if r.from, _, _ = parseTime("since", since, time.Now()); first != nil { // it is one or the other
		r.from = first.At
	}
	return r, err
}

// planLast plans the rollback of the last change that has not been taken back,
// so that each undo goes one step further. The files alone cannot tell which that
// is: one that was made and then deleted is absent both before and after.
func (v *view) planLast(ctx context.Context, in Target) (*rollback, error) {
	where := Where{Scope: ScopeProject}
	if in.Session != "" {
		where = Where{Session: in.Session}
	}
	scope, listing, err := v.scope(ctx, where)
	if err != nil {
		return nil, err
	}
	ops, err := v.Index.LastChanges(ctx, scope, 1000)
	if err != nil {
		return nil, err
	}
	var later []reach
	for _, op := range ops {
		var whole, partly bool
		for _, r := range later {
			if r.covers(&op) {
				whole, partly = whole || !r.partly, partly || r.partly
			}
		}
		if whole {
			continue
		}
		if op.Tool == capture.Rollback {
			r, err := v.reachOf(ctx, &op, in.FilePath)
			if err != nil {
				return nil, err
			}
			r.partly = r.partly || partly
			later = append(later, r)
			continue
		}
		switch r, err := v.plan(ctx, Target{ID: op.ID, FilePath: in.FilePath}); {
		case errors.Is(err, errNoMatch):
		case err != nil:
			return nil, err
		case r.AsItWas(), partly && (r.Blocked() || len(r.Changes()) == 0):
		default:
			return v.plan(ctx, Target{ID: op.ID, FilePath: in.FilePath, Force: in.Force})
		}
	}
	return nil, fmt.Errorf("this %s has no recent change left to take back: give an id from `plugdeck ops-history changes`", listing.Scope)
}
