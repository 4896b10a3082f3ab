package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"plugdeck/host/internal/rig"
)

// captured runs change between the two hooks of a shell command whose id is toolu_1.
func captured(t *testing.T, m *rig.Machine, change func() error) {
	t.Helper()
	const call = `"tool_name": "Bash", "tool_use_id": "toolu_1", "tool_input": {"command": "clean"}`
	m.Configure("hook_timeout: 25s\n")
	m.Hook("PreToolUse", call)
	if err := change(); err != nil {
		t.Fatal(err)
	}
	m.Hook("PostToolUse", call+`, "tool_response": {"stdout": ""}`)
}

func TestHistoryRollbackSurvivesSIGKILL(t *testing.T) {
	const files = 400
	// What shows while contents are staged, and once files are being put in place.
	for _, sign := range []string{"../.local/share/plugdeck/plugins/ops-history/staging/.plugdeck-*", "dir"} {
		m := rig.New(t)
		for n := range files {
			m.Write(fmt.Sprintf("dir/%d/f", n), fmt.Sprint(n))
		}
		captured(t, m, func() error { return os.RemoveAll(m.Path("dir")) })
		client := m.Serve("2025-11-25", "{}")
		if _, err := client.Call("listFileChanges", "{}"); err != nil {
			t.Fatal(err)
		}
		child, err := exec.Command("pgrep", "-f", "-P", strconv.Itoa(client.Command.Process.Pid), "plugdeck-ops-history").Output()
		plugin, _ := strconv.Atoi(strings.TrimSpace(string(child)))
		if plugin == 0 {
			t.Skipf("pgrep cannot name the plugin's process: %v", err)
		}
		_, reply := client.Start("tools/call", rig.CallParams("rollbackOperations", `{"id": "toolu_1", "apply": true}`), "")
		for found := []string(nil); len(found) == 0 && len(reply) == 0; {
			found, _ = filepath.Glob(m.Path(sign))
		}
		if err := syscall.Kill(plugin, syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		client.Await(reply)

		listed := m.Must("ops-history", "changes", "-n", "1")
		if sign == "dir" && !strings.Contains(listed, "Rollback") {
			t.Fatalf("a rollback that had begun was not finished:\n%s", listed)
		}
		left, _ := filepath.Glob(m.Path("*"))
		if !strings.Contains(listed, "Rollback") {
			if len(left) > 0 {
				t.Fatalf("at %s: no rollback is recorded, and the project holds %v", sign, left)
			}
			m.Must("ops-history", "undo", "--yes")
		}
		if left, _ = filepath.Glob(m.Path("*")); len(left) != 1 {
			t.Fatalf("at %s: the project holds %v", sign, left)
		}
		for n := range files {
			if got := m.Read(fmt.Sprintf("dir/%d/f", n)); got != fmt.Sprint(n) {
				t.Fatalf("at %s: file %d holds %q", sign, n, got)
			}
		}
	}
}

func TestHistoryRollbackWithoutRoomChangesNothing(t *testing.T) {
	m := rig.New(t)
	large := strings.Repeat("a line\n", 1<<20)
	m.Write("a-small", "small")
	m.Write("large", large)
	captured(t, m, func() error {
		m.Write("a-small", "changed")
		return os.Remove(m.Path("large"))
	})
	// A limit on the size of files fails a write as a full disk does.
	output, err := m.Command("sh", "-c", `ulimit -f 4000; exec "$0" ops-history undo --yes`, m.Executable).CombinedOutput()
	left, _ := filepath.Glob(m.Path("*"))
	if err == nil || !strings.Contains(string(output), "nothing was changed: write "+m.Path("large")) || len(left) != 1 || m.Read("a-small") != "changed" {
		t.Fatalf("%v, leaving %v:\n%s", err, left, output)
	}
	m.Must("ops-history", "undo", "--yes")
	if m.Read("a-small") != "small" || m.Read("large") != large {
		t.Error("with room again, the files are not restored")
	}
}
