package tools

import (
	"cmp"
	"context"
	"strings"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/sdk/fit"
)

func fileChange(step *history.Step) ops.FileChange {
	op := step.Op
	row := ops.FileChange{
		ID: op.ID, Timestamp: timestamp(op.Time), Tool: op.Tool, FilePath: step.Path,
		ChangeType: step.Kind, Evidence: step.Evidence, Doubt: step.Doubt, Summary: op.Subject, Prompt: op.Prompt,
	}
	if transcript.Edits(op.Tool) {
		row.Summary = op.Tool + " operation on " + step.Path
	} else if op.Tool == transcript.Bash {
		row.Summary = "Changed during: " + fit.Text(op.Subject, 120)
	}
	return row
}

// fileChanges returns what makes the rows of one page. It quotes a command to a model only for the first of its files.
func (v *view) fileChanges() func(*history.Step) ops.FileChange {
	var last string
	return func(step *history.Step) ops.FileChange {
		row := fileChange(step)
		if row.ID == last && v.bounded() {
			row.Summary = "As above"
		}
		last = row.ID
		return row
	}
}

func (v *view) listFileChanges(ctx context.Context, in ops.FileChangesInput) (out ops.FileChanges, err error) {
	query := history.ChangeQuery{Limit: in.Limit + 1}
	if query.Pattern, err = v.pattern(in.FilePath); err != nil {
		return out, err
	}
	if query.After, err = decodeKey(in.Cursor); err != nil {
		return out, err
	}
	if query.Scope, out.Listing, err = v.scope(ctx, in.Where); err != nil {
		return out, err
	}
	steps, total, err := v.Index.FileChanges(ctx, query)
	if err != nil {
		return out, err
	}
	if total == 0 && in.FilePath != "" {
		v.warn("No change of a file that matches %q was found in the scope %q.", in.FilePath, out.Scope)
	} else if total == 0 {
		v.warn("No file change was found in the scope %q.", out.Scope)
	}
	out.FilePath = in.FilePath
	out.Limit = in.Limit
	out.TotalCount = total
	if err := v.mentionOutside(ctx, query.Scope, in.Cursor); err != nil {
		return out, err
	}
	if in.FilePath == "" && in.Cursor == "" {
		out.Git, err = v.gitChanges(ctx, query.Scope)
	}
	out.Operations = fill(v, &out.Listing, steps, fit.Page-len(in.FilePath)-fit.Size(out.Git), v.fileChanges(), stepCursor(steps))
	return out, err
}

func (v *view) gitChanges(ctx context.Context, scope history.Scope) ([]ops.GitChange, error) {
	const most = 5
	operations, err := v.Index.GitChanges(ctx, scope, most)
	var rows []ops.GitChange
	for _, op := range operations {
		phrases, err := v.Index.GitPhrases(ctx, &op)
		if err != nil {
			return nil, err
		}
		summary := fit.Text(strings.Join(phrases, "; "), 200)
		rows = append(rows, ops.GitChange{ID: op.ID, Timestamp: timestamp(op.Time), Summary: summary, Prompt: op.Prompt})
	}
	return rows, err
}

func stepCursor(steps []history.Step) func(int) string {
	return func(i int) string {
		return encodeKey(history.Key{Time: steps[i].Op.Time, ID: steps[i].Op.ID, Path: steps[i].Path})
	}
}

// mentionOutside points to the last change that no operation made, if it came during the scope's last session.
func (v *view) mentionOutside(ctx context.Context, scope history.Scope, cursor string) error {
	if scope.Projects == nil && scope.Session == "" || cursor != "" {
		return nil
	}
	sessions, err := v.Index.FindSessions(ctx, scope.Projects, scope.Session)
	if len(sessions) == 0 {
		return err
	}
	outside, err := v.Index.OutsideSince(ctx, []string{sessions[0].Project}, sessions[0].Started, 1)
	if len(outside) > 0 {
		v.warn("Files also changed outside any recorded operation, last in %s. Search for the tool %s to list such changes.",
			outside[0].ID, capture.Outside)
	}
	return err
}

func statusOf(op *history.Operation) string {
	return cmp.Or(string(op.Status), "unknown")
}

func command(op *history.Operation) ops.Command {
	return ops.Command{
		ID: op.ID, Timestamp: timestamp(op.Time), Command: fit.Text(op.Subject, 2000), ExitCode: op.ExitCode,
		Status: statusOf(op), WorkingDirectory: op.Cwd, Summary: fit.Text(op.Summary, 200), Prompt: op.Prompt,
	}
}

func operationCursor(operations []history.Operation) func(int) string {
	return func(i int) string { return encodeKey(history.Key{Time: operations[i].Time, ID: operations[i].ID}) }
}

func (v *view) listBashHistory(ctx context.Context, in ops.BashHistoryInput) (out ops.BashHistory, err error) {
	after, err := decodeKey(in.Cursor)
	if err != nil {
		return out, err
	}
	scope, listing, err := v.scope(ctx, in.Where)
	if err != nil {
		return out, err
	}
	operations, total, err := v.Index.Commands(ctx, scope, after, in.Limit+1)
	listing.Limit, listing.TotalCount = in.Limit, total
	commands := fill(v, &listing, operations, fit.Page, command, operationCursor(operations))
	return ops.BashHistory{Commands: commands, Listing: listing}, err
}

func session(s *history.Session) ops.Session {
	return ops.Session{
		ID: s.ID, Project: s.Project, Started: timestamp(s.Started), LastActive: timestamp(s.Ended),
		FirstPrompt: fit.Text(s.Prompt, 300), Changes: s.Changes, Commands: s.Commands, Failures: s.Failures,
	}
}

func (v *view) listSessions(ctx context.Context, in ops.SessionsInput) (out ops.Sessions, err error) {
	after, err := decodeKey(in.Cursor)
	if err != nil {
		return out, err
	}
	scope, listing, err := v.scope(ctx, orProject(ops.Where{Scope: in.Scope}))
	if err != nil {
		return out, err
	}
	found, total, err := v.Index.Sessions(ctx, scope, after, in.Limit+1)
	listing.Limit, listing.TotalCount = in.Limit, total
	rows := fill(v, &listing, found, fit.Page, session,
		func(i int) string { return encodeKey(history.Key{Time: found[i].Ended, ID: found[i].ID}) })
	return ops.Sessions{Sessions: rows, Listing: listing}, err
}
