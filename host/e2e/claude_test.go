//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestTheRealClientCallsAPlugin(t *testing.T) {
	m := withFixture(t)
	m.Git("init", "-q")
	m.Must("register")
	m.Must("register", "--scope", "user")

	s := runClaude(t, m, "count me",
		calling("mcp__plugdeck__where", "{}"),
		calling("mcp__plugdeck__echo", `{"text": "x", "times": 0}`),
		calling("mcp__plugdeck__confirm", `{"text": "agreed.txt"}`),
		calling("mcp__plugdeck__scan", "{}"),
	)
	where := gjson.Parse(s.Results[0].Text)
	if where.Get("project").Str != m.Project || where.Get("meta.claudecode/toolUseId").Str != s.Results[0].ID {
		t.Errorf("the plugin was told %s", where)
	}
	if strings.Contains(where.Get("env").Raw, "ANTHROPIC_API_KEY") {
		t.Error("the client's key reached a plugin")
	}
	if invalid := s.Results[1]; !invalid.IsError || !strings.Contains(invalid.Text, "times must be at least 1") {
		t.Errorf("invalid input gave %+v", invalid)
	}
	if unasked := s.Results[2]; !unasked.IsError || !strings.Contains(unasked.Text, "plugdeck fixture confirm agreed.txt") || m.Read("agreed.txt") != "" {
		t.Errorf("with nobody to ask, a confirmation gave %+v", unasked)
	}
	if prompts := gjson.Get(s.Results[3].Text, "prompts").Str; prompts != "1" {
		t.Errorf("hooks in two scopes acted %q times", prompts)
	}
	for _, want := range []string{"heard count me in my projèct", "Use the fixture in tests."} {
		if !strings.Contains(s.Request, want) {
			t.Errorf("the model was not told %q", want)
		}
	}
}
