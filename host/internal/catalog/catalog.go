// Package catalog says who owns what. It joins a configuration with the
// plugins' manifests into one list of tools, which every front door uses.
package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"plugdeck/host/internal/config"
	"plugdeck/host/internal/supervisor"
	"plugdeck/proto"
)

// Catalog is what a host offers at one moment. It never changes.
type Catalog struct {
	Config *config.Config
	// Plugins and Tools are in a stable order, with the built-in plugins first.
	Plugins []*Plugin
	Tools   []*Tool
	Prompts []*Prompt
	// TopLevel holds the tools whose commands have a short name, by that name.
	TopLevel map[string]*Tool
	// Problems are the plugins and tools that were refused, and why.
	Problems []error
	// Broken, if not nil, is why an earlier configuration is in use.
	Broken error
}

// Plugin is one configured plugin.
type Plugin struct {
	Name   string
	Config config.Plugin
	// Process is nil if the plugin is off.
	Process *supervisor.Plugin
	// Manifest is nil if the plugin is off, or has not given a sound one.
	Manifest *proto.Manifest
	// Err is why a plugin that is on cannot be called.
	Err error
	// Options is JSON that the plugin's schema accepts.
	Options []byte
}

// Build makes the catalog of plugins that have their Process and their Manifest or Err.
func Build(cfg *config.Config, plugins []*Plugin, places Places) *Catalog {
	c := &Catalog{Config: cfg, Plugins: plugins, TopLevel: map[string]*Tool{}}
	for _, plugin := range plugins {
		if plugin.Manifest != nil {
			if faults := plugin.Manifest.Faults(); len(faults) > 0 {
				plugin.Manifest = nil
				plugin.Err = fmt.Errorf("the manifest of the plugin %s is invalid: %w", plugin.Name, errors.Join(faults...))
			}
		}
		if plugin.Manifest != nil {
			plugin.Options, plugin.Err = options(plugin, places)
			c.addTools(plugin)
			c.addPrompts(plugin)
		}
		if plugin.Err != nil {
			c.Problems = append(c.Problems, plugin.Err)
		}
	}
	return c
}

func (c *Catalog) addTools(plugin *Plugin) {
	settings := maps.Clone(plugin.Config.Tools)
	for _, declared := range plugin.Manifest.GetTools() {
		setting := settings[declared.GetName()]
		delete(settings, declared.GetName())
		if !setting.On() {
			continue
		}
		tool := newTool(plugin, declared, *cmp.Or(setting.AlwaysLoad, plugin.Config.AlwaysLoad, new(declared.GetAlwaysLoad())))
		if err := c.admit(tool); err != nil {
			c.Problems = append(c.Problems, fmt.Errorf("a tool of the plugin %s was refused: %w", plugin.Name, err))
		} else {
			c.Tools = append(c.Tools, tool)
			c.addTopLevel(tool)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		c.Problems = append(c.Problems, fmt.Errorf("unknown key %s: the plugin has no such tool", config.Key(plugin.Name, "tools", name)))
	}
}

func (c *Catalog) admit(tool *Tool) error {
	if err := tool.Declared.Fault(); err != nil {
		return err
	}
	if !proto.ValidToolName(tool.Name) {
		return fmt.Errorf("with its prefix the name %q is invalid: %s", tool.Name, proto.ToolNameRule)
	}
	if first, err := c.Tool(tool.Name); err == nil {
		return fmt.Errorf("the plugins %s and %s both have a tool named %s: set %s to tell them apart",
			first.Plugin.Name, tool.Plugin.Name, tool.Name, config.Key(tool.Plugin.Name, "prefix"))
	}
	return nil
}

// Tool finds a tool by the name that callers use.
func (c *Catalog) Tool(name string) (*Tool, error) {
	if i := slices.IndexFunc(c.Tools, func(t *Tool) bool { return t.Name == name }); i >= 0 {
		return c.Tools[i], nil
	}
	unknown := fmt.Errorf("there is no tool named %q: plugdeck tools lists them, and plugdeck plugin list shows what is switched off", name)
	return nil, errors.Join(unknown, errors.Join(c.Problems...))
}

// Plugin finds a plugin, on or off.
func (c *Catalog) Plugin(name string) (*Plugin, error) {
	if i := slices.IndexFunc(c.Plugins, func(p *Plugin) bool { return p.Name == name }); i >= 0 {
		return c.Plugins[i], nil
	}
	return nil, c.Config.Unknown(name)
}

// Refusals returns the problems of single tools, prompts and commands, for a list that shows each plugin's own error elsewhere.
func (c *Catalog) Refusals() []error {
	return slices.DeleteFunc(slices.Clone(c.Problems), func(err error) bool {
		return slices.ContainsFunc(c.Plugins, func(plugin *Plugin) bool { return errors.Is(err, plugin.Err) })
	})
}

// ToolsOf returns the tools of one plugin.
func (c *Catalog) ToolsOf(plugin *Plugin) []*Tool {
	return slices.DeleteFunc(slices.Clone(c.Tools), func(t *Tool) bool { return t.Plugin != plugin })
}

// Instructions returns the plugins' lines for the MCP server's instructions.
func (c *Catalog) Instructions() string {
	var lines []string
	for _, plugin := range c.Plugins {
		if text := strings.TrimSpace(plugin.Manifest.GetInstructions()); text != "" {
			lines = append(lines, text)
		}
	}
	return strings.Join(lines, "\n")
}

// Generated returns what the enabled plugins say that they write in a project, sorted.
func (c *Catalog) Generated() []string {
	var paths []string
	for _, plugin := range c.Plugins {
		paths = append(paths, plugin.Manifest.GetWrites()...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Usable returns why the plugin cannot be called, or nil.
func (p *Plugin) Usable() error {
	switch {
	case p.Config.OffInProject:
		return fmt.Errorf("the plugin %s is switched off by this project's .claude/plugdeck.yaml", p.Name)
	case !p.Config.On():
		return fmt.Errorf("the plugin %s is switched off: run plugdeck plugin enable %[1]s", p.Name)
	}
	return p.Err
}

// State says in a word how the plugin is.
func (p *Plugin) State() string {
	switch {
	case !p.Config.On():
		return "off"
	case errors.Is(p.Err, supervisor.ErrStarting):
		return "starting"
	case p.Err != nil:
		return "failed"
	}
	return "on"
}

// ByGroup returns the plugins in the order in which people are shown them.
func (c *Catalog) ByGroup() []*Plugin {
	return slices.SortedStableFunc(slices.Values(c.Plugins),
		func(a, b *Plugin) int { return a.Manifest.GroupPlace() - b.Manifest.GroupPlace() })
}
