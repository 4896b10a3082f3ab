// Package marketplace writes what makes plugdeck a plugin of Claude Code. The
// executables are put in the plugin's libexec/OS_ARCH by whoever builds a release.
package marketplace

import (
	_ "embed" // for the launcher
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/kernel"
	"plugdeck/host/internal/register"
)

//go:embed launcher.sh
var launcher []byte

const (
	description = "Undo what Claude Code did, keep CLAUDE.md true, search docs offline, ask other models and install MCP servers"
	// bin is the plugin's folder of launchers, as the client expands it.
	bin = "${CLAUDE_PLUGIN_ROOT}/bin/"
	// printPrompt names the plugin's own launcher, since another plugdeck on the PATH would come first.
	printPrompt = `"` + bin + `plugdeck" prompt`
	// dashboardPrompt is the one slash command that is the host's own.
	dashboardPrompt = "Run `plugdeck dashboard` with Bash, in the background, since it serves until it is stopped. " +
		"It opens my browser. Give me the address that it prints first, and do nothing else."
)

// Events are those that the plugin listens for, with every tool. A plugin of plugdeck that is added later
// needs no change to them. Left out are the events for which the mere presence of a hook changes what the client does.
func Events() []string {
	return []string{
		"SessionStart", "SessionEnd", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure",
		"Notification", "SubagentStart", "SubagentStop", "Stop", "PreCompact",
	}
}

type person struct {
	Name string `json:"name"`
}

type pluginManifest struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	Author      person `json:"author"`
	License     string `json:"license"`
	// Source is set in the marketplace's list.
	Source string `json:"source,omitempty"`
}

type marketManifest struct {
	Name        string           `json:"name"`
	Description string           `json:"description"`
	Owner       person           `json:"owner"`
	Plugins     []pluginManifest `json:"plugins"`
}

type command struct {
	Type    string   `json:"type"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Timeout int      `json:"timeout,omitempty"`
}

type hookGroup struct {
	Hooks []command `json:"hooks"`
}

type hooksFile struct {
	Hooks map[string][]hookGroup `json:"hooks"`
}

type serversFile struct {
	Servers map[string]command `json:"mcpServers"`
}

// Write puts a marketplace with the one plugin in dir. Its slash commands are the catalog's prompts.
func Write(c *catalog.Catalog, dir string) error {
	const name = register.PluginName
	plugin := pluginManifest{Name: name, Version: kernel.Version, Description: description, Author: person{name}, License: "MIT"}
	listed := plugin
	listed.Source = "./" + name
	hooks, err := hooksOf(c)
	if err != nil {
		return err
	}
	server := command{Type: "stdio", Command: bin + "plugdeck", Args: []string{"serve"}}
	files := map[string][]byte{
		".claude-plugin/marketplace.json":    encode(marketManifest{name, description, person{name}, []pluginManifest{listed}}),
		name + "/.claude-plugin/plugin.json": encode(plugin),
		name + "/.mcp.json":                  encode(serversFile{map[string]command{name: server}}),
		name + "/hooks/hooks.json":           encode(hooks),
		name + "/commands/dashboard.md":      slashCommand("Open plugdeck's dashboard in a browser", "", dashboardPrompt),
		name + "/bin/plugdeck":               launcher,
		name + "/bin/plugdeck-hook":          launcher,
	}
	for _, prompt := range c.Prompts {
		files[name+"/commands/"+prompt.Name+".md"] = promptFile(prompt)
	}
	for file, content := range files {
		path, mode := filepath.Join(dir, file), os.FileMode(0o644)
		if filepath.Base(filepath.Dir(path)) == "bin" {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, mode); err != nil {
			return err
		}
	}
	return nil
}

func encode(manifest any) []byte {
	encoded, _ := json.MarshalIndent(manifest, "", "  ") // They hold only text and numbers.
	return append(encoded, '\n')
}

// hooksOf fails if a plugin of the release would not get one of its events.
func hooksOf(c *catalog.Catalog) (hooksFile, error) {
	hook := command{
		Type: "command", Command: bin + "plugdeck-hook", Args: []string{"--scope", register.PluginScope}, Timeout: register.HookTimeout,
	}
	file := hooksFile{Hooks: map[string][]hookGroup{}}
	for _, event := range Events() {
		file.Hooks[event] = []hookGroup{{Hooks: []command{hook}}}
	}
	for _, plugin := range c.Plugins {
		if plugin.Err != nil {
			return file, plugin.Err
		}
		for _, wanted := range plugin.Manifest.GetHooks() {
			if !slices.Contains(Events(), wanted.GetEvent()) {
				return file, fmt.Errorf("%s wants the event %s, which the plugin does not listen for", plugin.Name, wanted.GetEvent())
			}
		}
	}
	return file, nil
}

// promptFile has the client ask for a prompt's text when it is used, since that may depend on the project.
// The client adds whatever the user types after the command.
func promptFile(prompt *catalog.Prompt) []byte {
	hint := ""
	if arguments := prompt.Declared.GetArguments(); len(arguments) > 0 {
		hint = "[" + arguments[0].GetName() + "]"
	}
	return slashCommand(prompt.Declared.GetDescription(), hint, "!`"+printPrompt+" "+prompt.Name+"`")
}

// slashCommand is only for people to invoke, so it costs the model no context.
func slashCommand(description, hint, text string) []byte {
	const frontMatter = "---\ndescription: %q\nargument-hint: %q\nallowed-tools: %q\ndisable-model-invocation: true\n---\n"
	return fmt.Appendf(nil, frontMatter+"\n%s\n", description, hint, "Bash("+printPrompt+":*)", text)
}
