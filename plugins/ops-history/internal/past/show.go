package past

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/diff"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/version"
)

// Diff returns one change of a loaded operation as a unified diff.
func (r *Reader) Diff(ctx context.Context, op *history.Operation, change history.Change) (string, error) {
	if change.Evidence == history.Captured {
		unified, err := r.Compare(ctx, change.Path, Version{State: change.Before}, Version{State: change.After})
		if !errors.Is(err, capture.ErrGone) {
			return unified, err
		}
		if unified = RecordedDiff(op, change); unified == "" {
			unified = fmt.Sprintf("%s: %v\n", change.Path, err)
		}
		return unified, nil
	}
	if d := op.Detail(); op.Tool == "Write" && d.Before == nil && len(d.Patch) == 0 && d.After != nil {
		backup, fresh, err := r.backup(ctx, &history.Step{Op: op, Change: &change})
		if err != nil {
			return "", err
		}
		if fresh && backup.Text != nil {
			return diff.Unified(change.Path, change.Path, *backup.Text, *d.After), nil
		}
	}
	return RecordedDiff(op, change), nil
}

func names(path, kind string) (oldName, newName string) {
	switch kind {
	case version.Create:
		return diff.None, path
	case version.Delete:
		return path, diff.None
	default:
		return path, path
	}
}

// RecordedDiff uses the best that the transcript has: both texts, the client's
// patch, or only the strings that were replaced.
func RecordedDiff(op *history.Operation, change history.Change) string {
	oldName, newName := names(change.Path, change.Kind)
	if op.Tool == transcript.Bash {
		return diff.Format(oldName, newName, shellFile(op, change.Path).Hunks)
	}
	d := op.Detail()
	if after, ok := recordedAfter(&d); ok && d.Before != nil && !op.Partial {
		if d.Bare || d.After != nil || len(d.Patch) == 0 || agrees(&d, after) {
			return diff.Unified(oldName, newName, *d.Before, after)
		}
	}
	if len(d.Patch) > 0 {
		return diff.Format(oldName, newName, d.Patch)
	}
	if d.After != nil {
		return diff.Unified(oldName+"\t(earlier content not recorded)", newName, "", *d.After)
	}
	var out strings.Builder
	for _, step := range d.Replacements {
		out.WriteString(diff.Unified(oldName+"\t(excerpt)", newName+"\t(excerpt)", step.Old+"\n", step.New+"\n"))
	}
	return out.String()
}

func recordedAfter(d *transcript.Detail) (string, bool) {
	switch {
	case d.After != nil:
		return *d.After, true
	case d.Before != nil:
		return replace(*d.Before, d.Replacements, true)
	default:
		return "", false
	}
}

func agrees(d *transcript.Detail, after string) bool {
	before, ok := unpatch(after, d.Patch)
	return ok && before == shown(*d.Before)
}

// Compare returns a unified diff of two versions, after a line for each thing that a diff cannot show.
func (r *Reader) Compare(ctx context.Context, path string, before, after Version) (string, error) {
	var out strings.Builder
	kind := version.Change{Before: before.State, After: after.State}.Type()
	switch {
	case kind == version.Update && before.Kind != after.Kind:
		fmt.Fprintf(&out, "%s: %s becomes %s\n", path, describe(before.State), describe(after.State))
	case kind == version.Update && before.Mode != after.Mode:
		fmt.Fprintf(&out, "%s: mode %s becomes %s\n", path, before.Mode, after.Mode)
	case kind == version.Create && (after.Kind == version.Link || after.Size == 0):
		fmt.Fprintf(&out, "%s: %s is created\n", path, describe(after.State))
	case kind == version.Delete && (before.Kind == version.Link || before.Size == 0):
		fmt.Fprintf(&out, "%s: %s is deleted\n", path, describe(before.State))
	}
	if before.Unread() || after.Unread() {
		return fmt.Sprintf("%s%s: the content was not captured (%d bytes before, %d after)\n", out.String(), path, before.Size, after.Size), nil
	}
	if before.Hash == after.Hash {
		return out.String(), nil
	}
	oldName, newName := names(path, kind)
	if max(before.Size, after.Size) > diff.MaxText {
		return out.String() + diff.TooLarge(oldName, newName), nil
	}
	old, updated, err := r.contents(ctx, before, after)
	if errors.Is(err, capture.ErrGone) {
		return "", capture.ErrGone
	} else if err != nil {
		return "", err
	}
	return out.String() + diff.Unified(oldName, newName, old, updated), nil
}

func describe(state version.State) string {
	switch {
	case state.Kind == version.Link:
		return "a symbolic link"
	case state.Size == 0:
		return "an empty file"
	default:
		return "a file"
	}
}

// Around returns a file as it was before or after steps[i], where steps is all
// of its changes and disk is how it is now.
func (r *Reader) Around(ctx context.Context, steps []history.Step, i int, after bool, disk Version) (Rewound, error) {
	step := steps[i]
	if step.Evidence == history.Captured {
		if after {
			return Rewound{Version: Version{State: step.After}}, nil
		}
		return Rewound{Version: Version{State: step.Before}}, nil
	}
	later := steps[i+1:]
	if next := slices.IndexFunc(later, func(s history.Step) bool { return s.Evidence == history.Captured }); next >= 0 {
		disk, later = Version{State: later[next].Before}, later[:next]
	}
	left, err := r.Rewind(ctx, disk, later)
	if err != nil {
		return left, err
	}
	before, err := r.Rewind(ctx, left.Version, steps[i:i+1])
	if err != nil || !after {
		return before, err
	}
	left.Partly = before.Partly
	if before.Conflict == "" && left.Kind != version.Unknown && left.Doubt == "" {
		return left, nil
	}
	if err := r.Index.Load(ctx, step.Op); err != nil {
		return left, err
	}
	d := step.Op.Detail()
	text, ok := recordedAfter(&d)
	ok = ok && !step.Op.Partial && !step.Op.Shortened
	switch {
	case step.Kind == version.Delete:
		return absent(), nil
	case ok && step.Op.Created:
		return Rewound{Version: Of(0o644, text)}, nil
	case ok:
		return doubted(text, lineEnds), nil
	case before.Conflict == "":
		return left, nil
	default:
		return Rewound{Version: Version{Doubt: moved}}, nil
	}
}
