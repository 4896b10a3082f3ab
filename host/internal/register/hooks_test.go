package register

import (
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"testing"

	"plugdeck/sdk/claude"
)

func isOurs(t *testing.T, command claude.Hook) bool {
	t.Helper()
	command.Event, command.Type = "Stop", "command"
	document, _ := claude.AddHook(nil, command)
	hooks, err := ourHooks(document, claude.User)
	if err != nil {
		t.Fatal(err)
	}
	return len(hooks) == 1
}

func TestOurHookIsKnownWhereverItWasInstalled(t *testing.T) {
	paths := []string{"plugdeck", "/opt/plugdeck", "/my apps/é/plugdeck", "/it's $(x)/plugdeck-0.1"}
	for _, folder := range []string{t.TempDir(), t.TempDir() + "/my apps"} { // These two have the small client.
		if err := errors.Join(os.MkdirAll(folder, 0o755), os.WriteFile(folder+"/plugdeck-hook", nil, 0o755)); err != nil {
			t.Fatal(err)
		}
		paths = append(paths, folder+"/plugdeck")
	}
	for _, path := range paths {
		for _, config := range []string{"", "/a b/it's.yaml"} {
			if command := (launch{path, config}).hookCommand(claude.User); !isOurs(t, command) {
				t.Errorf("not known: %v", command)
			}
		}
	}
	for _, command := range []string{
		"plugdeck hook", "other hook --scope user", "log && plugdeck hook --scope user", "plugdeck hook --scope user | tee log",
		"/plugdeck/other hook --scope user", "plugdeck hook --scope registered", "plugdeck --scope user",
	} {
		if isOurs(t, claude.Hook{Command: command}) {
			t.Errorf("taken for ours: %s", command)
		}
	}
}

func TestWideningLosesNoToolAndSettles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{"Bash", "Write|Edit", "Edit", "Monitor", "mcp__(a|b)", "[BM].*", ""}
	pick := func() matchers {
		return matchers{"PreToolUse": union([]string{parts[random.IntN(len(parts))], parts[random.IntN(len(parts)-1)]})}
	}
	passes := func(m matchers, tool string) bool {
		return m["PreToolUse"] == "" || regexp.MustCompile("^(?:"+m["PreToolUse"]+")$").MatchString(tool)
	}
	for range 300 {
		old, more := pick(), pick()
		wide := old.widened(more)
		if !maps.Equal(wide, wide.widened(more)) {
			t.Fatalf("%q and %q give %q, and then %q", old, more, wide, wide.widened(more))
		}
		for _, tool := range []string{"Bash", "Write", "Edit", "Monitor", "mcp__a", "Read"} {
			if passes(wide, tool) != (passes(old, tool) || passes(more, tool)) {
				t.Fatalf("%q and %q give %q, which is wrong for %s", old, more, wide, tool)
			}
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
