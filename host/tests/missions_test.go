package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"plugdeck/host/internal/rig"
	"plugdeck/plugins/missions"
)

func TestAKilledMissionKeepsWhatHadArrived(t *testing.T) {
	t.Parallel()
	stalling := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "data: {\"choices\":[{\"delta\":{\"content\":\"the first words\"}}]}\n\n")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	t.Cleanup(stalling.Close)
	m := rig.New(t)
	m.Configure("plugins:\n  missions:\n    options: {providers: 'fast, slow'}\nmodels:\n  providers:\n    fast: {base_url: %s, model: m}\n    slow: {base_url: %s, model: m}\n",
		rig.Provider(t, func(string) string { return "a whole answer" }), stalling.URL)
	m.Must("doctor")
	c := m.Serve(legacy, "{}")
	c.Start("tools/call", rig.CallParams("claude_command_query", `{"mission_prompt":"Hello"}`), "")
	rig.Await(t, "both streams", func() bool {
		streams, _ := filepath.Glob(m.Home + "/claude-command/streams/*-[fs][al]*.md")
		return len(streams) == 2 && strings.Contains(m.Read(streams[0]), "**Complete**") && strings.Contains(m.Read(streams[1]), "the first words")
	})
	for _, pid := range append(children(m, c), c.Command.Process.Pid) {
		_ = syscall.Kill(pid, syscall.SIGKILL)
		awaitEnd(m, pid)
	}

	found := rig.Call[missions.List](m, "claude_command_missions_search", `{"query":"first words"}`).Missions
	if len(found) != 1 || found[0].Status != "interrupted" {
		t.Fatalf("search finds %+v", found)
	}
	contains(t, m.Must("missions", "show", found[0].ID), "a whole answer", "**Unfinished:**\n\nthe first words")
	contains(t, m.Must("missions", "query", "Again", "-p", "fast"), "complete: 1 of 1", "a whole answer", "cost unknown")
	contains(t, m.Must("missions", "status"), "Asked by default: fast, slow", "claude-command: 2")
	contains(t, m.Must("usage"), "missions", "unknown")
}

func TestAnInterruptedMissionShowsWhatItHasAndFails(t *testing.T) {
	m, release := rig.New(t), make(chan struct{})
	defer close(release)
	m.Configure("models:\n  providers:\n    fast: {base_url: %q, model: m}\n    slow: {base_url: %q, model: m}\n",
		rig.Provider(t, func(string) string { return "An answer" }), rig.Provider(t, func(string) string { <-release; return "" }))
	var shown strings.Builder
	query := m.Command(rig.Bin(t)+"/plugdeck", "missions", "query", "Hi", "-p", "fast,slow")
	query.Stdout = &shown
	if err := query.Start(); err != nil {
		t.Fatal(err)
	}
	rig.Await(t, "the first answer", func() bool {
		streams, _ := filepath.Glob(m.Home + "/claude-command/streams/*-fast.md")
		return len(streams) == 1 && strings.Contains(m.Read(streams[0]), "**Complete**")
	})
	_ = query.Process.Signal(os.Interrupt)
	_ = query.Wait()
	if query.ProcessState.ExitCode() != 1 {
		t.Errorf("it ended with %s", query.ProcessState)
	}
	contains(t, shown.String(), "interrupted", "An answer")
}
