package pages

import (
	"cmp"
	"context"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/settings"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
)

func hooksPage() sdk.Page {
	return sdk.Page{
		Name: "hooks", Title: "Hooks Manager", Description: "What Claude Code runs at each event, from all three settings files.",
		Show: showHooks, Actions: map[string]sdk.Action{"add": settingsAction(addHook), "save": settingsAction(saveHook),
			"remove": settingsAction(removeHook)},
	}
}

// hookRow is a hook and the file that holds it.
type hookRow struct {
	settings.Hook
	Place place
}

// Known reports whether the client has the hook's event.
func (h hookRow) Known() bool { return slices.Contains(settings.Events(), h.Event) }

// When says when the hook's event fires.
func (h hookRow) When() string { return settings.When(h.Event) }

// Link is the query of the hook's form. It names the revision, since a hook's id holds for no other.
func (h hookRow) Link() string {
	return "?" + url.Values{"scope": {string(h.Place.Scope)}, "hook": {h.ID()}, "at": {h.Place.Revision}}.Encode()
}

// allHooks returns the hooks of every scope by event, and what keeps some from running.
func allHooks(call *sdk.Call) (rows []hookRow, problems []string) {
	for _, scope := range settingsScopes(call) {
		p := readSettings(call, scope)
		hooks, err := settings.Hooks(p.document)
		known, readErr := settings.Read(p.document)
		if err = cmp.Or(p.Err, err, readErr); err != nil {
			problems = append(problems, p.Path+": "+err.Error())
		} else if known.DisableAllHooks {
			problems = append(problems, p.Path+" sets disableAllHooks, which keeps hooks from running")
		}
		for _, hook := range hooks {
			rows = append(rows, hookRow{hook, p})
		}
	}
	slices.SortStableFunc(rows, func(a, b hookRow) int { return settings.CompareEvents(a.Event, b.Event) })
	return rows, problems
}

type hooksView struct {
	Search   string
	Events   [][]hookRow
	Pager    pager
	Problems []string
}

type hookView struct {
	// Row is nil for a new hook, which can go in any of Places.
	Row           *hookRow
	Places        []place
	Form          settings.HookForm
	Events, Types []string
}

// Editable reports whether one text says what the hook runs.
func (v hookView) Editable() bool { return slices.Contains(v.Types, v.Form.Type) }

func showHooks(_ context.Context, call *sdk.Call, query url.Values) (template.HTML, error) {
	form := hookView{Events: settings.Events(), Types: settings.HookTypes(), Form: settings.HookForm{Event: "PostToolUse", Type: "command"}}
	if query.Has("new") {
		for _, scope := range settingsScopes(call) {
			form.Places = append(form.Places, readSettings(call, scope))
		}
		return render("hook", form)
	}
	v := hooksView{Search: query.Get("q")}
	var rows []hookRow
	rows, v.Problems = allHooks(call)
	if query.Has("hook") {
		if i := slices.IndexFunc(rows, func(row hookRow) bool {
			return row.ID() == query.Get("hook") && string(row.Place.Scope) == query.Get("scope") && row.Place.Revision == query.Get("at")
		}); i >= 0 {
			form.Row, form.Form = &rows[i], rows[i].Form()
			if !rows[i].Known() {
				form.Events = append(form.Events, rows[i].Event)
			}
			return render("hook", form)
		}
		v.Problems = append(v.Problems, "The settings have changed since that link was made: choose the hook again")
	}
	rows = slices.DeleteFunc(rows, func(row hookRow) bool {
		return !matches(v.Search, row.Event, row.Matcher, row.Line(), string(row.Place.Scope))
	})
	rows, v.Pager = paged(rows, query, "rows")
	for i, row := range rows {
		if i == 0 || row.Event != rows[i-1].Event {
			v.Events = append(v.Events, nil)
		}
		v.Events[len(v.Events)-1] = append(v.Events[len(v.Events)-1], row)
	}
	return render("hooks.html", v)
}

func hookForm(form url.Values) settings.HookForm {
	return settings.HookForm{
		Event: form.Get("event"), Matcher: form.Get("matcher"), Type: form.Get("type"), Runs: form.Get("runs"),
		Args: form.Get("args"), Timeout: form.Get("timeout"), Async: form.Has("async"),
	}
}

// addHook needs no revision: it adds to the file as it is now.
func addHook(ctx context.Context, call *sdk.Call, p place, form url.Values) (sdk.ActionResult, error) {
	hook := hookForm(form)
	hook.Matcher = strings.TrimSpace(hook.Matcher)
	_, err := p.save(ctx, call, url.Values{"revision": {p.Revision}}, func(old []byte) ([]byte, error) { return settings.AddHook(old, hook) })
	return sdk.ActionResult{Notice: "Added the hook to " + p.Path + ".", Query: url.Values{}}, err
}

func saveHook(ctx context.Context, call *sdk.Call, p place, form url.Values) (sdk.ActionResult, error) {
	changed, err := p.save(ctx, call, form, func(old []byte) ([]byte, error) {
		hook, err := settings.FindHook(old, form.Get("hook"))
		if err != nil {
			return nil, err
		}
		return settings.ChangeHook(old, hook, hookForm(form))
	})
	return sdk.ActionResult{Notice: saved(changed, p.Path), Query: url.Values{}}, err
}

func removeHook(ctx context.Context, call *sdk.Call, p place, form url.Values) (sdk.ActionResult, error) {
	hook, err := settings.FindHook(p.document, form.Get("hook"))
	if err = cmp.Or(p.unchanged(form), err); err != nil {
		return sdk.ActionResult{}, err
	}
	if err := call.Confirm(ctx, fmt.Sprintf("Remove this %s hook from %s?\n\n%s\n\nA backup of the file is kept.", hook.Event, p.Path,
		clip(500, hook.Line()))); err != nil {
		return declined(err)
	}
	_, err = p.save(ctx, call, form, func(old []byte) ([]byte, error) { return claude.RemoveHook(old, hook.Hook) })
	return sdk.ActionResult{Notice: "Removed the hook from " + p.Path + ".", Query: url.Values{}}, err
}
