package register

import (
	"testing"

	"plugdeck/host/internal/catalog"
	"plugdeck/proto"
	"plugdeck/sdk/claude"
)

func TestOurHookIsKnownWhereverItWasInstalled(t *testing.T) {
	c := &catalog.Catalog{Plugins: []*catalog.Plugin{{Manifest: &proto.Manifest{Hooks: []*proto.Hook{{Event: "Stop"}}}}}}
	for _, path := range []string{"plugdeck", "/opt/plugdeck", "/my apps/é/plugdeck", "/it's $(x)/plugdeck-0.1"} {
		for _, flags := range [][]string{nil, {"--config", "/a b/it's.yaml"}} {
			if hook := wantedHooks(c, launch{path, flags}, claude.User)[0]; !ourHook(hook) {
				t.Errorf("not known: %s", hook.Command)
			}
		}
	}
	for _, command := range []string{"plugdeck hook", "other hook --scope user", "log && plugdeck hook --scope user", "plugdeck hook --scope user | tee log", "/plugdeck/other hook --scope user"} {
		if ourHook(claude.Hook{Command: command}) {
			t.Errorf("taken for ours: %s", command)
		}
	}
}

func TestMatchersAreJoined(t *testing.T) {
	for _, goOnly := range []string{"(?i)bash", `\QBash\E`, "[[:upper:]].*"} {
		if got := union([]string{"Edit", goOnly}); got != "" {
			t.Errorf("the client would get %q", got)
		}
	}
	for want, matchers := range map[string][]string{
		"Write|Edit|Bash":   {"Write|Edit", "Edit", "Bash|Write"},
		"":                  {"Bash", ""},
		"mcp__(a|b).*|Bash": {"mcp__(a|b).*", "Bash"},
	} {
		if got := union(matchers); got != want {
			t.Errorf("%q gives %q, want %q", matchers, got, want)
		}
	}
}
