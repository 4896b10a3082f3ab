package tools

import (
	"context"
	"strings"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/projectmap"
	"plugdeck/plugins/sidecar/internal/starter"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk"
)

// Map handles sidecar_map.
func (t *Tools) Map(ctx context.Context, call *sdk.Call, in sidecar.MapInput) (sidecar.MapResult, error) {
	w, err := workspace.Open(call)
	if err != nil {
		return sidecar.MapResult{}, err
	}
	return projectmap.Update(ctx, w, in.NoModel)
}

// PrintMap shows one line.
func PrintMap(t *sdk.Text, _ *sdk.Call, r sidecar.MapResult) {
	if r.Changed {
		t.Printf("Wrote %s, with %s.\n", r.File, count(r.Folders, "folder"))
	} else {
		t.Printf("%s is up to date, with %s.\n", r.File, count(r.Folders, "folder"))
	}
	if r.Omitted > 0 {
		t.Printf("%d smaller ones are left out: the map_dirs option allows more.\n", r.Omitted)
	}
	printNotes(t, r.Notes)
	printSpent(t, r.Spent)
}

// MapView handles sidecar_map_view.
func (t *Tools) MapView(_ context.Context, call *sdk.Call, in sidecar.MapViewInput) (result sidecar.MapViewResult, err error) {
	w, err := workspace.Open(call)
	if err != nil {
		return sidecar.MapViewResult{}, err
	}
	if result.Map, err = projectmap.Text(w); err == nil && call.Paged(in.Cursor) {
		result.Map, result.Next, err = sdk.PaginateText(result.Map, in.Cursor)
	}
	return result, err
}

// PrintMapView shows the Markdown.
func PrintMapView(t *sdk.Text, _ *sdk.Call, r sidecar.MapViewResult) { t.Printf("%s", r.Map) }

// Init handles sidecar_init.
func (t *Tools) Init(ctx context.Context, call *sdk.Call, in sidecar.InitInput) (sidecar.InitResult, error) {
	w, err := workspace.Open(call)
	if err != nil {
		return sidecar.InitResult{}, err
	}
	return starter.Init(ctx, w, in.NoModel)
}

// PrintInit lists the files.
func PrintInit(t *sdk.Text, _ *sdk.Call, r sidecar.InitResult) {
	if r.Created != nil {
		t.Printf("Wrote %s.\n", strings.Join(r.Created, ", "))
	}
	if r.Note != "" {
		t.Printf("%s\n", r.Note)
	}
	if r.Kept != nil {
		t.Printf("Already there, and left alone: %s.\n", strings.Join(r.Kept, ", "))
	}
	printSpent(t, r.Spent)
}
