// Package pages is sidecar's part of the dashboard. Each page has a file here,
// and a template of the same name.
package pages

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"plugdeck/plugins/sidecar/internal/review"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/mask"
	"plugdeck/sdk/project"
)

// All returns the pages, in the order of the navigation.
func All() []sdk.Page {
	return []sdk.Page{healthPage(), skillsPage(), hooksPage(), monitorPage(), mapPage(), tasksPage(), settingsPage(), graphPage()}
}

//go:embed templates/*.html
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"tone": tone, "count": count, "number": number, "clip": clip, "join": strings.Join,
		"words": func(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") },
		"when":  when, "stamp": stamp, "title": title,
	}).ParseFS(files, "templates/*.html"))
})

func render(name string, view any) (template.HTML, error) {
	return sdk.Render(templates().Lookup(name), view)
}

// withWorkspace gives a page the workspace of the call's project.
func withWorkspace(
	show func(context.Context, *sdk.Call, *workspace.Workspace, url.Values) (template.HTML, error),
) func(context.Context, *sdk.Call, url.Values) (template.HTML, error) {
	return func(ctx context.Context, call *sdk.Call, query url.Values) (template.HTML, error) {
		if project.Scannable(call.Project) != nil {
			return render("no project", nil)
		}
		w, err := workspace.Open(call)
		if err != nil {
			return "", err
		}
		return show(ctx, call, w, query)
	}
}

// workspaceAction is withWorkspace for an action.
func workspaceAction(act func(context.Context, *workspace.Workspace, url.Values) (sdk.ActionResult, error)) sdk.Action {
	return func(ctx context.Context, call *sdk.Call, form url.Values) (sdk.ActionResult, error) {
		w, err := workspace.Open(call)
		if err != nil {
			return sdk.ActionResult{}, err
		}
		return act(ctx, w, form)
	}
}

// lastReview returns the zero review for a project that has none.
func lastReview(ctx context.Context, w *workspace.Workspace) (review.Review, error) {
	last, err := review.Last(ctx, w)
	if errors.Is(err, review.ErrNoReview) {
		return review.Review{}, nil
	}
	return last, err
}

const perPage = 25

// pager is the links around one page of a list. First and Last count from 1.
type pager struct {
	First, Last, Total int
	Previous, Next     string
}

// paged returns the rows of the page that the query's key names.
func paged[T any](rows []T, query url.Values, key string) ([]T, pager) {
	pages := max(1, (len(rows)+perPage-1)/perPage)
	page, _ := strconv.Atoi(query.Get(key)) // what is no number is the first
	page = min(max(page, 1), pages)
	link := func(page int) string {
		if page < 1 || page > pages {
			return ""
		}
		moved := url.Values{key: {strconv.Itoa(page)}}
		for name, values := range query {
			if name != key && name != "token" {
				moved[name] = values
			}
		}
		return "?" + moved.Encode() + "#" + key
	}
	from, to := (page-1)*perPage, min(page*perPage, len(rows))
	return rows[from:to], pager{from + 1, to, len(rows), link(page - 1), link(page + 1)}
}

// matches reports whether every word of a search is in one of the texts, as they are shown.
func matches(search string, texts ...string) bool {
	if search == "" {
		return true
	}
	all := strings.ToLower(mask.Text(strings.Join(texts, "\n")))
	for word := range strings.FieldsSeq(strings.ToLower(search)) {
		if !strings.Contains(all, word) {
			return false
		}
	}
	return true
}

// tone returns the class for a severity, a priority or a status.
func tone(level any) string {
	return map[string]string{"critical": "bad", "high": "bad", "medium": "warn", "in_progress": "info", "completed": "ok"}[fmt.Sprint(level)]
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

// number groups the digits of a count.
func number(n any) string {
	digits := fmt.Sprint(n)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// clip masks first, since half a secret would not be known for one.
func clip(limit int, text string) string { return fit.Line(text, limit) }

// title gives text a capital.
func title(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + text[size:]
}

func when(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

// stamp is when for a time in a task's file, which a person may have written in any way.
func stamp(text string) string {
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return when(t)
	}
	return text
}
