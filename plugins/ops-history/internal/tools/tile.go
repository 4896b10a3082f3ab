package tools

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk"
	"plugdeck/sdk/project"
)

// Tile says whether the project is protected, and what its last prompts changed.
func (t *Tools) Tile(ctx context.Context, call *sdk.Call, request sdk.TileRequest) (sdk.Tile, error) {
	return within(ctx, t, call, func(v *view) (sdk.Tile, error) {
		tile := sdk.Tile{Title: "Undo", Page: "history", Status: sdk.CheckWarning}
		scope := history.Scope{Projects: v.own}
		if err := v.refresh(ctx, v.own); err != nil {
			return tile, err
		}
		last, err := v.Index.LastCommand(ctx, scope)
		if err != nil {
			return tile, err
		}
		switch {
		case !v.options.Capture:
			tile.Summary = "This project is not protected: the option capture is off."
		case !request.Hooked:
			tile.Summary = "This project is not protected: without plugdeck's hooks, what a command does cannot be undone."
		case project.Scannable(call.Project) != nil:
			tile.Summary = "This folder is no project, so only edits and the paths that a command names are captured."
		case v.stuck != nil:
			tile.Status, tile.Summary = sdk.CheckFailure, v.stuck.Error()
		case last != nil && last.Hooked && !last.Watched:
			tile.Summary = "Capture is on, but missed the last command. " + wording.FirstLine(last.Notes, 200)
		default:
			tile.Status = sdk.CheckOK
			tile.Summary = "Capture is on. What Claude Code does to this project's files, ignored data and git can be undone."
		}
		tile.Rows, err = v.promptRows(ctx, scope)
		return tile, err
	})
}

func (v *view) promptRows(ctx context.Context, scope history.Scope) (rows []sdk.TileRow, _ error) {
	const most = 5
	rollbacks, err := v.undone(ctx, scope.Projects, "")
	if err != nil {
		return nil, err
	}
	prompts, _, err := v.Index.Prompts(ctx, scope, history.Key{}, most)
	for _, p := range prompts {
		counted, err := v.promptRow(ctx, &p, rollbacks)
		if err != nil {
			return nil, err
		}
		changed, undoable, err := v.outcome(ctx, &p, counted)
		if err != nil {
			return nil, err
		}
		row := sdk.TileRow{
			Text: "“" + wording.FirstLine(p.Text, 100) + "”", Link: "Open", Query: url.Values{"session": {p.Session}, "prompt": {p.ID}},
		}
		if undoable && !counted.Undone {
			row.Link, row.Query["undo"] = "Undo", []string{p.ID}
		}
		parts := []string{timestamp(p.Time).Local(), changed, wording.Undone(counted.Undone, counted.PartlyUndone)}
		row.Detail = strings.TrimSuffix(strings.Join(parts, " · "), " · ")
		rows = append(rows, row)
	}
	return rows, err
}

// outcome says what came of a prompt, and whether it has changes of its own to take back.
func (v *view) outcome(ctx context.Context, p *history.Prompt, counted ops.Prompt) (text string, undoable bool, err error) {
	if counted.Files > 0 {
		return fmt.Sprintf("changed %s, %s", wording.Plural(counted.Files, "file"), wording.Lines(counted.Lines)), true, nil
	}
	rollbacks, rollbacksErr := v.Index.Rollbacks(ctx, p.Work())
	inGit, gitErr := v.Index.GitChanges(ctx, p.Work(), len(rollbacks)+1)
	// A rollback from a terminal or the dashboard falls in the time of some prompt too.
	asked, askedErr := v.Index.CalledPlugdeck(ctx, p.Work())
	switch err := errors.Join(rollbacksErr, gitErr, askedErr); {
	case err != nil:
		return "", false, err
	case slices.ContainsFunc(inGit, func(op history.Operation) bool { return op.Tool != capture.Rollback }):
		return "changed git’s state", true, nil
	case len(rollbacks) > 0 && asked:
		text, err := v.describeRollback(ctx, &rollbacks[0])
		return text, false, err
	case counted.Uncaptured > 0:
		return "was not captured", false, nil
	default:
		return "changed no file", false, nil
	}
}
