package opshistory

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"plugdeck/plugins/ops-history/internal/undo"
	"plugdeck/sdk"
)

func (v *view) preview(ctx context.Context, r *rollback, offset int) (Rollback, error) {
	files := listed(r.Plan)
	out := Rollback{
		Blocked: r.Blocked(), Reason: r.Blocker, Session: r.session, OperationCount: len(r.Operations),
		FileCount: len(files), Notes: someNotes(slices.Clone(r.Notes)), root: r.Roots[0],
	}
	if offset > len(files) {
		return out, badCursor(strconv.Itoa(offset))
	}
	room := maxDiffs
	if v.bounded() {
		room = sdk.PageSize - sdk.Size(out)
	}
	// Many files share the room, so that a page names as many as it can.
	each := min(max(room/max(len(files)-offset, 1)-200, 600), room/2)
	for i, file := range files[offset:] {
		row := RollbackFile{FilePath: file.Path, Action: string(file.Action), Reason: file.Reason, Evidence: file.Evidence}
		switch {
		case file.Target.Inode != 0:
			row.From = file.From
		case file.IsFolder():
			row.FilePath += "/"
		case file.Writes() || file.Forceable:
			disk, err := v.Disk(r.Twins, file.Root, file.Path)
			if err == nil {
				row.Diff, err = v.Compare(ctx, file.Path, disk, file.Target)
			}
			if err != nil {
				return out, err
			}
			row.Diff = sdk.Clip(row.Diff, each)
		}
		if room -= sdk.Size(row) + 1; room < 0 && i > 0 {
			out.Next = strconv.Itoa(offset + i)
			break
		}
		out.Files = append(out.Files, row)
	}
	return out, nil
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
	case file.Action == undo.Skip, file.Action == undo.Move:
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

func blockedError(plan *undo.Plan) error {
	lines := reasons(plan, undo.Blocked)
	if plan.Blocker != "" {
		lines = append(lines, "  "+plan.Blocker)
	}
	return fmt.Errorf("the rollback is blocked, so nothing was changed:\n%s\n"+
		"Use since to take later operations back too, or filePath to pick other files. With the user's consent, force overwrites "+
		"later changes and skips what cannot be restored", strings.Join(lines, "\n"))
}

// question is what a person is asked before a rollback.
func question(r *rollback, preview Rollback, withDiffs bool) string {
	const mostFiles, mostLines = 30, 20
	var text strings.Builder
	if op := r.Operations[0]; len(r.Operations) == 1 {
		fmt.Fprintf(&text, "%s at %s: %s\n", op.Tool, timestamp(op.Time).Local(), oneLine(relative(preview.root, op.Subject), 200))
	} else {
		fmt.Fprintf(&text, "%d operations of the session %s, from %s on\n", len(r.Operations), r.session, timestamp(op.Time).Local())
	}
	for _, file := range preview.Files[:min(len(preview.Files), mostFiles)] {
		fmt.Fprintf(&text, "  %-9s %s\n", file.Action, describeFile(preview.root, file))
		if lines := diffBody(file.Diff); withDiffs && len(preview.Files) <= 5 {
			for _, line := range lines[:min(len(lines), mostLines)] {
				fmt.Fprintf(&text, "      %s\n", oneLine(line, 200))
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
	if r.Force {
		return text.String() + "Force this rollback, overwriting any later changes? It can itself be undone."
	}
	return text.String() + "Take this back? It can itself be undone."
}

func describeFile(root string, file RollbackFile) string {
	name := relative(root, file.FilePath)
	if file.From != "" {
		name += ", from " + relative(root, file.From)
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
