package missions

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"plugdeck/plugins/missions/internal/archive"
	"plugdeck/plugins/missions/internal/lookup"
	"plugdeck/plugins/missions/internal/review"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

const (
	perPage = 20
	// maxShown is how many characters of one text a page shows.
	maxShown = 200_000
)

//go:embed page.html
var pageHTML string

var pageTemplate = sync.OnceValue(func() *template.Template {
	tones := map[archive.Status]string{archive.Complete: "ok", archive.Running: "info", archive.Failed: "bad", archive.Partial: "warn", archive.Interrupted: "warn"}
	return template.Must(template.New("").Funcs(template.FuncMap{
		"spent": spent, "prose": review.Prose, "join": strings.Join, "contains": slices.Contains[[]string],
		"tone":  func(s archive.Status) string { return tones[s] },
		"shown": func(text string) string { return fit.Text(text, maxShown) },
		"when":  func(t time.Time) string { return t.Format("2006-01-02 15:04") },
		"day":   func(datetime string) string { return strings.Replace(datetime[:len("2006-01-02T15:04")], "T", " ", 1) },
		"round": func(index int) int { return index + 1 },
	}).Parse(pageHTML))
})

func page() sdk.Page {
	return sdk.Page{
		Name: "missions", Title: "Missions", Description: "Ask several models at once, watch them answer side by side, and search what they said before.",
		Show: show, Actions: map[string]sdk.Action{"start": start},
	}
}

// view is what the page shows: one mission, or else the form and the past.
type view struct {
	Mission *archive.Record
	// Running are the missions under way, in any window.
	Running []*archive.Record

	Ready    []sdk.Provider
	Defaults []string
	Kinds    []archive.Kind

	Query, Cursor string
	Kind          archive.Kind
	Past          List
}

func show(ctx context.Context, call *sdk.Call, query url.Values) (template.HTML, error) {
	options, folder, err := settings(call)
	if err != nil {
		return "", err
	}
	v := view{Kinds: archive.Kinds(), Query: query.Get("q"), Kind: archive.Kind(query.Get("type")), Cursor: query.Get("cursor")}
	if id := query.Get("id"); id != "" {
		if v.Mission, err = folder.Load(id); err != nil {
			return "", err
		}
	}
	known, err := call.Models.Providers(ctx)
	if err != nil {
		return "", err
	}
	v.Defaults, v.Ready = defaultProviders(options, known), slices.DeleteFunc(known, func(p sdk.Provider) bool { return !p.Ready })
	recent, err := find(ctx, call, lookup.Filter{}, ListInput{Limit: perPage})
	if v.Past = recent; err == nil && v.Query+v.Cursor+string(v.Kind) != "" {
		v.Past, err = find(ctx, call, lookup.Filter{Text: strings.TrimSpace(v.Query), InAnswers: true}, ListInput{Type: v.Kind, Limit: perPage, Cursor: v.Cursor})
	}
	if err != nil {
		return "", err
	}
	for _, entry := range recent.Missions {
		if entry.Status != archive.Running || v.Mission != nil && entry.ID == v.Mission.ID {
			continue
		}
		if r, err := folder.Load(entry.ID); err == nil { // one that has just been deleted is not running
			v.Running = append(v.Running, r)
		}
	}
	return sdk.Render(pageTemplate(), v)
}

func start(ctx context.Context, call *sdk.Call, form url.Values) (_ sdk.ActionResult, err error) {
	common := Common{Providers: strings.Join(form["providers"], ","), Diff: form.Get("diff"), Synthesize: form.Has("synthesize")}
	for pattern := range strings.Lines(form.Get("files")) {
		if !blank(pattern) {
			common.Files = append(common.Files, strings.TrimSpace(pattern))
		}
	}
	if common.Providers == "" {
		return sdk.ActionResult{}, errors.New("tick at least one provider")
	}
	if blank(form.Get("prompt")) && form.Get("kind") != string(archive.Review) {
		return sdk.ActionResult{}, errors.New("write a question or a topic first")
	}
	var result Result
	switch prompt, thread := form.Get("prompt"), form.Get("thread"); archive.Kind(form.Get("kind")) {
	case archive.Query:
		result, err = query(ctx, call, QueryInput{Prompt: prompt, Common: common})
	case archive.Brainstorm:
		topic, more, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
		if form.Has("topic") {
			topic, more = form.Get("topic"), prompt
		}
		in := BrainstormInput{Topic: topic, Context: strings.TrimSpace(more), Conversation: form.Get("conversation"), Common: common}
		result, err = brainstorm(ctx, call, in)
	case archive.Recon:
		result, err = recon(ctx, call, ReconInput{Prompt: prompt, Thread: thread, Common: common})
	case archive.Review:
		result, err = reviewCode(ctx, call, ReviewInput{Code: prompt, Thread: thread, Common: common})
	default:
		err = fmt.Errorf("%q is no type of mission", form.Get("kind"))
	}
	return sdk.ActionResult{Notice: result.Summary, Query: url.Values{"id": {result.ID}}}, err
}
