package past

import (
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"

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
	steps, err := r.lineage(ctx, scope, path, disk.State)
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
		at = before.Version
		if isAuthor(steps[i]) {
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
	old, written, err := r.contents(ctx, before, after)
	if errors.Is(err, capture.ErrGone) {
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

// lineage returns a file's changes, oldest first, under each name that it has had. now is its state, if that is known.
func (r *Reader) lineage(ctx context.Context, scope history.Scope, path string, now version.State) ([]history.Step, error) {
	steps, err := r.Index.PathHistory(ctx, scope, path)
	for i := len(steps) - 1; i >= 0 && err == nil; i-- {
		made := steps[i]
		if made.Kind != version.Create || !isText(made.After) || made.After.Size == 0 {
			continue
		}
		source, err := r.renamedFrom(ctx, made)
		if err != nil {
			return nil, err
		}
		if source != nil {
			// The rename counts as a change of the file that it came from.
			renamed := *made.Change
			renamed.Before, steps[i].Change, scope.Until = source.Before, &renamed, made.Op.Time
			earlier, err := r.lineage(ctx, scope, source.Path, source.Before)
			return append(earlier, steps[i:]...), err
		}
	}
	if len(steps) > 0 {
		now = steps[0].Before
		if steps[0].Op.Tool == capture.Outside && steps[0].Kind == version.Create {
			now = steps[0].After
		}
		scope.Until = steps[0].Op.Time
	}
	if err != nil || !isText(now) || now.Size == 0 {
		return steps, err
	}
	// A rename that no scan has seen shows in a content that was last left at a path which is gone.
	left, err := r.Index.LastWritten(ctx, scope, now, path)
	if left == nil {
		return steps, err
	}
	if _, err := os.Lstat(left.Path); err == nil {
		return steps, nil
	}
	scope.Until = left.Op.Time + 1
	earlier, err := r.lineage(ctx, scope, left.Path, version.State{})
	return append(earlier, steps...), err
}

// renamedFrom returns the file that an operation deleted, and that is like one that it made, or nil.
func (r *Reader) renamedFrom(ctx context.Context, made history.Step) (*history.Change, error) {
	changes, err := r.Index.Changes(ctx, made.Op)
	deleted := slices.DeleteFunc(changes, func(c history.Change) bool { return c.Kind != version.Delete })
	path := r.MostSimilar(ctx, made.After, deleted, func(c history.Change) version.State { return c.Before })
	if i := slices.IndexFunc(deleted, func(c history.Change) bool { return c.Path == path }); i >= 0 {
		return &deleted[i], err
	}
	return nil, err
}

// MostSimilar returns the path of the change whose version is most like a text file, or "" if none is like it.
// side picks the version before or after each change. Two texts are alike if they share over half of their lines.
func (r *Reader) MostSimilar(
	ctx context.Context, file version.State, changes []history.Change, side func(history.Change) version.State,
) string {
	// maxCompared is how many files are compared by their lines.
	const maxCompared = 50
	if !isText(file) || len(changes) == 0 {
		return ""
	}
	if i := slices.IndexFunc(changes, func(c history.Change) bool { return side(c).Hash == file.Hash }); i >= 0 {
		return changes[i].Path
	}
	text, _ := r.Content(ctx, Version{State: file}) // What has expired is like nothing.
	best, most := "", strings.Count(text, "\n")/2
	for _, change := range changes[:min(len(changes), maxCompared)] {
		if !isText(side(change)) {
			continue
		}
		other, _ := r.Content(ctx, Version{State: side(change)})
		kept := len(slices.DeleteFunc(diff.Origins(other, text), func(origin int) bool { return origin < 0 }))
		if kept > max(most, strings.Count(other, "\n")/2) {
			best, most = change.Path, kept
		}
	}
	return best
}
