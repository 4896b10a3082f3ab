package tools

import (
	"context"
	"errors"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/shell"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/wording"
)

const (
	passedScratch = "Passed over, having changed only scratch files, test reports or build output: "
	// mostTitles is how many of the changes that were put back by hand are named.
	mostTitles = 3
)

// skipped is what an undo has gone past in its search for the last change.
type skipped struct {
	// scratch are the ids of the operations that changed nothing of worth, and takenBack the titles of those put back by hand.
	scratch, takenBack []string
}

// addScratch notes an operation that changed nothing of worth, unless an earlier undo has named it.
func (s *skipped) addScratch(op *history.Operation, rollbacks undone) {
	if !rollbacks.passed(op) {
		s.scratch = append(s.scratch, op.ID)
	}
}

// sentences returns what follows the message that no change is left.
func (s *skipped) sentences() (text string) {
	if len(s.takenBack) > 0 {
		text += ". Already put back or stashed: " + strings.Join(wording.AtMost(s.takenBack, mostTitles), "; ")
	}
	if len(s.scratch) > 0 {
		text += ". " + passedScratch + wording.Some(s.scratch)
	}
	return text
}

// passedOver returns, newest first, the agents' operations that came after those of a rollback and
// are still in effect. It leaves out the ones that an earlier undo has gone past.
func (v *view) passedOver(ctx context.Context, r *rollback, scope history.Scope) ([]history.Operation, error) {
	last := r.Operations[len(r.Operations)-1]
	since, sinceErr := v.Index.Since(ctx, scope, last.At, last.N+1)
	rollbacks, undoneErr := v.undone(ctx, scope.Projects, "")
	slices.Reverse(since)
	return slices.DeleteFunc(rollbacks.without(since), func(op history.Operation) bool {
		return op.Tool == capture.Rollback || op.Tool == capture.Outside || rollbacks.passed(&op)
	}), errors.Join(sinceErr, undoneErr)
}

// noteCommands names those of some later commands that may have changed something, although nothing is recorded.
func (r *rollback) noteCommands(later []history.Operation) {
	const most = 5
	var commands []string
	for _, op := range later {
		if !op.Changed && op.Watched && op.Status != transcript.Refused && !shell.Parse(op.Subject, op.Cwd).ReadOnly {
			commands = append(commands, "`"+wording.FirstLine(op.Subject, 80)+"`")
		}
	}
	if len(commands) > 0 {
		r.Notes = slices.Insert(r.Notes, 0, "This is not the last command. No change is recorded of these later ones, "+
			"and whatever they did stays: "+strings.Join(wording.AtMost(commands, most), ", ")+".")
	}
}

// noteScratch names the later operations that changed only scratch files, test reports or build output.
func (r *rollback) noteScratch(ids []string) {
	if len(ids) > 0 {
		r.Notes = append(r.Notes, passedScratch+wording.Some(ids)+".")
	}
}

// isNews reports whether someone has put the operations back by hand, and no undo has gone past them yet.
func (r *rollback) isNews(rollbacks undone) bool {
	return r.TakenBackByHand() && !rollbacks.passed(&r.Operations[0])
}

// noteTakenBack names the later changes that someone has put back by hand, as with git stash.
func (r *rollback) noteTakenBack(titles []string) {
	if r.stepsPast = len(titles) > 0; r.stepsPast {
		r.Notes = slices.Insert(r.Notes, 0, "This is not the last change. What came later has already been put back or stashed: "+
			strings.Join(wording.AtMost(titles, mostTitles), "; ")+".")
	}
}

// noteWorktrees names the other worktrees in which other sessions made some of the later operations.
func (r *rollback) noteWorktrees(later []history.Operation) {
	var trees []string
	for _, op := range later {
		isElsewhere := op.Project != r.Operations[0].Project && op.Session != r.session
		if op.Changed && isElsewhere && !slices.Contains(trees, op.Project) {
			trees = append(trees, op.Project)
		}
	}
	if len(trees) > 0 {
		r.Notes = append(r.Notes, "Later work of other sessions stays, in "+wording.Some(trees)+".")
	}
}

// warnOfLaterPrompts names the prompt that the user may have meant by the last one: a later one that
// did something, such as a push, which changed no file.
func (v *view) warnOfLaterPrompts(ctx context.Context, chosen *history.Prompt) error {
	const most = 50
	own, ownErr := v.ownCall(ctx)
	later, err := v.Index.PromptsAfter(ctx, chosen.Session, chosen.Time+1, most)
	if err := errors.Join(ownErr, err); err != nil {
		return err
	}
	acted := func(op history.Operation) bool { return !shell.Parse(op.Subject, op.Cwd).ReadOnly }
	for _, p := range slices.Backward(later) {
		operations, err := v.Index.Operations(ctx, &p)
		if err != nil {
			return err
		}
		if p.ID != own.Prompt && !slices.ContainsFunc(operations, hasChanged) && slices.ContainsFunc(operations, acted) {
			v.warn("This is not the last prompt: %q came later, and no change is recorded as its work. What its commands did stays.",
				wording.FirstLine(p.Text, 80))
			for _, op := range operations {
				if strings.Contains(op.Notes, capture.Outside) {
					v.warn("%s", strings.TrimSpace(op.Notes))
				}
			}
			break
		}
	}
	return nil
}
