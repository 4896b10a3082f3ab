package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	"plugdeck/sdk/fit"
)

func (v *view) preview(ctx context.Context, r *rollback, offset int) (ops.Rollback, error) {
	files := listed(r.Plan)
	out := ops.Rollback{
		Blocked: r.Blocked(), Reason: r.Blocker, Session: r.session, OperationCount: len(r.Operations),
		FileCount: len(files), Notes: someNotes(slices.Concat(v.warnings, pushedNotes(r.Plan), r.Notes)), Git: repositories(r.Plan),
	}
	const mostOutside = 5
	out.Outside = r.Outside()
	out.Outside = out.Outside[:min(len(out.Outside), mostOutside)]
	if offset > len(files) {
		return out, badCursor(strconv.Itoa(offset))
	}
	room := maxDiffs
	if v.bounded() {
		room = fit.Page - fit.Size(out)
	}
	// Many files share the room, so that a page names as many as it can.
	each := min(max(room/max(len(files)-offset, 1)-200, 600), room/2)
	for i, file := range files[offset:] {
		row := ops.RollbackFile{FilePath: file.Path, Action: string(file.Action), Reason: file.Reason, Evidence: file.Evidence}
		if file.Unnamed != "" {
			row.Unnamed, row.Reason = true, cmp.Or(row.Reason, unnamed)
		}
		switch {
		case file.Target.Inode != 0:
			row.From = file.From
		case file.IsFolder(), file.Target.Kind == version.Generated:
			row.FilePath += "/"
		case (file.Writes() || file.Forceable) && v.mayShow(file.Path):
			text, err := v.diffOf(ctx, file)
			if err != nil {
				return out, err
			}
			row.Diff = fit.Text(text, each)
		}
		if room -= fit.Size(row) + 1; room < 0 && i > 0 {
			out.Next = strconv.Itoa(offset + i)
			break
		}
		out.Files = append(out.Files, row)
	}
	return out, nil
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
		phrases := r.Phrases()
		if len(phrases) > mostPhrases {
			phrases = append(phrases[:mostPhrases], fmt.Sprintf("and %d more", len(phrases)-mostPhrases))
		}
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
			notes = append(notes, "Commits that "+capture.Some(r.Pushed)+" loses were already pushed. The remote keeps them, and is not touched.")
		}
	}
	return notes
}

// listed returns the plan's files, those that need attention first. A folder is
// left out when a file in it speaks for it.
func listed(plan *undo.Plan) []*undo.File {
	var files []*undo.File
	for i, file := range plan.Files {
		next, _ := slices.BinarySearchFunc(plan.Files[i:], file.Path+"/", func(f *undo.File, prefix string) int { return strings.Compare(f.Path, prefix) })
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
			lines = append(lines, "  "+r.Dir+": "+r.Reason)
		}
	}
	for _, file := range plan.Files {
		if file.Action == action {
			lines = append(lines, "  "+file.Path+": "+file.Reason)
		}
	}
	if len(lines) > most {
		return append(lines[:most], fmt.Sprintf("  and %d more", len(lines)-most))
	}
	return lines
}

// refusal says why a rollback changes nothing, and what can be done instead.
func refusal(r *rollback, notes []string) error {
	lines := []string{"there is nothing that can be taken back, so nothing was changed."}
	if r.Blocked() {
		lines = []string{"the rollback is blocked, so nothing was changed."}
	}
	lines = slices.Concat(lines, []string{heading(r)}, reasons(r.Plan, undo.Blocked))
	if r.Blocker != "" {
		lines = append(lines, "  "+r.Blocker)
	}
	if r.Blocked() {
		lines = append(lines, "Use since to take later operations back too, filePath to pick other files, or git: false for files only. "+
			"With the user's consent, force overwrites later changes and skips what cannot be restored.")
	} else {
		lines = slices.Concat(lines, reasons(r.Plan, undo.Skip), notes)
	}
	if op := r.earlier; op != nil {
		lines = append(lines, fmt.Sprintf("The change before it is %s. To take that back: plugdeck ops-history undo %s", label(op, r.Roots[0]), op.ID))
	}
	return errors.New(strings.Join(lines, "\n"))
}

func label(op *history.Operation, root string) string {
	return fmt.Sprintf("%s at %s: %s", op.Tool, timestamp(op.Time).Local(), wording.FirstLine(wording.Relative(root, op.Subject), 200))
}

// heading names what a rollback takes back.
func heading(r *rollback) string {
	first := &r.Operations[0]
	if len(r.Operations) == 1 {
		return label(first, r.Roots[0])
	}
	return fmt.Sprintf("%d operations of the session %s, from %s on", len(r.Operations), r.session, timestamp(first.Time).Local())
}

// question is what a person is asked before a rollback.
func question(r *rollback, preview ops.Rollback, withDiffs bool) string {
	const mostFiles, mostLines = 30, 20
	var text strings.Builder
	root := r.Roots[0]
	text.WriteString(heading(r) + "\n")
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
		text.WriteString("This writes outside the project: " + capture.Some(r.Outside()) + ".\n")
	}
	if r.Force {
		return text.String() + "Force this rollback, overwriting any later changes? It can itself be undone."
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
