// Package workspace is one project as one call sees it: its options, the files that
// sidecar keeps in it, and its records in the bucket. Every other job starts from it.
package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"plugdeck/plugins/sidecar/internal/checks"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/sdk"
	"plugdeck/sdk/project"
)

// Workspace lasts as long as its call.
type Workspace struct {
	Call    *sdk.Call
	Options Options
	// Root is the project's folder, with links resolved.
	Root string
	// ClaudeDir is the real place of the .claude folder, from Root.
	ClaudeDir string
	// Now is when the call began.
	Now time.Time
	// id names the project in the bucket.
	id string
}

// Open prepares for work in the call's project. It reads no file.
func Open(call *sdk.Call) (*Workspace, error) {
	options, err := sdk.Options[Options](call)
	if err != nil {
		return nil, err
	}
	root := project.Resolve(call.Project)
	if err := project.Scannable(root); err != nil {
		return nil, err
	}
	place, err := project.Inside(root, cmp.Or(options.ClaudeDir, os.Getenv(ClaudeDirVariable), ".claude"))
	if err != nil {
		return nil, fmt.Errorf("%w, so sidecar keeps nothing there: set its claude_dir option to a folder in the project", err)
	}
	claudeDir := strings.TrimPrefix(place, root+"/")
	inGit := strings.Contains(strings.ToLower("/"+claudeDir+"/"), "/.git/")
	if place == root || inGit {
		return nil, fmt.Errorf("sidecar keeps nothing in %s: set its claude_dir option to another folder", place)
	}
	return &Workspace{Call: call, Options: options, Root: root, ClaudeDir: claudeDir, Now: time.Now(), id: Digest(root)[:24]}, nil
}

// Project reads the project's files afresh. Close its Tree after use.
func (w *Workspace) Project(ctx context.Context) (*checks.Project, error) {
	tree, err := repo.Open(ctx, w.Root)
	if err != nil {
		return nil, err
	}
	in := w.Options.Include
	return checks.Load(tree, instructions.Layout{
		ClaudeDir: w.ClaudeDir, Exclude: w.Options.Exclude, ClientExcludes: instructions.ClientExcludes(w.Root),
		Extra: map[instructions.Kind][]string{
			instructions.Memory: in.Instructions, instructions.Rule: in.Rules, instructions.Skill: in.Skills,
			instructions.Command: in.Commands, instructions.Agent: in.Agents, instructions.Plan: in.Plans,
		},
	}), nil
}

// Model returns nil if there is no model, or if the caller wants none.
func (w *Workspace) Model(ctx context.Context, noModel bool) *model.Client {
	if noModel {
		return nil
	}
	return model.Choose(ctx, w.Call.Models, w.Options.Provider, cmp.Or(w.Options.Model, os.Getenv(ModelVariable)), w.Options.InitModel)
}

// Provider names the provider that sidecar sends text to, if there is one.
func (w *Workspace) Provider(ctx context.Context) string {
	if client := w.Model(ctx, false); client != nil {
		return client.Provider
	}
	return ""
}
