// Package pages has the Plugin Browser and MCP Studio.
package pages

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"
	"sync"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/entry"
	"plugdeck/plugins/registry-browser/internal/index"
	"plugdeck/plugins/registry-browser/internal/mirror"
	"plugdeck/plugins/registry-browser/internal/tools"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/fit"
)

// shownHits is how many servers the Plugin Browser lists.
const shownHits = 30

//go:embed *.html
var templateFiles embed.FS

// dashboard holds what the pages share.
type dashboard struct {
	tools     *tools.Tools
	templates func() *template.Template
}

// All returns the plugin's pages.
func All(t *tools.Tools) []sdk.Page {
	d := dashboard{t, sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(template.FuncMap{
			"describe": tools.Describe, "variablesNote": tools.VariablesNote, "indented": tools.Indented, "isLink": isLink,
			"syncing": isSyncing, "cost": tools.Cost, "join": strings.Join,
			"line": func(e *registrybrowser.Entry) string { return entry.Line(claude.Server(*e)) },
		}).ParseFS(templateFiles, "*.html"))
	})}
	return []sdk.Page{{
		Name: "browser", Title: "Plugin Browser", Description: "Find an MCP server, see exactly what would run, and install it.",
		Show: d.browse, Actions: map[string]sdk.Action{"preview": d.submit, "install": d.submit, "sync": d.sync, "check": d.check},
	}, {
		Name: "studio", Title: "MCP Studio", Description: "The MCP servers that Claude Code has in this project, and what is wrong with them.",
		Show: d.studio, Actions: map[string]sdk.Action{"save": d.save, "update": d.update, "remove": d.remove, "check": d.check},
	}}
}

func (d dashboard) render(name string, data any) (template.HTML, error) {
	return sdk.Render(d.templates().Lookup(name), data)
}

func isLink(text string) bool {
	return strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")
}

// scopeOf reads a form's scope, which no schema has checked.
func scopeOf(values url.Values) (claude.Scope, error) {
	scope := claude.Scope(cmp.Or(values.Get("scope"), string(claude.User)))
	if !slices.Contains(claude.Scopes(), scope) {
		return "", fmt.Errorf("there is no scope %q: choose user, project or local", scope)
	}
	return scope, nil
}

// browserView is the Plugin Browser for one query.
type browserView struct {
	Query, Source string
	Errors        []string
	Index         []registrybrowser.IndexState
	// Search is nil without a query.
	Search *registrybrowser.SearchResult
	// Record and Plan are those of the chosen server, if any.
	Record *registrybrowser.ShowResult
	Plan   *registrybrowser.InstallResult
	// Off says that no registry is switched on.
	Off bool
}

// Link is the address of a server's form.
func (v browserView) Link(s registrybrowser.Server, via string) string {
	query := url.Values{"q": {v.Query}, "source": {v.Source}, "name": {s.Name}, "from": {s.Source}, "via": {via}}
	if via != "" { // Another way to install the same server keeps its key and scope.
		query["key"], query["scope"] = []string{v.Plan.Key}, []string{string(v.Plan.Scope)}
	}
	for name, values := range query {
		if values[0] == "" {
			delete(query, name)
		}
	}
	return "?" + query.Encode()
}

// isSyncing reports whether the index is still filling.
func isSyncing(states []registrybrowser.IndexState) bool {
	return slices.ContainsFunc(states, func(state registrybrowser.IndexState) bool { return state.Syncing })
}

// Inputs returns the chosen way's required inputs, or its optional ones.
func (v browserView) Inputs(required bool) []registrybrowser.Input {
	return slices.DeleteFunc(slices.Clone(v.Record.Inputs), func(in registrybrowser.Input) bool { return in.Required != required })
}

func (d dashboard) browse(ctx context.Context, call *sdk.Call, query url.Values) (template.HTML, error) {
	v := browserView{Query: fit.Line(query.Get("q"), 500), Source: query.Get("source")}
	var err error
	if len(index.Keywords(v.Query)) > 0 {
		var result registrybrowser.SearchResult
		if result, err = d.tools.Search(ctx, call, registrybrowser.SearchInput{Query: v.Query, Source: v.Source, Limit: shownHits}); err != nil {
			v.Errors = append(v.Errors, err.Error())
		} else {
			v.Search, v.Index = &result, result.Index
		}
	}
	if query.Has("name") {
		in, err := installInput(query)
		if err == nil {
			v.Record, v.Plan, err = d.tools.ShowAndPlan(ctx, call, in)
		}
		if err != nil {
			v.Errors = append(v.Errors, err.Error())
		}
	}
	if v.Index == nil {
		if v.Index, err = d.tools.States(ctx, call); errors.Is(err, mirror.ErrOff) {
			v.Off = true
		} else if err != nil {
			return "", err
		}
	}
	return d.render("browser.html", v)
}

func installInput(form url.Values) (registrybrowser.InstallInput, error) {
	in := registrybrowser.InstallInput{
		Name: form.Get("name"), Source: form.Get("from"), Via: form.Get("via"), Key: strings.TrimSpace(form.Get("key")),
		Inputs: map[string]string{},
	}
	for field := range form {
		if name, ok := strings.CutPrefix(field, "input:"); ok && form.Get(field) != "" {
			in.Inputs[name] = form.Get(field)
		}
	}
	scope, err := scopeOf(form)
	in.Scope = registrybrowser.Scope(scope)
	return in, err
}

// submit leaves the form as it was typed, and shows the plan or its result below.
func (d dashboard) submit(ctx context.Context, call *sdk.Call, form url.Values) (sdk.ActionResult, error) {
	in, err := installInput(form)
	if err != nil {
		return sdk.ActionResult{}, err
	}
	in.Apply = form.Get("action") == "install"
	result, err := d.tools.Install(ctx, call, in)
	if err != nil && !errors.Is(err, sdk.ErrDeclined) { // The failure takes the place of the old plan, which no longer fits the form.
		html, err := d.render("failure", err.Error())
		return sdk.ActionResult{HTML: html}, err
	} else if err != nil {
		return sdk.ActionResult{}, err
	}
	html, err := d.render("plan", result)
	return sdk.ActionResult{HTML: html}, err
}

func (d dashboard) sync(ctx context.Context, call *sdk.Call, _ url.Values) (sdk.ActionResult, error) {
	result, err := d.tools.Sync(ctx, call, struct{}{})
	return sdk.ActionResult{Notice: tools.SyncSummary(result)}, err
}
