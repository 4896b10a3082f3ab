package past

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"plugdeck/internal/gitcmd"
	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/diff"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/version"
)

// Without takes captured steps, which are oldest first, out of a text file and keeps every other
// change in it. It is not clean if a step and another change touch the same lines or neighbouring ones.
func (r *Reader) Without(ctx context.Context, file Version, steps []history.Step) (_ Version, clean bool, err error) {
	for _, step := range slices.Backward(joined(steps)) {
		switch {
		case !isPlain(step):
			return file, false, nil
		case step.Before == step.After:
		case file.State == step.After:
			file = Version{State: step.Before}
		default:
			if file, clean, err = r.merge(ctx, file, step.After, step.Before); !clean || err != nil {
				return file, false, err
			}
		}
	}
	// A file that the steps made cannot be taken away from under a later change.
	if !isText(file.State) {
		return file, false, nil
	}
	text, err := r.Content(ctx, file)
	if errors.Is(err, capture.ErrGone) {
		return file, false, nil
	}
	return Of(file.Mode, text), err == nil, err
}

// joined makes one step of each run in which nothing else touched the file, so that what a run did and took back again does not count.
func joined(steps []history.Step) []history.Step {
	var runs []history.Step
	for _, step := range steps {
		last := len(runs) - 1
		if last < 0 || !isPlain(step) || !isPlain(runs[last]) || runs[last].After != step.Before {
			runs = append(runs, step)
			continue
		}
		whole := *runs[last].Change
		whole.After = step.After
		runs[last].Change = &whole
	}
	return runs
}

// isPlain reports whether a step was captured, is surely its operation's own work, and is no move.
func isPlain(step history.Step) bool {
	return step.Evidence == history.Captured && step.Doubt == "" && step.From == ""
}

// CancelOut reports whether several steps of a file or of one of git's items left it as they found it.
func CancelOut(steps []history.Step) bool {
	isFolders := func(step history.Step) bool {
		return step.Before.Kind == version.Folder || step.After.Kind == version.Folder
	}
	if len(steps) < 2 || slices.ContainsFunc(steps, isFolders) {
		return false
	}
	return !slices.ContainsFunc(joined(steps), func(run history.Step) bool {
		return !isPlain(run) || run.Before != run.After || !run.Before.Complete()
	})
}

func isText(state version.State) bool {
	return state.Kind == version.File && state.Read() && state.Size <= diff.MaxText
}

// merge makes in file the change that leads from base to other.
func (r *Reader) merge(ctx context.Context, file Version, base, other version.State) (_ Version, clean bool, err error) {
	mode := file.Mode
	if mode == base.Mode {
		mode = other.Mode
	} else if base.Mode != other.Mode && mode != other.Mode {
		return file, false, nil
	}
	var texts []string
	for _, side := range []Version{file, {State: base}, {State: other}} {
		if !isText(side.State) {
			return file, false, nil
		}
		text, err := r.Content(ctx, side)
		if errors.Is(err, capture.ErrGone) || diff.HasNoLines(text) {
			return file, false, nil
		} else if err != nil {
			return file, false, err
		}
		texts = append(texts, text)
	}
	merged, clean, err := mergeTexts(ctx, texts[0], texts[1], texts[2])
	return Of(mode, merged), clean, err
}

// mergeTexts is git's three-way merge, which keeps every line's own ending. Without git, nothing merges.
func mergeTexts(ctx context.Context, ours, base, theirs string) (merged string, clean bool, err error) {
	dir, err := os.MkdirTemp("", "plugdeck-merge")
	if err != nil {
		return "", false, err
	}
	defer os.RemoveAll(dir)
	for name, text := range map[string]string{"ours": ours, "base": base, "theirs": theirs} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return "", false, err
		}
	}
	output, failure := gitcmd.Runner{Dir: dir}.Output(ctx, "merge-file", "--stdout", "--quiet", "ours", "base", "theirs")
	return string(output), failure == nil, ctx.Err()
}
