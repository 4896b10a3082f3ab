package keeper

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/plugins/sidecar/internal/starter"
)

// Init is what writing the first instructions did.
type Init struct {
	Created []string `json:"created"`
	// Kept are the files that were there, and stay as they are.
	Kept  []string    `json:"kept"`
	Spent model.Spent `json:"spent,omitzero"`
}

// existing returns the files at the root or in .claude that have one of the names, in any case.
func (k *Keeper) existing(names ...string) (found []string) {
	for _, dir := range []string{".", k.claudeDir} {
		entries, _ := os.ReadDir(filepath.Join(k.root, dir)) // .claude may not be there
		for _, entry := range entries {
			if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, entry.Name()) }) {
				found = append(found, path.Join(dir, entry.Name()))
			}
		}
	}
	return found
}

// Init writes CLAUDE.md, and rules if there is a model, unless the project has a CLAUDE.md.
func (k *Keeper) Init(ctx context.Context, noModel bool) (result Init, err error) {
	unlock, err := k.lock(ctx, "init")
	if err != nil {
		return result, err
	}
	defer unlock()
	if result.Kept = k.existing(starter.Main); result.Kept != nil {
		return result, nil
	}
	p, err := k.Project(ctx)
	if err != nil {
		return result, err
	}
	defer p.Tree.Close()
	client := k.model(ctx, noModel || len(p.Tree.Files) == 0)
	var files []starter.File
	k.call.Progress(0, 0, "reading the project")
	if client == nil {
		files, err = starter.Minimal(ctx, p)
	} else if files, err = starter.Generate(ctx, client, p); err != nil {
		err = fmt.Errorf("nothing was written; try again, or pass no_model for a minimal CLAUDE.md: %w", err)
	}
	if err != nil {
		return result, k.failed(ctx, "init", client, err)
	}
	result.Spent = client.Spent()
	for _, file := range files {
		if created, err := k.create(ctx, file.Path, file.Content); err != nil {
			return result, k.failed(ctx, "init", client, err)
		} else if created {
			result.Created = append(result.Created, file.Path)
		} else {
			result.Kept = append(result.Kept, file.Path)
		}
	}
	return result, k.commit(ctx, Activity{Action: "init", Detail: "wrote " + strings.Join(result.Created, ", "), Spent: result.Spent}, nil)
}
