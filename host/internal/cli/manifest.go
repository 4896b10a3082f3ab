package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/kernel"
	"plugdeck/host/internal/supervisor"
	"plugdeck/host/internal/terminal"
)

// addPluginCommands loads the catalog only for a command line that may need it.
func (a *app) addPluginCommands(ctx context.Context, args []string) error {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.StringVar(&a.configFlag, "config", "", "")
	flags.BoolP("yes", "y", false, "")
	flags.BoolP("help", "h", false, "")
	wantsVersion := flags.Bool("version", false, "")
	_ = flags.Parse(args) // cobra reports what is wrong
	first := flags.Arg(0)
	isBare := first == "" && !*wantsVersion
	listsCommands := isBare || first == "help" || strings.HasPrefix(first, cobra.ShellCompRequestCmd)
	if !listsCommands && (first == "" || catalog.HostCommand(first)) {
		return nil
	}
	k, err := a.kernel()
	var c *catalog.Catalog
	switch {
	case err != nil:
	case listsCommands:
		c, err = k.Load(ctx, kernel.Loading{UseLastGood: true})
	default:
		c, err = k.LoadFor(ctx, func(c *catalog.Catalog) bool {
			if plugin, err := c.Plugin(first); err == nil {
				return !errors.Is(plugin.Err, supervisor.ErrStarting)
			}
			return c.TopLevel[first] != nil
		})
	}
	if err != nil && listsCommands { // The host's own commands can still be listed.
		return nil
	} else if err != nil {
		return err
	}

	a.root.AddGroup(&cobra.Group{ID: "plugins", Title: "Plugins:"})
	for _, plugin := range c.Plugins {
		if !catalog.HostCommand(plugin.Name) {
			a.root.AddCommand(a.pluginCommand(k, c, plugin))
		}
	}
	for name, tool := range c.TopLevel {
		command := a.toolCommand(k, c, tool, name)
		command.GroupID = "host"
		a.root.AddCommand(command)
	}
	if _, _, err := a.root.Find([]string{first}); err != nil && !listsCommands && whyIdle(c) != nil {
		return fmt.Errorf("%w, or it belongs to a plugin that is not working:\n%w", err, whyIdle(c))
	}
	return nil
}

func (a *app) pluginCommand(k *kernel.Kernel, c *catalog.Catalog, plugin *catalog.Plugin) *cobra.Command {
	command := group(plugin.Name, terminal.Harmless(plugin.Manifest.GetDescription()))
	command.GroupID = "plugins"
	if err := plugin.Usable(); err != nil {
		command.Short, command.DisableFlagParsing = "("+plugin.State()+")", true
		command.RunE = func(*cobra.Command, []string) error { return err }
		return command
	}
	for _, tool := range c.ToolsOf(plugin) {
		if tool.Declared.GetCommand() != nil {
			command.AddCommand(a.toolCommand(k, c, tool, tool.Declared.GetCommand().GetName()))
		}
	}
	command.Hidden = !command.HasSubCommands()
	return command
}

func (a *app) toolCommand(k *kernel.Kernel, c *catalog.Catalog, tool *catalog.Tool, name string) *cobra.Command {
	declared := tool.Declared.GetCommand()
	command := &cobra.Command{
		Use: name, Short: terminal.Harmless(tool.Summary()), Long: terminal.Harmless(tool.Declared.GetDescription()),
	}
	if example := declared.GetExample(); example != "" {
		command.Example = "  " + strings.ReplaceAll(terminal.Harmless(strings.TrimSpace(example)), "\n", "\n  ")
	}
	asJSON := jsonFlag(command)
	fields := fieldsOf(tool.Declared.GetInputSchema())
	for _, f := range fields {
		f.addFlag(command, declared.GetShort()[f.name], slices.Contains(declared.GetArgs(), f.name))
	}
	positional := make([]*field, len(declared.GetArgs()))
	most := len(positional)
	for i, name := range declared.GetArgs() {
		f := fields[slices.IndexFunc(fields, func(f *field) bool { return f.name == name })]
		positional[i], command.Use = f, command.Use+" "+f.placeholder()
		if f.usage() != "" {
			command.Long += fmt.Sprintf("\n\n%s: %s", strings.Trim(f.placeholder(), "[.]"), f.usage())
		}
		if i == most-1 && f.Type == "array" {
			most = math.MaxInt
		}
	}
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > most {
			return fmt.Errorf("too many arguments (quote text that has spaces). Usage: %s", command.UseLine())
		}
		return nil
	}
	command.RunE = func(_ *cobra.Command, args []string) error {
		for i, arg := range args {
			if f := positional[min(i, len(positional)-1)]; f.Set(arg) != nil {
				return fmt.Errorf("%s: %w", f.placeholder(), f.Set(arg))
			}
		}
		input, err := inputOf(command, fields, declared.GetStdin())
		if err != nil {
			return err
		}
		status, err := a.runTool(command.Context(), k, c, tool, input, !*asJSON)
		if err == nil && status != 0 {
			return status
		}
		return namingCommands(err, c, tool.Plugin)
	}
	return command
}

// namingCommands puts commands in the place of the tools that an error points to, since it was written for a model too.
func namingCommands(err error, c *catalog.Catalog, plugin *catalog.Plugin) error {
	if err == nil || isClosedOutput(err) {
		return err
	}
	return errors.New(c.RenameTools(err.Error(), plugin, func(tool *catalog.Tool) string {
		if command := tool.Declared.GetCommand(); command != nil {
			return "`plugdeck " + plugin.Name + " " + command.GetName() + "`"
		}
		return tool.Declared.GetName()
	}))
}

func inputOf(command *cobra.Command, fields []*field, fromStdin string) ([]byte, error) {
	input := map[string]json.RawMessage{}
	for _, f := range fields {
		if f.name == fromStdin && string(f.value) == `"-"` {
			text, err := terminal.ReadAll(command.Context(), catalog.MaxInput)
			if err != nil {
				return nil, err
			}
			f.value, _ = json.Marshal(text) // Encoding a string cannot fail.
		}
		if f.value != nil {
			input[f.name] = f.value
		} else if f.required {
			return nil, fmt.Errorf("%s is required. Usage: %s", f.label, command.UseLine())
		}
	}
	return json.Marshal(input)
}
