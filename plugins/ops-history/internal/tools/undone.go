package tools

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
)

// The parts of a rollback's subject. They are stored, and [view.reachOf] reads them back.
const (
	// subjectOf is followed by the id of an operation or of a prompt.
	subjectOf    = "Rollback of "
	subjectSince = "Rollback since "
	subjectOnly  = ", only "
	// filesOnly follows subjectOnly when git's state was left alone.
	filesOnly = "the working files"
)

// reach is what a rollback took back: one operation, a prompt's, or a session's from a time on.
type reach struct {
	rollback history.Operation
	// first is the operation that its subject names, if any, and alone says that it took back nothing else.
	first *history.Operation
	alone bool
	// prompt is the id of the prompt that it took back, if it was one.
	prompt string
	// from is when the first of them began.
	from int64
	// partly says that some of their changes may have been left.
	partly bool
}

func (r *reach) covers(op *history.Operation) bool {
	switch {
	case op.At > r.rollback.At, op.N == r.rollback.N:
		return false
	case r.prompt != "":
		return op.Prompt == r.prompt
	case r.alone:
		return r.first != nil && op.N == r.first.N
	default:
		return op.Session == r.rollback.Session && op.At >= r.from
	}
}

// reachOf returns what a rollback took back. only is the caller's filter: a rollback that had another counts as partial.
func (v *view) reachOf(ctx context.Context, op *history.Operation, only string) (r reach, err error) {
	subject, itsOnly, _ := strings.Cut(op.Subject, subjectOnly)
	r = reach{rollback: *op, from: math.MaxInt64, partly: itsOnly != "" && itsOnly != only}
	start, isRange := strings.CutPrefix(subject, subjectSince)
	if start = strings.TrimPrefix(start, subjectOf); strings.HasPrefix(start, history.PromptPrefix) {
		prompts, err := v.Index.FindPrompts(ctx, history.Scope{}, start)
		r.prompt = start
		if len(prompts) > 0 {
			r.from = prompts[0].Time
		}
		return r, err
	}
	r.alone = !isRange
	if r.first, err = v.Index.Find(ctx, history.Scope{}, start); r.first != nil {
		r.from = r.first.At
	} else if from, _, err := parseTime("since", start, time.Now()); err == nil {
		r.from = from
	}
	return r, err
}

// undone is the rollbacks that are still in effect, newest first.
type undone []reach

// undone returns the rollbacks in effect in some projects. only is as for [view.reachOf].
func (v *view) undone(ctx context.Context, projects []string, only string) (undone, error) {
	rollbacks, err := v.Index.Rollbacks(ctx, history.Scope{Projects: projects})
	var u undone
	for _, op := range rollbacks {
		whole, partly := u.status(&op)
		if whole {
			continue
		}
		r, err := v.reachOf(ctx, &op, only)
		if err != nil {
			return nil, err
		}
		r.partly = r.partly || partly
		u = append(u, r)
	}
	return u, err
}

// status reports whether all of an operation's changes have been taken back, or only some.
func (u undone) status(op *history.Operation) (whole, partly bool) {
	for i := range u {
		if r := &u[i]; r.covers(op) {
			whole, partly = whole || !r.partly, partly || r.partly
		}
	}
	return whole, partly
}

// without returns the operations that have not been taken back whole.
func (u undone) without(operations []history.Operation) []history.Operation {
	return slices.DeleteFunc(slices.Clone(operations), func(op history.Operation) bool {
		whole, _ := u.status(&op)
		return whole
	})
}

// passed reports whether the user has gone past an operation, by taking back an earlier one since.
func (u undone) passed(op *history.Operation) bool {
	return slices.ContainsFunc(u, func(r reach) bool { return r.from < op.At && op.At < r.rollback.At })
}

// origin follows a rollback through the rollbacks that it took back, to the first.
// isRedo says that it brings back what that first one took away.
func (v *view) origin(ctx context.Context, r reach) (first reach, isRedo bool, err error) {
	for err == nil && r.alone && r.first != nil && r.first.Tool == capture.Rollback {
		r, err = v.reachOf(ctx, r.first, "")
		isRedo = !isRedo
	}
	return r, isRedo, err
}
