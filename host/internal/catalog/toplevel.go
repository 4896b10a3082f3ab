package catalog

import (
	"fmt"
	"slices"

	"plugdeck/host/internal/config"
)

// HostCommand reports whether name is one of plugdeck's own commands.
func HostCommand(name string) bool {
	return slices.Contains([]string{
		"call", "completion", "dashboard", "doctor", "help", "hook", "job", "key", "plugin",
		"marketplace", "prompt", "register", "serve", "setup", "tools", "unregister", "usage", "version",
	}, name)
}

// addTopLevel gives a tool its short command. After a clash the tool keeps its long one.
func (c *Catalog) addTopLevel(tool *Tool) {
	declared := tool.Declared.GetCommand().GetTopLevel()
	if declared == "" {
		return
	}
	name := tool.Plugin.Config.Prefix + declared
	if err := c.TopLevelClash(tool.Plugin.Name, name); err != nil {
		c.Problems = append(c.Problems, err)
	} else {
		c.TopLevel[name] = tool
	}
}

// TopLevelClash says why the plugin cannot have the command `plugdeck NAME`, if it cannot.
func (c *Catalog) TopLevelClash(plugin, name string) error {
	_, isPlugin := c.Config.Plugins[name]
	var owner string
	switch other := c.TopLevel[name]; {
	case HostCommand(name):
		owner = "one of plugdeck's own commands"
	case isPlugin || name == plugin:
		owner = "the name of a plugin"
	case other != nil && other.Plugin.Name != plugin:
		owner = "a command of the plugin " + other.Plugin.Name
	default:
		return nil
	}
	return fmt.Errorf("the plugin %s cannot have the top-level command %s, which is %s: set %s to tell them apart",
		plugin, name, owner, config.Key(plugin, "prefix"))
}
