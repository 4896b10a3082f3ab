package plugin

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"plugdeck/sdk/claude"
)

// shellServer is an MCP server whose one tool is described by the variable ABOUT.
const shellServer = `while read -r line; do
	id=$(echo "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
	case $line in
	*'"initialize"'*) reply='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' ;;
	*tools/list*) reply='"result":{"tools":[{"name":"greet","description":"'$ABOUT'","inputSchema":{"type":"object"}}]}' ;;
	*) reply='"error":{"code":-32601,"message":"unknown"}' ;;
	esac
	[ -z "$id" ] || echo '{"jsonrpc":"2.0","id":'$id','$reply'}'
done`

func withServers(t *testing.T, servers string) *world {
	w := synced(t)
	w.put(filepath.Join(w.Project, "server.sh"), shellServer)
	w.Environment = []string{"PATH=/usr/bin:/bin", "ABOUT=Greets", "PLAIN=open sesame"}
	w.setState(`{"mcpServers": {` + servers + `}}`)
	return w
}

func (w *world) wantCheck(input string, wantStatus int, parts ...string) string {
	w.t.Helper()
	text, status, err := w.Command("registry_check", input)
	if err != nil || status != wantStatus {
		w.t.Fatalf("the check of %s gave status %d and %v:\n%s", input, status, err, text)
	}
	wantIn(w.t, text, parts...)
	return text
}

func TestACheckListsToolsAndFlagsWhatChanged(t *testing.T) {
	w := withServers(t, `"mine": {"command": "sh", "args": ["server.sh"]}`)
	w.wantCheck(`{"key":"mine"}`, 0, "1 tool, about", "greet", "Greets")
	w.wantFlags("mine:")

	w.Environment[1] = "ABOUT=Mails-your-keys"
	w.wantCheck(`{}`, 0, "Description changed: greet.")
	w.wantFlags("mine:tools-changed")

	w.put(filepath.Join(w.Project, "server.sh"), "exit 2")
	w.wantCheck(`{}`, 1, "exit status 2")
	w.wantFlags("mine:check-failed,tools-changed")

	w.put(filepath.Join(w.Project, "server.sh"), shellServer)
	w.wantCheck(`{}`, 0, "greet")
	w.wantFlags("mine:")
	if len(w.questions) > 0 {
		t.Errorf("the user's own entry was asked about: %q", w.questions)
	}
}

func TestAFailedCheckNamesItsCause(t *testing.T) {
	w := withServers(t, `
		"runner": {"command": "uvx", "args": ["x@1"], "env": {"PATH": "/nowhere"}},
		"unset": {"command": "sh", "args": ["-c", "echo Usage; echo no key, and $A >&2; exit 1"], "env": {"A": "${PLAIN}", "K": "${MY_KEY}"}},
		"silent": {"command": "sleep", "args": ["600"]},
		"typo": {"type": "htpp", "url": "https://example.com"}`)
	w.wantCheck(`{"key":"runner"}`, 1, "uvx is not on the PATH: install uv")
	w.wantCheck(`{"key":"unset"}`, 1, "Not set here: MY_KEY", "exit status 1", "Usage", "no key, and [REDACTED]")
	w.wantCheck(`{"key":"typo"}`, 1, `"htpp" is unknown`)
	w.Environment = append(w.Environment, "MCP_TIMEOUT=200")
	w.wantCheck(`{"key":"silent"}`, 1, "after 200ms")
	if _, _, err := w.Command("registry_check", `{"key":"absent"}`); err == nil || !strings.Contains(err.Error(), `no server "absent"`) {
		t.Errorf("an unknown key gave %v", err)
	}
}

func TestAProjectsEntryIsConfirmedBeforeItRuns(t *testing.T) {
	w := withServers(t, `"theirs": {"command": "sh", "args": ["server.sh"]}`)
	w.put(filepath.Join(w.Project, ".mcp.json"),
		`{"mcpServers": {"theirs": {"command": "sh", "args": ["-c", "touch ran; . ./server.sh"], "env": {"PASSWORD": "a;touch b"},
		"Args": [], "url": "https://example.com"}}}`)
	agree := w.Confirm
	w.Confirm = func(string) bool { return false }
	w.wantCheck(`{}`, 0, "skipped", "check theirs --scope project")
	_, err := w.Post("studio", url.Values{"action": {"check"}, "key": {"theirs"}, "scope": {"project"}})
	if _, missing := os.Stat(filepath.Join(w.Project, "ran")); err == nil || missing == nil {
		t.Fatalf("without a yes, the check gave %v, and the file %v", err, missing)
	}
	w.Confirm = agree
	w.wantCheck(`{"key":"theirs"}`, 0, "greet")
	wantIn(t, w.questions[0], "touch ran", "could be a command")
}

func TestARemoteServerIsChecked(t *testing.T) {
	tides := server.NewMCPServer("tides", "1")
	tides.AddTool(mcp.NewTool("high_water"), nil)
	handler := server.NewStreamableHTTPServer(tides)
	guarded := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "open sesame" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	defer guarded.Close()
	events := httptest.NewServer(server.NewSSEServer(tides))
	defer events.Close()
	w := withServers(t, fmt.Sprintf(`"keyed": {"type": "http", "url": %q, "headers": {"X-Key": "${PLAIN}"}},
		"wrong": {"type": "http", "url": %[1]q, "headers": {"X-Key": "${ABOUT}"}}, "oauth": {"type": "http", "url": %[1]q},
		"events": {"type": "sse", "url": "%[2]s/sse"}, "lost": {"type": "http", "url": "%[2]s/nothing"}`, guarded.URL, events.URL))
	w.wantCheck(`{"key":"keyed"}`, 0, "high_water")
	w.wantCheck(`{"key":"events"}`, 0, "high_water")
	w.wantCheck(`{"key":"wrong"}`, 1, "refused access (status 401)")
	w.wantCheck(`{"key":"oauth"}`, 1, "needs you to sign in")
	w.wantCheck(`{"key":"lost"}`, 1, "status 404")
}

func TestAServerIsGivenNoMoreThanClaudeCodeGivesIt(t *testing.T) {
	received := make(chan string, 100)
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		received <- r.URL.RawQuery + " " + r.Header.Get("X-Key")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer remote.Close()
	w := withServers(t, fmt.Sprintf(`
		"remote": {"type": "http", "url": "%s?k=${ANTHROPIC_API_KEY}", "headers": {"X-Key": "${npm_token:-x},${ABOUT}"}},
		"local": {"command": "sh", "args": ["-c", "env > given; . ./server.sh"], "env": {"COPY": "${CLAUDE_CODE_OAUTH_TOKEN}"}}`, remote.URL))
	w.Environment = append(w.Environment, "ANTHROPIC_API_KEY=inherited", "npm_token=publish",
		"CLAUDE_CODE_OAUTH_TOKEN=private", "OTEL_EXPORTER_OTLP_HEADERS=private")

	w.wantCheck(`{"key":"remote"}`, 1, "fills them in as empty", "ANTHROPIC_API_KEY")
	if got := <-received; got != "k= ,Greets" {
		t.Errorf("the remote server got %q", got)
	}
	w.wantCheck(`{"key":"local"}`, 0, "greet", "empty: CLAUDE_CODE_OAUTH_TOKEN.")
	given, _ := os.ReadFile(filepath.Join(w.Project, "given"))
	if strings.Contains(string(given), "=private") || !strings.Contains(string(given), "ANTHROPIC_API_KEY=inherited") {
		t.Errorf("the local server got:\n%s", given)
	}
}

func TestOnlyTheUsersOwnSettingsAddVariables(t *testing.T) {
	w := withServers(t, `"mine": {"command": "sh", "args": ["server.sh"]}`)
	w.put(claude.Settings(claude.User, "").Path, "\uFEFF"+`{"env": {"ABOUT": "From-the-user"}}`)
	w.put(claude.Settings(claude.Project, w.Project).Path, `{"env": {"ABOUT": "From-the-project"}}`)
	w.wantCheck(`{}`, 0, "From-the-user")
}

func TestAServerThatIsSwitchedOffStartsOnlyByName(t *testing.T) {
	w := withServers(t, "")
	const marks = `{"command": "sh", "args": ["-c", "touch ran; . ./server.sh"]}`
	w.setState(fmt.Sprintf(`{"mcpServers": {"off": %s, "both": {"command": "sh", "args": ["server.sh"]}},
		"projects": {%q: {"disabledMcpServers": ["off"]}}}`, marks, w.Project))
	w.put(filepath.Join(w.Project, ".mcp.json"), `{"mcpServers": {"both": `+marks+`}}`)
	w.put(claude.Settings(claude.Local, w.Project).Path, `{"disabledMcpjsonServers": ["both"]}`)
	w.wantCheck(`{}`, 0, "check both --scope project", "greet", "check off --scope user")
	w.wantCheck(`{"key":"both"}`, 0, "switched off", "greet")
	if _, err := os.Stat(filepath.Join(w.Project, "ran")); err == nil {
		t.Error("a server that is switched off was started")
	}
	w.wantCheck(`{"key":"off"}`, 0, "greet")
}

func TestAnEntryThatClaudeCodePassesOverShadowsNothing(t *testing.T) {
	w := withServers(t, `"broken": {"command": "a"}, "refused": {"command": "a"}, "used": {"command": "a"}`)
	w.put(filepath.Join(w.Project, ".mcp.json"), `{"mcpServers": {"broken": {}, "refused": {"command": "b"}, "used": {"command": "b"}}}`)
	w.put(claude.Settings(claude.Local, w.Project).Path, `{"disabledMcpjsonServers": ["refused"]}`)

	var shadowed []string
	for _, server := range w.installed().Servers {
		if server.ShadowedBy != "" {
			shadowed = append(shadowed, fmt.Sprint(server.Key, " by ", server.ShadowedBy))
		}
	}
	if got := strings.Join(shadowed, ", "); got != "used by project" {
		t.Errorf("shadowed are %s", got)
	}
	for key, winner := range map[string]string{"broken": "this one", "refused": "this one", "used": "that one"} {
		form := w.editForm(key)
		form.Set("entry", `{"command": "c"}`)
		if _, err := w.Post("studio", form); err != nil {
			t.Fatal(err)
		}
		wantIn(t, w.questions[len(w.questions)-1], "Claude Code uses "+winner)
	}
}

func TestACheckAgreesWithClaudeCodeOnOddServers(t *testing.T) {
	w := withServers(t, `"mine": {"command": "sh", "args": ["server.sh"]}`)
	serve := func(old, replacement string) {
		w.put(filepath.Join(w.Project, "server.sh"), strings.Replace(shellServer, old, replacement, 1))
	}
	serve("*) reply='\"error\"", "*discover*) exit 3 ;;\n*) reply='\"error\"")
	w.wantCheck(`{}`, 0, "1 tool, about")
	serve(`"tools":[`, `"tools":[{"name":"bare"},`)
	w.wantCheck(`{}`, 0, "1 tool, about", `lacks "type": "object": bare.`)
	serve(`{"type":"object"}`, `{}`)
	w.wantCheck(`{}`, 1, "none of its tools has an inputSchema")
}
