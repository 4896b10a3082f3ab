// Package pages has the History page of the dashboard.
package pages

import (
	"context"
	_ "embed"
	"html/template"
	"net/url"
	"path/filepath"
	"strings"
	"sync"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/tools"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

const (
	// shownText is how much of an output or a diff a page shows, and shownFiles how many files of a preview.
	shownText  = 100_000
	shownFiles = 200
)

//go:embed history.html
var pageSource string

// pageTemplates is parsed on first use, since every hook starts this program.
var pageTemplates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"diff": shownDiff, "relative": wording.Relative, "plural": wording.Plural, "outcome": wording.Outcome, "line": wording.FirstLine,
		"base": filepath.Base, "tone": tone, "cut": func(text string) string { return fit.Text(text, shownText) },
	}).Parse(pageSource))
})

func render(name string, data any) (template.HTML, error) {
	return sdk.Render(pageTemplates().Lookup(name), data)
}

// History returns the page.
func History(t *tools.Tools) sdk.Page {
	h := history{t}
	return sdk.Page{
		Name: "history", Title: "History", Description: "What Claude Code changed and ran, and the way back.",
		Show: h.show, Actions: map[string]sdk.Action{"preview": h.preview, "apply": h.apply},
	}
}

type history struct {
	tools *tools.Tools
}

// page is a timeline with the links that its template needs.
type page struct {
	*tools.Timeline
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

func (h history) show(ctx context.Context, call *sdk.Call, query url.Values) (template.HTML, error) {
	timeline, err := h.tools.Timeline(ctx, call, query)
	if err != nil {
		return "", err
	}
	return render("page", &page{timeline})
}

func targetOf(form url.Values) ops.Target {
	return ops.Target{ID: form.Get("id"), Since: form.Get("since"), Session: form.Get("in"), Force: form.Get("force") != ""}
}

func (h history) preview(ctx context.Context, call *sdk.Call, form url.Values) (result sdk.ActionResult, err error) {
	p, err := h.tools.Preview(ctx, call, targetOf(form))
	if err == nil {
		p.Files = p.Files[:min(len(p.Files), shownFiles)]
		result.HTML, err = render("preview", p)
	}
	return result, err
}

func (h history) apply(ctx context.Context, call *sdk.Call, form url.Values) (sdk.ActionResult, error) {
	done, err := h.tools.ApplyPreview(ctx, call, targetOf(form), form.Get("digest"))
	if err != nil || !done.Applied {
		return sdk.ActionResult{Notice: "Everything is already as it was."}, err
	}
	query := url.Values{"tab": {form.Get("tab")}, "session": {done.Session}}
	if done.Session == "" {
		query = url.Values{"q": {done.Subject}}
	}
	what := wording.Plural(done.Writes, "file")
	if len(done.Git) > 0 {
		what += " and git's state"
	}
	return sdk.ActionResult{Notice: "Rolled back " + what + ". Undo the rollback to redo.", Query: query}, nil
}

// shownDiff names files from the project's root.
func shownDiff(root, unified string) template.HTML {
	return sdk.DiffHTML(strings.NewReplacer("--- "+root+"/", "--- ", "+++ "+root+"/", "+++ ").Replace(fit.Text(unified, shownText)))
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
