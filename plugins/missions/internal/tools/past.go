package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"plugdeck/plugins/missions"
	"plugdeck/plugins/missions/internal/archive"
	"plugdeck/plugins/missions/internal/lookup"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

// List lists past missions, newest first.
func (t *Tools) List(ctx context.Context, call *sdk.Call, in missions.ListInput) (missions.List, error) {
	return find(ctx, call, lookup.Filter{}, in)
}

// Search lists the past missions that hold some text.
func (t *Tools) Search(ctx context.Context, call *sdk.Call, in missions.SearchInput) (missions.List, error) {
	if blank(in.Query) {
		return missions.List{}, errors.New("query is empty: give some text, or use claude_command_missions_list")
	}
	return find(ctx, call, lookup.Filter{Text: strings.TrimSpace(in.Query), InAnswers: in.SearchContent == nil || *in.SearchContent},
		in.ListInput)
}

func find(ctx context.Context, call *sdk.Call, filter lookup.Filter, in missions.ListInput) (out missions.List, err error) {
	if in.Cursor != "" && strings.Count(in.Cursor, "/") != 2 {
		return out, fmt.Errorf("the cursor %q does not belong to this list: pass the last result's next, or leave it out", in.Cursor)
	}
	options, folder, err := Settings(call)
	if err != nil {
		return out, err
	}
	more := false
	filter.Kind, filter.Scope = in.Type, scopeOf(ctx, call, options)
	out.Scope = "project"
	if filter.Scope.All {
		out.Scope = "all"
	}
	err = lookup.Use(ctx, call, folder, func(x *lookup.Index) (err error) {
		out.Missions, more, err = x.Find(ctx, filter, in.Cursor, in.Limit)
		return err
	})
	if n := len(fit.Rows(out.Missions, fit.Page)); n < len(out.Missions) && call.Door == sdk.DoorMCP {
		out.Missions, more = out.Missions[:n], true
	}
	if more {
		out.Next = out.Missions[len(out.Missions)-1].Cursor()
	}
	return out, err
}

// Threads is List, with only the last turn of each thread.
func (t *Tools) Threads(ctx context.Context, call *sdk.Call, in missions.ListInput) (missions.List, error) {
	return find(ctx, call, lookup.Filter{LastTurns: true}, in)
}

// Load returns the mission with this id, or else the turns of the thread with this name.
func Load(ctx context.Context, call *sdk.Call, folder archive.Folder, id string) ([]*archive.Record, error) {
	r, missing := folder.Load(id)
	if missing == nil {
		return []*archive.Record{r}, nil
	}
	turns, err := Turns(ctx, call, folder, id)
	if len(turns) == 0 {
		return nil, cmp.Or(err, missing)
	}
	return turns, err
}

// Get returns the text of a mission or a thread.
func (t *Tools) Get(ctx context.Context, call *sdk.Call, in missions.GetInput) (missions.Mission, error) {
	options, folder, err := Settings(call)
	if err != nil {
		return missions.Mission{}, err
	}
	turns, err := Load(ctx, call, folder, in.ID)
	if err != nil {
		return missions.Mission{}, err
	}
	r, scope := turns[len(turns)-1], scopeOf(ctx, call, options)
	if err := scope.Require(in.ID, r.Project); err != nil {
		return missions.Mission{}, err
	}
	turns = slices.DeleteFunc(turns, func(turn *archive.Record) bool { return turn != r && !scope.Sees(turn.Project) })
	if in.Provider != "" && !slices.ContainsFunc(turns, func(turn *archive.Record) bool { return providerIn(turn, in.Provider) != "" }) {
		return missions.Mission{}, fmt.Errorf("%s was not asked in this mission: choose from %s", in.Provider, strings.Join(r.Providers, ", "))
	}
	out := missions.Mission{ID: r.ID, Status: r.Status, Thread: r.Thread, JSONFile: r.JSONFile, Content: r.Markdown()}
	if r.ID != in.ID && r.Thread == in.ID {
		out = wholeThread(turns, in.Provider)
	} else if in.Provider != "" {
		out.Content = r.Said(providerIn(r, in.Provider))
	}
	if call.Paged(in.Cursor) {
		out.Content, out.Next, err = sdk.PaginateText(out.Content, in.Cursor)
	}
	return out, err
}

// Rebuild makes the index again from the files.
func (t *Tools) Rebuild(ctx context.Context, call *sdk.Call, _ struct{}) (out missions.Rebuilt, err error) {
	_, folder, err := Settings(call)
	if err != nil {
		return out, err
	}
	err = lookup.Use(ctx, call, folder, func(x *lookup.Index) error {
		if err := x.Rebuild(ctx); err != nil {
			return err
		}
		out.Missions, out.Skipped, err = x.Count(ctx)
		return err
	})
	out.IndexFile = folder.IndexFile()
	out.SkippedCount = len(out.Skipped)
	out.Skipped = fit.Rows(out.Skipped, fit.Page)
	return out, err
}
