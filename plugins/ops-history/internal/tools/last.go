package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"plugdeck/internal/columns"
	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

// recentChanges is how many of the latest changes are looked through for the last one that is in effect.
const recentChanges = 2000

// planLast plans the rollback of the last change that has not been taken back,
// so that each undo goes one step further. The files alone cannot tell which that
// is: one that was made and then deleted is absent both before and after.
// It stops at a change that it cannot take back, and names the one before.
func (v *view) planLast(ctx context.Context, in ops.Target) (*rollback, error) {
	scope, listing, err := v.scope(ctx, orProject(ops.Where{Session: in.Session}))
	if err != nil {
		return nil, err
	}
	operations, err := v.Index.LastChanges(ctx, v.nearest(ctx, scope), recentChanges)
	if err != nil {
		return nil, err
	}
	later, err := v.undone(ctx, scope.Projects, only(in))
	if err != nil {
		return nil, err
	}
	var obstacle *rollback
	var skipped skipped
	for _, op := range operations {
		whole, partly := later.status(&op)
		if whole || op.Tool == capture.Rollback {
			continue
		}
		r, err := v.planOne(ctx, &op, in)
		switch {
		case errors.Is(err, errNoMatch):
			continue
		case err != nil:
			return nil, err
		case r.isNews(later):
			skipped.takenBack = append(skipped.takenBack, r.title)
			continue
		case r.AsItWas(), r.IsEmpty() && !op.Unseen():
			continue
		}
		switch works := r.Writes() && !r.Blocked(); {
		case r.OnlyScratch(), r.OnlyReports():
			skipped.addScratch(&op, later)
		case !works && (partly || later.passed(&op)):
		case obstacle != nil:
			obstacle.earlier = &op
			return obstacle, nil
		case works:
			r.noteScratch(skipped.scratch)
			r.noteTakenBack(skipped.takenBack)
			passed, err := v.passedOver(ctx, r, scope)
			r.noteCommands(passed)
			r.noteWorktrees(passed)
			return r, err
		default:
			obstacle = r
		}
	}
	if obstacle != nil {
		return obstacle, nil
	}
	advice := v.elsewhereOr(ctx, "give an id from `plugdeck ops-history changes`")
	return nil, fmt.Errorf("this %s has no recent change left to take back: %s%s", listing.Scope, advice, skipped.sentences())
}

// elsewhereOr returns the advice for when there is nothing to undo. In a repository inside a session's folder, it is to go there.
func (v *view) elsewhereOr(ctx context.Context, advice string) string {
	if outer, err := v.Store.ProjectAround(ctx, v.call.Project); outer != "" && err == nil {
		return "for the work of sessions that began in " + outer + ", run this there"
	}
	return advice
}

// planOne plans the rollback of one operation that has been found already.
func (v *view) planOne(ctx context.Context, op *history.Operation, in ops.Target) (*rollback, error) {
	return v.planOperations(ctx, in, &rollback{session: op.Session, subject: subjectOf + op.ID}, []history.Operation{*op})
}

// only returns a target's filter as a rollback's subject has it: a filePath, [filesOnly], or "" for none.
func only(in ops.Target) string {
	if in.FilePath == "" && in.Git != nil && !*in.Git {
		return filesOnly
	}
	return in.FilePath
}

// planLastPrompt plans the rollback of the newest prompt whose changes are still in effect.
func (v *view) planLastPrompt(ctx context.Context, in ops.Target) (r *rollback, err error) {
	var takenBack []*rollback
	err = v.eachInEffect(ctx, in.Session, only(in), func(p *history.Prompt, operations []history.Operation) (done bool, err error) {
		if r, err = v.planOf(ctx, in, p, operations); errors.Is(err, errNoMatch) {
			return false, nil
		}
		if err == nil && r.AsItWas() {
			takenBack = append(takenBack, r)
		}
		if err != nil || r.AsItWas() || r.OnlyScratch() {
			return false, err
		}
		return !r.IsEmpty() || slices.ContainsFunc(operations, isUnseen), nil
	})
	if err != nil {
		return nil, err
	}
	rollbacks, undoneErr := v.undone(ctx, v.own, only(in))
	var titles []string
	for _, later := range takenBack {
		if later.isNews(rollbacks) {
			titles = append(titles, later.title)
		}
	}
	r.noteTakenBack(titles)
	passed, err := v.passedOver(ctx, r, history.Scope{Projects: v.own})
	r.noteWorktrees(passed)
	return r, errors.Join(undoneErr, err, v.warnOfLaterPrompts(ctx, r.prompt))
}

// planOf plans the rollback of some of a prompt's operations.
func (v *view) planOf(ctx context.Context, in ops.Target, p *history.Prompt, operations []history.Operation) (*rollback, error) {
	return v.planOperations(ctx, in, &rollback{session: p.Session, subject: subjectOf + p.ID, prompt: p}, operations)
}

// planPrompt plans the rollback of all that a prompt did and that is still in effect.
func (v *view) planPrompt(ctx context.Context, in ops.Target) (*rollback, error) {
	if isLast(in.Prompt) {
		return v.planLastPrompt(ctx, in)
	}
	p, err := v.prompt(ctx, in.Prompt, in.Session)
	if err != nil {
		return nil, err
	}
	operations, err := v.Index.Operations(ctx, p)
	if err == nil && len(operations) == 0 {
		err = fmt.Errorf("the prompt %s ran no command and changed no file, so there is nothing to take back", p.ID)
	}
	if err != nil {
		return nil, err
	}
	rollbacks, err := v.undone(ctx, []string{operations[0].Project}, only(in))
	if err != nil {
		return nil, err
	}
	if left := rollbacks.without(operations); slices.ContainsFunc(left, hasChanged) {
		operations = left
	}
	return v.planOf(ctx, in, p, operations)
}

func hasChanged(op history.Operation) bool {
	return op.Changed
}

func isUnseen(op history.Operation) bool {
	return op.Unseen()
}

// planRedo plans to take back the project's last undo that is still in effect. Those of the caller's worktree come first.
func (v *view) planRedo(ctx context.Context, in ops.RedoInput) (*rollback, error) {
	if err := v.refresh(ctx, v.own); err != nil {
		return nil, err
	}
	rollbacks, undoneErr := v.undone(ctx, v.own, "")
	near, nearErr := v.Index.Rollbacks(ctx, v.nearest(ctx, history.Scope{Projects: v.own}))
	if err := errors.Join(undoneErr, nearErr); err != nil {
		return nil, err
	}
	isFar := func(r reach) bool {
		return !slices.ContainsFunc(near, func(op history.Operation) bool { return op.N == r.rollback.N })
	}
	for _, r := range slices.Concat(slices.DeleteFunc(slices.Clone(rollbacks), isFar), rollbacks) {
		if _, isRedo, err := v.origin(ctx, r); err != nil {
			return nil, err
		} else if !isRedo {
			return v.planOne(ctx, &r.rollback, ops.Target{Force: in.Force})
		}
	}
	return nil, errors.New("nothing in this project has been undone, so there is nothing to redo")
}

// pick lists the prompts whose changes are in effect, and returns the id of the one that the person chooses.
func (v *view) pick(ctx context.Context, in ops.Target) (string, error) {
	const most = 15
	var ids []string
	var rows [][]string
	err := v.eachInEffect(ctx, in.Session, only(in), func(p *history.Prompt, operations []history.Operation) (bool, error) {
		nets, err := v.Nets(ctx, operations, history.Pattern{})
		ids = append(ids, p.ID)
		rows = append(rows, []string{strconv.Itoa(len(ids)), timestamp(p.Time).Local(), wording.Plural(len(nets), "file"), fit.Line(p.Text, 80)})
		return len(ids) == most, err
	})
	if len(ids) == 0 || err != nil && !errors.Is(err, errNoneInEffect) {
		return "", err
	}
	return v.choose(ctx, strings.Join(columns.Align(rows), "\n")+"\nWhich prompt is to be undone? Give its number, or none to stop", ids)
}

// choose asks until the person gives the number of one of the ids, or gives up.
func (v *view) choose(ctx context.Context, question string, ids []string) (string, error) {
	answer, err := v.call.Ask(ctx, question)
	if errors.Is(err, sdk.ErrNobodyToAsk) {
		return "", errors.New("--pick needs a terminal: give --prompt an id from `plugdeck ops-history prompts`")
	}
	answer = strings.TrimSpace(answer)
	switch number, _ := strconv.Atoi(answer); {
	case err != nil:
		return "", err
	case answer == "", answer == "q":
		return "", errors.New("no prompt was chosen, so nothing was undone")
	case number < 1 || number > len(ids):
		return v.choose(ctx, fmt.Sprintf("Give a number from 1 to %d, or none to stop", len(ids)), ids)
	default:
		return ids[number-1], nil
	}
}
