package sidecar

import (
	"cmp"
	"context"
	"strconv"

	"plugdeck/plugins/sidecar/internal/keeper"
	"plugdeck/sdk"
)

// StatusInput is the input of sidecar_status.
type StatusInput struct{}

// StatusResult is where the project stands.
type StatusResult keeper.Status

func status(ctx context.Context, _ *sdk.Call, k *keeper.Keeper, _ StatusInput) (StatusResult, error) {
	result, err := k.Status(ctx)
	return StatusResult(result), err
}

// Print shows a line for each fact.
func (r StatusResult) Print(t *sdk.Text) {
	hooks, last := "off until `plugdeck setup` or a scan", "never"
	if r.Enabled {
		hooks = "on"
	}
	if !r.LastRun.IsZero() {
		last = when(r.LastRun)
	}
	t.Printf("Hooks        %s\nLast review  %s\n", hooks, last)
	t.Printf("Findings     %d, and %d acknowledged\nTasks        %d pending\n", r.PendingItems, r.SuppressedItems, r.PendingTasks)
	t.Printf("Context      about %d tokens at the start of a session\nProvider     %s\n", r.StartTokens, cmp.Or(r.Provider, "none"))
	t.Printf("Spent here   %s\nSpent today  %s, in all projects\n", r.Spent, r.SpentToday)
	printNotes(t, r.Problems)
}

// Activity is an entry of the log.
type Activity = keeper.Activity

// ActivityInput is the input of sidecar_activity.
type ActivityInput struct {
	Limit  int    `json:"limit,omitempty" default:"20" min:"1" max:"1000"`
	Cursor string `json:"cursor,omitempty" jsonschema:"The next of the last page"`
}

// ActivityResult is a page of the latest entries.
type ActivityResult struct {
	Entries []Activity `json:"entries"`
	Next    string     `json:"next,omitempty"`
}

func activity(ctx context.Context, call *sdk.Call, k *keeper.Keeper, in ActivityInput) (result ActivityResult, err error) {
	if result.Entries, err = k.Activity(ctx, in.Limit); err == nil {
		result.Entries, result.Next, err = page(call, result.Entries, in.Cursor)
	}
	return result, err
}

// Print shows a table.
func (r ActivityResult) Print(t *sdk.Text) {
	var rows [][]string
	for _, entry := range r.Entries {
		rows = append(rows, []string{when(entry.Time), entry.Action, strconv.FormatInt(entry.Tokens, 10), entry.Detail})
	}
	if rows == nil {
		t.Printf("Nothing yet.\n")
	} else {
		t.Table([]string{"TIME", "ACTION", "TOKENS", "DETAIL"}, rows)
	}
}
