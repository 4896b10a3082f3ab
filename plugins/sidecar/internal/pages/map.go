package pages

import (
	"context"
	"errors"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/draft"
	"plugdeck/plugins/sidecar/internal/projectmap"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk"
)

func mapPage() sdk.Page {
	return sdk.Page{
		Name: "map", Title: "Project Map",
		Description: "A sentence for each main folder. Claude reads it on request, so it costs no context until then.",
		Show:        withWorkspace(showMap), Actions: map[string]sdk.Action{"update": workspaceAction(updateMap)},
	}
}

type mapView struct {
	projectmap.Outline
	Exists                 bool
	Provider, Search, Text string
	Shown                  []projectmap.Row
}

func showMap(ctx context.Context, _ *sdk.Call, w *workspace.Workspace, query url.Values) (template.HTML, error) {
	text, err := projectmap.Text(w)
	if err != nil && !errors.Is(err, projectmap.ErrNoMap) {
		return "", err
	}
	if len(text) > draft.MaxFile {
		return "", fmt.Errorf("the map is larger than the %d KiB that this page shows: read it with `plugdeck sidecar map-view`",
			draft.MaxFile>>10)
	}
	v := mapView{Provider: w.Provider(ctx), Exists: err == nil, Search: query.Get("q"), Text: draft.Show(text)}
	v.Outline = projectmap.Read(v.Text)
	v.Shown = slices.DeleteFunc(slices.Clone(v.Rows), func(row projectmap.Row) bool {
		return !matches(v.Search, row.Path, row.Annotation, row.Entry)
	})
	if v.Search != "" {
		others, err := foldersOffTheMap(ctx, w, v.Outline, v.Search)
		v.Shown = append(v.Shown, others...)
		if err != nil {
			return "", err
		}
	}
	return render("map.html", v)
}

// foldersOffTheMap returns the first folders whose paths match a search, and that have no row.
func foldersOffTheMap(
	ctx context.Context, w *workspace.Workspace, outline projectmap.Outline, search string,
) (rows []projectmap.Row, err error) {
	tree, err := repo.Open(ctx, w.Root)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	words := strings.Fields(strings.ToLower(search))
	for _, dir := range tree.Dirs {
		lacksWord := slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(strings.ToLower(dir+"/"), word) })
		hasRow := func(row projectmap.Row) bool { return row.Path == dir+"/" }
		if !lacksWord && len(rows) < 2*perPage && projectmap.Mapped(dir+"/x") && !slices.ContainsFunc(outline.Rows, hasRow) {
			rows = append(rows, projectmap.Row{Path: dir + "/", Annotation: "It has " + count(len(tree.Under(dir)), "file") +
				", and no row in the map."})
		}
	}
	return rows, nil
}

func updateMap(ctx context.Context, w *workspace.Workspace, form url.Values) (sdk.ActionResult, error) {
	update, err := projectmap.Update(ctx, w, form.Has("no_model"))
	notice := fmt.Sprintf("%s is up to date, with %s.", update.File, count(update.Folders, "folder"))
	if update.Changed {
		notice = fmt.Sprintf("Wrote %s, with %s.", update.File, count(update.Folders, "folder"))
	}
	if update.Omitted > 0 {
		notice += fmt.Sprintf(" %d smaller ones are left out: the map_dirs option allows more.", update.Omitted)
	}
	return sdk.ActionResult{Notice: strings.Join(append([]string{notice}, update.Notes...), " ")}, err
}
