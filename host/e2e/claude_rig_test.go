//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/rig"
)

// needs returns the program that scripts/e2e names in a variable. Without it a
// test is skipped, unless E2E_REQUIRE_ALL is set, as it is in CI.
func needs(t *testing.T, variable, what string) string {
	t.Helper()
	path := os.Getenv(variable)
	if path == "" && os.Getenv("E2E_REQUIRE_ALL") != "" {
		t.Fatalf("%s is not installed", what)
	} else if path == "" {
		t.Skipf("skipped: %s is not installed", what)
	}
	return path
}

// use is one tool call that the scripted model makes.
type use struct {
	Tool  string
	Input any
}

// toolResult is what the client told the model of a call.
type toolResult struct {
	ID, Text string
	IsError  bool
}

// turn chooses the model's next call, from the results so far.
type turn func(earlier []toolResult) use

func calling(tool string, input any) turn {
	return func([]toolResult) use { return use{tool, input} }
}

// session is what the scripted API saw of one run of the client.
type session struct {
	mu sync.Mutex
	// Results has one entry for each turn.
	Results []toolResult
	// Request is the body of the last request, with all the context that the model was given.
	Request string

	turns []turn
	id    string
}

// runClaude runs the real client, headless, against a model on loopback that takes the turns and then stops.
func runClaude(t *testing.T, m *rig.Machine, prompt string, turns ...turn) *session {
	t.Helper()
	return runClaudeWith(t, m, []string{"--allowedTools", "mcp__plugdeck,Bash,Edit,Write,Read"}, prompt, turns...)
}

// runClaudeWith is runClaude with other flags, and no tool allowed but by them or by the settings.
func runClaudeWith(t *testing.T, m *rig.Machine, flags []string, prompt string, turns ...turn) *session {
	t.Helper()
	client := needs(t, "E2E_CLAUDE", "the Claude Code client")
	s := &session{turns: turns}
	api := httptest.NewServer(s)
	defer api.Close()
	s.id = api.URL[strings.LastIndex(api.URL, ":")+1:]
	ctx, cancel := context.WithTimeout(t.Context(), 3*rig.Patience)
	defer cancel()
	command := exec.CommandContext(ctx, client, append([]string{"-p", prompt, "--permission-mode", "default"}, flags...)...)
	command.Dir = m.Project
	command.Env = append([]string{
		"SHELL=/bin/bash", "CLAUDE_CODE_TMPDIR=" + m.Tmp, "ANTHROPIC_API_KEY=made-up", "ANTHROPIC_BASE_URL=" + api.URL,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1",
	}, m.Env...)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("the client: %v\n%s", err, output)
	}
	if len(s.Results) != len(turns) {
		t.Fatalf("the client answered %d of %d calls: %+v", len(s.Results), len(turns), s.Results)
	}
	return s
}

func (s *session) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if r.URL.Path != "/v1/messages" {
		fmt.Fprint(w, `{"input_tokens":1}`)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	block := `{"type":"text","text":""}`
	delta := `{"type":"text_delta","text":"Done."}`
	stop := "end_turn"
	if gjson.GetBytes(body, "tools.#").Int() > 0 { // the client also makes side requests, without tools
		s.Request, s.Results = string(body), resultsIn(body)
		if n := len(s.Results); n < len(s.turns) {
			next := s.turns[n](s.Results)
			input, ok := next.Input.(string)
			if !ok {
				encoded, _ := json.Marshal(next.Input)
				input = string(encoded)
			}
			quoted, _ := json.Marshal(input)
			block = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%s_%d","name":%q,"input":{}}`, s.id, n, next.Tool)
			delta = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%s}`, quoted)
			stop = "tool_use"
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	const usage = `"usage":{"input_tokens":1,"output_tokens":1}`
	for _, event := range [][2]string{
		{"message_start", fmt.Sprintf(`,"message":{"id":"msg_%s_%d","type":"message","role":"assistant","model":%s,"content":[],%s}`, s.id, len(s.Results), gjson.GetBytes(body, "model").Raw, usage)},
		{"content_block_start", `,"index":0,"content_block":` + block},
		{"content_block_delta", `,"index":0,"delta":` + delta},
		{"content_block_stop", `,"index":0`},
		{"message_delta", fmt.Sprintf(`,"delta":{"stop_reason":%q},%s`, stop, usage)},
		{"message_stop", ""},
	} {
		fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", event[0], event[1])
	}
}

func resultsIn(request []byte) []toolResult {
	var results []toolResult
	for _, block := range gjson.GetBytes(request, `messages.#.content|@flatten|#(type=="tool_result")#`).Array() {
		content := block.Get("content")
		if content.IsArray() {
			content = content.Get("0.text")
		}
		results = append(results, toolResult{block.Get("tool_use_id").Str, content.Str, block.Get("is_error").Bool()})
	}
	return results
}
