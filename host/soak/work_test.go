//go:build soak && linux

package soak

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/rig"
)

// workshop is a machine with all five plugins set up, and a record of every write that plugdeck acknowledged.
type workshop struct {
	*rig.Machine
	// hooked is the machine as the window that has hooks sees it. They are forwarded only to a host with the same environment.
	hooked *rig.Machine
	serial atomic.Int64

	mu           sync.Mutex
	acknowledged map[string][]string
}

func registry(w http.ResponseWriter, r *http.Request) {
	var rows []string
	for i := range 50 {
		rows = append(rows, fmt.Sprintf(`{"server":{"name":"com.example/weather-%d","description":"Weather reports","version":"1.0.0",
			"remotes":[{"type":"streamable-http","url":"https://example.com/%[1]d"}]},
			"_meta":{"io.modelcontextprotocol.registry/official":{"status":"active","isLatest":true,"updatedAt":"2026-01-01T00:00:00Z"}}}`, i))
	}
	if r.URL.Path != "/v0.1/servers" {
		http.Error(w, `{"error":"a key is needed"}`, http.StatusUnauthorized)
		return
	}
	fmt.Fprintf(w, `{"servers":[%s],"metadata":{"count":%d}}`, strings.Join(rows, ","), len(rows))
}

func newWorkshop(t *testing.T, m *rig.Machine) *workshop {
	// Executables of its own tell its processes from all others.
	bin := filepath.Join(filepath.Dir(m.Tmp), "bin")
	if err := os.CopyFS(bin, os.DirFS(rig.Bin(t))); err != nil {
		t.Fatal(err)
	}
	m.Executable = bin + "/plugdeck"
	servers := httptest.NewServer(http.HandlerFunc(registry))
	t.Cleanup(servers.Close)
	m.Configure("plugins:\n  fixture: {path: fixture}\n  registry-browser:\n    options: {official_url: %q, smithery_url: %[1]q}\n"+
		"models:\n  providers:\n    local: {base_url: %q, model: m}\n", servers.URL, rig.Provider(t, func(string) string { return "An answer of some words." }))
	m.Write("CLAUDE.md", "# Notes\n\nThe code is in `src/main.go`.\n")
	m.Write("src/main.go", "package main\n")
	m.Git("init", "-q")
	m.Git("add", "-A")
	m.Git("commit", "-qm", "First")
	m.Must("setup")
	hooked := *m
	hooked.Env = append(slices.Clone(m.Env), "CLAUDE_PROJECT_DIR="+m.Project)
	return &workshop{Machine: m, hooked: &hooked, acknowledged: map[string][]string{}}
}

// chore is one use of a tool. In input, # stands for a name that no other use has.
type chore struct {
	tool, input string
	// list and field say where an acknowledged write must then be found. A chore that only reads has none.
	list, listInput, field string
}

var chores = []chore{
	{"put", `{"key":"#","value":"#"}`, "scan", `{}`, "@values"},
	{"sidecar_task_create", `{"title":"#","description":"Soon."}`, "sidecar_tasks", `{}`, "tasks.#.title"},
	{"claude_command_query", `{"mission_prompt":"#","providers":"local"}`, "claude_command_missions_list", `{}`, "missions"},
	{tool: "docs_search", input: `{"query":"where is the code"}`},
	{tool: "listFileChanges", input: `{"scope":"project","limit":5}`},
	{tool: "registry_search", input: `{"query":"weather"}`},
	{tool: "sidecar_scan", input: `{}`},
}

const captures = "captures"

func (w *workshop) name() string { return fmt.Sprintf("w%06dx", w.serial.Add(1)) }

func (w *workshop) acknowledge(kind, name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.acknowledged[kind] = append(w.acknowledged[kind], name)
}

func (w *workshop) do(c *rig.Client, job chore) error {
	name := w.name()
	_, err := c.Call(job.tool, strings.ReplaceAll(job.input, "#", name))
	if err == nil {
		w.acknowledge(job.tool, name)
	}
	return err
}

// edit overwrites a new file between the hooks that Claude Code would run, and returns what they complained of.
func (w *workshop) edit() string {
	name := w.name()
	path := w.Path("src/" + name + ".txt")
	if os.WriteFile(path, []byte("before "+name), 0o644) != nil {
		return ""
	}
	quoted, _ := json.Marshal(path)
	fields := fmt.Sprintf(`"tool_name":"Write","tool_use_id":%q,"tool_input":{"file_path":%s,"content":"after"}`, name, quoted)
	before := w.hooked.Forward("PreToolUse", fields)
	written := os.WriteFile(path, []byte("after"), 0o644)
	after := w.hooked.Forward("PostToolUse", fields+`,"tool_response":{}`)
	prompt := w.hooked.Forward("UserPromptSubmit", `"prompt":"`+name+`"`)
	if before.Status+after.Status+prompt.Status != 0 {
		w.T.Errorf("a hook failed: %+v %+v %+v", before, after, prompt)
	}
	const fixtureSays = `{"systemMessage":"saw Write"}` + "\n"
	complaints := before.Stdout + before.Stderr + strings.TrimPrefix(after.Stdout, fixtureSays) + after.Stderr
	// The fixture's hook is not run twice, and says so. Capture's are.
	if !strings.Contains(complaints, "ops-history") && written == nil {
		w.acknowledge(captures, name)
	}
	return complaints
}

// everything returns a field of every page of a list.
func (w *workshop) everything(tool, input, field string) string {
	var all strings.Builder
	for page := input; ; {
		result := gjson.Parse(w.Must("call", tool, page))
		all.WriteString(result.Get(field).Raw)
		if result.Get("next").Str == "" {
			return all.String()
		}
		page = strings.TrimSuffix(`{"cursor":`+result.Get("next").Raw+","+input[1:len(input)-1], ",") + "}"
	}
}

// audit fails the test for every acknowledged write that is gone.
func (w *workshop) audit() {
	for _, job := range chores {
		names := w.acknowledged[job.tool]
		w.T.Logf("%s: %d acknowledged", job.tool, len(names))
		if len(names) == 0 {
			w.T.Errorf("%s never succeeded", job.tool)
		}
		if job.list == "" {
			continue
		}
		stored := w.everything(job.list, job.listInput, job.field)
		for _, name := range names {
			if !strings.Contains(stored, name) {
				w.T.Errorf("%s of %s is lost", job.tool, name)
			}
		}
	}
	edits := w.acknowledged[captures]
	w.T.Logf("edits between hooks: %d acknowledged", len(edits))
	if len(edits) == 0 {
		w.T.Error("no edit was captured")
	}
	c := w.Serve(revision, "{}")
	defer c.Close()
	for _, name := range edits {
		if _, err := c.Call("rollbackOperations", `{"id":"`+name+`","apply":true}`); err != nil || w.Read("src/"+name+".txt") != "before "+name {
			w.T.Errorf("the edit %s cannot be undone: %v", name, err)
		}
	}
	w.Must("doctor")
}
