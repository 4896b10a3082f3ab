package tests

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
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

// awaitAnswerBy repeats a hook until the host answers it, since a hook does not wait for a host that is slow to greet.
func awaitAnswerBy(t *testing.T, m *rig.Machine, host *rig.Client) {
	t.Helper()
	rig.Await(t, "the window's host to answer", func() bool { return answeredBy(t, m, host, 1) })
}

func promptsHeard(m *rig.Machine) string {
	return strings.Join(strings.Fields(m.Must("call", "scan", `{}`)), "")
}

func TestTheWindowsHostAnswersItsHooksAndNoOthers(t *testing.T) {
	m := withFixture(t, "")
	host := m.Serve(rig.Modern, "{}")
	awaitAnswerBy(t, m, host)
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
	awaitAnswerBy(t, m, host)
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
	if !slices.ContainsFunc(hookTimeouts, func(timeout string) bool { return undoesDespiteAStall(t, timeout) }) {
		t.Error("the file did not come back")
	}
}

func undoesDespiteAStall(t *testing.T, hookTimeout string) bool {
	m := rig.New(t)
	m.Env = append(m.Env, hookTimeout)
	host := m.Serve(rig.Modern, "{}")
	command := func(id, script string) string {
		return fmt.Sprintf(`"tool_name":"Bash","tool_use_id":%q,"tool_input":{"command":%q}`, id, script)
	}
	plugin := 0
	rig.Await(t, "the window's host to run the plugin", func() bool {
		m.Forward("PreToolUse", command("first", "true"))
		plugin = childNamed(host.Command.Process.Pid, "plugdeck-ops-history")
		return plugin != 0
	})
	_ = syscall.Kill(plugin, syscall.SIGSTOP)
	m.Write("fresh", "the only copy")
	m.Forward("PreToolUse", command("second", "rm fresh"))
	_ = syscall.Kill(plugin, syscall.SIGKILL)
	_ = os.Remove(m.Path("fresh"))
	m.Forward("PostToolUse", command("second", "rm fresh"))
	return m.Run("", "undo", "second", "--yes").Status == 0 && m.Read("fresh") == "the only copy"
}

// childNamed returns the id of a process that a parent started from an executable of that name, or 0.
func childNamed(parent int, name string) (pid int) {
	listing, _ := exec.Command("ps", "-A", "-o", "ppid=,pid=,args=").Output()
	for line := range strings.Lines(string(listing)) {
		var itsParent int
		_, _ = fmt.Sscan(line, &itsParent, &pid)
		if itsParent == parent && strings.Contains(line, name) {
			return pid
		}
	}
	return 0
}
