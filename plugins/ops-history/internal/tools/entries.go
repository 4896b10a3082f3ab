package tools

import (
	"context"
	"net/url"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/wording"
)

// Entries is a page of operations on the History page.
type Entries struct {
	Entries []Entry
	Listing ops.Listing
}

// Entry is one operation on the page.
type Entry struct {
	ops.Match
	Root      string
	Files     []ops.ChangedFile
	MoreFiles int
	// Git says what it did to git's own state.
	Git []string
	// Undone says in words how much of it has been taken back, or is empty.
	Undone string
	// Undoable says that it is known to have changed something, and Unseen that what it changed was not captured.
	Undoable, Unseen bool
	// Open is set for the entry whose detail is shown.
	Open *Detail
}

// Detail is all that the page shows of one operation.
type Detail struct {
	ops.OperationDiff
	Change *ops.Changes
	// Explanation is set for a command that failed.
	Explanation *ops.Explanation
}

// IsCommand reports whether the entry is a shell command.
func (e Entry) IsCommand() bool {
	return e.Tool == transcript.Bash
}

// IsEdit reports whether the entry's file says all that its subject does.
func (e Entry) IsEdit() bool {
	return transcript.Edits(e.Tool) && len(e.Files) > 0
}

func (v *view) fillEntries(ctx context.Context, page *Entries, operations []history.Operation, rollbacks undone, query url.Values) error {
	for _, op := range operations {
		e := Entry{Match: match(&op), Root: op.Project, Undoable: op.Changed, Unseen: !op.Changed && op.Unseen()}
		if op.Changed {
			e.Undone = wording.Undone(rollbacks.status(&op))
		}
		files, count, err := v.Index.Files(ctx, &op, filesPerEntry)
		for _, file := range files {
			e.Files = append(e.Files, changedFile(file))
		}
		e.MoreFiles = count - len(files)
		if err == nil && op.Tool == capture.Rollback {
			e.Subject, err = v.describeRollback(ctx, &op)
		}
		if err == nil {
			e.Git, err = v.Index.GitPhrases(ctx, &op)
		}
		if err == nil && op.ID == query.Get("op") {
			e.Open, err = v.detail(ctx, op, query)
		}
		if err != nil {
			return err
		}
		page.Entries = append(page.Entries, e)
	}
	return nil
}

func (v *view) detail(ctx context.Context, op history.Operation, query url.Values) (d *Detail, err error) {
	d = new(Detail)
	if d.OperationDiff, err = v.showOperationDiff(ctx, ops.OperationDiffInput{ID: op.ID}); err != nil {
		return nil, err
	}
	if d.Change, err = v.pageOfDiffs(ctx, []history.Operation{op}, query); err != nil {
		return nil, err
	}
	if op.Tool == transcript.Bash && op.Status == transcript.Failed {
		d.Explanation = new(ops.Explanation)
		*d.Explanation, err = v.explainFailure(ctx, ops.ExplainInput{ID: op.ID})
	}
	return d, err
}
