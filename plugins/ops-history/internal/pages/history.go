// Package pages has the History page of the dashboard.
package pages

import (
	"context"
	_ "embed"
	"html/template"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/tools"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/mask"
)

const (
	// shownText is how much of an output or a reply a page shows, and shortText how much of one in a list.
	shownText = 100_000
	shortText = 500
)

//go:embed history.html
var pageSource string

// pageTemplates is parsed on first use, since every hook starts this program.
var pageTemplates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"relative": wording.Relative, "plural": wording.Plural, "outcome": wording.Outcome, "line": wording.FirstLine,
		"lines": wording.Lines, "undone": wording.Undone, "base": filepath.Base, "join": strings.Join,
		"diff": shownDiff, "tone": tone, "coloured": coloured, "ending": ending, "forPeople": forPeople,
		"plain": func(text string) string { return mask.Text(escapeCode.ReplaceAllString(text, "")) },
		"cut":   func(text string) string { return fit.Text(text, shownText) },
		"short": func(text string) string { return fit.Text(text, shortText) },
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

func (h history) show(ctx context.Context, call *sdk.Call, query url.Values) (template.HTML, error) {
	timeline, err := h.tools.Timeline(ctx, call, query)
	if err != nil {
		return "", err
	}
	p := &page{Timeline: timeline}
	if prompt := query.Get("undo"); prompt != "" && timeline.Problem == "" {
		preview, err := h.tools.Preview(ctx, call, ops.Target{Prompt: prompt, Session: query.Get("session")}, "")
		p.Preview = &preview
		if err != nil {
			p.Preview, p.Problem = nil, err.Error()
		}
	}
	return render("page", p)
}

func targetOf(form url.Values) ops.Target {
	return ops.Target{
		ID: form.Get("id"), Prompt: form.Get("prompt"), Since: form.Get("since"), Session: form.Get("in"), Force: form.Get("force") != "",
	}
}

func (h history) preview(ctx context.Context, call *sdk.Call, form url.Values) (result sdk.ActionResult, err error) {
	p, err := h.tools.Preview(ctx, call, targetOf(form), form.Get("files"))
	if err == nil {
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
	return sdk.DiffHTML(strings.NewReplacer("--- "+root+"/", "--- ", "+++ "+root+"/", "+++ ").Replace(unified))
}

// ending is the last paragraphs of a reply, where the agent sums up.
func ending(reply string) string {
	masked := mask.Text(reply)
	start := 0
	for len(masked)-start > shortText {
		next := strings.Index(masked[start:], "\n\n")
		if next < 0 {
			break
		}
		start += next + len("\n\n")
	}
	if start == 0 {
		return fit.Text(masked, shortText)
	}
	return "… " + fit.Text(masked[start:], shortText)
}

var changedSince = regexp.MustCompile(`has changed since \S+?(,|$)`)

// forPeople rewords a reason that names an operation by its id, which the page does not show.
func forPeople(reason string) string {
	return changedSince.ReplaceAllString(reason, "has been changed since, and the two changes cannot be told apart$1")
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
	case "update", "restore", "merge", "move", "background":
		return "info"
	default:
		return ""
	}
}
