package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/kernel"
	"plugdeck/host/internal/register"
	"plugdeck/proto"
)

func (a *app) plugin() *cobra.Command {
	return group("plugin", "List, switch, add and write plugins",
		a.pluginList(), a.pluginSwitch("enable", "on", true), a.pluginSwitch("disable", "off", false),
		a.pluginAdd(), a.pluginRemove(), a.pluginCheck(), a.pluginNew())
}

type listedPlugin struct {
	Name        string `json:"name"`
	State       string `json:"state"`
	Version     string `json:"version"`
	Description string `json:"description"`
	Path        string `json:"path"`
	Tools       int    `json:"tools"`
	Error       string `json:"error,omitempty"`
}

func (a *app) pluginList() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the plugins and their state", Args: between(0, 0)}
	asJSON := jsonFlag(command)
	command.RunE = a.withCatalog(func(_ context.Context, k *kernel.Kernel, c *catalog.Catalog, _ []string) error {
		warn(c.Problems...)
		listed := []listedPlugin{}
		rows := [][]string{{"PLUGIN", "STATE", "VERSION", "TOOLS", "DOES"}}
		for _, plugin := range c.Plugins {
			p := listedPlugin{
				Name: plugin.Name, State: plugin.State(), Version: plugin.Manifest.GetVersion(), Description: plugin.Manifest.GetDescription(),
				Path: k.Spec(plugin.Name, plugin.Config).Path, Tools: len(c.ToolsOf(plugin)),
			}
			if plugin.Err != nil {
				p.Error = plugin.Err.Error()
			}
			listed = append(listed, p)
			rows = append(rows, []string{p.Name, p.State, p.Version, strconv.Itoa(p.Tools), p.Description})
		}
		if *asJSON {
			return printJSON(map[string][]listedPlugin{"plugins": listed})
		}
		return printTable(rows)
	})
	return command
}

func pluginNames(c *catalog.Catalog) []string { return c.Config.Names() }

func (a *app) pluginSwitch(verb, state string, on bool) *cobra.Command {
	return &cobra.Command{
		Use: verb + " NAME", Short: "Switch a plugin " + state, Args: between(1, 1), ValidArgsFunction: a.complete(pluginNames),
		RunE: a.run(func(ctx context.Context, k *kernel.Kernel, args []string) error {
			if err := k.Switch(ctx, args[0], on); err != nil {
				return err
			}
			say("%s is %s in %s. Running hosts follow within two seconds.", args[0], state, k.UserFile)
			if cfg, err := k.Config(); err == nil && on != cfg.Plugins[args[0]].On() {
				say("That is overruled here: this project's .claude/plugdeck.yaml, or a PLUGDECK_PLUGINS_* variable, says otherwise.")
			}
			return syncHooks(ctx, k)
		}),
	}
}

func syncHooks(ctx context.Context, k *kernel.Kernel) error {
	edits, err := register.SyncAll(ctx, k)
	wroteAll(false, edits)
	if err != nil {
		return fmt.Errorf("the change is saved, but some registered hooks could not be brought up to date: %w", err)
	}
	return nil
}

// confirm asks the user for a yes, in the same way as a plugin's Confirm.
func (a *app) confirm(ctx context.Context, message string) error {
	switch err := a.terminal.Confirm(ctx, message); {
	case errors.Is(err, kernel.ErrNobodyToAsk):
		return errors.New("this needs your approval, so nothing was done: run it in a terminal")
	case err != nil:
		return errors.New("you did not agree, so nothing was done")
	}
	return nil
}

func (a *app) pluginRemove() *cobra.Command {
	command := &cobra.Command{Use: "remove NAME", Short: "Remove a plugin, and keep its data", Args: between(1, 1)}
	command.ValidArgsFunction = a.complete(pluginNames)
	purge := command.Flags().Bool("purge", false, "delete its bucket and its data folder too")
	command.RunE = a.run(func(ctx context.Context, k *kernel.Kernel, args []string) error {
		name := args[0]
		cfg, err := k.Everywhere().Config() // A plugin that only this project switches off still runs in others.
		if err != nil {
			return err
		}
		entry, known := cfg.Plugins[name]
		switch {
		case !proto.ValidName(name) || !known && !*purge:
			return cfg.Unknown(name)
		case entry.BuiltIn && (!*purge || entry.On()):
			return fmt.Errorf("%s is built in: switch it off with plugdeck plugin disable %[1]s, after which --purge deletes its data", name)
		case *purge:
			question := fmt.Sprintf("This deletes the bucket and the data folder of %s, for every project. It cannot be undone.", name)
			if err := a.confirm(ctx, question); err != nil {
				return err
			}
		}
		if known && !entry.BuiltIn {
			if err := k.EditConfig(ctx, kernel.Change{Path: []string{"plugins", name}}); err != nil {
				return err
			}
			wrote(false, k.UserFile, "without plugins."+name)
		}
		if !*purge {
			say("Its data is kept. To delete it: plugdeck plugin remove %s --purge", name)
		} else if err := k.Forget(ctx, name); err != nil {
			return err
		} else {
			say("Deleted the data of %s.", name)
		}
		return syncHooks(ctx, k)
	})
	return command
}
