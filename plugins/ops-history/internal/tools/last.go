package tools

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
)

// The parts of a rollback's subject. They are stored, and [view.reachOf] reads them back.
const (
	subjectOf    = "Rollback of "
	subjectSince = "Rollback since "
	subjectOnly  = ", only "
	// filesOnly follows subjectOnly when git's state was left alone.
	filesOnly = "the working files"
)

// reach is what a rollback took back: one operation, or a session's from a time on.
type reach struct {
	id, session string
	// from is when the first of them began.
	from int64
	// partly says that some of their changes may have been left.
	partly bool
}

func (r reach) covers(op *history.Operation) bool {
	if r.id != "" {
		return op.ID == r.id
	}
	return op.Session == r.session && op.At >= r.from
}

// reachOf returns what a rollback took back of the changes that only picks.
func (v *view) reachOf(ctx context.Context, op *history.Operation, only string) (reach, error) {
	subject, itsOnly, _ := strings.Cut(op.Subject, subjectOnly)
	r := reach{session: op.Session, from: math.MaxInt64, partly: itsOnly != "" && itsOnly != only}
	start, isRange := strings.CutPrefix(subject, subjectSince)
	if !isRange {
		start = strings.TrimPrefix(subject, subjectOf)
		r.id = start
	}
	first, err := v.Index.Find(ctx, history.Scope{}, start)
	if first != nil {
		r.from = first.At
	} else if from, _, err := parseTime("since", start, time.Now()); err == nil {
		r.from = from
	}
	return r, err
}

// undone follows a list of operations from the newest, and knows which of them later rollbacks have taken back.
type undone []reach

// status reports whether all of an operation's changes have been taken back, or only some.
func (u undone) status(op *history.Operation) (whole, partly bool) {
	for _, r := range u {
		if r.covers(op) {
			whole, partly = whole || !r.partly, partly || r.partly
		}
	}
	return whole, partly
}

// passed reports whether the user has gone past an operation, by taking back an earlier one.
func (u undone) passed(op *history.Operation) bool {
	for _, r := range u {
		if r.from < op.At {
			return true
		}
	}
	return false
}

// planLast plans the rollback of the last change that has not been taken back,
// so that each undo goes one step further. The files alone cannot tell which that
// is: one that was made and then deleted is absent both before and after.
// It stops at a change that it cannot take back, and names the one before.
func (v *view) planLast(ctx context.Context, in ops.Target) (*rollback, error) {
	where := ops.Where{Scope: ops.ScopeProject}
	if in.Session != "" {
		where = ops.Where{Session: in.Session}
	}
	scope, listing, err := v.scope(ctx, where)
	if err != nil {
		return nil, err
	}
	operations, err := v.Index.LastChanges(ctx, scope, 1000)
	if err != nil {
		return nil, err
	}
	var later undone
	var obstacle *rollback
	var scratch []string
	for _, op := range operations {
		whole, partly := later.status(&op)
		if whole {
			continue
		}
		if op.Tool == capture.Rollback {
			r, err := v.reachOf(ctx, &op, only(in))
			if err != nil {
				return nil, err
			}
			r.partly = r.partly || partly
			later = append(later, r)
			continue
		}
		r, err := v.planOne(ctx, &op, in)
		switch {
		case errors.Is(err, errNoMatch):
			continue
		case err != nil:
			return nil, err
		case r.AsItWas(), r.IsEmpty() && !op.Unseen():
			continue
		}
		switch works := r.Writes() && !r.Blocked(); {
		case r.OnlyScratch():
			scratch = append(scratch, op.ID)
		case !works && (partly || later.passed(&op)):
		case obstacle != nil:
			obstacle.earlier = &op
			return obstacle, nil
		case works:
			if len(scratch) > 0 {
				r.Notes = append(r.Notes, "Passed over, having changed only scratch files: "+capture.Some(scratch)+".")
			}
			return r, nil
		default:
			obstacle = r
		}
	}
	if obstacle != nil {
		return obstacle, nil
	}
	return nil, fmt.Errorf("this %s has no recent change left to take back: give an id from `plugdeck ops-history changes`", listing.Scope)
}

// planOne plans the rollback of one operation that has been found already.
func (v *view) planOne(ctx context.Context, op *history.Operation, in ops.Target) (*rollback, error) {
	return v.planOperations(ctx, in, &rollback{session: op.Session, subject: subjectOf + op.ID}, []history.Operation{*op})
}

// only says which of the changes a target picks, or returns "" for all.
func only(in ops.Target) string {
	if in.FilePath == "" && in.Git != nil && !*in.Git {
		return filesOnly
	}
	return in.FilePath
}
