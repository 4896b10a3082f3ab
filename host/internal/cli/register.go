package cli

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"plugdeck/host/internal/kernel"
	"plugdeck/host/internal/register"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/project"
)

// localSettings is one user's file in a project, which set-up steps write to.
const localSettings = ".claude/settings.local.json"

// placeCommand makes a command that acts on one scope.
func (a *app) placeCommand(name, summary string, do func(context.Context, register.Place) error) *cobra.Command {
	command := &cobra.Command{Use: name, Short: summary, Args: between(0, 0)}
	scope := command.Flags().String("scope", string(claude.Local),
		"local (you, in this project), project (everyone in it) or user (you, everywhere)")
	dryRun := command.Flags().Bool("dry-run", false, "say what would be written, and write nothing")
	command.RunE = a.run(func(ctx context.Context, k *kernel.Kernel, _ []string) error {
		place := register.Place{Kernel: k, Scope: claude.Scope(strings.ToLower(*scope)), DryRun: *dryRun}
		if !slices.Contains(claude.Scopes(), place.Scope) {
			return fmt.Errorf("--scope must be local, project or user, not %q", *scope)
		}
		settingsOf := func(scope claude.Scope) string { return project.Resolve(claude.Settings(scope, k.Project).Path) }
		if place.Scope == claude.Project && settingsOf(claude.Project) == settingsOf(claude.User) {
			return fmt.Errorf("the settings in %s are those of the user scope: run this in a project, or use --scope user", k.Project)
		}
		return do(ctx, place)
	})
	return command
}

func wrote(dryRun bool, path, what string) {
	verb := "Wrote"
	if dryRun {
		verb = "Would write"
	}
	say("%s %s (%s)", verb, path, what)
}

func wroteAll(dryRun bool, edits []register.Edit) {
	for _, edit := range edits {
		wrote(dryRun, edit.Path, edit.What)
	}
}

func (a *app) register() *cobra.Command {
	return a.placeCommand("register", "Add the server and its hooks to Claude Code", join)
}

func join(ctx context.Context, place register.Place) error {
	edits, err := place.Register(ctx)
	wroteAll(place.DryRun, edits)
	switch {
	case err != nil:
		return err
	case place.ServedByPlugin():
		say("Claude Code has plugdeck as a plugin, which brings the server and the hooks. Nothing needs registering.")
		return nil
	case len(edits) == 0:
		say("Already registered in the %s scope.", place.Scope)
	case !place.DryRun:
		say("Registered in the %s scope. Claude Code picks it up in its next session.", place.Scope)
	}
	if holder := place.ServerFolder(); holder != place.Kernel.Project {
		say("Claude Code has one local scope for the whole repository at %s.", holder)
	}
	if place.Scope == claude.Local && !place.DryRun && place.HookFile() == claude.Settings(claude.Local, place.Root()) {
		say("Your own settings are read-only, so the hooks are in the project, where git clean can remove them.")
		if err := exclude(ctx, place, []string{localSettings}); err != nil {
			return err
		}
	}
	if _, err := exec.LookPath("plugdeck"); err != nil && place.Scope == claude.Project {
		say("The project scope finds plugdeck on the PATH, and it is not on yours yet.")
	}
	return nil
}

func exclude(ctx context.Context, place register.Place, paths []string) error {
	edits, err := place.Exclude(ctx, paths)
	wroteAll(place.DryRun, edits)
	return err
}

func (a *app) unregister() *cobra.Command {
	const summary = "Take the server and its hooks out of Claude Code, and take back what setup wrote"
	return a.placeCommand("unregister", summary, func(ctx context.Context, place register.Place) error {
		edits, err := place.Unregister(ctx)
		wroteAll(place.DryRun, edits)
		if err != nil {
			return err
		}
		if len(edits) == 0 {
			say("Not registered in the %s scope.", place.Scope)
		}
		if others, _ := register.Projects(); place.Scope == claude.Local && !place.DryRun && len(others) > 0 {
			say("The hooks stay in your settings, and act only in: %s", strings.Join(others, ", "))
		}
		return takeBack(ctx, place)
	})
}

// takeBack undoes the set-up steps, unless plugdeck goes on working in the project in another way.
func takeBack(ctx context.Context, place register.Place) error {
	if installed := register.AsPlugin(place.Kernel.Project); installed.Works() {
		say("Claude Code still has plugdeck as a plugin, so what setup wrote stays. To remove that: claude plugin uninstall %s", installed.Name)
		return nil
	}
	if place.HookedOtherwise() {
		say("plugdeck still acts here through another scope, so what setup wrote stays.")
		return nil
	}
	taken, kept, err := place.TakeBack(ctx)
	for _, path := range taken {
		say("%s what setup wrote in %s", map[bool]string{false: "Took back", true: "Would take back"}[place.DryRun], path)
	}
	for _, path := range kept {
		say("Left %s, which has been changed or added to git since setup wrote it", path)
	}
	return err
}
