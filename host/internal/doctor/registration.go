package doctor

import (
	"cmp"
	"context"
	"os/exec"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/marketplace"
	"plugdeck/host/internal/register"
	"plugdeck/sdk/claude"
)

const client = "Claude Code"

func (r *report) registration(ctx context.Context, c *catalog.Catalog) {
	if _, err := register.Projects(); err != nil {
		r.add(Wrong, client, "%v", err)
	}
	before := len(r.findings)
	var hookFiles, scopes []string
	for _, scope := range claude.Scopes() {
		place := register.Place{Kernel: r.Kernel, Scope: scope, DryRun: true}
		server, registered, err := place.Entry()
		if err != nil {
			r.add(Wrong, client, "%v", err)
		}
		if registered {
			r.scope(ctx, place, server)
			hookFiles = append(hookFiles, place.HookFile().Path)
			scopes = append(scopes, string(scope))
		}
	}
	installed := register.AsPlugin(r.Project)
	if installed.Name != "" {
		r.asPlugin(installed, c, scopes)
	}
	if r.findings = slices.Compact(r.findings); len(r.findings) == before {
		r.noServer()
	}
	wantsHooks := slices.ContainsFunc(c.Plugins, func(p *catalog.Plugin) bool { return len(p.Manifest.GetHooks()) > 0 })
	if wantsHooks && (len(hookFiles) > 0 || installed.Works()) {
		r.settings(hookFiles, managedDir())
	}
}

// asPlugin reports on plugdeck as a plugin of Claude Code. scopes are those in which it is registered too.
func (r *report) asPlugin(installed register.Installed, c *catalog.Catalog, scopes []string) {
	switch name := installed.Name; {
	case len(scopes) > 0 && installed.Works():
		r.add(Note, client, "it has plugdeck both as a plugin and as a registered server, so every tool is offered twice: "+
			"run plugdeck unregister --scope %s", scopes[0])
	case len(scopes) > 0:
	case installed.Scope == "":
		r.add(Note, client, "its plugin %s is not enabled here, or the settings that enabled it are gone: "+
			"run claude plugin enable %[1]s --scope %s", name, cmp.Or(installed.DisabledIn, claude.User))
	case installed.Missing != "":
		r.add(Wrong, client, "it cannot load its plugin %s, since %s is missing: put that back or build it with make dist, "+
			"or uninstall the plugin and run plugdeck setup", name, installed.Missing)
	case installed.Scope == claude.Project:
		r.add(Note, client, "its plugin %s is enabled in the project's settings, so only sessions that start in the project's root "+
			"are protected: run claude plugin install %[1]s --scope user", name)
	case installed.Scope == claude.Local:
		r.add(Note, client, "its plugin %s is enabled in a file that git clean can remove: run claude plugin install %[1]s --scope user", name)
	default:
		r.add(OK, client, "installed as its plugin %s", name)
		for _, plugin := range c.Plugins {
			for _, event := range marketplace.Unheard(plugin) {
				r.add(Wrong, plugin.Name, "its %s hook does not run, since the plugin %s does not listen for that event: "+
					"uninstall that, and run plugdeck setup", event, name)
			}
		}
	}
}

// noServer explains a project in which no scope has our server. The shared hooks may act there all the same.
func (r *report) noServer() {
	match, _ := register.Lookup(r.Dir) // A damaged list has been reported already.
	switch {
	case match == nil:
		r.add(Note, client, "not registered for this project: run plugdeck setup")
	case match.RenamedTo != "":
		r.add(Note, client, "the hooks followed this project from %s, and its tools did not: run plugdeck register in %s",
			match.Path, match.RenamedTo)
	default:
		r.add(Note, client, "the hooks act here as part of %s, but the tools are missing: run plugdeck register", match.Path)
	}
}

func (r *report) scope(ctx context.Context, place register.Place, server claude.Server) {
	stale, err := place.SyncHooks(ctx)
	_, missing := exec.LookPath(server.Command)
	hookRuns := place.HookExecutable(server)
	_, hookMissing := exec.LookPath(hookRuns)
	again := "plugdeck register --scope " + string(place.Scope)
	if named := register.ConfigOf(server); named != "" { // without it, register would bring back the default file
		again += " --config " + shellescape.Quote(named)
	}
	switch {
	case err != nil:
		r.add(Wrong, client, "%v", err)
	case len(stale) > 0:
		r.add(Wrong, client, "the hooks in %s are not those that the plugins want: run %s", stale[0].Path, again)
	case missing != nil && place.Scope == claude.Project:
		r.add(Note, client, "the project scope finds plugdeck on the PATH, and it is not on this one: add the folder of %s", r.Executable)
	case missing != nil:
		r.add(Wrong, client, "the %s scope runs %s, which is gone: run %s", place.Scope, server.Command, again)
	case hookMissing != nil:
		r.add(Wrong, client, "the hooks run %s, which is gone: run %s", hookRuns, again)
	case place.ShouldMove():
		r.add(Note, client, "the hooks are in the project, where git clean can remove them: run %s to move them", again)
	default:
		r.add(OK, client, "registered in the %s scope", place.Scope)
	}
}
