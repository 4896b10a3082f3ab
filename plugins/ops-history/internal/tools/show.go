package tools

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/past"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/project"
)

const (
	// maxOutput is the largest saved output that is read.
	maxOutput = 8 << 20
	// maxDiffs is about how much of one operation's diffs is made.
	maxDiffs = 2 << 20
	// notShown follows a path in place of its diff.
	notShown = ": it is outside the project, so its lines are not shown\n"
)

func (v *view) showBashResult(ctx context.Context, in ops.BashResultInput) (out ops.BashResult, err error) {
	op, err := v.find(ctx, in.ID)
	if err != nil {
		return out, err
	}
	if op.Tool != transcript.Bash {
		return out, fmt.Errorf("%s is a call of %s, not a shell command: use showOperationDiff", op.ID, op.Tool)
	}
	out = ops.BashResult{ID: op.ID, Timestamp: timestamp(op.Time), Status: statusOf(op), WorkingDirectory: op.Cwd, Session: op.Session}
	out.Prompt = op.Prompt
	out.Output, out.Notes = output(op)
	out.Next, err = v.pageTexts(in.Cursor, fit.Page, &out.Command, &out.Stdout, &out.Stderr)
	return out, err
}

func output(op *history.Operation) (out ops.Output, notes []string) {
	d := op.Detail()
	out = ops.Output{Command: op.Subject, Stdout: d.Stdout, Stderr: d.Stderr, ExitCode: op.ExitCode}
	if d.Meaning != "" {
		notes = append(notes, "Claude Code read the exit code as: "+fit.Text(d.Meaning, 200))
	}
	if op.Partial || op.Shortened {
		notes = append(notes, "The record was very long, and only its start was kept.")
	}
	if d.OutputFile == "" {
		return out, notes
	}
	// A transcript could name any file, so only the session's own outputs are read.
	path := project.Resolve(d.OutputFile)
	if project.Contains(project.Resolve(transcript.Root()), path) && strings.HasSuffix(filepath.Dir(path), "/"+op.Session+"/tool-results") {
		if state, content, err := version.Observe(path, maxOutput); err == nil && state.Kind == version.File && state.Read() {
			out.Stdout = string(content)
			return out, notes
		}
	}
	return out, append(notes, fmt.Sprintf("This is only the start of the output. Claude Code's file of the rest is gone, or over %d MB.",
		maxOutput>>20))
}

func changedFile(change history.Change) ops.ChangedFile {
	return ops.ChangedFile{FilePath: change.Path, ChangeType: change.Kind, Evidence: change.Evidence, Doubt: change.Doubt}
}

func (v *view) showOperationDiff(ctx context.Context, in ops.OperationDiffInput) (out ops.OperationDiff, err error) {
	pattern, err := v.pattern(in.FilePath)
	if err != nil {
		return out, err
	}
	op, err := v.find(ctx, in.ID)
	if err != nil {
		return out, err
	}
	out = ops.OperationDiff{ID: op.ID, Timestamp: timestamp(op.Time), Tool: op.Tool, Status: statusOf(op), Session: op.Session}
	out.Debug.HasToolResult = op.Status != transcript.Unknown
	out.Prompt = op.Prompt
	if out.PromptText, err = v.promptText(ctx, op, 300); err != nil {
		return out, err
	}
	if out.Notes, err = v.Index.Gaps(ctx, op); err != nil {
		return out, err
	}
	if out.Git, err = v.Index.GitPhrases(ctx, op); err != nil {
		return out, err
	}
	out.Git = someNotes(out.Git)
	diff, bash := new(ops.Diff), new(ops.Output)
	if diff.Unified, err = v.diffs(ctx, op, pattern, &out); err != nil {
		return out, err
	}
	switch {
	case op.Tool == transcript.Bash:
		var notes []string
		*bash, notes = output(op)
		out.Bash, out.Notes = bash, append(out.Notes, notes...)
	case op.Status != transcript.OK:
		out.Error = op.Text
	case transcript.Edits(op.Tool):
		diff.OldString, diff.NewString = editStrings(op)
	}
	if out.FileCount > 0 {
		out.Diff = diff
	}
	if out.FileCount == 1 {
		out.FilePath = out.Files[0].FilePath
	} else if filepath.IsAbs(op.Subject) && op.Tool != transcript.Bash && op.Tool != capture.Rollback {
		out.FilePath = op.Subject
	}
	if v.bounded() {
		out.Files = fit.Rows(out.Files, 8000)
	}
	out.Notes = someNotes(out.Notes)
	out.Next, err = v.pageTexts(in.Cursor, fit.Page-fit.Size(out.Files)-fit.Size(out.Notes)-fit.Size(out.Git),
		&diff.Unified, &diff.OldString, &diff.NewString, &bash.Command, &bash.Stdout, &bash.Stderr, &out.Error)
	return out, err
}

// diffs lists the operation's files in out, and returns their diffs.
func (v *view) diffs(ctx context.Context, op *history.Operation, pattern history.Pattern, out *ops.OperationDiff) (string, error) {
	changes, err := v.Index.Changes(ctx, op)
	if err != nil {
		return "", err
	}
	var unified strings.Builder
	left := 0
	for _, change := range changes {
		switch change.Before.Kind {
		case version.Uncaptured:
			out.Notes = append(out.Notes, fmt.Sprintf("Not captured: %s: %s.", change.Path, change.Doubt))
		case version.Generated:
			out.Notes = append(out.Notes, fmt.Sprintf("Removed, and not kept since a tool makes it again: %s.", change.Path))
		}
		if change.Kind == "" || pattern.Text != "" && !pattern.Names(op.Project, change.Path) {
			continue
		}
		out.Files = append(out.Files, changedFile(change))
		if unified.Len() > maxDiffs {
			left++
			continue
		}
		if !v.mayShow(change.Path) {
			unified.WriteString(cmp.Or(past.RecordedDiff(op, change), change.Path+notShown))
			continue
		}
		text, err := v.Diff(ctx, op, change)
		if err != nil {
			return "", err
		}
		unified.WriteString(text)
	}
	if out.FileCount = len(out.Files); out.FileCount == 0 && pattern.Text != "" {
		return "", fmt.Errorf("%s changed no file that matches %q: leave filePath out to see its files", op.ID, pattern.Text)
	}
	if left > 0 {
		out.Notes = append(out.Notes, fmt.Sprintf("The diffs of %s are left out: pick them with filePath.", wording.Plural(left, "more file")))
	}
	return unified.String(), nil
}

func editStrings(op *history.Operation) (old, updated string) {
	d := op.Detail()
	if op.Tool == "Write" {
		return *cmp.Or(d.Before, new("")), *cmp.Or(d.After, new(""))
	}
	var olds, news []string
	for _, step := range d.Replacements {
		olds, news = append(olds, step.Old), append(news, step.New)
	}
	return strings.Join(olds, "\n"), strings.Join(news, "\n")
}
