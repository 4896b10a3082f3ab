package sidecar

import (
	"context"
	"strings"

	"plugdeck/plugins/sidecar/internal/keeper"
	"plugdeck/sdk"
)

// MapInput is the input of sidecar_map.
type MapInput struct {
	NoModel bool `json:"no_model,omitempty" jsonschema:"Ask no model"`
}

// MapResult says what became of the map.
type MapResult keeper.MapUpdate

func updateMap(ctx context.Context, _ *sdk.Call, k *keeper.Keeper, in MapInput) (MapResult, error) {
	update, err := k.Map(ctx, in.NoModel)
	return MapResult(update), err
}

// Print shows one line.
func (r MapResult) Print(t *sdk.Text) {
	if r.Changed {
		t.Printf("Wrote %s, with %s.\n", r.File, count(r.Folders, "folder"))
	} else {
		t.Printf("%s is up to date, with %s.\n", r.File, count(r.Folders, "folder"))
	}
	if r.Omitted > 0 {
		t.Printf("%d smaller or deeper ones are left out: the map_dirs option allows more.\n", r.Omitted)
	}
	printNotes(t, r.Notes)
	printSpent(t, r.Spent)
}

// MapViewInput is the input of sidecar_map_view.
type MapViewInput struct {
	Cursor string `json:"cursor,omitempty" jsonschema:"The next of the last page"`
}

// MapViewResult is a page of project-map.md.
type MapViewResult struct {
	Map  string `json:"map"`
	Next string `json:"next,omitempty"`
}

func viewMap(_ context.Context, call *sdk.Call, k *keeper.Keeper, in MapViewInput) (result MapViewResult, err error) {
	if result.Map, err = k.MapText(); err == nil && call.Paged(in.Cursor) {
		result.Map, result.Next, err = sdk.PaginateText(result.Map, in.Cursor)
	}
	return result, err
}

// Print shows the Markdown.
func (r MapViewResult) Print(t *sdk.Text) { t.Printf("%s", r.Map) }

// InitInput is the input of sidecar_init.
type InitInput struct {
	NoModel bool `json:"no_model,omitempty" jsonschema:"Ask no model"`
}

// InitResult lists the files that were written, and those that were already there.
type InitResult keeper.Init

func initProject(ctx context.Context, _ *sdk.Call, k *keeper.Keeper, in InitInput) (InitResult, error) {
	result, err := k.Init(ctx, in.NoModel)
	return InitResult(result), err
}

// Print lists the files.
func (r InitResult) Print(t *sdk.Text) {
	if r.Created != nil {
		t.Printf("Wrote %s.\n", strings.Join(r.Created, ", "))
	}
	if r.Kept != nil {
		t.Printf("Already there, and left alone: %s.\n", strings.Join(r.Kept, ", "))
	}
	printSpent(t, r.Spent)
}
