package undo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/wording"
)

// checkUnseen stops a rollback that would leave whatever an uncaptured command did.
func (p *Plan) checkUnseen() {
	var ids []string
	for _, op := range p.Operations {
		if !op.Changed && p.Pattern.Text == "" && op.Unseen() {
			ids = append(ids, op.ID)
		}
	}
	if len(ids) > 0 && slices.ContainsFunc(p.Operations, func(op history.Operation) bool { return op.Changed }) {
		p.block("what "+wording.Some(ids)+" changed was not captured", "pick the files to take back with filePath")
	}
}

// block stops the whole rollback, unless it is forced.
func (p *Plan) block(reason, advice string) {
	if p.Force {
		p.Notes = append(p.Notes, "Forced, although "+reason+".")
	} else {
		p.Blocker = strings.TrimPrefix(p.Blocker+"; "+reason+": "+advice, "; ")
	}
}

// addGaps says once what the operations' captures did not cover, and what else changed meanwhile.
func (e *Engine) addGaps(ctx context.Context, p *Plan) error {
	var order []string
	ids := map[string][]string{}
	for _, op := range p.Operations {
		if !op.Watched {
			if err := e.Index.Load(ctx, &op); err != nil {
				return err
			}
		}
		gaps, err := e.Index.Gaps(ctx, &op)
		if err != nil {
			return err
		}
		for _, gap := range gaps {
			if ids[gap] == nil {
				order = append(order, gap)
			}
			ids[gap] = append(ids[gap], op.ID)
		}
	}
	for _, gap := range order {
		if len(p.Operations) > 1 && len(ids[gap]) == 1 {
			gap += " (" + ids[gap][0] + ")"
		} else if len(p.Operations) > 1 {
			gap += fmt.Sprintf(" (%s and %d more)", ids[gap][0], len(ids[gap])-1)
		}
		p.Notes = append(p.Notes, gap)
	}
	return e.noteOutside(ctx, p)
}

// noteOutside names what has changed meanwhile that no operation did.
func (e *Engine) noteOutside(ctx context.Context, p *Plan) error {
	if len(p.Operations) == 0 {
		return nil
	}
	outside, err := e.Index.OutsideSince(ctx, p.Roots, p.Operations[0].At+1, 5)
	var ids, files []string
	for _, op := range outside {
		some, total, filesErr := e.Index.Files(ctx, &op, 7)
		err = errors.Join(err, filesErr)
		// A file that is written whole keeps nothing of such a change.
		isListed := len(some) == total && total > 0
		some = slices.DeleteFunc(some, func(file history.Change) bool {
			f := p.file(file.Path)
			return f != nil && f.Writes() && f.Action != Merge || slices.Contains(p.databases, file.Path)
		})
		if isListed && len(some) == 0 {
			continue
		}
		for _, file := range some {
			files = append(files, strings.TrimPrefix(file.Path, op.Project+"/"))
		}
		ids = append(ids, op.ID)
	}
	slices.Sort(files)
	if len(ids) > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("Changed by you or by another program, and not taken back: %s. See %s.",
			wording.Some(slices.Compact(files)), strings.Join(ids, ", ")))
	}
	return err
}
