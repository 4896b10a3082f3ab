package tools

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

const (
	sessionsPerPage = 15
	entriesPerPage  = 40
	filesPerEntry   = 5
)

// Timeline is what the History page shows.
type Timeline struct {
	Query url.Values
	// Tab is project, all or outside.
	Tab      string
	Words    string
	Sessions ops.Sessions
	// Session is the one whose timeline is shown, unless Entries are what a search found.
	Session *ops.Session
	Entries []Entry
	Listing ops.Listing
	Problem string
}

// Timeline returns what the History page shows for a query.
func (t *Tools) Timeline(ctx context.Context, call *sdk.Call, query url.Values) (*Timeline, error) {
	p := &Timeline{Query: query, Tab: ops.ScopeProject, Words: strings.TrimSpace(query.Get("q"))}
	if tab := query.Get("tab"); tab == ops.ScopeAll || tab == "outside" {
		p.Tab = tab
	}
	return within(ctx, t, call, func(v *view) (*Timeline, error) {
		if err := v.fillTimeline(ctx, p); err != nil {
			p.Problem = err.Error()
		}
		return p, nil
	})
}

// Entry is one operation on the page.
type Entry struct {
	ops.Match
	Root      string
	Files     []ops.ChangedFile
	MoreFiles int
	// Turn is the prompt, on the first entry that it led to.
	Turn string
	// Open is set for the entry whose detail is shown.
	Open *ops.OperationDiff
}

func (v *view) fillTimeline(ctx context.Context, p *Timeline) error {
	where := ops.Where{Scope: ops.ScopeProject}
	if p.Tab == ops.ScopeAll {
		where.Scope = ops.ScopeAll
	}
	list := v.timeline
	if p.Words != "" || p.Tab == "outside" {
		list = v.found
	}
	operations, err := list(ctx, p, where)
	if err != nil {
		return err
	}
	var turn string
	for _, op := range operations {
		e := Entry{Match: match(&op), Root: op.Project}
		files, count, err := v.Index.Files(ctx, &op, filesPerEntry)
		if err != nil {
			return err
		}
		for _, file := range files {
			e.Files = append(e.Files, changedFile(file))
		}
		e.MoreFiles = count - len(files)
		prompt, err := v.Index.Prompt(ctx, &op)
		if prompt != turn {
			turn, e.Turn = prompt, fit.Text(prompt, 300)
		}
		if err == nil && op.ID == p.Query.Get("op") {
			e.Open = new(ops.OperationDiff)
			*e.Open, err = v.showOperationDiff(ctx, ops.OperationDiffInput{ID: op.ID})
		}
		if err != nil {
			return err
		}
		p.Entries = append(p.Entries, e)
	}
	return nil
}

func itself(op *history.Operation) history.Operation {
	return *op
}

// found returns the operations for the search box, or the changes from outside.
func (v *view) found(ctx context.Context, p *Timeline, where ops.Where) (operations []history.Operation, err error) {
	in := ops.SearchInput{Query: p.Words, Where: where, Limit: entriesPerPage, Cursor: p.Query.Get("cursor")}
	if p.Tab == "outside" {
		in.Tool = capture.Outside
	}
	operations, cursor, err := v.runSearch(ctx, in, &p.Listing)
	return fill(v, &p.Listing, operations, 0, itself, cursor), err
}

// timeline returns the commands and changes of the chosen session, or of the latest.
func (v *view) timeline(ctx context.Context, p *Timeline, where ops.Where) (operations []history.Operation, err error) {
	p.Sessions, err = v.listSessions(ctx, ops.SessionsInput{Scope: where.Scope, Limit: sessionsPerPage, Cursor: p.Query.Get("sessions")})
	if err != nil || len(p.Sessions.Sessions) == 0 {
		return nil, err
	}
	scope := history.Scope{Session: cmp.Or(p.Query.Get("session"), p.Sessions.Sessions[0].ID)}
	for i, listed := range p.Sessions.Sessions {
		if listed.ID == scope.Session {
			p.Session = &p.Sessions.Sessions[i]
		}
	}
	if p.Session == nil {
		found, _, err := v.Index.Sessions(ctx, scope, history.Key{}, 1)
		if len(found) == 0 {
			return nil, cmp.Or(err, errors.New("that session is not in the history: it may have been purged"))
		}
		p.Session = new(session(&found[0]))
	}
	after, err := decodeKey(p.Query.Get("cursor"))
	if err != nil {
		return nil, err
	}
	p.Listing.Limit = entriesPerPage
	operations, p.Listing.TotalCount, err = v.Index.Timeline(ctx, scope, after, entriesPerPage+1)
	return fill(v, &p.Listing, operations, 0, itself, operationCursor(operations)), err
}

// Undoable reports whether the entry itself changed files.
func (e Entry) Undoable() bool {
	return len(e.Files) > 0
}

// IsCommand reports whether the entry is a shell command.
func (e Entry) IsCommand() bool {
	return e.Tool == transcript.Bash
}

// IsEdit reports whether the entry's file says all that its subject does.
func (e Entry) IsEdit() bool {
	return transcript.Edits(e.Tool) && e.Undoable()
}
