package register

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"

	"plugdeck/host/internal/kernel"
	"plugdeck/sdk/claude"
)

// Entry returns our server in this place, and whether there is one.
func (p Place) Entry() (claude.Server, bool, error) {
	servers, err := p.servers().List()
	return servers[serverKey], ourServer(servers[serverKey]), err
}

// ConfigOf returns the configuration file that a registered server names, or "".
func ConfigOf(server claude.Server) string {
	if i := slices.Index(server.Args, "--config"); i >= 0 && i+1 < len(server.Args) {
		return server.Args[i+1]
	}
	return ""
}

// usesConfig reports whether a registration that names this file, or none, runs under this command's configuration.
func (p Place) usesConfig(named string) bool {
	return named == p.Kernel.UserFile || named == "" && p.Kernel.NamedFile == ""
}

// SyncHooks brings the hooks of a registered place up to date, where they are. It keeps
// the command that was registered, and leaves alone a place that uses another configuration.
func (p Place) SyncHooks(ctx context.Context) ([]Edit, error) {
	server, registered, err := p.Entry()
	named := ConfigOf(server)
	if !registered || !p.usesConfig(named) {
		return nil, err
	}
	if p.listed() {
		return p.syncShared(ctx)
	}
	wanted, err := p.wanted(ctx, false)
	if err != nil {
		return nil, err
	}
	l := launch{executable: server.Command, config: named}
	command := l.hookCommand(p.Scope)
	if have, plain := hooksIn(p.settings(), p.Scope), l.plainHookCommand(p.Scope); len(have) > 0 && have[0].Command == plain.Command {
		command = plain
	}
	return p.run(ctx, []step{p.hooksStep(command, wanted)})
}

// syncShared brings the shared hooks up to date for all projects that use this configuration.
func (p Place) syncShared(ctx context.Context) ([]Edit, error) {
	if list, err := readList(); err != nil || len(list.Projects) == 0 {
		return nil, err
	}
	wanted, err := p.wanted(ctx, true)
	if err != nil {
		return nil, err
	}
	steps := listSteps(func(list *projectList) {
		for i, project := range list.Projects {
			if p.usesConfig(project.Config) {
				list.Projects[i].Hooks = wanted
			}
		}
	})
	if p.DryRun { // Only the settings decide what the client runs.
		steps = steps[1:]
	}
	return p.run(ctx, steps)
}

func (p Place) run(ctx context.Context, steps []step) ([]Edit, error) {
	if p.DryRun {
		return try(steps)
	}
	return apply(ctx, steps)
}

// SyncAll brings hooks up to date in the three scopes of this project, and in
// the local scope of every other project. It leaves other projects' shared files alone.
func SyncAll(ctx context.Context, k *kernel.Kernel) ([]Edit, error) {
	local := Place{Kernel: k, Scope: claude.Local}
	edits, sharedErr := local.syncShared(ctx)
	places, err := local.unlisted(ctx)
	failures := []error{sharedErr, err}
	places = append(places, Place{Kernel: k, Scope: claude.Project}, Place{Kernel: k, Scope: claude.User})
	for _, place := range places {
		made, err := place.SyncHooks(ctx)
		edits, failures = append(edits, made...), append(failures, err)
	}
	return edits, errors.Join(failures...)
}

// unlisted returns the local scope of each project that keeps its hooks in its own folder.
func (p Place) unlisted(ctx context.Context) ([]Place, error) {
	var places []Place
	// A server that is shared with other folders does not show that this one wants hooks. Its record does.
	if p.Root() == p.ServerFolder() {
		places = append(places, p)
	}
	entries, err := p.records().All(ctx, nil, nil)
	for _, entry := range entries {
		var r record
		if json.Unmarshal(entry.GetValue(), &r) != nil || r.Scope != claude.Local {
			continue
		}
		known := slices.ContainsFunc(places, func(other Place) bool { return other.Root() == r.Project })
		if _, err := os.Stat(r.Project); err == nil && !known {
			places = append(places, Place{Kernel: p.Kernel.At(r.Project), Scope: r.Scope})
		}
	}
	return slices.DeleteFunc(places, Place.listed), err
}
