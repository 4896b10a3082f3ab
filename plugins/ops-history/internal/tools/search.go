package tools

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk/fit"
)

func match(op *history.Operation) ops.Match {
	return ops.Match{
		ID: op.ID, Timestamp: timestamp(op.Time), Tool: op.Tool, Status: statusOf(op), ExitCode: op.ExitCode,
		Subject: fit.Text(op.Subject, 500), Summary: fit.Text(op.Summary, 200), Session: op.Session, Prompt: op.Prompt,
	}
}

func (v *view) searchOperations(ctx context.Context, in ops.SearchInput) (out ops.SearchResult, err error) {
	operations, cursor, err := v.runSearch(ctx, in, &out.Listing)
	out.Operations = fill(v, &out.Listing, operations, fit.Page, func(op *history.Operation) ops.Match {
		row := match(op)
		text, textErr := v.promptText(ctx, op, 160)
		row.PromptText, err = text, errors.Join(err, textErr)
		return row
	}, cursor)
	return out, err
}

// runSearch returns what [fill] needs for a page of matches.
func (v *view) runSearch(
	ctx context.Context, in ops.SearchInput, listing *ops.Listing,
) (operations []history.Operation, cursor func(int) string, err error) {
	query := history.SearchQuery{Words: in.Query, Tool: strings.TrimSpace(in.Tool), Limit: in.Limit + 1}
	if query.Offset, err = decodeOffset(in.Cursor); err != nil {
		return nil, nil, err
	}
	if in.Status == "unknown" {
		query.Status = new(transcript.Unknown)
	} else if in.Status != "" {
		query.Status = new(transcript.Status(in.Status))
	}
	if query.Scope, *listing, err = v.scope(ctx, orProject(in.Where)); err != nil {
		return nil, nil, err
	}
	if query.Scope, err = during(query.Scope, in.Since, in.Until); err != nil {
		return nil, nil, err
	}
	own, err := v.ownCall(ctx)
	if err != nil {
		return nil, nil, err
	}
	query.Except, listing.Limit = own.ID, in.Limit
	operations, listing.TotalCount, err = v.Index.Search(ctx, query)
	return operations, func(i int) string { return strconv.Itoa(query.Offset + i + 1) }, err
}

func (v *view) explainFailure(ctx context.Context, in ops.ExplainInput) (out ops.Explanation, err error) {
	after, err := decodeKey(in.Cursor)
	if err != nil {
		return out, err
	}
	op, err := v.failure(ctx, in.ID)
	if err != nil {
		return out, err
	}
	out = ops.Explanation{Failure: command(op), Error: lastPart(op.Text, 3000), Listing: ops.Listing{Scope: ops.ScopeProject, Limit: 200}}
	passed, err := v.Index.LastPass(ctx, op)
	if passed == nil {
		out.Warning = "This command has not passed in this folder before, as far as the history goes."
		return out, err
	}
	out.LastPassed = new(command(passed))
	scope := history.Scope{Projects: []string{op.Project}}
	steps, total, err := v.Index.FileChanges(ctx,
		history.ChangeQuery{Scope: scope, From: passed.At, To: op.At, Outside: true, After: after, Limit: out.Limit + 1})
	if err != nil {
		return out, err
	}
	unwatched, err := v.Index.Unwatched(ctx, scope, passed.At, op.At)
	if unwatched > 0 {
		v.warn("What %s in between changed is unknown, for want of a capture.", wording.Plural(unwatched, "command"))
	}
	out.TotalCount = total
	out.Changes = fill(v, &out.Listing, steps, fit.Page-fit.Size(out), v.fileChanges(), stepCursor(steps))
	return out, err
}

func (v *view) failure(ctx context.Context, id string) (*history.Operation, error) {
	if id == "" {
		scope, listing, err := v.scope(ctx, ops.Where{})
		if err != nil {
			return nil, err
		}
		last, err := v.Index.LastFailure(ctx, scope)
		if err != nil {
			return nil, err
		}
		if last == nil {
			return nil, fmt.Errorf("no command has failed in this %s: give the id of one from searchOperations", listing.Scope)
		}
		id = last.ID
	}
	op, err := v.find(ctx, id)
	if err == nil && (op.Tool != transcript.Bash || op.Status != transcript.Failed) {
		err = fmt.Errorf("%s is not a failed command (its tool is %s and its status %s): give the id of one, or none for the last",
			op.ID, op.Tool, statusOf(op))
	}
	return op, err
}

// lastPart masks text and keeps its end, where a test run has its verdict.
func lastPart(text string, size int) string {
	for {
		first, rest := fit.Split(text, size)
		if rest == "" {
			return first
		}
		whole := first + rest
		start := max(len(whole)-len(first), len(whole)/10)
		if end := strings.IndexByte(whole[start:], '\n'); end >= 0 && end < size/4 {
			start += end + 1
		}
		text = strings.ToValidUTF8(whole[start:], "")
	}
}
