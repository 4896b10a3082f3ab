package opshistory

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk"
	"plugdeck/sdk/project"
)

const (
	// maxOutput is the largest saved output that is read.
	maxOutput = 8 << 20
	// maxDiffs is about how much of one operation's diffs is made.
	maxDiffs = 2 << 20
)

// BashResultInput is the input of showBashResult.
type BashResultInput struct {
	ID     string `json:"id" max:"200"`
	Cursor string `json:"cursor,omitempty"`
}

// BashResult is the result of showBashResult. Later pages go on with the texts that did not fit.
type BashResult struct {
	ID        string    `json:"id"`
	Timestamp Timestamp `json:"timestamp"`
	Output
	Status           string   `json:"status"`
	WorkingDirectory string   `json:"workingDirectory"`
	Session          string   `json:"session"`
	Notes            []string `json:"notes,omitempty"`
	Next             string   `json:"next,omitempty"`
}

// Output is a command with what it printed. The client merges the two streams:
// a failure's text is in Stderr, and most other output in Stdout.
type Output struct {
	Command  string `json:"command"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	ExitCode *int   `json:"exitCode"`
}

func (v *view) showBashResult(ctx context.Context, in BashResultInput) (out BashResult, err error) {
	op, err := v.find(ctx, in.ID)
	if err != nil {
		return out, err
	}
	if op.Tool != transcript.Bash {
		return out, fmt.Errorf("%s is a call of %s, not a shell command: use showOperationDiff", op.ID, op.Tool)
	}
	out = BashResult{ID: op.ID, Timestamp: timestamp(op.Time), Status: statusOf(op), WorkingDirectory: op.Cwd, Session: op.Session}
	out.Output, out.Notes = output(op)
	out.Next, err = v.pageTexts(in.Cursor, sdk.PageSize, &out.Command, &out.Stdout, &out.Stderr)
	return out, err
}

func output(op *history.Operation) (out Output, notes []string) {
	d := op.Detail()
	out = Output{Command: op.Subject, Stdout: d.Stdout, Stderr: d.Stderr, ExitCode: op.ExitCode}
	if d.Meaning != "" {
		notes = append(notes, "Claude Code read the exit code as: "+sdk.Clip(d.Meaning, 200))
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
	return out, append(notes, fmt.Sprintf("This is only the start of the output. Claude Code's file of the rest is gone, or over %d MB.", maxOutput>>20))
}

// OperationDiffInput is the input of showOperationDiff.
type OperationDiffInput struct {
	ID       string `json:"id" max:"200"`
	FilePath string `json:"filePath,omitempty" jsonschema:"Only this file, folder or glob"`
	Cursor   string `json:"cursor,omitempty"`
}

// OperationDiff is the result of showOperationDiff. Later pages go on with the texts that did not fit.
type OperationDiff struct {
	ID        string    `json:"id"`
	Timestamp Timestamp `json:"timestamp"`
	Tool      string    `json:"tool"`
	Status    string    `json:"status"`
	Session   string    `json:"session,omitempty"`
	// Prompt is what the user last typed before it.
	Prompt string `json:"prompt,omitempty"`
	// FilePath is set when there is one file.
	FilePath string `json:"filePath,omitempty"`
	// Diff is nil when nothing is known to have changed.
	Diff *Diff   `json:"diff,omitempty"`
	Bash *Output `json:"bash,omitempty"`
	// Error is why a call other than a command failed.
	Error string `json:"error,omitempty"`
	// Files are the first of the FileCount that it changed.
	Files     []ChangedFile `json:"files"`
	FileCount int           `json:"fileCount"`
	// Notes say what was not covered.
	Notes []string `json:"notes,omitempty"`
	Next  string   `json:"next,omitempty"`
	Debug Debug    `json:"_debug"`
}

// Diff is the changes of all of an operation's files. The strings are an edit's own.
type Diff struct {
	OldString string `json:"oldString"`
	NewString string `json:"newString"`
	Unified   string `json:"unified"`
}

// ChangedFile is one file of an operation.
type ChangedFile struct {
	FilePath   string `json:"filePath"`
	ChangeType string `json:"changeType"`
	Evidence   string `json:"evidence"`
	Doubt      string `json:"doubt,omitempty"`
}

// Debug says what the record holds.
type Debug struct {
	HasToolResult bool `json:"hasToolResult"`
}

func changedFile(change history.Change) ChangedFile {
	return ChangedFile{FilePath: change.Path, ChangeType: change.Kind, Evidence: change.Evidence, Doubt: change.Doubt}
}

func (v *view) showOperationDiff(ctx context.Context, in OperationDiffInput) (out OperationDiff, err error) {
	pattern, err := v.pattern(in.FilePath)
	if err != nil {
		return out, err
	}
	op, err := v.find(ctx, in.ID)
	if err != nil {
		return out, err
	}
	out = OperationDiff{ID: op.ID, Timestamp: timestamp(op.Time), Tool: op.Tool, Status: statusOf(op), Session: op.Session}
	out.Debug.HasToolResult = op.Status != transcript.Unknown
	if out.Prompt, err = v.Index.Prompt(ctx, op); err != nil {
		return out, err
	}
	if out.Notes, err = v.Index.Gaps(ctx, op); err != nil {
		return out, err
	}
	diff, bash := new(Diff), new(Output)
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
		out.Files = out.Files[:sdk.Fit(out.Files, 8000)]
	}
	out.Prompt, out.Notes = sdk.Clip(out.Prompt, 300), someNotes(out.Notes)
	out.Next, err = v.pageTexts(in.Cursor, sdk.PageSize-sdk.Size(out.Files)-sdk.Size(out.Notes),
		&diff.Unified, &diff.OldString, &diff.NewString, &bash.Command, &bash.Stdout, &bash.Stderr, &out.Error)
	return out, err
}

// diffs lists the operation's files in out, and returns their diffs.
func (v *view) diffs(ctx context.Context, op *history.Operation, pattern history.Pattern, out *OperationDiff) (string, error) {
	changes, err := v.Index.Changes(ctx, op)
	if err != nil {
		return "", err
	}
	var unified strings.Builder
	left := 0
	for _, change := range changes {
		if change.Kind == "" || pattern.Text != "" && !pattern.Names(op.Project, change.Path) {
			continue
		}
		if out.Files = append(out.Files, changedFile(change)); unified.Len() > maxDiffs {
			left++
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
		out.Notes = append(out.Notes, fmt.Sprintf("The diffs of %s are left out: pick them with filePath.", plural(left, "more file")))
	}
	return unified.String(), nil
}

func editStrings(op *history.Operation) (old, updated string) {
	d := op.Detail()
	if op.Tool == "Write" {
		if d.Before != nil {
			old = *d.Before
		}
		if d.After != nil {
			updated = *d.After
		}
		return old, updated
	}
	var olds, news []string
	for _, step := range d.Replacements {
		olds, news = append(olds, step.Old), append(news, step.New)
	}
	return strings.Join(olds, "\n"), strings.Join(news, "\n")
}
