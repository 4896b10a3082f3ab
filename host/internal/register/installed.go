package register

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/kernel"
	"plugdeck/internal/bom"
	"plugdeck/sdk/claude"
)

// PluginName is what plugdeck is called as a plugin of Claude Code, and PluginScope is the --scope that its hooks pass.
const (
	PluginName  = "plugdeck"
	PluginScope = "plugin"
)

// Installed is plugdeck as a plugin of Claude Code, for one project. The zero value means that it is not installed.
type Installed struct {
	// Name is PLUGIN@MARKETPLACE.
	Name string
	// Scope is that of the settings which enable it, or is empty if it is not enabled.
	Scope claude.Scope
	// DisabledIn is the scope of the settings that switch it off, if any do.
	DisabledIn claude.Scope
	// Missing is the marketplace's folder, or its executables for this platform, if they are not there. Nothing runs then.
	Missing string
}

// Works reports whether the client loads it.
func (i Installed) Works() bool { return i.Scope != "" && i.Missing == "" }

// AsPlugin returns how Claude Code has plugdeck as a plugin in a project.
func AsPlugin(root string) (installed Installed) {
	read := func(file claude.File) gjson.Result {
		document, _ := file.Read() // The client passes over a file that cannot be read.
		return gjson.ParseBytes(bom.Decode(document))
	}
	own := func(name string) claude.File { return claude.File{Path: filepath.Join(claude.Dir(), "plugins", name)} }
	for name := range read(own("installed_plugins.json")).Get("plugins").Map() {
		market, isOurs := strings.CutPrefix(name, PluginName+"@")
		if !isOurs || installed.Works() {
			continue
		}
		installed = Installed{Name: name}
		folder := read(own("known_marketplaces.json")).Map()[market].Get("installLocation").Str
		if folder != "" {
			installed.Missing = missingPart(folder)
		}
		// The strongest settings that name it decide.
		for _, scope := range claude.Scopes() {
			if enabled := read(claude.Settings(scope, root)).Get("enabledPlugins").Map()[name]; enabled.Exists() {
				if enabled.Bool() {
					installed.Scope = scope
				} else {
					installed.DisabledIn = scope
				}
				break
			}
		}
	}
	return installed
}

// missingPart returns what a marketplace lacks to run on this machine, or "". Another marketplace may keep the plugin elsewhere.
func missingPart(marketplace string) string {
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	platforms := filepath.Join(marketplace, PluginName, "libexec")
	switch own := filepath.Join(platforms, runtime.GOOS+"_"+runtime.GOARCH); {
	case !exists(marketplace):
		return marketplace
	case exists(platforms) && !exists(own):
		return own
	default:
		return ""
	}
}

// ServedByPlugin reports whether Claude Code's plugin already gives this user what registering here would.
// The project scope is for teammates too, who may not have it.
func (p Place) ServedByPlugin() bool {
	return p.Scope != claude.Project && AsPlugin(p.Kernel.Project).Works()
}

// Hooked reports whether Claude Code is told to run plugdeck's hooks in the kernel's project, in any way.
func Hooked(k *kernel.Kernel) bool {
	return Place{Kernel: k}.HookedOtherwise()
}

// HookedOtherwise is [Hooked] without this place's own hooks.
func (p Place) HookedOtherwise() bool {
	match, _ := Lookup(p.Kernel.Dir)
	usesSharedHooks := p.Scope != claude.Local && match != nil && len(hooksIn(userSettings(), SharedScope)) > 0
	if usesSharedHooks || AsPlugin(p.Kernel.Project).Works() {
		return true
	}
	return slices.ContainsFunc(claude.Scopes(), func(scope claude.Scope) bool {
		return scope != p.Scope && Place{Kernel: p.Kernel, Scope: scope}.hasOwnHooks()
	})
}
