package pages

import (
	"context"
	"errors"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/atlas"
	"plugdeck/plugins/sidecar/internal/draft"
	"plugdeck/plugins/sidecar/internal/keeper"
	"plugdeck/sdk"
)

func mapPage() sdk.Page {
	return sdk.Page{
		Name: "map", Title: "Project Map", Description: "A sentence for each main folder. Claude reads it on request, so it costs no context until then.",
		Show: kept(showMap), Actions: map[string]sdk.Action{"update": keptAction(updateMap)},
	}
}

type mapView struct {
	atlas.Outline
	Exists                 bool
	Provider, Search, Text string
	Shown                  []atlas.Row
}

func showMap(ctx context.Context, _ *sdk.Call, k *keeper.Keeper, query url.Values) (template.HTML, error) {
	text, err := k.MapText()
	if err != nil && !errors.Is(err, keeper.ErrNoMap) {
		return "", err
	}
	if len(text) > draft.MaxFile {
		return "", fmt.Errorf("the map is larger than the %d KiB that this page shows: read it with `plugdeck sidecar map-view`", draft.MaxFile>>10)
	}
	v := mapView{Provider: k.Provider(ctx), Exists: err == nil, Search: query.Get("q"), Text: draft.Show(text)}
	v.Outline = atlas.Read(v.Text)
	v.Shown = slices.DeleteFunc(slices.Clone(v.Rows), func(row atlas.Row) bool { return !matches(v.Search, row.Path, row.Annotation, row.Entry) })
	return render("map.html", v)
}

func updateMap(ctx context.Context, k *keeper.Keeper, form url.Values) (sdk.ActionResult, error) {
	update, err := k.Map(ctx, form.Has("no_model"))
	notice := fmt.Sprintf("%s is up to date, with %s.", update.File, count(update.Folders, "folder"))
	if update.Changed {
		notice = fmt.Sprintf("Wrote %s, with %s.", update.File, count(update.Folders, "folder"))
	}
	if update.Omitted > 0 {
		notice += fmt.Sprintf(" %d smaller or deeper ones are left out: the map_dirs option allows more.", update.Omitted)
	}
	return sdk.ActionResult{Notice: strings.Join(append([]string{notice}, update.Notes...), " ")}, err
}
