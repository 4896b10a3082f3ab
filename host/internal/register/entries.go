package register

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"plugdeck/host/internal/catalog"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/edit"
)

const (
	serverKey = "plugdeck"
	// hookTimeout, in seconds, is above any hook_timeout, so that our own deadline comes first.
	hookTimeout = 30
)

func ourExecutable(path string) bool { return strings.HasPrefix(filepath.Base(path), "plugdeck") }

func ourServer(server claude.Server) bool {
	return ourExecutable(server.Command) && slices.Contains(server.Args, "serve")
}

// setServer keeps the other keys of an entry that is there, such as the user's env.
func setServer(document []byte, servers claude.Servers, l launch) ([]byte, error) {
	want := claude.Server{Type: "stdio", Command: l.executable, Args: append([]string{"serve"}, l.flags...)}
	var have claude.Server
	found, err := edit.GetJSON(document, &have, servers.At(serverKey)...)
	switch {
	case err != nil:
		return nil, err
	case !found:
		return edit.SetJSON(document, want, servers.At(serverKey)...)
	case !ourServer(have):
		return nil, fmt.Errorf("it has a server named %s that plugdeck register did not write: remove that first", serverKey)
	}
	if have.Command != want.Command {
		if document, err = edit.SetJSON(document, want.Command, servers.At(serverKey, "command")...); err != nil {
			return nil, err
		}
	}
	if slices.Equal(have.Args, want.Args) {
		return document, nil
	}
	return edit.SetJSON(document, want.Args, servers.At(serverKey, "args")...)
}

func removeServer(document []byte, servers claude.Servers) ([]byte, error) {
	var have claude.Server
	if _, err := edit.GetJSON(document, &have, servers.At(serverKey)...); err != nil || !ourServer(have) {
		return document, err
	}
	return edit.DeleteJSON(document, servers.At(serverKey)...)
}

// wantedHooks returns one hook for each event, so that the client starts one process for it.
func wantedHooks(c *catalog.Catalog, l launch, scope claude.Scope) []claude.Hook {
	matchers := map[string][]string{}
	for _, plugin := range c.Plugins {
		for _, hook := range plugin.Manifest.GetHooks() {
			matchers[hook.GetEvent()] = append(matchers[hook.GetEvent()], hook.GetMatcher())
		}
	}
	// A command line works in every version of the client; a list of arguments does not.
	command := shellescape.QuoteCommand(slices.Concat([]string{l.executable, "hook"}, l.flags, []string{"--scope", string(scope)}))
	var hooks []claude.Hook
	for _, event := range slices.Sorted(maps.Keys(matchers)) {
		hooks = append(hooks, claude.Hook{Event: event, Matcher: union(matchers[event]), Type: "command", Command: command, Timeout: hookTimeout})
	}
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

// ourHook knows the command that wantedHooks writes, wherever the executable was then.
func ourHook(hook claude.Hook) bool {
	const word = `(?:[\w@%+=:,./-]+|(?:'[^']*'|"'")+)`
	match := regexp.MustCompile(`^(` + word + `) hook(?: --config ` + word + `)? --scope (?:local|project|user)$`).FindStringSubmatch(hook.Command)
	return match != nil && ourExecutable(match[1])
}

// setHooks leaves exactly the wanted hooks of ours. One that is right stays where it is.
func setHooks(document []byte, wanted []claude.Hook) ([]byte, error) {
	have, err := claude.Hooks(document)
	if err != nil {
		return nil, err
	}
	missing := slices.Clone(wanted)
	for _, hook := range slices.Backward(have) { // a removal moves only the later ones
		if !ourHook(hook) {
			continue
		}
		i := slices.IndexFunc(missing, func(want claude.Hook) bool {
			return want.Event == hook.Event && want.Matcher == hook.Matcher && want.Command == hook.Command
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
