package tests

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/rig"
)

// withStaleGuide has a CLAUDE.md that links to this many missing files.
func withStaleGuide(t *testing.T, stale int) *rig.Machine {
	m := rig.New(t)
	m.Write("src/main.go", "package main\n\nconst defaultPort = 9090\n")
	guide := "The server in `src/main.go` listens on port 8080.\n"
	for i := range stale {
		guide += fmt.Sprintf("See [it](src/gone%d.go).\n", i)
	}
	m.Write("CLAUDE.md", guide)
	return m
}

func wantSidecarTasks(t *testing.T, m *rig.Machine, count int) {
	t.Helper()
	result, titles := gjson.Parse(m.Must("sidecar", "tasks", "--json")), map[string]bool{}
	for _, title := range result.Get("tasks.#.title").Array() {
		titles[title.Str] = true
	}
	if len(titles) != count || int(result.Get("total").Int()) != count || result.Get("problems.#").Int() != 0 {
		t.Errorf("want %d tasks, got %d titles among %s, and the problems %s", count, len(titles), result.Get("total"), result.Get("problems"))
	}
}

func TestSidecarEightHostsAtOnce(t *testing.T) {
	m := withStaleGuide(t, 5)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			made := m.Run("", "sidecar", "task-create", fmt.Sprint("task ", i), "Soon.")
			scanned := m.Run("", "sidecar", "scan", "--check")
			if made.Status != 0 || scanned.Status != 1 || !strings.Contains(scanned.Stdout, "5 findings") {
				t.Errorf("host %d: %+v, %+v", i, made, scanned)
			}
		})
	}
	group.Wait()
	wantSidecarTasks(t, m, 13)
}

func TestSidecarScanSurvivesAKill(t *testing.T) {
	m := withStaleGuide(t, 150)
	command := m.Command(m.Executable, "sidecar", "scan")
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	rig.Await(t, "the first task", func() bool {
		entries, _ := os.ReadDir(m.Path(".claude/.sidecar/tasks"))
		return len(entries) > 0
	})
	_ = command.Process.Kill() // it may have ended
	_ = command.Wait()
	m.Must("sidecar", "scan")
	wantSidecarTasks(t, m, 150)
}

func TestSidecarAsksOnlyItsOwnProvider(t *testing.T) {
	m := withStaleGuide(t, 0)
	secret := "ghp_" + strings.Repeat("a1B2", 9)
	m.Write("CLAUDE.md", m.Read("CLAUDE.md")+"Log in with "+secret+".\n")
	bodies := make(chan string, 10)
	providers := fmt.Sprintf("models: {providers: {local: {base_url: %q, model: small}}}\n", rig.Provider(t, func(body string) string {
		bodies <- body
		return `{"findings": [{"category": "contradiction", "severity": "high", "file": "CLAUDE.md", "quote": "listens on port 8080",
			"evidence_file": "src/main.go", "evidence": "defaultPort = 9090", "message": "The port is 9090."}]}`
	}))
	m.Configure("%s", providers)
	if out := m.Must("sidecar", "scan"); len(bodies) != 0 || !strings.Contains(out, "0 findings") {
		t.Fatalf("with no provider chosen, %d requests were sent:\n%s", len(bodies), out)
	}
	m.Configure("%splugins: {sidecar: {options: {provider: local}}}\n", providers)
	if out := m.Must("sidecar", "scan"); !strings.Contains(out, "CLAUDE.md:1: high: The port is 9090.") {
		t.Fatal(out)
	}
	if body := <-bodies; strings.Contains(body, secret) || !strings.Contains(body, "defaultPort") {
		t.Errorf("the provider got %s", body)
	}
}

func TestSidecarSetupCopiesTheOriginalsKey(t *testing.T) {
	m := withStaleGuide(t, 0)
	m.Write(m.Home+"/.claude/cmdop.json", `{"sdkrouterApiKey": "made-up-key"}`)
	m.Run("", "setup") // its status is that of every plugin
	if status := m.Must("sidecar", "status", "--json"); gjson.Get(status, "provider").Str != "sdkrouter" || !gjson.Get(status, "enabled").Bool() {
		t.Errorf("the status is %s", status)
	}
	if keys := m.Must("key", "list"); !strings.Contains(keys, "saved") {
		t.Errorf("the keys are:\n%s", keys)
	}
}
