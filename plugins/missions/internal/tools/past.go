package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"plugdeck/plugins/missions"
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
	filter.Kind, filter.Scope = in.Type, scopeOf(call, options)
	if out.Scope = "project"; filter.Scope.All {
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

// Get returns a mission's text.
func (t *Tools) Get(_ context.Context, call *sdk.Call, in missions.GetInput) (missions.Mission, error) {
	options, folder, err := Settings(call)
	if err != nil {
		return missions.Mission{}, err
	}
	r, err := folder.Load(in.ID)
	if err == nil {
		err = scopeOf(call, options).Require(in.ID, r.Project)
	}
	if err != nil {
		return missions.Mission{}, err
	}
	out := missions.Mission{ID: r.ID, Status: r.Status, Thread: r.Thread, JSONFile: r.JSONFile, Content: r.Markdown()}
	if in.Provider != "" {
		i := slices.IndexFunc(r.Providers, func(provider string) bool { return strings.EqualFold(provider, in.Provider) })
		if i < 0 {
			return missions.Mission{}, fmt.Errorf("%s was not asked in this mission: choose from %s", in.Provider, strings.Join(r.Providers, ", "))
		}
		out.Content = r.Said(r.Providers[i])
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
	out.IndexFile, out.SkippedCount, out.Skipped = folder.IndexFile(), len(out.Skipped), fit.Rows(out.Skipped, fit.Page)
	return out, err
}
