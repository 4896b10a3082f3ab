package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"time"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/diff"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/past"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk/edit"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/project"
)

func (v *view) showFileVersion(ctx context.Context, in ops.FileVersionInput) (ops.FileVersion, error) {
	out, err := v.fileVersion(ctx, in.Moment)
	if err != nil {
		return out, err
	}
	if out.Binary {
		out.Content = ""
		out.Note = "It is not text. `plugdeck ops-history version -o FILE` writes its bytes."
	}
	out.Next, err = v.pageTexts(in.Cursor, fit.Page, &out.Content)
	return out, err
}

func (v *view) saveFileVersion(ctx context.Context, in ops.SaveVersionInput) (ops.FileVersion, error) {
	if in.Output == "" {
		return v.showFileVersion(ctx, ops.FileVersionInput{Moment: in.Moment})
	}
	out, err := v.fileVersion(ctx, in.Moment)
	switch {
	case err != nil:
		return out, err
	case !out.Exists:
		return out, fmt.Errorf("%s did not exist %s %s, so nothing was written", out.FilePath, out.When, out.ID)
	case !out.Exact:
		return out, fmt.Errorf("nothing was written. %s Leave -o out to read what is known", out.Note)
	case out.Link:
		return out, fmt.Errorf("%s was a symbolic link to %s, so nothing was written", out.FilePath, out.Content)
	}
	out.Wrote, err = v.save(ctx, in.Output, []byte(out.Content), out.Mode.Perm()|0o600)
	out.Content = ""
	return out, err
}

// save writes the file that -o names, after a question if it exists, and returns its path.
func (v *view) save(ctx context.Context, name string, content []byte, mode fs.FileMode) (string, error) {
	if name == "-" {
		return "", errors.New("-o takes the name of a file: leave it out to see the text here, with secrets masked")
	}
	path := v.absolute(name)
	existing, _, err := version.Observe(project.Resolve(path), 0)
	if err != nil {
		return "", err
	}
	if existing.Kind == version.File {
		err = v.call.Confirm(ctx, fmt.Sprintf("Overwrite %s? What it holds now is not kept.", path))
	} else if existing.Kind != version.Absent {
		err = fmt.Errorf("%s is not a regular file: give -o a file's name", path)
	}
	if err != nil {
		return "", err
	}
	return path, edit.Write(path, content, mode)
}

// diskOf returns a step's file as it is now, if that may be read. The history may tell without it.
func (v *view) diskOf(step history.Step) past.Version {
	path := project.Resolve(step.Path)
	if v.owns(path) || !v.bounded() && capture.Holder(project.Worktrees(step.Op.Project), path) != "" {
		if disk, err := v.Disk(path); err == nil {
			return disk
		}
	}
	return past.Version{}
}

func (v *view) fileVersion(ctx context.Context, in ops.Moment) (out ops.FileVersion, err error) {
	steps, i, after, err := v.moment(ctx, in)
	if err != nil {
		return out, err
	}
	step := steps[i]
	if step.Evidence == history.Captured && !v.mayShow(step.Path) {
		return out, fmt.Errorf("%s is outside the project: the user can read it with `plugdeck ops-history version`", step.Path)
	}
	found, err := v.Around(ctx, steps, i, after, v.diskOf(step))
	if err != nil {
		return out, err
	}
	out = ops.FileVersion{
		FilePath: step.Path, ID: step.Op.ID, When: "before", Exists: found.HasContent(), Exact: found.Doubt == "",
		Evidence: step.Evidence, Size: found.Size, Link: found.Kind == version.Link, Mode: found.Mode,
	}
	if after {
		out.When = "after"
	}
	unknown := fmt.Sprintf("%s is not known as it was %s %s", out.FilePath, out.When, out.ID)
	switch {
	case found.Kind == version.Unknown:
		return out, fmt.Errorf("%s: %s. showOperationDiff shows what was recorded", unknown, found.Doubt)
	case found.Unread():
		return out, fmt.Errorf("%s: its %d bytes were not captured", unknown, found.Size)
	case !out.Exact:
		out.Note = "The bytes are not proved: " + found.Doubt + "."
	case found.Partly:
		out.Note = "It was rebuilt from a later version, so changes that were not recorded may show in it."
	}
	if out.Content, err = v.Content(ctx, found.Version); err != nil {
		return out, fmt.Errorf("%s: %w", unknown, err)
	}
	out.Binary = diff.Binary(out.Content)
	return out, nil
}

// moment returns the file's changes, and before or after which of them it is wanted.
func (v *view) moment(ctx context.Context, in ops.Moment) (steps []history.Step, i int, after bool, err error) {
	if (in.ID == "") == (in.At == "") || in.At != "" && in.FilePath == "" {
		return nil, 0, false, errors.New("give either the id of an operation, or a filePath with a time as at")
	}
	op := &history.Operation{N: math.MaxInt64}
	if in.ID != "" {
		op, err = v.find(ctx, in.ID)
	} else {
		_, op.At, err = parseTime("at", in.At, time.Now())
	}
	if err != nil {
		return nil, 0, false, err
	}
	var names []string
	if in.FilePath != "" {
		path := v.absolute(in.FilePath)
		names = []string{path, filepath.Clean(in.FilePath), project.Resolve(path)}
	} else if files, count, err := v.Index.Files(ctx, op, 1); count == 1 {
		names = []string{files[0].Path}
	} else {
		return nil, 0, false, errors.Join(err, fmt.Errorf("%s changed %s: give a filePath", op.ID, wording.Plural(count, "file")))
	}
	// A link's own history comes before that of the file behind it.
	for _, some := range [][]string{names[:min(2, len(names))], names} {
		query := func() ([]history.Step, error) {
			return v.Index.PathHistory(ctx, history.Scope{Projects: v.visible}, some...)
		}
		if steps, err = lookUp(ctx, v, query, func(step history.Step) string { return step.Op.Project }); err != nil || len(steps) > 0 {
			break
		}
	}
	if err != nil || len(steps) == 0 {
		return nil, 0, false, errors.Join(err, fmt.Errorf("no change of %s is recorded%s: %s shows the files that have one",
			names[0], v.here(), v.called("listFileChanges", "changes")))
	}
	if i = slices.IndexFunc(steps, func(step history.Step) bool { return step.Op.N == op.N }); i >= 0 {
		return steps, i, in.When == "after", nil
	}
	next := slices.IndexFunc(steps, func(step history.Step) bool { return step.Op.At > op.At || step.Op.At == op.At && step.Op.N > op.N })
	switch {
	case next < 0:
		return steps, len(steps) - 1, true, nil
	// A command scans the project first, so a later capture knows what an earlier transcript may not.
	case next == 0, steps[next].Evidence == history.Captured && steps[next-1].Evidence != history.Captured:
		return steps, next, false, nil
	default:
		return steps, next - 1, true, nil
	}
}
