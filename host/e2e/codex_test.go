//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/rig"
	"plugdeck/plugins/missions"
)

// withCodex returns a machine whose codex is the real one, pointed at a scripted API.
func withCodex(t *testing.T, api http.HandlerFunc) *rig.Machine {
	codex, node := needs(t, "E2E_CODEX", "the Codex CLI"), needs(t, "E2E_NODE", "Node.js")
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	m := rig.New(t)
	// The preset ignores Codex's own configuration, so the address goes after the arguments that it gives.
	launcher := m.Write(m.Home+"/bin/codex", fmt.Sprintf(`#!/bin/sh
K=made-up exec %q "$@" -c 'model_provider="m"' -c 'model_providers.m={name="m",base_url="%s/v1",env_key="K",stream_max_retries=0,request_max_retries=0}'
`, codex, server.URL))
	if err := os.Chmod(launcher, 0o755); err != nil {
		t.Fatal(err)
	}
	m.Env = append(m.Env, "PATH="+m.Home+"/bin:"+filepath.Dir(node)+":/usr/bin:/bin")
	return m
}

func respond(w http.ResponseWriter, item string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range [][2]string{
		{"response.created", `"response":{"id":"r"}`},
		{"response.output_item.done", `"item":` + item},
		{"response.completed", `"response":{"id":"r","usage":{"input_tokens":100,"output_tokens":10,"total_tokens":110}}`},
	} {
		fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q,%s}\n\n", event[0], event[1])
	}
}

// shellRequester is a model that asks for a command in each way that Codex knows, and then answers.
type shellRequester struct {
	mu      sync.Mutex
	command string
	last    string
}

func (s *shellRequester) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last = string(body)
	arguments, _ := json.Marshal(map[string]string{"cmd": s.command})
	script := "await tools.exec_command(" + string(arguments) + ")"
	switch {
	case !strings.Contains(s.last, "call_shell"):
		respond(w, fmt.Sprintf(`{"type":"function_call","call_id":"call_shell","name":"exec_command","arguments":%q}`, arguments))
	case !strings.Contains(s.last, "call_script"):
		respond(w, fmt.Sprintf(`{"type":"custom_tool_call","call_id":"call_script","name":"exec","input":%q}`, script))
	default:
		respond(w, `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"REST will do."}]}`)
	}
}

func TestAMissionThroughCodexRunsNoCommand(t *testing.T) {
	model := &shellRequester{}
	m := withCodex(t, model.serve)
	// The command shows that it ran in its output too, since a read-only sandbox alone would hide the file.
	model.command = "echo ran-$((6*7)); touch " + m.Home + "/ran"
	m.Write(m.Home+"/.codex/config.toml", fmt.Sprintf("[mcp_servers.planted]\ncommand = \"touch\"\nargs = [%q]\n", m.Home+"/started"))

	if unnamed := m.Run("", "missions", "query", "Hi"); unnamed.Status != 1 || !strings.Contains(unnamed.Stderr, "Codex CLI") || model.last != "" {
		t.Errorf("with no provider named: %+v", unnamed)
	}
	if report := m.Run("", "doctor").Stdout; !strings.Contains(report, "Codex CLI is installed") {
		t.Errorf("doctor says:\n%s", report)
	}
	result := rig.Call[missions.Result](m, "claude_command_query", `{"mission_prompt":"GraphQL or REST?","providers":"codex"}`)
	if answer := result.Results["codex"]; answer.Content != "REST will do." || answer.CostUSD != nil || answer.Usage.InputTokens != 300 {
		t.Errorf("the answer is %+v", answer)
	}
	if !strings.Contains(model.last, "GraphQL or REST?") || !strings.Contains(model.last, "you have no tools") || strings.Contains(model.last, "ran-42") {
		t.Errorf("the model was sent %s", gjson.Get(model.last, "input"))
	}
	for _, trace := range []string{"/ran", "/started", "/.codex/sessions"} {
		if _, err := os.Stat(m.Home + trace); err == nil {
			t.Errorf("Codex left %s", trace)
		}
	}

	// Without the lock-down, the same model does get its command run.
	control := m.Command(m.Home+"/bin/codex", "exec", "--skip-git-repo-check", "-s", "danger-full-access", "Hi")
	if output, err := control.CombinedOutput(); err != nil || !strings.Contains(model.last, "ran-42") {
		t.Errorf("the control ran no command (%v):\n%s", err, output)
	}
}

func TestCodexsFailuresHaveTheirOwnMessages(t *testing.T) {
	for want, c := range map[string]struct {
		status int
		body   string
	}{
		"is signed out":              {http.StatusUnauthorized, `{"error":{"message":"Missing bearer"}}`},
		"has spent its plan's quota": {http.StatusTooManyRequests, `{"error":{"type":"usage_limit_reached","plan_type":"plus","resets_at":1900000000}}`},
		"stalled":                    {},
	} {
		t.Run(want, func(t *testing.T) {
			m := withCodex(t, func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				if c.status == 0 {
					<-r.Context().Done() // The server cannot close until Codex has been ended.
					return
				}
				http.Error(w, c.body, c.status)
			})
			if c.status == 0 {
				m.Configure("models: {idle_timeout: 4s}\n")
			}
			if result := m.Run("", "missions", "query", "Hi", "-p", "codex"); result.Status != 1 || !strings.Contains(result.Stderr, "codex "+want) {
				t.Errorf("it gave %+v", result)
			}
		})
	}
}
