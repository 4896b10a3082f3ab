package opshistory

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/sdk"
)

// SearchInput is the input of searchOperations.
type SearchInput struct {
	Query  string `json:"query,omitempty" max:"1000"`
	Tool   string `json:"tool,omitempty" jsonschema:"Such as Bash, Edit or Read"`
	Status string `json:"status,omitempty" enum:"ok,failed,refused,interrupted,background,unknown"`
	Since  string `json:"since,omitempty" jsonschema:"An ISO time, or an age such as 2h"`
	Until  string `json:"until,omitempty"`
	Limit  int    `json:"limit,omitempty" min:"1" max:"1000" default:"20"`
	Where
	Cursor string `json:"cursor,omitempty"`
}

// SearchResult is the result of searchOperations.
type SearchResult struct {
	Operations []Match `json:"operations"`
	Listing
	root string
}

// Match is an operation that a search found.
type Match struct {
	ID        string    `json:"id"`
	Timestamp Timestamp `json:"timestamp"`
	Tool      string    `json:"tool"`
	Status    string    `json:"status"`
	ExitCode  *int      `json:"exitCode,omitempty"`
	// Subject is the command, the file, or what was looked for.
	Subject string `json:"subject"`
	// Summary is the first line of the output or of the error.
	Summary string `json:"summary,omitempty"`
	Prompt  string `json:"prompt,omitempty"`
	Session string `json:"session,omitempty"`
}

func match(op *history.Operation) Match {
	return Match{
		ID: op.ID, Timestamp: timestamp(op.Time), Tool: op.Tool, Status: statusOf(op), ExitCode: op.ExitCode,
		Subject: sdk.Clip(op.Subject, 500), Summary: sdk.Clip(op.Summary, 200), Session: op.Session,
	}
}

func (v *view) searchOperations(ctx context.Context, in SearchInput) (out SearchResult, err error) {
	ops, cursor, err := v.runSearch(ctx, in, &out.Listing)
	out.root = v.call.Project
	out.Operations = fill(v, &out.Listing, ops, sdk.PageSize, func(op *history.Operation) Match {
		row := match(op)
		prompt, promptErr := v.Index.Prompt(ctx, op)
		row.Prompt, err = sdk.Clip(prompt, 160), errors.Join(err, promptErr)
		return row
	}, cursor)
	return out, err
}

// runSearch returns what [fill] needs for a page of matches.
func (v *view) runSearch(ctx context.Context, in SearchInput, listing *Listing) (ops []history.Operation, cursor func(int) string, err error) {
	query := history.SearchQuery{Words: in.Query, Tool: strings.TrimSpace(in.Tool), Limit: in.Limit + 1}
	if query.From, query.To, err = parsePeriod(in.Since, in.Until); err != nil {
		return nil, nil, err
	}
	if query.Offset, err = decodeOffset(in.Cursor); err != nil {
		return nil, nil, err
	}
	if in.Status == "unknown" {
		query.Status = new(transcript.Unknown)
	} else if in.Status != "" {
		query.Status = new(transcript.Status(in.Status))
	}
	if in.Where == (Where{}) {
		in.Scope = ScopeProject
	}
	if query.Scope, *listing, err = v.scope(ctx, in.Where); err != nil {
		return nil, nil, err
	}
	listing.Limit = in.Limit
	ops, listing.TotalCount, err = v.Index.Search(ctx, query)
	return ops, func(i int) string { return strconv.Itoa(query.Offset + i + 1) }, err
}

// ExplainInput is the input of explainFailure.
type ExplainInput struct {
	ID     string `json:"id,omitempty" jsonschema:"Default: the last command that failed"`
	Cursor string `json:"cursor,omitempty"`
}

// Explanation is the result of explainFailure.
type Explanation struct {
	Failure Command `json:"failure"`
	// Error is the end of what the command printed.
	Error string `json:"error"`
	// LastPassed is nil if the command has never passed in that folder.
	LastPassed *Command `json:"lastPassed"`
	// Changes are those of every session of the project in between, newest first.
	Changes []FileChange `json:"changes"`
	Listing
	root string
}

func (v *view) explainFailure(ctx context.Context, in ExplainInput) (out Explanation, err error) {
	after, err := decodeKey(in.Cursor)
	if err != nil {
		return out, err
	}
	op, err := v.failure(ctx, in.ID)
	if err != nil {
		return out, err
	}
	out = Explanation{Failure: command(op), Error: lastPart(op.Text, 3000), Listing: Listing{Scope: ScopeProject, Limit: 200}, root: op.Project}
	passed, err := v.Index.LastPass(ctx, op)
	if passed == nil {
		out.Warning = "This command has not passed in this folder before, as far as the history goes."
		return out, err
	}
	out.LastPassed = new(command(passed))
	scope := history.Scope{Projects: []string{op.Project}}
	steps, total, err := v.Index.FileChanges(ctx, history.ChangeQuery{Scope: scope, From: passed.At, To: op.At, Outside: true, After: after, Limit: out.Limit + 1})
	if err != nil {
		return out, err
	}
	unwatched, err := v.Index.Unwatched(ctx, scope, passed.At, op.At)
	if unwatched > 0 {
		v.warn("What %s in between changed is unknown, for want of a capture.", plural(unwatched, "command"))
	}
	out.TotalCount = total
	out.Changes = fill(v, &out.Listing, steps, sdk.PageSize-sdk.Size(out), fileChange, stepCursor(steps))
	return out, err
}

func (v *view) failure(ctx context.Context, id string) (*history.Operation, error) {
	if id == "" {
		scope, listing, err := v.scope(ctx, Where{})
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
		err = fmt.Errorf("%s is not a failed command (its tool is %s and its status %s): give the id of one, or none for the last", op.ID, op.Tool, statusOf(op))
	}
	return op, err
}

// lastPart masks text and keeps its end, where a test run has its verdict.
func lastPart(text string, size int) string {
	for {
		first, rest := sdk.Cut(text, size)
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
