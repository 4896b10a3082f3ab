// Package pages is the Missions page of the dashboard.
package pages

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

	"plugdeck/plugins/missions"
	"plugdeck/plugins/missions/internal/archive"
	"plugdeck/plugins/missions/internal/review"
	"plugdeck/plugins/missions/internal/tools"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

const (
	perPage = 20
	// maxShown is how many characters of one text a page shows.
	maxShown = 200_000
)

//go:embed missions.html
var pageHTML string

var pageTemplate = sync.OnceValue(func() *template.Template {
	tones := map[missions.MissionStatus]string{missions.Complete: "ok", missions.Running: "info", missions.Failed: "bad",
		missions.Partial: "warn", missions.Interrupted: "warn"}
	return template.Must(template.New("").Funcs(template.FuncMap{
		"spent": tools.Spent, "prose": review.Prose, "join": strings.Join, "contains": slices.Contains[[]string],
		"tone":  func(s missions.MissionStatus) string { return tones[s] },
		"shown": func(text string) string { return fit.Text(text, maxShown) },
		"when":  func(t time.Time) string { return t.Format("2006-01-02 15:04") },
		"day":   func(datetime string) string { return strings.Replace(datetime[:len("2006-01-02T15:04")], "T", " ", 1) },
		"round": func(index int) int { return index + 1 },
	}).Parse(pageHTML))
})

// dashboard answers the page's requests with the tools.
type dashboard struct{ tools *tools.Tools }

// All returns the plugin's pages.
func All(t *tools.Tools) []sdk.Page {
	d := dashboard{t}
	return []sdk.Page{{
		Name: "missions", Title: "Missions",
		Description: "Ask several models at once, watch them answer side by side, and search what they said before.",
		Show:        d.show, Actions: map[string]sdk.Action{"start": d.start},
	}}
}

// view is what the page shows: one mission, or else the form and the past.
type view struct {
	Mission *archive.Record
	// Running are the missions under way, in any window.
	Running []*archive.Record

	Ready    []sdk.Provider
	Defaults []string
	Kinds    []missions.Kind

	Query, Cursor string
	Kind          missions.Kind
	Past          missions.List
}

func (d dashboard) show(ctx context.Context, call *sdk.Call, query url.Values) (template.HTML, error) {
	options, folder, err := tools.Settings(call)
	if err != nil {
		return "", err
	}
	v := view{Kinds: archive.Kinds(), Query: query.Get("q"), Kind: missions.Kind(query.Get("type")), Cursor: query.Get("cursor")}
	if id := query.Get("id"); id != "" {
		if v.Mission, err = folder.Load(id); err != nil {
			return "", err
		}
	}
	known, err := call.Models.Providers(ctx)
	if err != nil {
		return "", err
	}
	v.Defaults, v.Ready = tools.DefaultProviders(options, known), slices.DeleteFunc(known, func(p sdk.Provider) bool { return !p.Ready })
	recent, err := d.tools.List(ctx, call, missions.ListInput{Limit: perPage})
	if v.Past = recent; err == nil && v.Query+v.Cursor+string(v.Kind) != "" {
		v.Past, err = d.past(ctx, call, v)
	}
	if err != nil {
		return "", err
	}
	for _, entry := range recent.Missions {
		if entry.Status != missions.Running || v.Mission != nil && entry.ID == v.Mission.ID {
			continue
		}
		if r, err := folder.Load(entry.ID); err == nil { // one that has just been deleted is not running
			v.Running = append(v.Running, r)
		}
	}
	return sdk.Render(pageTemplate(), v)
}

// past returns the page of missions that the view's filters choose.
func (d dashboard) past(ctx context.Context, call *sdk.Call, v view) (missions.List, error) {
	in := missions.ListInput{Type: v.Kind, Limit: perPage, Cursor: v.Cursor}
	if strings.TrimSpace(v.Query) == "" {
		return d.tools.List(ctx, call, in)
	}
	return d.tools.Search(ctx, call, missions.SearchInput{Query: v.Query, ListInput: in})
}

func (d dashboard) start(ctx context.Context, call *sdk.Call, form url.Values) (_ sdk.ActionResult, err error) {
	common := missions.Common{Providers: strings.Join(form["providers"], ","), Diff: form.Get("diff"), Synthesize: form.Has("synthesize")}
	for pattern := range strings.Lines(form.Get("files")) {
		if pattern = strings.TrimSpace(pattern); pattern != "" {
			common.Files = append(common.Files, pattern)
		}
	}
	if common.Providers == "" {
		return sdk.ActionResult{}, errors.New("tick at least one provider")
	}
	if strings.TrimSpace(form.Get("prompt")) == "" && form.Get("kind") != string(missions.Review) {
		return sdk.ActionResult{}, errors.New("write a question or a topic first")
	}
	var result missions.Result
	switch prompt, thread := form.Get("prompt"), form.Get("thread"); missions.Kind(form.Get("kind")) {
	case missions.Query:
		result, err = d.tools.Query(ctx, call, missions.QueryInput{Prompt: prompt, Common: common})
	case missions.Brainstorm:
		topic, more, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
		if form.Has("topic") {
			topic, more = form.Get("topic"), prompt
		}
		in := missions.BrainstormInput{Topic: topic, Context: strings.TrimSpace(more), Conversation: form.Get("conversation"), Common: common}
		result, err = d.tools.Brainstorm(ctx, call, in)
	case missions.Recon:
		result, err = d.tools.Recon(ctx, call, missions.ReconInput{Prompt: prompt, Thread: thread, Common: common})
	case missions.Review:
		result, err = d.tools.Review(ctx, call, missions.ReviewInput{Code: prompt, Thread: thread, Common: common})
	default:
		err = fmt.Errorf("%q is no type of mission", form.Get("kind"))
	}
	return sdk.ActionResult{Notice: result.Summary, Query: url.Values{"id": {result.ID}}}, err
}
