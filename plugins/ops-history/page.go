package opshistory

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"net/url"
	"path/filepath"
	"strings"
	"sync"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/sdk"
)

const (
	sessionsPerPage = 15
	entriesPerPage  = 40
	filesPerEntry   = 5
	// shownText is how much of an output or a diff a page shows.
	shownText = 100_000
)

//go:embed page.html
var pageSource string

// pageTemplates is parsed on first use, since every hook starts this program.
var pageTemplates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"diff": shownDiff, "relative": relative, "plural": plural, "outcome": outcome, "line": oneLine,
		"base": filepath.Base, "tone": tone, "cut": func(text string) string { return sdk.Clip(text, shownText) },
	}).Parse(pageSource))
})

func render(name string, data any) (template.HTML, error) {
	return sdk.Render(pageTemplates().Lookup(name), data)
}

func historyPage(s *service) sdk.Page {
	action := func(method func(*view, context.Context, url.Values) (sdk.ActionResult, error)) sdk.Action {
		return func(ctx context.Context, call *sdk.Call, form url.Values) (sdk.ActionResult, error) {
			return within(ctx, s, call, func(v *view) (sdk.ActionResult, error) { return method(v, ctx, form) })
		}
	}
	return sdk.Page{
		Name: "history", Title: "History", Description: "What Claude Code changed and ran, and the way back.",
		Show: func(ctx context.Context, call *sdk.Call, query url.Values) (template.HTML, error) {
			return within(ctx, s, call, func(v *view) (template.HTML, error) { return v.showPage(ctx, query) })
		},
		Actions: map[string]sdk.Action{"preview": action((*view).previewAction), "apply": action((*view).applyAction)},
	}
}

// page is what the History page shows.
type page struct {
	Query url.Values
	// Tab is project, all or outside.
	Tab      string
	Words    string
	Sessions Sessions
	// Session is the one whose timeline is shown, unless Entries are what a search found.
	Session *Session
	Entries []entry
	Listing Listing
	Problem string
}

// entry is one operation on the page.
type entry struct {
	Match
	Root      string
	Files     []ChangedFile
	MoreFiles int
	// Turn is the prompt, on the first entry that it led to.
	Turn string
	// Open is set for the entry whose detail is shown.
	Open *OperationDiff
}

// Link returns the page's address with some parameters changed. An empty value removes one.
func (p *page) Link(pairs ...string) string {
	query := url.Values{}
	for _, key := range []string{"tab", "q", "session", "sessions", "cursor", "op"} {
		if value := p.Query.Get(key); value != "" {
			query.Set(key, value)
		}
	}
	for i := 0; i+1 < len(pairs); i += 2 {
		if query.Set(pairs[i], pairs[i+1]); pairs[i+1] == "" {
			query.Del(pairs[i])
		}
	}
	return "?" + query.Encode()
}

func (v *view) showPage(ctx context.Context, query url.Values) (template.HTML, error) {
	p := &page{Query: query, Tab: ScopeProject, Words: strings.TrimSpace(query.Get("q"))}
	if tab := query.Get("tab"); tab == ScopeAll || tab == "outside" {
		p.Tab = tab
	}
	if err := v.fillPage(ctx, p); err != nil {
		p.Problem = err.Error()
	}
	return render("page", p)
}

func (v *view) fillPage(ctx context.Context, p *page) error {
	where := Where{Scope: ScopeProject}
	if p.Tab == ScopeAll {
		where.Scope = ScopeAll
	}
	list := v.timeline
	if p.Words != "" || p.Tab == "outside" {
		list = v.found
	}
	ops, err := list(ctx, p, where)
	if err != nil {
		return err
	}
	var turn string
	for _, op := range ops {
		e := entry{Match: match(&op), Root: op.Project}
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
			turn, e.Turn = prompt, sdk.Clip(prompt, 300)
		}
		if err == nil && op.ID == p.Query.Get("op") {
			e.Open = new(OperationDiff)
			*e.Open, err = v.showOperationDiff(ctx, OperationDiffInput{ID: op.ID})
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
func (v *view) found(ctx context.Context, p *page, where Where) (ops []history.Operation, err error) {
	in := SearchInput{Query: p.Words, Where: where, Limit: entriesPerPage, Cursor: p.Query.Get("cursor")}
	if p.Tab == "outside" {
		in.Tool = capture.Outside
	}
	ops, cursor, err := v.runSearch(ctx, in, &p.Listing)
	return fill(v, &p.Listing, ops, 0, itself, cursor), err
}

// timeline returns the commands and changes of the chosen session, or of the latest.
func (v *view) timeline(ctx context.Context, p *page, where Where) (ops []history.Operation, err error) {
	p.Sessions, err = v.listSessions(ctx, SessionsInput{Scope: where.Scope, Limit: sessionsPerPage, Cursor: p.Query.Get("sessions")})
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
	ops, p.Listing.TotalCount, err = v.Index.Timeline(ctx, scope, after, entriesPerPage+1)
	return fill(v, &p.Listing, ops, 0, itself, operationCursor(ops)), err
}

// Undoable reports whether the entry itself changed files.
func (e entry) Undoable() bool {
	return len(e.Files) > 0
}

// IsCommand reports whether the entry is a shell command.
func (e entry) IsCommand() bool {
	return e.Tool == transcript.Bash
}

// IsEdit reports whether the entry's file says all that its subject does.
func (e entry) IsEdit() bool {
	return transcript.Edits(e.Tool) && e.Undoable()
}

// previewed is a rollback's preview with the form that applies it.
type previewed struct {
	Rollback
	Target Target
	Root   string
	// Writes is how many files it changes.
	Writes int
	// Digest names the changes that were shown.
	Digest string
}

func (v *view) planForm(ctx context.Context, form url.Values) (*rollback, previewed, error) {
	p := previewed{Target: Target{ID: form.Get("id"), Since: form.Get("since"), Session: form.Get("in"), Force: form.Get("force") != ""}}
	r, err := v.plan(ctx, p.Target)
	if err != nil {
		return nil, p, err
	}
	for _, file := range listed(r.Plan) {
		if file.Writes() {
			p.Writes++
		}
	}
	p.Root, p.Digest = r.Roots[0], fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, r.Changes())))[:16]
	p.Rollback, err = v.preview(ctx, r, 0)
	return r, p, err
}

func (v *view) previewAction(ctx context.Context, form url.Values) (result sdk.ActionResult, err error) {
	_, p, err := v.planForm(ctx, form)
	if err == nil {
		p.Files = p.Files[:min(len(p.Files), 200)]
		result.HTML, err = render("preview", p)
	}
	return result, err
}

func (v *view) applyAction(ctx context.Context, form url.Values) (sdk.ActionResult, error) {
	r, p, err := v.planForm(ctx, form)
	if err != nil {
		return sdk.ActionResult{}, err
	}
	if !r.Blocked() && p.Digest != form.Get("digest") {
		return sdk.ActionResult{}, errors.New("the files or the session have changed since this preview, so nothing was done: preview it again")
	}
	done, err := v.apply(ctx, r, p.Rollback, p.Target.Force)
	if err != nil || !done.Applied {
		return sdk.ActionResult{Notice: "Every file is already as it was."}, err
	}
	query := url.Values{"tab": {form.Get("tab")}, "session": {r.session}}
	if r.session == "" {
		query = url.Values{"q": {r.subject}}
	}
	return sdk.ActionResult{Notice: fmt.Sprintf("Rolled back %s. Undo the rollback to redo.", plural(p.Writes, "file")), Query: query}, nil
}

// shownDiff names files from the project's root.
func shownDiff(root, unified string) template.HTML {
	return sdk.DiffHTML(strings.NewReplacer("--- "+root+"/", "--- ", "+++ "+root+"/", "+++ ").Replace(sdk.Clip(unified, shownText)))
}

// tone is the stylesheet's colour for a status, a type of change or a rollback's action.
func tone(word string) string {
	switch word {
	case "ok", "create":
		return "ok"
	case "failed", "delete", "blocked":
		return "bad"
	case "refused", "interrupted", "skip":
		return "warn"
	case "update", "restore", "move", "background":
		return "info"
	default:
		return ""
	}
}
