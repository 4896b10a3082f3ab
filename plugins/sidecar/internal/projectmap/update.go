package projectmap

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"time"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/plugins/sidecar/internal/workspace"
)

// mapCache holds the model's annotations by their folder's key, and the stamp of the content with this digest.
type mapCache struct {
	Annotations map[string]string `json:"annotations"`
	Digest      string            `json:"digest"`
	Stamp       Stamp             `json:"stamp"`
}

func (mapCache) RecordVersion() int { return 1 }

func mapFile(w *workspace.Workspace) string { return path.Join(w.ClaudeDir, "project-map.md") }

// ErrNoMap means that the project has no map.
var ErrNoMap = errors.New("this project has no map yet: run sidecar_map, or `plugdeck sidecar map`")

// Text returns project-map.md.
func Text(w *workspace.Workspace) (string, error) {
	text, err := w.Read(mapFile(w))
	if err == nil && text == nil {
		err = ErrNoMap
	}
	return string(text), err
}

// Update brings project-map.md up to date. If the model fails, its folders describe themselves and there is a note.
func Update(ctx context.Context, w *workspace.Workspace, noModel bool) (sidecar.MapResult, error) {
	client := w.Model(ctx, noModel)
	result, err := update(ctx, w, client)
	if err != nil {
		return result, w.LogFailure(ctx, "map", client, err)
	} else if !result.Changed && result.Spent.Calls == 0 {
		return result, nil
	}
	return result, w.Log(ctx, sidecar.Activity{Action: "map", Detail: fmt.Sprintf("%d folders, %d cached", result.Folders, result.Cached),
		Spent: result.Spent})
}

func update(ctx context.Context, w *workspace.Workspace, client *model.Client) (sidecar.MapResult, error) {
	result := sidecar.MapResult{File: mapFile(w)}
	unlock, err := w.Lock(ctx, "map")
	if err != nil {
		return result, err
	}
	defer unlock()
	cache, err := workspace.LoadCache[mapCache](ctx, w, "map")
	old, readErr := w.Read(result.File)
	if err = errors.Join(err, readErr); err != nil {
		return result, err
	}
	oldContent, generated := Content(string(old))
	if oldContent != "" && !generated {
		return result, fmt.Errorf("%s was not generated, so it is left alone: rename it to have a map", result.File)
	}
	tree, err := repo.Open(ctx, w.Root)
	if err != nil {
		return result, err
	}
	defer tree.Close()
	m := Survey(ctx, tree, manifest.Load(tree), w.ClaudeDir, w.Options.MapDepth, w.Options.MapDirs)
	result.Folders = len(m.Rows())
	result.Omitted = m.Omitted
	for _, f := range m.Folders[1:] {
		if _, ok := cache.Annotations[f.Key()]; ok {
			result.Cached++
		}
	}
	used, err := m.Annotate(ctx, client, cache.Annotations, func(done, total int) {
		w.Call.Progress(float64(done), float64(total), "describing folders")
	})
	result.Spent = client.Spent()
	if err != nil {
		result.Notes = append(result.Notes, "The model failed, so some folders describe themselves: "+err.Error())
	}
	content, _ := Content(m.Render(Stamp{}))
	ours := oldContent == "" || cache.Digest == workspace.Digest(oldContent)
	if cache.Digest != workspace.Digest(content) || result.Spent.Calls > 0 {
		// Those of other branches are kept, within reason, so that switching back costs nothing.
		if len(cache.Annotations) < 10*w.Options.MapDirs {
			maps.Copy(used, cache.Annotations)
		}
		stamp := Stamp{Time: w.Now.Truncate(time.Second), Model: result.Spent.Model, Tokens: result.Spent.Tokens}
		if stamp.Model == "" && result.Cached > 0 {
			stamp.Model = cache.Stamp.Model
		}
		cache = mapCache{used, workspace.Digest(content), stamp}
		if err := workspace.Save(context.WithoutCancel(ctx), w, "map", cache); err != nil {
			return result, err
		}
	}
	if result.Changed = content != oldContent; !result.Changed || ctx.Err() != nil {
		return result, ctx.Err()
	}
	if !ours { // someone may have edited it
		backup, err := w.BackUp(ctx, result.File, string(old))
		if err != nil {
			return result, err
		}
		result.Notes = append(result.Notes, "The old map was not as sidecar last wrote it, so it is kept as "+backup+".")
	}
	return result, w.Write(ctx, result.File, m.Render(cache.Stamp))
}
