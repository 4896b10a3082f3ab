package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/diff"
	"plugdeck/plugins/ops-history/internal/history"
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
		FileCount: len(files), Notes: someNotes(slices.Concat(v.warnings, pushedNotes(r.Plan), r.Notes)), Git: repositories(r.Plan),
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
		if room -= fit.Size(row) + 1; room < 0 && len(rows) > 0 {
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
	case file.IsFolder(), file.Target.Kind == version.Generated:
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

func pushedNotes(plan *undo.Plan) []string {
	var notes []string
	for _, r := range plan.Repositories {
		if len(r.Pushed) > 0 {
			notes = append(notes, "Commits that "+wording.Some(r.Pushed)+" loses were already pushed. The remote keeps them, and is not touched.")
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
		if !file.Leaves() && (!file.IsFolder() || !implied || file.Action == undo.Restore && file.Current != file.Target.State) {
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

func reasons(plan *undo.Plan, action undo.Action) []string {
	const most = 20
	var lines []string
	for _, r := range plan.Repositories {
		if r.Action == action {
			lines = append(lines, r.Dir+": "+r.Reason)
		}
	}
	for _, file := range plan.Files {
		if file.Action == action {
			lines = append(lines, file.Path+": "+file.Reason)
		}
	}
	return wording.AtMost(lines, most)
}

// refusal says why a rollback changes nothing, and what can be done instead.
func (v *view) refusal(r *rollback, notes []string) error {
	outcome, causes := "there is nothing that can be taken back", reasons(r.Plan, undo.Skip)
	if r.Blocked() {
		outcome, causes, notes = "the rollback is blocked", reasons(r.Plan, undo.Blocked), []string{v.waysOn()}
	}
	if r.Blocker != "" {
		causes = append(causes, r.Blocker)
	}
	title := strings.Join(append([]string{r.title}, causes...), "\n  ")
	lines := append([]string{outcome + ", so nothing was changed.", title}, notes...)
	if op := r.earlier; op != nil {
		lines = append(lines, fmt.Sprintf("The change before it is %s. To take that back: plugdeck ops-history undo %s",
			label(op, r.Roots[0]), op.ID))
	}
	return errors.New(strings.Join(lines, "\n"))
}

// waysOn says, in the caller's own words, what can be done about a blocked rollback.
func (v *view) waysOn() string {
	const force = "force overwrites later changes and skips what cannot be restored."
	switch v.call.Door {
	case sdk.DoorMCP:
		return "Use since to take later operations back too, filePath to pick other files, or git: false for files only. " +
			"With the user's consent, " + force
	case sdk.DoorCommand:
		return "Use --since to take later operations back too, --file-path to pick other files, or --no-git for files only. --" + force
	default:
		return "Preview it again to see what is in the way."
	}
}

func label(op *history.Operation, root string) string {
	return fmt.Sprintf("%s at %s: %s", op.Tool, timestamp(op.Time).Local(), wording.FirstLine(wording.Relative(root, op.Subject), 200))
}

// titleOf names what a rollback takes back.
func (v *view) titleOf(ctx context.Context, r *rollback) (string, error) {
	switch first := &r.Operations[0]; {
	case r.prompt != nil:
		return promptLabel(r.prompt), nil
	case len(r.Operations) > 1:
		count := len(r.Operations)
		return fmt.Sprintf("%d operations of the session %s, from and including %s", count, r.session, label(first, r.Roots[0])), nil
	case first.Tool == capture.Rollback:
		return v.describeRollback(ctx, first)
	default:
		return label(first, r.Roots[0]), nil
	}
}

func promptLabel(p *history.Prompt) string {
	return fmt.Sprintf("The prompt of %s: %s", timestamp(p.Time).Local(), fit.Line(p.Text, 200))
}

// describeRollback says in words what a rollback did.
func (v *view) describeRollback(ctx context.Context, op *history.Operation) (string, error) {
	own, err := v.reachOf(ctx, op, "")
	if err != nil {
		return "", err
	}
	first, isRedo, err := v.origin(ctx, own)
	words := map[bool]string{false: "Undo of ", true: "Redo of "}[isRedo]
	if own.partly {
		words += "part of "
	}
	switch {
	case err != nil:
		return "", err
	case first.prompt != "":
		text, err := v.Index.PromptText(ctx, first.prompt)
		return words + "the prompt “" + fit.Line(text, 120) + "”", err
	case first.alone && first.first != nil:
		return words + label(first.first, op.Project), nil
	case first.from != math.MaxInt64:
		return words + "everything from " + timestamp(first.from).Local() + " on", nil
	default:
		return words + "what has since been purged", nil
	}
}

// question is what a person is asked before a rollback.
func question(r *rollback, preview ops.Rollback, withDiffs bool) string {
	const mostFiles, mostLines = 30, 20
	var text strings.Builder
	root := r.Roots[0]
	text.WriteString(r.title + "\n")
	for _, repository := range preview.Git {
		fmt.Fprintf(&text, "  %-9s %s\n", repository.Action, describeRepository(root, repository))
	}
	for _, file := range preview.Files[:min(len(preview.Files), mostFiles)] {
		fmt.Fprintf(&text, "  %-9s %s\n", file.Action, describeFile(root, file))
		if lines := diffBody(file.Diff); withDiffs && len(preview.Files) <= 5 {
			for _, line := range lines[:min(len(lines), mostLines)] {
				fmt.Fprintf(&text, "      %s\n", wording.FirstLine(line, 200))
			}
			if len(lines) > mostLines {
				text.WriteString("      …\n")
			}
		}
	}
	if more := preview.FileCount - min(len(preview.Files), mostFiles); more > 0 {
		fmt.Fprintf(&text, "  and %d more\n", more)
	}
	for _, note := range preview.Notes {
		text.WriteString(note + "\n")
	}
	if len(preview.Outside) > 0 {
		text.WriteString("This writes outside the project: " + wording.Some(r.Outside()) + ".\n")
	}
	if r.Force {
		return text.String() + "Force this rollback, overwriting any later changes? It can itself be undone."
	}
	if len(r.Operations) == 1 && r.Operations[0].Tool == capture.Rollback {
		return text.String() + "Take this rollback back? That can itself be undone."
	}
	return text.String() + "Take this back? It can itself be undone."
}

func describeRepository(root string, r ops.RollbackRepository) string {
	name := "git"
	if r.Repository != root {
		name += " in " + wording.Relative(root, r.Repository)
	}
	if r.Summary != "" {
		name += ": " + r.Summary
	}
	if r.Reason != "" {
		return name + " (" + r.Reason + ")"
	}
	return name
}

func describeFile(root string, file ops.RollbackFile) string {
	name := wording.Relative(root, file.FilePath)
	if file.From != "" {
		name += ", from " + wording.Relative(root, file.From)
	}
	if file.Reason != "" {
		return name + " (" + file.Reason + ")"
	}
	return name
}

// diffBody returns the lines of one file's diff without its two names.
func diffBody(unified string) []string {
	lines := strings.Split(strings.TrimSuffix(unified, "\n"), "\n")
	if i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "--- ") }); i >= 0 && i+1 < len(lines) {
		return slices.Delete(lines, i, i+2)
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}
