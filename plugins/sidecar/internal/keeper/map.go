package keeper

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"time"

	"plugdeck/plugins/sidecar/internal/atlas"
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/plugins/sidecar/internal/repo"
)

// MapUpdate is what bringing the map up to date did.
type MapUpdate struct {
	File    string `json:"file"`
	Changed bool   `json:"changed"`
	Folders int    `json:"folders"`
	// Cached folders had their annotation from an earlier run.
	Cached int `json:"cached"`
	// Omitted folders did not fit within the map_dirs option.
	Omitted int         `json:"omitted"`
	Spent   model.Spent `json:"spent,omitzero"`
	Notes   []string    `json:"notes"`
}

// mapCache holds the model's annotations by their folder's key, and the stamp of the content with this digest.
type mapCache struct {
	Annotations map[string]string `json:"annotations"`
	Digest      string            `json:"digest"`
	Stamp       atlas.Stamp       `json:"stamp"`
}

func (k *Keeper) mapFile() string { return path.Join(k.claudeDir, "project-map.md") }

// ErrNoMap means that the project has no map.
var ErrNoMap = errors.New("this project has no map yet: run sidecar_map, or `plugdeck sidecar map`")

// MapText returns project-map.md.
func (k *Keeper) MapText() (string, error) {
	text, err := k.read(k.mapFile())
	if err == nil && text == nil {
		err = ErrNoMap
	}
	return string(text), err
}

// Map brings project-map.md up to date. If the model fails, its folders describe themselves and there is a note.
func (k *Keeper) Map(ctx context.Context, noModel bool) (MapUpdate, error) {
	client := k.model(ctx, noModel)
	update, err := k.updateMap(ctx, client)
	if err != nil {
		return update, k.failed(ctx, "map", client, err)
	} else if !update.Changed && update.Spent.Calls == 0 {
		return update, nil
	}
	return update, k.commit(ctx, Activity{Action: "map", Detail: fmt.Sprintf("%d folders, %d cached", update.Folders, update.Cached), Spent: update.Spent}, nil)
}

func (k *Keeper) updateMap(ctx context.Context, client *model.Client) (MapUpdate, error) {
	update := MapUpdate{File: k.mapFile()}
	unlock, err := k.lock(ctx, "map")
	if err != nil {
		return update, err
	}
	defer unlock()
	cache, err := loadCache[mapCache](ctx, k, k.key("map"))
	old, readErr := k.read(update.File)
	if err = errors.Join(err, readErr); err != nil {
		return update, err
	}
	oldContent, generated := atlas.Content(string(old))
	if oldContent != "" && !generated {
		return update, fmt.Errorf("%s was not generated, so it is left alone: rename it to have a map", update.File)
	}
	tree, err := repo.Open(ctx, k.root)
	if err != nil {
		return update, err
	}
	defer tree.Close()
	m := atlas.Survey(tree, manifest.Load(tree), k.claudeDir, k.options.MapDepth, k.options.MapDirs)
	update.Folders, update.Omitted = len(m.Folders)-1, m.Omitted
	for _, f := range m.Folders[1:] {
		if _, ok := cache.Annotations[f.Key()]; ok {
			update.Cached++
		}
	}
	used, err := m.Annotate(ctx, client, cache.Annotations, func(done, total int) { k.call.Progress(float64(done), float64(total), "describing folders") })
	if update.Spent = client.Spent(); err != nil {
		update.Notes = append(update.Notes, "The model failed, so some folders describe themselves: "+err.Error())
	}
	content, _ := atlas.Content(m.Render(atlas.Stamp{}))
	ours := oldContent == "" || cache.Digest == digest(oldContent)
	if cache.Digest != digest(content) || update.Spent.Calls > 0 {
		// Those of other branches are kept, within reason, so that switching back costs nothing.
		if len(cache.Annotations) < 10*k.options.MapDirs {
			maps.Copy(used, cache.Annotations)
		}
		stamp := atlas.Stamp{Time: k.now.Truncate(time.Second), Model: update.Spent.Model, Tokens: update.Spent.Tokens}
		if stamp.Model == "" && update.Cached > 0 {
			stamp.Model = cache.Stamp.Model
		}
		cache = mapCache{used, digest(content), stamp}
		if err := k.save(context.WithoutCancel(ctx), k.key("map"), cache); err != nil {
			return update, err
		}
	}
	if update.Changed = content != oldContent; !update.Changed || ctx.Err() != nil {
		return update, ctx.Err()
	}
	if !ours { // someone may have edited it
		backup, err := k.backUp(ctx, update.File, string(old))
		if err != nil {
			return update, err
		}
		update.Notes = append(update.Notes, "The old map was not as sidecar last wrote it, so it is kept as "+backup+".")
	}
	return update, k.write(ctx, update.File, m.Render(cache.Stamp))
}
