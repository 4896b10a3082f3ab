package register

import (
	"context"
	"maps"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/kernel"
	"plugdeck/internal/folderid"
	"plugdeck/sdk/claude"
)

// Widen makes this user's hooks for the project let through what a running
// server's plugins want, as after an upgrade or a hand edit of the configuration.
// It takes nothing away, since another window may run other plugins, and it
// leaves alone the project scope, whose file is the team's.
func Widen(ctx context.Context, k *kernel.Kernel, c *catalog.Catalog) error {
	wanted := wantedMatchers(c)
	local := Place{Kernel: k, Scope: claude.Local}
	steps := widenListed(local.listedPath(), wanted)
	for _, place := range []Place{local, {Kernel: k, Scope: claude.User}} {
		if place.hasOwnHooks() {
			steps = append(steps, step{place.settings(), "the hooks", func(old []byte) ([]byte, error) {
				return widenHooks(old, place.Scope, wanted)
			}})
		}
	}
	_, err := apply(ctx, steps)
	return err
}

// widenListed also notes a folder that was made again under its registered name, so that a later rename is followed.
func widenListed(path string, wanted matchers) []step {
	list, _ := readList() // The hooks report a damaged list.
	project, id := list.at(path), folderid.Of(path)
	if project == nil || project.FolderID == id && maps.Equal(project.Hooks, project.Hooks.widened(wanted)) {
		return nil
	}
	return listSteps(func(list *projectList) {
		if project := list.at(path); project != nil {
			project.FolderID, project.Hooks = id, project.Hooks.widened(wanted)
		}
	})
}

func widenHooks(document []byte, scope claude.Scope, wanted matchers) ([]byte, error) {
	hooks, err := ourHooks(document, scope)
	if len(hooks) == 0 {
		return document, err
	}
	var have matchers
	for _, hook := range hooks {
		have = have.widened(matchers{hook.Event: hook.Matcher})
	}
	return setHooks(document, scope, have.widened(wanted).hooks(claude.Hook{Command: hooks[0].Command, Args: hooks[0].Args}))
}
