// Package keeper does sidecar's work for one call in one project: reviews,
// tasks, fixes, the map, init and set-up. Tools, hooks and pages all go through it.
package keeper

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"plugdeck/plugins/sidecar/internal/drift"
	"plugdeck/plugins/sidecar/internal/guide"
	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/sdk"
	"plugdeck/sdk/edit"
	"plugdeck/sdk/project"
)

// The variables of cmdop-claude. An option that is set wins over its variable.
const (
	ModelVariable     = "CLAUDE_CP_SIDECAR_MODEL"
	ClaudeDirVariable = "CMDOP_CLAUDE_DIR_PATH"
)

// Options is the plugin's configuration.
type Options struct {
	Provider  string   `json:"provider" jsonschema:"The provider that sidecar may send text to, or none"`
	Model     string   `json:"model" jsonschema:"The model for reviews, fixes and the map; by default the provider's cheap one"`
	InitModel string   `json:"init_model" jsonschema:"The model that writes the first instructions; by default the provider's main one"`
	ClaudeDir string   `json:"claude_dir" project:"safe" jsonschema:"The project's .claude folder, from its root"`
	Exclude   []string `json:"exclude" project:"safe" jsonschema:"Globs of instruction files that are not reviewed"`
	Include   Include  `json:"include" project:"safe" jsonschema:"Globs of instruction files in other places"`
	MapDepth  int      `json:"map_depth" project:"safe" min:"1" max:"6" jsonschema:"How many levels the map shows"`
	MapDirs   int      `json:"map_dirs" min:"1" max:"1000" jsonschema:"The most folders on the map"`
}

// Include has globs, from the project's root, for each kind of file.
type Include struct {
	Instructions []string `json:"instructions,omitempty"`
	Rules        []string `json:"rules,omitempty"`
	Skills       []string `json:"skills,omitempty"`
	Commands     []string `json:"commands,omitempty"`
	Agents       []string `json:"agents,omitempty"`
	Plans        []string `json:"plans,omitempty"`
}

// Defaults returns the options of a user who has set none.
func Defaults() Options { return Options{MapDepth: 3, MapDirs: 50} }

// Keeper lasts as long as its call.
type Keeper struct {
	call    *sdk.Call
	options Options
	root    string
	// claudeDir is the real place of the .claude folder, from root.
	claudeDir string
	// id names the project in the bucket.
	id  string
	now time.Time
}

// Open prepares for work in the call's project. It reads no file.
func Open(call *sdk.Call) (*Keeper, error) {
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
	if place == root || slices.ContainsFunc(strings.Split(claudeDir, "/"), func(name string) bool { return strings.EqualFold(name, ".git") }) {
		return nil, fmt.Errorf("sidecar keeps nothing in %s: set its claude_dir option to another folder", place)
	}
	sum := sha256.Sum256([]byte(root))
	return &Keeper{call: call, options: options, root: root, claudeDir: claudeDir, id: hex.EncodeToString(sum[:12]), now: time.Now()}, nil
}

// Project reads the project's files afresh. Close its Tree after use.
func (k *Keeper) Project(ctx context.Context) (*drift.Project, error) {
	tree, err := repo.Open(ctx, k.root)
	if err != nil {
		return nil, err
	}
	in := k.options.Include
	return drift.Load(tree, guide.Layout{
		ClaudeDir: k.claudeDir, Exclude: k.options.Exclude, ClientExcludes: guide.ClientExcludes(k.root),
		Extra: map[guide.Kind][]string{
			guide.Memory: in.Instructions, guide.Rule: in.Rules, guide.Skill: in.Skills,
			guide.Command: in.Commands, guide.Agent: in.Agents, guide.Plan: in.Plans,
		},
	}), nil
}

// model returns nil if there is no model, or if the caller wants none.
func (k *Keeper) model(ctx context.Context, noModel bool) *model.Client {
	if noModel {
		return nil
	}
	return model.Choose(ctx, k.call.Models, k.options.Provider, cmp.Or(k.options.Model, os.Getenv(ModelVariable)), k.options.InitModel)
}

// own returns the path, from the root, of something in .sidecar.
func (k *Keeper) own(names ...string) string {
	return path.Join(k.claudeDir, ".sidecar", path.Join(names...))
}

// place returns the absolute path of a file that we write. A link on the way is
// refused: a cloned repository could aim it at any file, inside the project or out.
func (k *Keeper) place(name string) (string, error) {
	place := filepath.Join(k.root, name)
	if project.Resolve(place) != place {
		return "", fmt.Errorf("%s is, or lies behind, a symbolic link, which sidecar does not follow: remove the link", name)
	}
	return place, nil
}

// read returns a file of ours, or nil.
func (k *Keeper) read(name string) ([]byte, error) {
	place, err := k.place(name)
	if err != nil {
		return nil, err
	}
	return edit.Read(place)
}

// write replaces a file of ours, unless it has that content.
func (k *Keeper) write(ctx context.Context, name, content string) error {
	place, err := k.place(name)
	if err == nil {
		_, err = edit.Update(ctx, place, 0o644, func([]byte) ([]byte, error) { return []byte(content), nil })
	}
	return err
}

func (k *Keeper) exists(name string) bool {
	_, err := os.Lstat(filepath.Join(k.root, name))
	return err == nil
}

// create writes a file unless something has its name, and reports whether it did.
func (k *Keeper) create(ctx context.Context, name, content string) (bool, error) {
	if k.exists(name) {
		return false, nil
	}
	place, err := k.place(name)
	if err != nil {
		return false, err
	}
	return edit.Update(ctx, place, 0o644, func(old []byte) ([]byte, error) {
		if old != nil {
			return old, nil
		}
		return []byte(content), nil
	})
}

const ignoreAll = "*\n"

// makeOwn makes .sidecar, which git must not see.
func (k *Keeper) makeOwn(ctx context.Context) error {
	_, err := k.create(ctx, k.own(".gitignore"), ignoreAll)
	return err
}

// lock keeps other windows from one kind of work in this project. It is a file
// lock and not a lease, so that a killed holder delays nobody.
func (k *Keeper) lock(ctx context.Context, work string) (unlock func(), err error) {
	dir, err := k.call.DataDir()
	if err != nil {
		return nil, err
	}
	return edit.Lock(ctx, filepath.Join(dir, k.id+"."+work+".lock"), 5*time.Minute)
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
