package register

import (
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/kernel"
	"plugdeck/sdk/bom"
	"plugdeck/sdk/claude"
)

// PluginName is what plugdeck is called as a plugin of Claude Code, and PluginScope is the scope that the hooks of that name.
const (
	PluginName  = "plugdeck"
	PluginScope = "plugin"
)

// AsPlugin returns the name, as PLUGIN@MARKETPLACE, under which Claude Code has plugdeck installed and enabled for a project, or "".
func AsPlugin(root string) string {
	read := func(file claude.File, key string) map[string]gjson.Result {
		document, _ := file.Read() // The client passes over a file that cannot be read.
		return gjson.GetBytes(bom.Decode(document), key).Map()
	}
	for name := range read(claude.File{Path: filepath.Join(claude.Dir(), "plugins", "installed_plugins.json")}, "plugins") {
		if !strings.HasPrefix(name, PluginName+"@") {
			continue
		}
		// The strongest settings that name it decide.
		for _, scope := range claude.Scopes() {
			if enabled := read(claude.Settings(scope, root), "enabledPlugins")[name]; enabled.Bool() {
				return name
			} else if enabled.Exists() {
				break
			}
		}
	}
	return ""
}

// ServedByPlugin reports whether Claude Code's plugin already gives this user what registering here would.
// The project scope is for teammates too, who may not have it.
func (p Place) ServedByPlugin() bool {
	return p.Scope != claude.Project && AsPlugin(p.Kernel.Project) != ""
}

// Hooked reports whether Claude Code is told to run plugdeck's hooks in the kernel's project, in any way.
func Hooked(k *kernel.Kernel) bool {
	if match, _ := Lookup(k.Dir); match != nil && sharedHooksExist() || AsPlugin(k.Project) != "" {
		return true
	}
	for _, scope := range claude.Scopes() {
		if (Place{Kernel: k, Scope: scope}).hasOwnHooks() {
			return true
		}
	}
	return false
}

func sharedHooksExist() bool {
	document, _ := userSettings().Read() // The client runs no hook from a file that cannot be read.
	hooks, _ := ourHooks(document, SharedScope)
	return len(hooks) > 0
}
