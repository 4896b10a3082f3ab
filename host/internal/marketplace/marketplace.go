// Package marketplace writes what makes plugdeck a plugin of Claude Code. The
// executables are put in the plugin's libexec/OS_ARCH by whoever builds a release.
package marketplace

import (
	_ "embed" // for the launcher
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"plugdeck/internal/rawjson"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/edit"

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

// events are those that the plugin listens for, with every tool. A plugin of plugdeck that is added later
// needs no change to them. Left out are the events for which the mere presence of a hook changes what the client does.
var events = []string{
	"SessionStart", "SessionEnd", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure",
	"Notification", "SubagentStart", "SubagentStop", "Stop", "PreCompact",
}

// Unheard returns the events that one of plugdeck's plugins wants, and that the Claude Code plugin does not listen for.
func Unheard(plugin *catalog.Plugin) (unheard []string) {
	for _, hook := range plugin.Manifest.GetHooks() {
		if !slices.Contains(events, hook.GetEvent()) {
			unheard = append(unheard, hook.GetEvent())
		}
	}
	return unheard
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

type serversFile struct {
	Servers map[string]claude.Server `json:"mcpServers"`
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
	server := claude.Server{Type: "stdio", Command: bin + "plugdeck", Args: []string{"serve"}}
	files := map[string][]byte{
		".claude-plugin/marketplace.json":    rawjson.Encode("  ", marketManifest{name, description, person{name}, []pluginManifest{listed}}),
		name + "/.claude-plugin/plugin.json": rawjson.Encode("  ", plugin),
		name + "/.mcp.json":                  rawjson.Encode("  ", serversFile{map[string]claude.Server{name: server}}),
		name + "/hooks/hooks.json":           hooks,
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
		if err := edit.Write(path, content, mode); err != nil {
			return err
		}
	}
	return nil
}

// hooksOf returns the plugin's hooks.json. It fails if a plugin of the release would not get one of its events.
func hooksOf(c *catalog.Catalog) (document []byte, err error) {
	for _, plugin := range c.Plugins {
		if plugin.Err != nil {
			return nil, plugin.Err
		}
		if unheard := Unheard(plugin); len(unheard) > 0 {
			return nil, fmt.Errorf("%s wants the event %s, which the plugin does not listen for", plugin.Name, unheard[0])
		}
	}
	hook := claude.Hook{
		Type: "command", Command: bin + "plugdeck-hook", Args: []string{"--scope", register.PluginScope}, Timeout: register.HookTimeout,
	}
	for _, hook.Event = range events {
		if document, err = claude.AddHook(document, hook); err != nil {
			return nil, err
		}
	}
	return document, nil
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
