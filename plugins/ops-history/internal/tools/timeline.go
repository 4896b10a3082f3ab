package tools

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/sdk"
)

// How much one view of the History page holds.
const (
	sessionsPerPage = 15
	turnsPerPage    = 10
	entriesPerTurn  = 6
	entriesPerPage  = 40
	filesPerEntry   = 5
	diffsPerPage    = 20
	recalledPerPage = 5
	// FilesPerPreview is for a rollback's preview.
	FilesPerPreview = 100
)

// BeforePrompts is the id of the [Turn] that has what a session did before its first prompt.
const BeforePrompts = "none"

// Timeline is what the History page shows.
type Timeline struct {
	Query url.Values
	// Tab is project, all or outside.
	Tab   string
	Words string
	// Searching says that the page lists what a search or a filter found, and no session.
	Searching bool
	Recalled  []ops.Recalled
	Found     Entries

	Sessions ops.Sessions
	Session  *ops.Session
	// Turns are the session's, newest first, or the one that is open.
	Turns []*Turn
	// OlderTurns is the cursor of the next page of turns.
	OlderTurns string
	Problem    string
}

// Turn is a prompt with its reply and its operations.
type Turn struct {
	ops.Prompt
	Reply string
	Entries
	// Changes says that one of its own operations changed something.
	Changes bool
	// Open says that it is shown alone, and Change is then its net change.
	Open   bool
	Change *ops.Changes
}

// Timeline returns what the History page shows for a query.
func (t *Tools) Timeline(ctx context.Context, call *sdk.Call, query url.Values) (*Timeline, error) {
	p := &Timeline{Query: query, Tab: ops.ScopeProject, Words: strings.TrimSpace(query.Get("q"))}
	if tab := query.Get("tab"); tab == ops.ScopeAll || tab == "outside" {
		p.Tab = tab
	}
	p.Searching = p.Words+query.Get("day")+query.Get("failed") != "" || p.Tab == "outside"
	return within(ctx, t, call, func(v *view) (*Timeline, error) {
		fill, where := v.fillSession, ops.Where{Scope: ops.ScopeProject}
		if p.Tab == ops.ScopeAll {
			where.Scope = ops.ScopeAll
		}
		if p.Searching {
			fill = v.fillFound
		}
		if err := fill(ctx, p, where); err != nil {
			p.Problem = err.Error()
		}
		return p, nil
	})
}

// fillFound lists the conversations and operations for the search box and its filters, or the changes from outside.
func (v *view) fillFound(ctx context.Context, p *Timeline, where ops.Where) error {
	day, cursor := p.Query.Get("day"), p.Query.Get("cursor")
	in := ops.SearchInput{Query: p.Words, Where: where, Since: day, Until: day, Limit: entriesPerPage, Cursor: cursor}
	if p.Query.Get("failed") != "" {
		in.Status = string(transcript.Failed)
	}
	if p.Tab == "outside" {
		in.Tool = capture.Outside
	}
	operations, next, err := v.runSearch(ctx, in, &p.Found.Listing)
	if err != nil {
		return err
	}
	if p.Words != "" && in.Status+in.Tool+cursor == "" {
		recall, err := v.searchConversations(ctx,
			ops.RecallInput{Query: p.Words, Scope: where.Scope, Since: day, Until: day, Limit: recalledPerPage})
		p.Recalled, v.warnings = recall.Results, nil
		if err != nil && !errors.Is(err, errNoWords) {
			return err
		}
	}
	rollbacks, err := v.undone(ctx, nil, "")
	if err != nil {
		return err
	}
	return v.fillEntries(ctx, &p.Found, fill(v, &p.Found.Listing, operations, 0, itself, next), rollbacks, p.Query)
}

func itself[T any](value *T) T {
	return *value
}

// fillSession lists the sessions, and the turns of the chosen one or of the latest.
func (v *view) fillSession(ctx context.Context, p *Timeline, where ops.Where) (err error) {
	p.Sessions, err = v.listSessions(ctx, ops.SessionsInput{Scope: where.Scope, Limit: sessionsPerPage, Cursor: p.Query.Get("sessions")})
	if err != nil || len(p.Sessions.Sessions) == 0 {
		return err
	}
	scope := history.Scope{Session: cmp.Or(p.Query.Get("session"), p.Sessions.Sessions[0].ID)}
	if i := slices.IndexFunc(p.Sessions.Sessions, func(s ops.Session) bool { return s.ID == scope.Session }); i >= 0 {
		p.Session = &p.Sessions.Sessions[i]
	} else if found, _, err := v.Index.Sessions(ctx, scope, history.Key{}, 1); len(found) > 0 {
		p.Session = new(session(&found[0]))
	} else {
		return cmp.Or(err, errors.New("that session is not in the history: it may have been purged"))
	}
	rollbacks, err := v.undone(ctx, []string{p.Session.Project}, "")
	if err != nil {
		return err
	}
	prompts, open, err := v.shownPrompts(ctx, p, scope)
	for _, prompt := range prompts {
		turn, err := v.turn(ctx, &prompt, open, rollbacks, p.Query)
		if err != nil {
			return err
		}
		if turn.ID != BeforePrompts || turn.Listing.TotalCount > 0 {
			p.Turns = append(p.Turns, turn)
		}
	}
	return err
}

// shownPrompts returns the one prompt that the address opens, by its id or an operation's, or else a page of the session's.
func (v *view) shownPrompts(ctx context.Context, p *Timeline, scope history.Scope) (prompts []history.Prompt, open bool, err error) {
	before, err := v.Index.BeforePrompts(ctx, scope.Session)
	if err != nil {
		return nil, false, err
	}
	switch id, opID := p.Query.Get("prompt"), p.Query.Get("op"); {
	case id == BeforePrompts:
		return []history.Prompt{before}, true, nil
	case id != "":
		if prompts, err = v.Index.FindPrompts(ctx, scope, id); len(prompts) != 1 {
			return nil, false, cmp.Or(err, errors.New("that prompt is not in this session: it may have been purged"))
		}
		return prompts, true, nil
	case opID != "":
		op, err := v.find(ctx, opID)
		if err != nil {
			return nil, false, err
		}
		scope.Until = op.Time + 1
		prompts, _, err = v.Index.Prompts(ctx, scope, history.Key{}, 1)
		return append(prompts, before)[:1], true, err
	}
	after, err := decodeKey(p.Query.Get("turns"))
	if err != nil {
		return nil, false, err
	}
	if prompts, _, err = v.Index.Prompts(ctx, scope, after, turnsPerPage+1); len(prompts) > turnsPerPage {
		p.OlderTurns = promptCursor(prompts)(turnsPerPage - 1)
		return prompts[:turnsPerPage], false, err
	}
	return append(prompts, before), false, err
}

func (v *view) turn(ctx context.Context, p *history.Prompt, open bool, rollbacks undone, query url.Values) (t *Turn, err error) {
	t = &Turn{Prompt: ops.Prompt{ID: BeforePrompts}, Open: open}
	t.Listing.Limit = entriesPerTurn
	if open || p.ID == "" {
		t.Listing.Limit = entriesPerPage
	}
	if p.ID != "" {
		if err := v.fillTurn(ctx, t, p, rollbacks, query); err != nil {
			return nil, err
		}
	}
	operations, err := v.turnOperations(ctx, p, t, query)
	if err != nil {
		return nil, err
	}
	return t, v.fillEntries(ctx, &t.Entries, fill(v, &t.Listing, operations, 0, itself, operationCursor(operations)), rollbacks, query)
}

// fillTurn gives a turn what is known of its prompt.
func (v *view) fillTurn(ctx context.Context, t *Turn, p *history.Prompt, rollbacks undone, query url.Values) error {
	operations, err := v.Index.Operations(ctx, p)
	if err != nil {
		return err
	}
	t.Changes = slices.ContainsFunc(operations, hasChanged)
	if t.Prompt, err = v.promptRow(ctx, p, rollbacks); err != nil {
		return err
	}
	if t.Reply, err = v.Index.Reply(ctx, p); err == nil && t.Open && t.Changes && query.Get("op") == "" {
		t.Change, err = v.pageOfDiffs(ctx, operations, query)
	}
	return err
}

// turnOperations returns a page of a turn's operations, and one more. It is a page that has the open one.
func (v *view) turnOperations(
	ctx context.Context, p *history.Prompt, t *Turn, query url.Values,
) (operations []history.Operation, err error) {
	after, err := decodeKey(query.Get("cursor"))
	if err != nil {
		return nil, err
	}
	limit, id := t.Listing.Limit, query.Get("op")
	operations, t.Listing.TotalCount, err = v.Index.Timeline(ctx, p.Work(), after, limit+1)
	isOpen := func(op history.Operation) bool { return op.ID == id }
	if err != nil || id == "" || slices.ContainsFunc(operations[:min(len(operations), limit)], isOpen) {
		return operations, err
	}
	op, err := v.find(ctx, id)
	if err != nil {
		return nil, err
	}
	operations, _, err = v.Index.Timeline(ctx, p.Work(), history.Key{Time: op.Time, ID: op.ID}, limit)
	return append([]history.Operation{*op}, operations...), err
}

// pageOfDiffs returns the net change of some operations, with the diffs of the files that the address asks for.
func (v *view) pageOfDiffs(ctx context.Context, operations []history.Operation, query url.Values) (*ops.Changes, error) {
	c := new(netChange)
	if err := v.fillChange(ctx, c, operations, ""); err != nil {
		return nil, err
	}
	return &c.Changes, v.pageChange(ctx, c, changesPage{cursor: query.Get("files"), diffs: true, room: maxDiffs / 4, files: diffsPerPage})
}
