//go:build e2e

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/rig"
	"plugdeck/sdk/edit"
)

// withGuard registers the guard fixture, with options in YAML's flow style.
func withGuard(t *testing.T, options string) *rig.Machine {
	m := withFixture(t)
	guard := m.Home + "/fixture-guard"
	if err := os.Symlink(rig.Bin(t)+"/fixture", guard); err != nil {
		t.Fatal(err)
	}
	m.Configure("%s\n  guard: {path: %s, options: {%s}}\n", strings.TrimSpace(m.Read(m.ConfigFile())), guard, options)
	m.Must("register")
	return m
}

func TestTheRealClientHeedsADecision(t *testing.T) {
	for answer, reason := range map[string]string{"ask": "it is risky", "deny": "it is forbidden"} {
		t.Run(answer, func(t *testing.T) {
			m := withGuard(t, "answer: "+answer)
			s := runClaude(t, m, "go", calling("Bash", `{"command":"echo ran > ran"}`))
			if m.Read("ran") != "" || !strings.Contains(s.Results[0].Text, reason) {
				t.Errorf("the call gave %+v", s.Results[0])
			}
		})
	}
}

func TestTheRealClientRunsAChangedInputAndKeepsATurnGoing(t *testing.T) {
	m := withGuard(t, "answer: 'run=echo changed > ran', keep_on: true")
	s := runClaude(t, m, "/mcp__plugdeck__greet world", calling("Bash", `{"command":"echo original > ran"}`))
	if got := m.Read("ran"); got != "changed\n" {
		t.Errorf("the command wrote %q", got)
	}
	for _, want := range []string{"Greet world from", "run the tests first"} {
		if !strings.Contains(s.Request, want) {
			t.Errorf("the model was not told %q", want)
		}
	}
}

func TestDoctorFailsJustWhenTheRealClientRunsNoHook(t *testing.T) {
	for _, setting := range []string{
		`{"disableAllHooks":true}`, `{"cleanupPeriodDays":"30"}`, `{"cleanupPeriodDays":0}`, `{"model":null}`, `{"verbose":"yes"}`,
		`{"permissions":{"allow":"Bash"}}`, `{"permissions":{"allow":[3]}}`, `{"statusLine":{"type":"command"}}`,
		`{"enabledPlugins":{"a@b":"yes"}}`, `{"env":{"N":1}}`, `{"theme":7}`, `{"unknownKey":1}`, `{"allowManagedHooksOnly":true}`,
	} {
		t.Run(setting, func(t *testing.T) {
			m := withFixture(t)
			m.Must("register")
			file := m.Home + "/.claude/settings.json"
			for key, value := range gjson.Parse(setting).Map() {
				document, err := edit.SetJSON([]byte(m.Read(file)), value.Value(), key)
				if err != nil {
					t.Fatal(err)
				}
				m.Write(file, string(document))
			}
			doctor := m.Run("", "doctor")
			if ran := strings.Contains(runClaude(t, m, "count me").Request, "heard count me"); ran != (doctor.Status == 0) {
				t.Errorf("the hooks ran: %t, and doctor said:\n%s", ran, doctor.Stdout)
			}
		})
	}
}
