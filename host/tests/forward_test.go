package tests

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"plugdeck/host/internal/rig"
)

// answeredBy reports whether the host ran the plugin that answers a hook of the machine.
func answeredBy(t *testing.T, m *rig.Machine, host *rig.Client, serial int) bool {
	t.Helper()
	parent, _ := added(t, m.Forward("UserPromptSubmit", fmt.Sprintf(`"prompt":"parent","serial":%d`, serial)))
	if parent == "" {
		t.Fatal("nothing answered the hook")
	}
	return parent == fmt.Sprint(host.Command.Process.Pid)
}

func promptsHeard(m *rig.Machine) string {
	return strings.Join(strings.Fields(m.Must("call", "scan", `{}`)), "")
}

func TestTheWindowsHostAnswersItsHooksAndNoOthers(t *testing.T) {
	m := withFixture(t, "")
	host := m.Serve(rig.Modern, "{}")
	if !answeredBy(t, m, host, 1) {
		t.Error("the window's host did not answer")
	}
	other := *m
	other.Env = append(other.Env, "CLAUDE_PROJECT_DIR="+m.Tmp)
	if answeredBy(t, &other, host, 2) {
		t.Error("the host answered for another project's window")
	}
	other = *m
	other.Executable = m.Tmp + "/bin/plugdeck"
	if err := os.CopyFS(m.Tmp+"/bin", os.DirFS(rig.Bin(t))); err != nil {
		t.Fatal(err)
	}
	if answeredBy(t, &other, host, 3) {
		t.Error("the host answered for another build")
	}
	host.Close()
	if answeredBy(t, m, host, 4) {
		t.Error("a host that has ended answered")
	}
}

func TestASuspendedHostDoesNotActOnAHookWhenItWakes(t *testing.T) {
	m := withFixture(t, "")
	host := m.Serve(rig.Modern, "{}")
	_ = host.Command.Process.Signal(syscall.SIGSTOP)
	// The larger event does not fit in a pipe, so the hook falls back in another way.
	for _, prompt := range []string{"short", strings.Repeat("long", 2000)} {
		context, notice := added(t, m.Forward("UserPromptSubmit", `"prompt":"`+prompt+`"`))
		if !strings.HasPrefix(context, "heard "+prompt) || notice != "" {
			t.Errorf("the hook said %.40q and %q", context, notice)
		}
	}
	_ = host.Command.Process.Signal(syscall.SIGCONT)
	if !answeredBy(t, m, host, 1) {
		t.Error("the host does not answer after it woke")
	}
	contains(t, promptsHeard(m), `"prompts":"2"`)
}

func TestAHookWhoseHostIsKilledDoesNotActTwice(t *testing.T) {
	m := withFixture(t, "")
	host := m.Serve(rig.Modern, "{}")
	m.Write("hold", "")
	result := make(chan rig.Result)
	go func() { result <- m.Forward("UserPromptSubmit", `"prompt":"hold"`) }()
	rig.Await(t, "the plugin to get the event", func() bool { return strings.Contains(promptsHeard(m), "prompts") })
	_ = host.Command.Process.Kill()
	_, notice := added(t, <-result)
	contains(t, notice, "fixture may not have finished a hook")
	contains(t, promptsHeard(m), `"prompts":"1"`)
}

func TestACommandIsCapturedAlthoughTheWindowsPluginIsStalled(t *testing.T) {
	m := rig.New(t)
	m.Env = append(m.Env, "PLUGDECK_HOOK_TIMEOUT=3s")
	host := m.Serve(rig.Modern, "{}")
	command := func(id, script string) string {
		return fmt.Sprintf(`"tool_name":"Bash","tool_use_id":%q,"tool_input":{"command":%q}`, id, script)
	}
	m.Forward("PreToolUse", command("first", "true"))
	plugin := childNamed(t, host.Command.Process.Pid, "plugdeck-ops-history")
	_ = syscall.Kill(plugin, syscall.SIGSTOP)
	m.Write("fresh", "the only copy")
	m.Forward("PreToolUse", command("second", "rm fresh"))
	_ = syscall.Kill(plugin, syscall.SIGKILL)
	_ = os.Remove(m.Path("fresh"))
	m.Forward("PostToolUse", command("second", "rm fresh"))
	if m.Must("undo", "second", "--yes"); m.Read("fresh") != "the only copy" {
		t.Error("the file did not come back")
	}
}

// childNamed returns the id of a process that a parent started from an executable of that name.
func childNamed(t *testing.T, parent int, name string) (pid int) {
	t.Helper()
	listing, _ := exec.Command("ps", "-A", "-o", "ppid=,pid=,args=").Output()
	for line := range strings.Lines(string(listing)) {
		var itsParent int
		if _, _ = fmt.Sscan(line, &itsParent, &pid); itsParent == parent && strings.Contains(line, name) {
			return pid
		}
	}
	t.Fatalf("process %d has not started %s", parent, name)
	return 0
}
