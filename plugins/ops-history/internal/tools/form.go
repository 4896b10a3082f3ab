package tools

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/sdk"
)

// Preview is a rollback as a page shows it, with what the form that applies it needs.
type Preview struct {
	ops.Rollback
	Target ops.Target
	Root   string
	// Subject is what the rollback is recorded as, and Title says in words what it takes back.
	Subject, Title string
	// Offset is the place of its first file among all.
	Offset int
	// Uncaptured is how many of its commands may have changed files unseen.
	Uncaptured int
	// Writes is how many files it changes, and Changes says that it changes a file or git's state.
	Writes  int
	Changes bool
	// Digest names the changes that were shown.
	Digest string
}

// Preview plans a rollback for a page.
func (t *Tools) Preview(ctx context.Context, call *sdk.Call, target ops.Target, cursor string) (Preview, error) {
	offset, err := decodeOffset(cursor)
	if err != nil {
		return Preview{}, err
	}
	return within(ctx, t, call, func(v *view) (Preview, error) {
		_, p, err := v.planForm(ctx, target, offset)
		return p, err
	})
}

// ApplyPreview applies a rollback if it still makes the changes that a [Preview] with this digest showed.
func (t *Tools) ApplyPreview(ctx context.Context, call *sdk.Call, target ops.Target, digest string) (Preview, error) {
	return within(ctx, t, call, func(v *view) (Preview, error) {
		r, p, err := v.planForm(ctx, target, 0)
		if err != nil {
			return p, err
		}
		if !r.Blocked() && p.Digest != digest {
			return p, errors.New("the files or the session have changed since this preview, so nothing was done: preview it again")
		}
		p.Rollback, err = v.apply(ctx, r, p.Rollback, target.Force)
		return p, err
	})
}

func (v *view) planForm(ctx context.Context, target ops.Target, offset int) (*rollback, Preview, error) {
	r, err := v.plan(ctx, target)
	if err != nil {
		return nil, Preview{}, err
	}
	p := Preview{Target: target, Root: r.Roots[0], Subject: r.subject, Title: r.title, Offset: offset, Changes: r.Writes()}
	for _, op := range r.Operations {
		if !op.Changed && op.Unseen() {
			p.Uncaptured++
		}
	}
	for _, file := range listed(r.Plan) {
		if file.Writes() {
			p.Writes++
		}
	}
	p.Digest = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, r.Changes())))[:16]
	p.Rollback, err = v.preview(ctx, r, offset, fullDiffs)
	return r, p, err
}
