package tests

import (
	"fmt"
	"os"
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
