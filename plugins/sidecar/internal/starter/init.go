package starter

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/workspace"
)

// Existing returns the files at the root or in .claude that have one of the names, in any case.
func Existing(w *workspace.Workspace, names ...string) (found []string) {
	for _, dir := range []string{".", w.ClaudeDir} {
		entries, _ := os.ReadDir(filepath.Join(w.Root, dir)) // .claude may not be there
		for _, entry := range entries {
			if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, entry.Name()) }) {
				found = append(found, path.Join(dir, entry.Name()))
			}
		}
	}
	return found
}

// Init writes CLAUDE.md, and rules if there is a model, unless the project has a CLAUDE.md.
func Init(ctx context.Context, w *workspace.Workspace, noModel bool) (result sidecar.InitResult, err error) {
	unlock, err := w.Lock(ctx, "init")
	if err != nil {
		return result, err
	}
	defer unlock()
	if result.Kept = Existing(w, Main); result.Kept != nil {
		return result, nil
	}
	p, err := w.Project(ctx)
	if err != nil {
		return result, err
	}
	defer p.Tree.Close()
	client := w.Model(ctx, noModel || len(p.Tree.Files) == 0)
	var files []File
	w.Call.Progress(0, 0, "reading the project")
	if client == nil {
		files, err = Minimal(ctx, p)
	} else if files, err = Generate(ctx, client, p); err != nil {
		err = fmt.Errorf("nothing was written; try again, or pass no_model for a minimal CLAUDE.md: %w", err)
	}
	if err != nil {
		return result, w.LogFailure(ctx, "init", client, err)
	}
	result.Spent = client.Spent()
	if files == nil {
		result.Note = "Nothing was written: the project has no description, and no command to build or test it, that sidecar could find."
		return result, nil
	}
	for _, file := range files {
		if created, err := w.Create(ctx, file.Path, file.Content); err != nil {
			return result, w.LogFailure(ctx, "init", client, err)
		} else if created {
			result.Created = append(result.Created, file.Path)
		} else {
			result.Kept = append(result.Kept, file.Path)
		}
	}
	return result, w.Log(ctx, sidecar.Activity{Action: "init", Detail: "wrote " + strings.Join(result.Created, ", "), Spent: result.Spent})
}

// WouldWrite reports whether [Init] has something to say of a project that has no CLAUDE.md. It asks no model.
func WouldWrite(ctx context.Context, w *workspace.Workspace) (bool, error) {
	p, err := w.Project(ctx)
	if err != nil {
		return false, err
	}
	defer p.Tree.Close()
	files, err := Minimal(ctx, p)
	return files != nil || len(p.Tree.Files) > 0 && w.Provider(ctx) != "", err
}
