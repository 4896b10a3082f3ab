package tools

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/undo"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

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
		outcome = "the rollback is blocked"
		causes = reasons(r.Plan, undo.Blocked)
		notes = []string{v.waysOn()}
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
