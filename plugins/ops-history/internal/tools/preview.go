package tools

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/diff"
	"plugdeck/plugins/ops-history/internal/gitstate"
	"plugdeck/plugins/ops-history/internal/past"
	"plugdeck/plugins/ops-history/internal/undo"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

// detail is how much a rollback's result says of its files.
type detail int

const (
	// fullDiffs has as much of the diffs as there is room for.
	fullDiffs detail = iota
	// shortDiffs has counts, and the diffs too if all of them together are short.
	shortDiffs
	// fewFiles names the files if they are few, and otherwise the first that have a reason.
	fewFiles
)

// The room for files in a result that a model has not asked for in full.
const (
	briefPage = 6000
	shortDiff = 2000
	fewRows   = 1500
)

func (v *view) preview(ctx context.Context, r *rollback, offset int, wanted detail) (out ops.Rollback, err error) {
	files := listed(r.Plan)
	out = ops.Rollback{
		Blocked: r.Blocked(), Reason: r.Blocker, Session: r.session, OperationCount: len(r.Operations), Actions: map[string]int{},
		FileCount: len(files), Notes: someNotes(slices.Concat(v.warnings, remoteNotes(r.Plan), r.Notes)), Git: repositories(r.Plan),
	}
	for _, file := range files {
		out.Actions[string(file.Action)]++
	}
	if r.prompt != nil {
		out.Prompt, out.PromptText = r.prompt.ID, fit.Text(r.prompt.Text, 160)
	}
	const mostOutside = 5
	out.Outside = r.Outside()
	out.Outside = out.Outside[:min(len(out.Outside), mostOutside)]
	if offset > len(files) {
		return out, badCursor(strconv.Itoa(offset))
	}
	room := map[detail]int{fullDiffs: maxDiffs, shortDiffs: briefPage, fewFiles: fewRows}[wanted]
	if v.bounded() {
		room = min(room, fit.Page-fit.Size(out))
	}
	rest := files[offset:]
	if v.call.Door == sdk.DoorDashboard {
		rest = rest[:min(len(rest), FilesPerPreview)]
	}
	if out.Files, err = v.fileRows(ctx, rest, room, wanted); offset+len(out.Files) < len(files) {
		out.Next = strconv.Itoa(offset + len(out.Files))
	}
	return out, err
}

// fileRows returns as many of the files as fit in room.
func (v *view) fileRows(ctx context.Context, files []*undo.File, room int, wanted detail) (rows []ops.RollbackFile, _ error) {
	// Many files share the room, so that a page names as many as it can.
	each := min(max(room/max(len(files), 1)-200, 600), room/2)
	var diffs []string
	for _, file := range files {
		row, err := v.fileRow(ctx, file, wanted != fewFiles)
		if err != nil {
			return nil, err
		}
		if wanted == fullDiffs {
			row.Diff = fit.Text(row.Diff, each)
		} else {
			diffs, row.Diff = append(diffs, row.Diff), ""
		}
		room -= fit.Size(row) + 1
		if room < 0 && len(rows) > 0 {
			return slices.DeleteFunc(rows, func(row ops.RollbackFile) bool { return wanted == fewFiles && row.Reason == "" }), nil
		}
		rows = append(rows, row)
	}
	if wanted == shortDiffs && fit.Size(diffs) <= shortDiff {
		for i := range rows {
			rows[i].Diff = diffs[i]
		}
	}
	return rows, nil
}

func (v *view) fileRow(ctx context.Context, file *undo.File, withDiff bool) (row ops.RollbackFile, err error) {
	row = ops.RollbackFile{FilePath: file.Path, Action: string(file.Action), Reason: file.Reason, Evidence: file.Evidence}
	if file.Unnamed != "" {
		row.Unnamed, row.Reason = true, cmp.Or(row.Reason, unnamed)
	}
	switch {
	case file.Target.Inode != 0:
		row.From = file.From
	case file.IsFolder(), file.Target.Kind == version.Generated && file.Target.Size == 0:
		row.FilePath += "/"
	case withDiff && (file.Writes() || file.Forceable) && v.mayShow(file.Path):
		row.Diff, err = v.diffOf(ctx, file)
		row.Added, row.Removed = diff.Count(row.Diff)
	}
	return row, err
}

const unnamed = "it changed during a long command that does not name it, so you may have saved it meanwhile"

// mayShow reports whether the caller may read a file that was captured. A model
// reads only those of the projects that it may see, since it could not otherwise read the rest unasked.
func (v *view) mayShow(path string) bool {
	return v.visible == nil || capture.Holder(v.visible, path) != ""
}

// diffOf leads from a file as it is to what the plan makes of it.
func (v *view) diffOf(ctx context.Context, file *undo.File) (_ string, err error) {
	disk := past.Version{State: file.Current}
	if file.Current.HasContent() && file.Current.Size <= diff.MaxText {
		if disk, err = v.Disk(file.Path); err != nil {
			return "", err
		}
	}
	return v.Compare(ctx, file.Path, disk, file.Target)
}

func repositories(plan *undo.Plan) []ops.RollbackRepository {
	const mostPhrases = 20
	var rows []ops.RollbackRepository
	for _, r := range plan.Repositories {
		phrases := wording.AtMost(r.Phrases(), mostPhrases)
		rows = append(rows, ops.RollbackRepository{
			Repository: cmp.Or(r.Worktree, r.Dir), Action: string(r.Action), Summary: strings.Join(phrases, "; "), Reason: fit.Text(r.Reason, 1000),
		})
	}
	return rows
}

func remoteNotes(plan *undo.Plan) []string {
	var notes []string
	for _, r := range plan.Repositories {
		if len(r.Pushed) > 0 {
			notes = append(notes, "Commits that "+wording.Some(r.Pushed)+" loses were already pushed. The remote keeps them, and is not touched.")
		}
		for _, name := range gitstate.AddedRemotes(r.Changes) {
			notes = append(notes, "The remote "+name+" comes back without its branches: `git fetch` of it brings them.")
		}
	}
	return notes
}

// listed returns the plan's files, those that need attention first. A folder is
// left out when a file in it speaks for it.
func listed(plan *undo.Plan) []*undo.File {
	var files []*undo.File
	for i, file := range plan.Files {
		next, _ := slices.BinarySearchFunc(plan.Files[i:], file.Path+"/",
			func(f *undo.File, prefix string) int { return strings.Compare(f.Path, prefix) })
		implied := i+next < len(plan.Files) && strings.HasPrefix(plan.Files[i+next].Path, file.Path+"/")
		changesMode := file.Action == undo.Restore && file.Current != file.Target.State
		if spokenFor := file.IsFolder() && implied && !changesMode; !spokenFor && !file.Leaves() {
			files = append(files, file)
		}
	}
	slices.SortStableFunc(files, func(a, b *undo.File) int { return urgency(b) - urgency(a) })
	return files
}

func urgency(file *undo.File) int {
	switch {
	case file.Action == undo.Blocked, file.Writes() && file.Reason != "": // the second is what force overwrites
		return 2
	case file.Action == undo.Skip, file.Action == undo.Move, file.Unnamed != "":
		return 1
	case file.Action == undo.Unchanged:
		return -1
	default:
		return 0
	}
}
