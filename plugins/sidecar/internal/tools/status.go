package tools

import (
	"cmp"
	"context"
	"strconv"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/review"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk"
)

// Status handles sidecar_status.
func (t *Tools) Status(ctx context.Context, call *sdk.Call, _ sidecar.StatusInput) (sidecar.StatusResult, error) {
	w, err := workspace.Open(call)
	if err != nil {
		return sidecar.StatusResult{}, err
	}
	return review.Status(ctx, w)
}

// PrintStatus shows a line for each fact.
func PrintStatus(t *sdk.Text, _ *sdk.Call, r sidecar.StatusResult) {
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

// Activity handles sidecar_activity.
func (t *Tools) Activity(ctx context.Context, call *sdk.Call, in sidecar.ActivityInput) (result sidecar.ActivityResult, err error) {
	w, err := workspace.Open(call)
	if err != nil {
		return sidecar.ActivityResult{}, err
	}
	if result.Entries, err = w.Activity(ctx, in.Limit); err == nil {
		result.Entries, result.Next, err = page(call, result.Entries, in.Cursor)
	}
	return result, err
}

// PrintActivity shows a table.
func PrintActivity(t *sdk.Text, _ *sdk.Call, r sidecar.ActivityResult) {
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
