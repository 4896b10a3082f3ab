package register

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"plugdeck/host/internal/catalog"
	"plugdeck/sdk/claude"
)

// HookTimeout is in seconds. It is above any hook_timeout, so that our own deadline comes first.
const HookTimeout = 30

// matchers holds the client's matcher for each event that is wanted.
type matchers map[string]string

// wantedMatchers joins what the plugins of a catalog want.
func wantedMatchers(c *catalog.Catalog) matchers {
	all := map[string][]string{}
	for _, plugin := range c.Plugins {
		for _, hook := range plugin.Manifest.GetHooks() {
			all[hook.GetEvent()] = append(all[hook.GetEvent()], hook.GetMatcher())
		}
	}
	wanted := matchers{}
	for event, list := range all {
		wanted[event] = union(list)
	}
	return wanted
}

// widened returns matchers that let through all that m and more do. Widening again with more changes nothing.
func (m matchers) widened(more matchers) matchers {
	wide := matchers{}
	maps.Copy(wide, m)
	for event, added := range more {
		old, found := m[event]
		if !found {
			wide[event] = added
		} else if !strings.Contains("|"+old+"|", "|"+added+"|") {
			wide[event] = union([]string{added, old})
		}
	}
	return wide
}

// hooks returns one hook for each event, so that the client starts one process for it.
func (m matchers) hooks(command claude.Hook) []claude.Hook {
	var hooks []claude.Hook
	for _, event := range slices.Sorted(maps.Keys(m)) {
		command.Event = event
		command.Matcher = m[event]
		command.Type = "command"
		command.Timeout = HookTimeout
		hooks = append(hooks, command)
	}
	return hooks
}

// HasUserHooks reports whether plugdeck's hooks are registered for all of the user's projects.
func HasUserHooks() bool { return len(hooksIn(userSettings(), claude.User)) > 0 }

// hooksIn returns our hooks for a scope in a settings file.
func hooksIn(file claude.File, scope claude.Scope) []claude.Hook {
	document, _ := file.Read() // The client runs no hook from a file that cannot be read.
	hooks, _ := ourHooks(document, scope)
	return hooks
}

// union returns a matcher for the client that lets through at least what these
// do. One that JavaScript might refuse would silence every plugin's hook, so it
// opens the event to all tools, and the host does the matching.
func union(matchers []string) string {
	var alternatives []string
	for _, matcher := range matchers {
		parts := []string{matcher}
		switch {
		case matcher == "", strings.Contains(matcher, "(?"), strings.Contains(matcher, "[:"), strings.Contains(matcher, `\`):
			return ""
		case !strings.ContainsAny(matcher, "(["):
			parts = strings.Split(matcher, "|")
		}
		for _, part := range parts {
			if !slices.Contains(alternatives, part) {
				alternatives = append(alternatives, part)
			}
		}
	}
	return strings.Join(alternatives, "|")
}

// ourHooks returns the hooks in a settings document that hookCommand wrote for a scope, wherever the executable was then.
func ourHooks(document []byte, scope claude.Scope) ([]claude.Hook, error) {
	const word = `(?:[\w@%+=:,./-]+|(?:'[^']*'|"'")+)`
	command := regexp.MustCompile(`^(` + word + `)( hook)?(?: --config ` + word + `)? --scope ` + string(scope) + `$`)
	all, err := claude.Hooks(document)
	return slices.DeleteFunc(all, func(hook claude.Hook) bool {
		match := command.FindStringSubmatch(strings.Join(append([]string{hook.Command}, hook.Args...), " "))
		if match == nil || !ourExecutable(match[1]) {
			return true
		}
		runsHookCommand := match[2] != ""
		isSmallClient := strings.HasSuffix(strings.Trim(match[1], "'"), "-hook")
		return !runsHookCommand && !isSmallClient
	}), err
}

// setHooks leaves exactly the wanted hooks of ours for a scope. One that is right stays where it is.
func setHooks(document []byte, scope claude.Scope, wanted []claude.Hook) ([]byte, error) {
	have, err := ourHooks(document, scope)
	if err != nil {
		return nil, err
	}
	missing := slices.Clone(wanted)
	for _, hook := range slices.Backward(have) { // a removal moves only the later ones
		i := slices.IndexFunc(missing, func(want claude.Hook) bool {
			return want.Event == hook.Event && want.Matcher == hook.Matcher && want.Command == hook.Command && slices.Equal(want.Args, hook.Args)
		})
		if i >= 0 {
			missing = slices.Delete(missing, i, i+1)
		} else if document, err = claude.RemoveHook(document, hook); err != nil {
			return nil, err
		}
	}
	for _, hook := range missing {
		if document, err = claude.AddHook(document, hook); err != nil {
			return nil, err
		}
	}
	return document, nil
}

// removeHooks takes out a scope's hooks, and the keys that were made to hold them.
func removeHooks(document []byte, scope claude.Scope, existed int) ([]byte, error) {
	edited, err := setHooks(document, scope, nil)
	return prune(document, edited, err, []string{"hooks"}, existed)
}
