package catalog

import (
	"fmt"
	"slices"

	"plugdeck/host/internal/config"
	"plugdeck/proto"
)

// Prompt is a slash command as clients see it.
type Prompt struct {
	// Name has the plugin's prefix.
	Name     string
	Plugin   *Plugin
	Declared *proto.Prompt
}

func (c *Catalog) addPrompts(plugin *Plugin) {
	for _, declared := range plugin.Manifest.GetPrompts() {
		name := plugin.Config.Prefix + declared.GetName()
		if err := c.PromptClash(plugin.Name, name); err != nil {
			c.Problems = append(c.Problems, err)
		} else {
			c.Prompts = append(c.Prompts, &Prompt{Name: name, Plugin: plugin, Declared: declared})
		}
	}
}

// Prompt finds a prompt by the name that clients use, or returns nil.
func (c *Catalog) Prompt(name string) *Prompt {
	if i := slices.IndexFunc(c.Prompts, func(p *Prompt) bool { return p.Name == name }); i >= 0 {
		return c.Prompts[i]
	}
	return nil
}

// PromptClash says why the plugin cannot have a prompt of this name, if it cannot.
func (c *Catalog) PromptClash(plugin, name string) error {
	if other := c.Prompt(name); other != nil && other.Plugin.Name != plugin {
		return fmt.Errorf("the plugins %s and %s both have a prompt named %s: set %s to tell them apart",
			other.Plugin.Name, plugin, name, config.Key(plugin, "prefix"))
	}
	return nil
}
