// Package pages is the Missions page of the dashboard.
package pages

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strconv"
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
	// stoppedShownFor is how long after its start a stopped mission stays under the form.
	stoppedShownFor = 15 * time.Minute
	maxRounds       = 10
)

//go:embed missions.html
var pageHTML string

var pageTemplate = sync.OnceValue(func() *template.Template {
	tones := map[missions.MissionStatus]string{missions.Complete: "ok", missions.Running: "info", missions.Failed: "bad",
		missions.Partial: "warn", missions.Interrupted: "warn"}
	return template.Must(template.New("").Funcs(template.FuncMap{
		"spent": tools.Spent, "prose": review.Prose, "join": strings.Join, "contains": slices.Contains[[]string],
		"tone":     func(s missions.MissionStatus) string { return tones[s] },
		"shown":    func(text string) string { return fit.Text(text, maxShown) },
		"when":     func(t time.Time) string { return t.Format("2006-01-02 15:04") },
		"day":      func(datetime string) string { return strings.Replace(datetime[:len("2006-01-02T15:04")], "T", " ", 1) },
		"markdown": newMarkdown(),
		"round":    func(index int) int { return index + 1 },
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

// view is what the page shows: one thread, or else the form and the past.
type view struct {
	// Turns are the chosen mission and the others of its thread, in order. Last is the one to go on from.
	Turns []*archive.Record
	Last  *archive.Record
	// Watched are the missions under way in any window, and the newest if it has just been stopped.
	Watched []*archive.Record

	Ready    []sdk.Provider
	Defaults []string
	Kinds    []missions.Kind

	Query, Cursor string
	Kind          missions.Kind
	Past          missions.List
	// Titles are those of the past missions, by id.
	Titles map[string]string
}

// Busy reports whether a mission that the page shows is under way.
func (v view) Busy() bool {
	return slices.ContainsFunc(slices.Concat(v.Turns, v.Watched), func(r *archive.Record) bool { return r.Status == missions.Running })
}

// Speakers returns the providers of every turn, and then the others that are ready.
func (v view) Speakers() []string {
	var names []string
	add := func(name string) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, turn := range v.Turns {
		for _, provider := range turn.Providers {
			add(provider)
		}
	}
	for _, provider := range v.Ready {
		add(provider.Name)
	}
	return names
}

func (d dashboard) show(ctx context.Context, call *sdk.Call, query url.Values) (template.HTML, error) {
	options, folder, err := tools.Settings(call)
	if err != nil {
		return "", err
	}
	v := view{Kinds: archive.Kinds(), Query: query.Get("q"), Kind: missions.Kind(query.Get("type")), Cursor: query.Get("cursor")}
	known, err := call.Models.Providers(ctx)
	if err != nil {
		return "", err
	}
	v.Defaults = tools.DefaultProviders(options, known)
	v.Ready = slices.DeleteFunc(known, func(p sdk.Provider) bool { return !p.Ready })
	if id := query.Get("id"); id != "" {
		err = v.addThread(ctx, call, folder, id)
	} else {
		err = d.addPast(ctx, call, folder, &v)
	}
	if err != nil {
		return "", err
	}
	return sdk.Render(pageTemplate(), v)
}

func (v *view) addThread(ctx context.Context, call *sdk.Call, folder archive.Folder, id string) error {
	chosen, err := tools.Load(ctx, call, folder, id)
	if err != nil {
		return fmt.Errorf("this mission cannot be read, and may have been deleted from %s. Missions, in the menu, lists the others", folder)
	}
	if v.Turns, err = tools.Turns(ctx, call, folder, chosen[0].Series()); len(v.Turns) == 0 {
		v.Turns = chosen
	}
	v.Last = v.Turns[len(v.Turns)-1]
	return err
}

func (d dashboard) addPast(ctx context.Context, call *sdk.Call, folder archive.Folder, v *view) error {
	recent, err := d.tools.List(ctx, call, missions.ListInput{Limit: perPage})
	if err != nil {
		return err
	}
	for i, entry := range recent.Missions {
		justStopped := i == 0 && entry.Status == missions.Interrupted && time.Since(entry.UTC) < stoppedShownFor
		if entry.Status != missions.Running && !justStopped {
			continue
		}
		if r, err := folder.Load(entry.ID); err == nil { // One that has just been deleted is not shown.
			v.Watched = append(v.Watched, r)
		}
	}
	v.Past, err = d.past(ctx, call, *v)
	v.Titles = map[string]string{}
	for _, entry := range v.Past.Missions {
		v.Titles[entry.ID] = titleOf(ctx, call, folder, entry)
	}
	return err
}

// titleOf returns a mission's title, which for a later turn is that of the first.
func titleOf(ctx context.Context, call *sdk.Call, folder archive.Folder, entry missions.Entry) string {
	r, err := folder.Load(entry.ID)
	if err != nil {
		return entry.Subject
	}
	if entry.Turn > 1 {
		if turns, _ := tools.Turns(ctx, call, folder, r.Series()); len(turns) > 0 { // Without them, its own title will do.
			r = turns[0]
		}
	}
	return r.Title()
}

// past returns the page of missions that the view's filters choose.
func (d dashboard) past(ctx context.Context, call *sdk.Call, v view) (missions.List, error) {
	in := missions.ListInput{Type: v.Kind, Limit: perPage, Cursor: v.Cursor}
	if strings.TrimSpace(v.Query) == "" {
		return d.tools.Threads(ctx, call, in)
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
	if strings.TrimSpace(form.Get("prompt")) == "" && !form.Has("topic") && form.Get("kind") != string(missions.Review) {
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
		if in.Rounds, err = strconv.Atoi(cmp.Or(form.Get("rounds"), "1")); err != nil || in.Rounds < 1 || in.Rounds > maxRounds {
			return sdk.ActionResult{}, fmt.Errorf("the rounds must be a number from 1 to %d", maxRounds)
		}
		result, err = d.tools.Brainstorm(ctx, call, in)
	case missions.Recon:
		result, err = d.tools.Recon(ctx, call, missions.ReconInput{Prompt: prompt, Thread: thread, Common: common})
	case missions.Review:
		result, err = d.tools.Review(ctx, call, reviewInput(form, common))
	default:
		err = fmt.Errorf("%q is no type of mission", form.Get("kind"))
	}
	if form.Has("id") { // A later turn appears at the end of the page that is open.
		return sdk.ActionResult{Notice: result.Summary}, err
	}
	return sdk.ActionResult{Notice: result.Summary, Query: url.Values{"id": {result.ID}}}, err
}

// reviewInput takes the text for a question, unless it is all that there is to review.
func reviewInput(form url.Values, common missions.Common) missions.ReviewInput {
	in := missions.ReviewInput{
		Question: form.Get("prompt"), Code: form.Get("code"), Focus: form.Get("focus"), Thread: form.Get("thread"), Common: common,
	}
	if len(in.Files) == 0 && strings.TrimSpace(in.Code+in.Diff+in.Thread) == "" {
		in.Code, in.Question = in.Question, ""
	}
	return in
}
