package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/kernel"
	"plugdeck/host/internal/register"
	"plugdeck/proto"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/project"
)

// localSettings is one user's file in a project, which set-up steps write to.
const localSettings = ".claude/settings.local.json"

// named returns the configuration file, if --config named it.
func (a *app) named(k *kernel.Kernel) string {
	if a.configFlag == "" {
		return ""
	}
	return k.UserFile
}

// placeCommand makes a command that acts on one scope.
func (a *app) placeCommand(name, summary string, do func(context.Context, register.Place) error) *cobra.Command {
	command := &cobra.Command{Use: name, Short: summary, Args: between(0, 0)}
	scope := command.Flags().String("scope", string(claude.Local),
		"local (you, in this project), project (everyone in it) or user (you, everywhere)")
	dryRun := command.Flags().Bool("dry-run", false, "say what would be written, and write nothing")
	command.RunE = a.run(func(ctx context.Context, k *kernel.Kernel, _ []string) error {
		place := register.Place{Kernel: k, Scope: claude.Scope(strings.ToLower(*scope)), Config: a.named(k), DryRun: *dryRun}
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

func (a *app) register() *cobra.Command {
	return a.placeCommand("register", "Add the server and its hooks to Claude Code", join)
}

func join(ctx context.Context, place register.Place) error {
	edits, err := place.Register(ctx)
	for _, edit := range edits {
		wrote(place.DryRun, edit.Path, edit.What)
	}
	switch {
	case err != nil:
		return err
	case len(edits) == 0:
		say("Already registered in the %s scope.", place.Scope)
	case !place.DryRun:
		say("Registered in the %s scope. Claude Code picks it up in its next session.", place.Scope)
	}
	if holder := place.Holder(); holder != place.Kernel.Project {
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
	for _, edit := range edits {
		wrote(place.DryRun, edit.Path, edit.What)
	}
	return err
}

func (a *app) unregister() *cobra.Command {
	const summary = "Take the server and its hooks out of Claude Code"
	return a.placeCommand("unregister", summary, func(ctx context.Context, place register.Place) error {
		edits, err := place.Unregister(ctx)
		for _, edit := range edits {
			wrote(place.DryRun, edit.Path, "without "+edit.What)
		}
		if err == nil && len(edits) == 0 {
			say("Not registered in the %s scope.", place.Scope)
		}
		if others, _ := register.Projects(); err == nil && place.Scope == claude.Local && !place.DryRun && len(others) > 0 {
			say("The hooks stay in your settings, and act only in: %s", strings.Join(others, ", "))
		}
		return err
	})
}

func (a *app) setup() *cobra.Command {
	const summary = "Register, run each plugin's set-up step, and check the result"
	return a.placeCommand("setup", summary, func(ctx context.Context, place register.Place) error {
		if err := join(ctx, place); err != nil {
			return err
		}
		c, err := place.Kernel.Load(ctx, kernel.Loading{})
		if err != nil {
			return err
		}
		var failures []error
		generated := append(c.Generated(), localSettings)
		for _, plugin := range c.Plugins {
			if plugin.Err == nil && plugin.Manifest.GetHasSetup() {
				written, err := a.setUpPlugin(ctx, place, c, plugin)
				if generated = append(generated, written...); err != nil {
					failures = append(failures, fmt.Errorf("the set-up step of %s: %w", plugin.Name, err))
				}
			}
		}
		if err := exclude(ctx, place, generated); err != nil {
			failures = append(failures, err)
		}
		if !place.DryRun {
			fmt.Println()
			if err := a.examine(ctx, place.Kernel, false); len(failures) == 0 {
				return err
			}
		}
		return errors.Join(failures...)
	})
}

// setUpPlugin runs one plugin's step, and returns the files that it generated.
func (a *app) setUpPlugin(ctx context.Context, place register.Place, c *catalog.Catalog, plugin *catalog.Plugin) ([]string, error) {
	k := place.Kernel
	call := &proto.Invocation_Setup{Setup: &proto.SetupCall{DryRun: place.DryRun}}
	outcome, err := k.Invoke(ctx, c, plugin, &proto.Invocation{Target: call}, a.terminal.Caller())
	if a.terminal.Clear(); err != nil {
		return nil, err
	}
	result := outcome.GetSetup()
	var generated []string
	for _, path := range result.GetWrote() {
		wrote(place.DryRun, string(path), plugin.Name)
		generated = append(generated, string(path))
	}
	for _, path := range result.GetUnchanged() {
		generated = append(generated, string(path))
	}
	for _, path := range result.GetDrafts() {
		wrote(place.DryRun, string(path), plugin.Name+"; yours to review and commit")
	}
	for _, note := range result.GetNotes() {
		say("%s: %s", plugin.Name, note)
	}
	return generated, errors.Join(saveOptions(ctx, place, plugin, result.GetOptions()), saveKeys(ctx, place, c, plugin, result.GetKeys()))
}

// saveOptions writes the proposed options that the user has not set.
func saveOptions(ctx context.Context, place register.Place, plugin *catalog.Plugin, proposed map[string][]byte) error {
	for _, name := range slices.Sorted(maps.Keys(proposed)) {
		if _, set := plugin.Config.Options[name]; set {
			continue
		}
		var value any
		if err := yaml.Unmarshal(proposed[name], &value); err != nil { // JSON is YAML
			return fmt.Errorf("the proposed option %s: %w", name, err)
		}
		path := []string{"plugins", plugin.Name, "options", name}
		if !place.DryRun {
			if err := place.Kernel.EditConfig(ctx, kernel.Change{Path: path, Value: value}); err != nil {
				return err
			}
		}
		wrote(place.DryRun, place.Kernel.UserFile, strings.Join(path, "."))
	}
	return nil
}

// saveKeys saves the proposed keys of providers that have none.
func saveKeys(ctx context.Context, place register.Place, c *catalog.Catalog, plugin *catalog.Plugin, proposed map[string][]byte) error {
	if !plugin.Config.Models {
		return nil
	}
	service := place.Kernel.Models(c.Config)
	for _, name := range slices.Sorted(maps.Keys(proposed)) {
		provider, err := service.Provider(name)
		if err == nil && !provider.Ready && !place.DryRun {
			err = service.SaveKey(ctx, name, string(proposed[name]))
		}
		if err != nil {
			return err
		}
		if !provider.Ready {
			wrote(place.DryRun, service.KeyFile(), "the key of "+name)
		}
	}
	return nil
}
