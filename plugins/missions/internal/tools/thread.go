package tools

import (
	"context"
	"fmt"
	"strings"

	"plugdeck/plugins/missions"
	"plugdeck/plugins/missions/internal/archive"
	"plugdeck/plugins/missions/internal/lookup"
	"plugdeck/plugins/missions/internal/mission"
	"plugdeck/plugins/missions/internal/review"
	"plugdeck/sdk"
)

// Turns returns the missions of a series in order. See [archive.Record.Series].
func Turns(ctx context.Context, call *sdk.Call, folder archive.Folder, series string) ([]*archive.Record, error) {
	if series == "" {
		return nil, nil
	}
	var ids []string
	err := lookup.Use(ctx, call, folder, func(x *lookup.Index) (err error) {
		ids, err = x.Turns(ctx, series)
		return err
	})
	var turns []*archive.Record
	for _, id := range ids {
		if r, err := folder.Load(id); err == nil { // One that has just been deleted is no turn.
			turns = append(turns, r)
		}
	}
	return turns, err
}

// joinThread returns the ids of the turns before a mission, and gives its plan the findings that they left open.
func joinThread(ctx context.Context, call *sdk.Call, folder archive.Folder, plan *mission.Plan) (ids []string, err error) {
	next := *plan.Record
	next.ConversationFile = plan.Discussion.Path
	turns, err := Turns(ctx, call, folder, next.Series())
	for _, turn := range turns {
		ids, plan.Open = append(ids, turn.ID), review.Open(plan.Open, turn.Rechecked, turn.Places)
	}
	return ids, err
}

// wholeThread returns every turn of the thread with this name, or only what one provider said in each.
func wholeThread(turns []*archive.Record, provider string) missions.Mission {
	last := turns[len(turns)-1]
	out := missions.Mission{ID: last.Thread, Thread: last.Thread, Status: last.Status, JSONFile: last.JSONFile}
	var parts []string
	for i, turn := range turns {
		text := turn.Markdown()
		if provider != "" {
			text = turn.Said(providerIn(turn, provider)) + "\n"
		}
		out.Turns = append(out.Turns, turn.ID)
		parts = append(parts, fmt.Sprintf("**Turn %d of %d:** %s\n\n%s", i+1, len(turns), turn.ID, text))
	}
	out.Content = strings.Join(parts, "\n---\n\n")
	return out
}

// providerIn returns a provider's name as a mission spells it, or "" if it was not asked.
func providerIn(r *archive.Record, name string) string {
	for _, provider := range r.Providers {
		if strings.EqualFold(provider, name) {
			return provider
		}
	}
	return ""
}
