package past

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/diff"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/version"
)

// MaxBlamed is how many of a file's latest changes are looked at.
const MaxBlamed = 1000

// bringsBack matches the git commands that put lines in files which were written somewhere else, or earlier.
var bringsBack = regexp.MustCompile(`\bgit(\s+-\S+(\s+[^-\s]\S*)?)*\s+` +
	`(checkout|switch|pull|merge|rebase|reset|restore|stash|cherry-pick|revert|clone)\b`)

// Blame returns, for each line of a text file, the operation that wrote it, or nil. Each change is
// held against the file as it is now, so a line keeps its author through later edits, an undo and a redo.
func (r *Reader) Blame(ctx context.Context, scope history.Scope, path string, disk Version) ([]*history.Operation, error) {
	steps, err := r.lineage(ctx, scope, path)
	if err != nil {
		return nil, err
	}
	authors := make([]*history.Operation, len(diff.Origins("", *disk.Text)))
	at := disk
	for i := len(steps) - 1; i >= max(len(steps)-MaxBlamed, 0) && slices.Contains(authors, nil); i-- {
		after, afterErr := r.Around(ctx, steps[:i+1], i, true, at)
		before, beforeErr := r.Around(ctx, steps[:i+1], i, false, at)
		if err := errors.Join(afterErr, beforeErr, ctx.Err()); err != nil {
			return nil, err
		}
		if at = before.Version; isAuthor(steps[i]) {
			if err := r.credit(ctx, authors, steps[i].Op, before.Version, after.Version, *disk.Text); err != nil {
				return nil, err
			}
		}
	}
	return authors, nil
}

// isAuthor reports whether the lines that a step added are the agent's own.
func isAuthor(step history.Step) bool {
	if step.Op.Tool == transcript.Bash {
		return step.Doubt == "" && !bringsBack.MatchString(step.Op.Subject)
	}
	return transcript.Edits(step.Op.Tool)
}

// credit gives op the lines of text that it added and that have no later author.
func (r *Reader) credit(
	ctx context.Context, authors []*history.Operation, op *history.Operation, before, after Version, text string,
) error {
	if !isText(after.State) || !isText(before.State) && before.Kind != version.Absent {
		return nil
	}
	old, oldErr := r.Content(ctx, before)
	written, writtenErr := r.Content(ctx, after)
	if err := errors.Join(oldErr, writtenErr); errors.Is(err, capture.ErrGone) {
		return nil
	} else if err != nil {
		return err
	}
	earlier := diff.Origins(old, written)
	for line, then := range diff.Origins(written, text) {
		if authors[line] == nil && then >= 0 && earlier[then] < 0 {
			authors[line] = op
		}
	}
	return nil
}

// lineage returns a file's changes, oldest first, under each name that it has had. Its renames are not among them.
func (r *Reader) lineage(ctx context.Context, scope history.Scope, path string) ([]history.Step, error) {
	steps, err := r.Index.PathHistory(ctx, scope, path)
	for i := len(steps) - 1; i >= 0 && err == nil; i-- {
		made := steps[i]
		if made.Kind != version.Create || !made.After.Read() || made.After.Size == 0 {
			continue
		}
		var others []history.Change
		others, err = r.Index.Changes(ctx, made.Op)
		source := slices.IndexFunc(others, func(c history.Change) bool { return c.Kind == version.Delete && c.Before.Hash == made.After.Hash })
		if source >= 0 {
			scope.Until = made.Op.Time
			earlier, err := r.lineage(ctx, scope, others[source].Path)
			return append(earlier, steps[i+1:]...), err
		}
	}
	return steps, err
}
