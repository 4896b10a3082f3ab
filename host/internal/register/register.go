// Package register joins plugdeck to Claude Code and takes it out again. It
// edits the client's files in place, and touches only entries that are ours.
package register

import (
	"context"
	"slices"

	"plugdeck/host/internal/kernel"
	"plugdeck/host/internal/supervisor"
	"plugdeck/internal/folderid"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/project"
)

// Edit is a file that was, or would be, changed.
type Edit struct {
	Path string
	What string
}

// Place is one scope of one project.
type Place struct {
	Kernel *kernel.Kernel
	Scope  claude.Scope
	DryRun bool
}

func (p Place) servers() claude.Servers { return claude.ServersOf(p.Scope, p.Kernel.Project) }
func (p Place) settings() claude.File   { return claude.Settings(p.Scope, p.Root()) }

// ServerFolder returns the folder under which the client keeps the server, which for the local scope may be above or beside the project.
func (p Place) ServerFolder() string {
	if p.Scope != claude.Local {
		return p.Kernel.Project
	}
	return p.servers().At()[1]
}

// Root returns the project that the scope's settings belong to.
func (p Place) Root() string {
	if p.Scope != claude.Local {
		return p.Kernel.Project
	}
	return claude.MainWorktree(p.Kernel.Project)
}

// listedPath returns the folder under which the local scope is in the list of
// projects. That is the holder, unless the repository is the home folder.
func (p Place) listedPath() string {
	if holder := p.ServerFolder(); project.Scannable(holder) == nil {
		return holder
	}
	return p.Root()
}

// listed reports whether this place is served by the shared hooks.
func (p Place) listed() bool {
	list, _ := readList() // Whoever edits the list reports its damage.
	return p.Scope == claude.Local && list.at(p.listedPath()) != nil
}

// canShare reports whether Register would use the shared hooks. Where the user's
// settings are read-only, the local scope keeps its hooks in the project.
func (p Place) canShare() bool {
	return p.Scope == claude.Local && writable(project.Resolve(userSettings().Path)) == nil
}

// HookFile returns the settings that hold this place's hooks now.
func (p Place) HookFile() claude.File {
	if p.listed() {
		return userSettings()
	}
	return p.settings()
}

// HookExecutable returns what this place's hooks run. The shared ones run what was registered last, in any project.
func (p Place) HookExecutable(server claude.Server) string {
	if list, _ := readList(); p.listed() {
		return list.Executable
	}
	return server.Command
}

// ShouldMove reports whether the hooks are in the project, and Register would move them out of it.
func (p Place) ShouldMove() bool { return p.canShare() && !p.listed() }

// wanted returns what the plugins want of this place's hooks. Hooks that serve
// several projects pass over this project's own configuration.
func (p Place) wanted(ctx context.Context, shared bool) (matchers, error) {
	k := p.Kernel.At(p.Root())
	if shared || p.Scope == claude.User {
		k = k.Everywhere()
	}
	c, err := k.Load(ctx, kernel.Loading{Wait: supervisor.StartTimeout})
	if err != nil {
		return nil, err
	}
	return wantedMatchers(c), nil
}

// hooksStep puts the hooks in the scope's own settings.
func (p Place) hooksStep(command claude.Hook, wanted matchers) step {
	return step{p.settings(), "the hooks", func(old []byte) ([]byte, error) { return setHooks(old, p.Scope, wanted.hooks(command)) }}
}

// noHooksStep takes them out again.
func (p Place) noHooksStep(what string, before record) step {
	return step{p.settings(), what, func(old []byte) ([]byte, error) { return removeHooks(old, p.Scope, before.Hooks) }}
}

// hasOwnHooks reports whether the scope's own settings hold hooks of ours.
func (p Place) hasOwnHooks() bool { return len(hooksIn(p.settings(), p.Scope)) > 0 }

// Register adds the server, and the hooks that the enabled plugins want.
func (p Place) Register(ctx context.Context) ([]Edit, error) {
	if p.ServedByPlugin() {
		return nil, nil
	}
	l, err := p.launch()
	if err != nil {
		return nil, err
	}
	shared := p.canShare() || p.listed()
	wanted, err := p.wanted(ctx, shared)
	if err != nil {
		return nil, err
	}
	steps := []step{{p.servers().File, "the server", func(old []byte) ([]byte, error) { return setServer(old, p.servers(), l) }}}
	if shared {
		steps = append(steps, p.joinSteps(l, wanted)...)
	} else {
		steps = append(steps, p.hooksStep(l.hookCommand(p.Scope), wanted))
	}
	// The hooks in the project are removed last, so that it always has some.
	moving, before := shared && p.hasOwnHooks(), p.loadRecord(ctx)
	if moving {
		steps = append(steps, p.noHooksStep("without the hooks, which moved", before))
	}
	edits, err := try(steps)
	if err != nil || p.DryRun {
		return edits, err
	}
	if err := p.saveRecord(ctx); err != nil {
		return nil, err
	}
	if edits, err = apply(ctx, steps); err == nil && moving {
		removeIfEmpty(p.settings(), before.Hooks)
	}
	return edits, err
}

// joinSteps add this project to those that the shared hooks act in.
func (p Place) joinSteps(l launch, wanted matchers) []step {
	path, existed := p.listedPath(), depth(userSettings(), []string{"hooks"})
	return listSteps(func(list *projectList) {
		if len(list.Projects) == 0 {
			list.HooksExisted = existed
		}
		list.Executable = l.executable
		list.put(Project{Path: path, FolderID: folderid.Of(path), Config: l.config, Hooks: wanted})
	})
}

// Unregister takes back the server and the hooks, with the keys and files that
// were made to hold them. What another registered project needs stays.
func (p Place) Unregister(ctx context.Context) ([]Edit, error) {
	before := p.loadRecord(ctx)
	var steps []step
	serverInUse := false
	if p.Scope == claude.Local {
		list, err := readList()
		if err != nil {
			return nil, err
		}
		if list.Executable != "" {
			steps = listSteps(func(list *projectList) { list.remove(p.listedPath()) })
		}
		list.remove(p.listedPath())
		serverInUse = slices.ContainsFunc(list.Projects, func(other Project) bool {
			return slices.Equal(claude.ServersOf(claude.Local, other.Path).At(), p.servers().At())
		})
	}
	if p.Scope != claude.Local || p.hasOwnHooks() {
		steps = append(steps, p.noHooksStep("the hooks", before))
	}
	if !serverInUse {
		steps = append(steps, step{p.servers().File, "the server", func(old []byte) ([]byte, error) {
			edited, err := removeServer(old, p.servers())
			return prune(old, edited, err, p.servers().At(), before.Servers)
		}})
	}
	edits, err := try(steps)
	if err == nil && !p.DryRun {
		edits, err = apply(ctx, steps)
	}
	for i := range edits {
		edits[i].What = "without " + edits[i].What
	}
	if err != nil || p.DryRun {
		return edits, err
	}
	removeListIfEmpty()
	removeIfEmpty(p.settings(), before.Hooks)
	if p.Scope == claude.Project { // .claude.json is the client's, and only its lock makes it safe to touch
		removeIfEmpty(p.servers().File, before.Servers)
	}
	return edits, p.forget(ctx)
}
