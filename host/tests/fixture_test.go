package tests

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"plugdeck/host/internal/rig"
)

const (
	legacy = "2025-11-25"
	// builtInOff starts a configuration in which only what follows is on.
	builtInOff = "plugins:\n  docs: {enabled: false}\n  missions: {enabled: false}\n  ops-history: {enabled: false}\n" +
		"  registry-browser: {enabled: false}\n  sidecar: {enabled: false}\n"
	fixtureOnly = builtInOff + "  fixture:\n    path: fixture\n"
)

func withFixture(t *testing.T, moreConfig string) *rig.Machine {
	t.Parallel()
	m := rig.New(t)
	m.Configure("%s", fixtureOnly+moreConfig)
	return m
}

// variant returns the fixture under a name that chooses a fault.
func variant(m *rig.Machine, name string) string {
	path := filepath.Join(m.Home, "fixture-"+name)
	if err := os.Symlink(filepath.Join(rig.Bin(m.T), "fixture"), path); err != nil {
		m.T.Fatal(err)
	}
	return path
}

func script(m *rig.Machine, name, body string) string {
	path := m.Write(filepath.Join(m.Home, name), "#!/bin/sh\n"+body+"\n")
	if err := os.Chmod(path, 0o755); err != nil {
		m.T.Fatal(err)
	}
	return path
}

func call[Out any](t *testing.T, c *rig.Client, tool string, input any) Out {
	t.Helper()
	var out Out
	result, err := c.Call(tool, input)
	if err == nil {
		err = json.Unmarshal(result, &out)
	}
	if err != nil {
		t.Fatalf("%s: %v\n%s", tool, err, c.Log())
	}
	return out
}

// failure returns the error of a call that must fail.
func failure(t *testing.T, c *rig.Client, tool string, input any) string {
	t.Helper()
	result, err := c.Call(tool, input)
	if err == nil {
		t.Fatalf("%s succeeded: %s", tool, result)
	}
	return err.Error()
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("missing %q in:\n%s", want, text)
		}
	}
}

type surroundings struct {
	PID     int
	Door    string
	Env     []string
	Meta    json.RawMessage
	Options struct{ Greeting string }
}

func where(t *testing.T, c *rig.Client) surroundings {
	t.Helper()
	return call[surroundings](t, c, "where", "{}")
}

// processTable has a line for each process: its id, its state and its parent's id. A small Linux may have no ps.
func processTable(m *rig.Machine) (table string) {
	if runtime.GOOS != "linux" {
		output, err := m.Command("ps", "-A", "-o", "pid=,stat=,ppid=").Output()
		if err != nil {
			m.T.Fatalf("ps: %v", err)
		}
		return string(output)
	}
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		if stat := m.Read(file); stat != "" {
			table += filepath.Base(filepath.Dir(file)) + stat[strings.LastIndex(stat, ")")+1:]
		}
	}
	return table
}

// processes returns the live processes for which keep is true.
func processes(m *rig.Machine, keep func(pid, parent int) bool) []int {
	var pids []int
	for line := range strings.Lines(processTable(m)) {
		fields := strings.Fields(line)
		pid, _ := strconv.Atoi(fields[0])
		parent, _ := strconv.Atoi(fields[2])
		if fields[1][0] != 'Z' && keep(pid, parent) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func children(m *rig.Machine, c *rig.Client) []int {
	return processes(m, func(_, parent int) bool { return parent == c.Command.Process.Pid })
}

func awaitEnd(m *rig.Machine, pid int) {
	m.T.Helper()
	rig.Await(m.T, "the end of process "+strconv.Itoa(pid), func() bool {
		return len(processes(m, func(other, _ int) bool { return other == pid })) == 0
	})
}

// hookTimeouts are for a test in which one hook must run out of time while another must not.
// It tries them in turn, so that a slow machine makes it take longer and never makes it fail.
var hookTimeouts = []string{"PLUGDECK_HOOK_TIMEOUT=2s", "PLUGDECK_HOOK_TIMEOUT=8s", "PLUGDECK_HOOK_TIMEOUT=25s"}
