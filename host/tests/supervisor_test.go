package tests

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"plugdeck/host/internal/rig"
	"plugdeck/host/internal/supervisor"
)

func TestASecondStartListsToolsWithNoPluginRunning(t *testing.T) {
	m := withFixture(t, "")
	m.Configure("%s  counted:\n    path: %s\n", builtInOff, script(m, "counted", `echo start >> "$HOME/starts"; exec `+rig.Bin(t)+"/fixture"))
	first := m.Serve(legacy, "{}")
	rig.Await(t, "the tools", func() bool { return len(first.Tools()) > 0 })
	first.Close()

	c := m.Serve(legacy, "{}")
	if !slices.Contains(c.Tools(), "echo") || m.Read(m.Home+"/starts") != "start\n" {
		t.Fatalf("tools %v after these starts: %q", c.Tools(), m.Read(m.Home+"/starts"))
	}
	if a, b := where(t, c), where(t, c); a.PID != b.PID || len(children(m, c)) != 1 {
		t.Errorf("two calls ran in processes %d and %d", a.PID, b.PID)
	}
}

func TestADamagedManifestCacheIsRebuilt(t *testing.T) {
	m := withFixture(t, "")
	m.Warm()
	want := m.Must("tools")
	cached, _ := filepath.Glob(m.DataDir() + "/cache/manifests/*")
	if len(cached) != 1 {
		t.Fatalf("the cache holds %v", cached)
	}
	m.Write(cached[0], strings.Replace(m.Read(cached[0]), "echo", "ohce", 1))
	if got := m.Must("tools"); got != want {
		t.Errorf("the tools became:\n%s", got)
	}
}

func TestAnIdlePluginStops(t *testing.T) {
	m := withFixture(t, "idle_timeout: 100ms\n")
	c := m.Serve(legacy, "{}")
	_, reply := c.Start("tools/call", rig.CallParams("wait", `{"text":"busy"}`), "")
	rig.Await(t, "the call", func() bool { return m.Read("busy") != "" })
	pid := where(t, c).PID
	_ = os.Remove(m.Path("busy"))
	if _, err := rig.Outcome(c.Await(reply)); err != nil {
		t.Fatal(err)
	}
	awaitEnd(m, pid)
	if where(t, c).PID == pid {
		t.Error("the old process answered")
	}
}

func TestACrashIsNamedAndThePluginRestarts(t *testing.T) {
	c := withFixture(t, "").Serve(legacy, "{}")
	secret := "ghp_" + strings.Repeat("a1B2c3D4e5F6", 3)
	crash := failure(t, c, "misbehave", `{"text":"exit `+secret+`"}`)
	contains(t, crash, "the plugin fixture stopped", "exit status 3", "printed [REDACTED]", "logged [REDACTED]")
	where(t, c)
	if strings.Contains(c.Log(), secret) {
		t.Error("a secret reached the host's log")
	}
	contains(t, failure(t, c, "misbehave", `{"text":"panic-aside boom"}`), "panic: boom")
}

func TestRepeatedCrashesBackOff(t *testing.T) {
	c := withFixture(t, "").Serve(legacy, "{}")
	rig.Await(t, "a refusal to restart", func() bool {
		return strings.Contains(failure(t, c, "misbehave", `{"text":"exit again"}`), "is tried again in")
	})
	rig.Await(t, "the restart", func() bool { _, err := c.Call("where", "{}"); return err == nil })
}

func TestAPanicInAHandlerIsAToolError(t *testing.T) {
	c := withFixture(t, "").Serve(legacy, "{}")
	before := where(t, c).PID
	contains(t, failure(t, c, "misbehave", `{"text":"panic boom"}`), "fixture panicked: boom")
	if where(t, c).PID != before {
		t.Error("the plugin was restarted")
	}
}

func TestAnUncaughtExceptionIsNamedAndMasked(t *testing.T) {
	m := withFixture(t, "")
	m.Configure("%s  foreign: {path: %s}\n", builtInOff, variant(m, "foreign"))
	secret := "ghp_" + strings.Repeat("a1B2c3D4e5F6", 3)
	thrown := failure(t, m.Serve(legacy, "{}"), "throw", `{"text":"`+secret+`"}`)
	contains(t, thrown, "the plugin foreign failed: ValueError:", "[REDACTED]")
	if strings.Contains(thrown, secret) {
		t.Errorf("a secret reached the client: %s", thrown)
	}
}

func TestBrokenPluginsLeaveTheOthersServing(t *testing.T) {
	m := withFixture(t, "")
	m.Warm()
	m.Configure("%s  hangs: {path: %s}\n  quits: {path: %s}\n  absent: {path: /no/such/file}\n  future: {path: %s}\n  plain: {path: %s}\n", fixtureOnly,
		script(m, "hangs", "exec sleep 600"), script(m, "quits", "echo no licence >&2; exit 7"),
		script(m, "future", "echo '1|99|unix|/nowhere|grpc|'; exec sleep 600"), m.Write("notes.txt", "text"))
	m.Cold = true
	c := m.Serve(legacy, "{}")
	where(t, c)
	doctor := m.Run("", "doctor")
	if doctor.Status != 1 {
		t.Errorf("doctor's exit status is %d", doctor.Status)
	}
	contains(t, doctor.Stdout, "ok    fixture", "wrong hangs", "did not answer", "wrong quits", "exit status 7", "no licence",
		"/no/such/file does not exist", "speaks protocol version 99", "notes.txt is not an executable")
}

func TestAPluginThatStartsLateIsAnnounced(t *testing.T) {
	m := withFixture(t, "")
	m.Configure("%s  late: {path: %s}\n", builtInOff, script(m, "late", `until [ -e "$HOME/go" ]; do sleep 0.05; done; exec `+rig.Bin(t)+"/fixture"))
	m.Cold = true
	c := m.Serve(legacy, "{}")
	if tools := c.Tools(); len(tools) != 0 {
		t.Fatalf("listed %v", tools)
	}
	m.Write(m.Home+"/go", "")
	if got := c.Await(c.Incoming); got.Method != "notifications/tools/list_changed" {
		t.Fatalf("got %+v", got)
	}
	where(t, c)
}

func TestACommandWaitsForItsOwnSlowPlugin(t *testing.T) {
	for _, args := range [][]string{{"call", "echo", `{"text":"at last"}`}, {"slow", "echo", "at last"}} {
		t.Run(args[0], func(t *testing.T) {
			m := withFixture(t, "")
			m.Configure("%s  slow: {path: %s}\n", builtInOff, script(m, "slow", `[ -e "$HOME/ran" ] || sleep 3; touch "$HOME/ran"; exec `+rig.Bin(t)+"/fixture"))
			contains(t, m.Must(args...), "at last")
		})
	}
}

func TestARebuiltPluginIsPickedUp(t *testing.T) {
	m := withFixture(t, "")
	path := script(m, "built", "exec "+rig.Bin(t)+"/fixture")
	m.Configure("%s  built: {path: %s}\n", builtInOff, path)
	c := m.Serve(legacy, "{}")
	old := where(t, c).PID
	script(m, "built", "exec "+variant(m, "misnamed"))
	rig.Await(t, "the new list", func() bool { tools := c.Tools(); return len(tools) > 0 && !slices.Contains(tools, "echo") })
	awaitEnd(m, old)
	contains(t, c.Log(), `the tool name "not a name" is invalid`)
}

func TestThePinIsCheckedBeforeEachStart(t *testing.T) {
	m := withFixture(t, "")
	path := script(m, "pinned", "exec "+rig.Bin(t)+"/fixture")
	sum, _ := supervisor.Checksum(path)
	m.Configure("%s  pinned: {path: %s, sha256: %q}\n", builtInOff, path, sum)
	m.Must("call", "where")
	script(m, "pinned", `touch "$HOME/ran"; exec `+rig.Bin(t)+"/fixture")
	contains(t, m.Run("", "call", "where").Stderr, "does not match the sha256")
	if _, err := os.Stat(m.Home + "/ran"); err == nil {
		t.Error("the changed file ran")
	}
}

// The rest are the traps of go-plugin, one test for each.

func TestAPluginCannotReadTheMCPStream(t *testing.T) {
	c := withFixture(t, "").Serve(legacy, "{}")
	_, reply := c.Start("tools/call", rig.CallParams("misbehave", `{"text":"read-stdin"}`), `"progressToken":1`)
	c.Await(c.Incoming)
	for range 20 {
		if pong := c.Request("ping", "", ""); pong.Error != nil {
			t.Fatalf("a ping got %s", pong.Error)
		}
	}
	if result, err := rig.Outcome(c.Await(reply)); string(result) != `{"text":""}` {
		t.Errorf("the plugin read %s (%v)", result, err)
	}
}

func TestNothingOutlivesAKilledHost(t *testing.T) {
	m := withFixture(t, "")
	m.Configure("%s  stubborn: {path: %s, prefix: s_}\n", fixtureOnly, variant(m, "stubborn"))
	c := m.Serve(legacy, "{}")
	c.Start("tools/call", rig.CallParams("wait", `{"text":"busy"}`), "")
	rig.Await(t, "the call", func() bool { return m.Read("busy") != "" })
	pids := []int{where(t, c).PID, call[surroundings](t, c, "s_where", "{}").PID}
	_ = c.Command.Process.Kill()
	for _, pid := range pids {
		awaitEnd(m, pid)
	}
	if left, _ := os.ReadDir(m.Tmp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestAPluginThatHangsAtItsStartEndsWithTheHost(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can signal an orphan")
	}
	m := withFixture(t, "")
	m.Configure("%s  hangs: {path: %s}\n", builtInOff, script(m, "hangs", "exec sleep 600"))
	m.Cold = true
	c := m.Serve(legacy, "{}")
	hanging := children(m, c)
	if len(hanging) != 1 {
		t.Fatalf("the host's children are %v", hanging)
	}
	_ = c.Command.Process.Kill()
	awaitEnd(m, hanging[0])
}

func TestASuspendedHostKeepsItsPlugin(t *testing.T) {
	m := withFixture(t, "")
	c := m.Serve(legacy, "{}")
	before := where(t, c).PID
	_ = c.Command.Process.Signal(syscall.SIGSTOP)
	m.Must("call", "increment", `{"key":"n"}`)
	_ = c.Command.Process.Signal(syscall.SIGCONT)
	if where(t, c).PID != before {
		t.Error("the plugin was restarted")
	}
}

func TestMessagesOverFourMegabytesPass(t *testing.T) {
	c := withFixture(t, "").Serve(legacy, "{}")
	const size = 6 << 20
	if got := call[struct{ N int }](t, c, "put", map[string]string{"key": "big", "value": strings.Repeat("x", size)}); got.N != size {
		t.Errorf("the plugin got %d bytes", got.N)
	}
	if got := call[map[string]string](t, c, "scan", "{}"); got["big"] == "" {
		t.Error("the value did not come back")
	}
}

func TestInvalidUTF8FailsNoCall(t *testing.T) {
	c := withFixture(t, "").Serve(legacy, "{}")
	if got := failure(t, c, "misbehave", `{"text":"invalid-utf8"}`); got != "bytes \uFFFD here" {
		t.Errorf("got %q", got)
	}
}

func TestAPluginSeesOnlyTheMinimalEnvironmentAndItsGrants(t *testing.T) {
	m := withFixture(t, "    env: [FIXTURE_TOKEN]\n")
	m.Env = append(m.Env, "FIXTURE_TOKEN=a", "OPENAI_API_KEY=b", "https_proxy=http://127.0.0.1:1", "LC_ALL=C", "CLAUDE_CONFIG_DIR="+m.Home, "OTHER=c")
	m.Env = append(m.Env, "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_SYSTEM=/dev/null", "GIT_DIR=elsewhere")
	got := slices.DeleteFunc(where(t, m.Serve(legacy, "{}")).Env, func(name string) bool { return strings.Contains(name, "PLUGIN") })
	slices.Sort(got)
	want := []string{
		"CLAUDE_CONFIG_DIR", "FIXTURE_TOKEN", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_SYSTEM",
		"HOME", "LANG", "LC_ALL", "PATH", "TMPDIR", "https_proxy",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestPrintingBeforeTheHandshakeIsHarmless(t *testing.T) {
	m := withFixture(t, "")
	m.Configure("%s  noisy: {path: %s}\n", builtInOff, variant(m, "noisy"))
	contains(t, m.Must("call", "echo", `{"text":"fine"}`), "fine")
}

func TestAnyTMPDIRWillDo(t *testing.T) {
	m := withFixture(t, "")
	long := filepath.Dir(m.Write(filepath.Join(m.Tmp, strings.Repeat("long", 40), "file"), ""))
	for _, dir := range []string{long, m.Tmp + "/missing"} {
		m.Env = append(m.Env, "TMPDIR="+dir)
		contains(t, m.Must("call", "echo", `{"text":"fine"}`), "fine")
	}
}

func TestAPluginsChildrenEndWithIt(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*rig.Client){
		"the host is closed": (*rig.Client).Close,
		"the host is killed": func(c *rig.Client) { _ = c.Command.Process.Kill() },
		"the plugin crashes": func(c *rig.Client) { _, _ = c.Call("misbehave", `{"text":"exit"}`) },
	} {
		t.Run(name, func(t *testing.T) {
			m := withFixture(t, "")
			parent := script(m, "parent", `sleep 100 </dev/null >/dev/null 2>&1 & printf $! > "$HOME/child"; exec `+rig.Bin(t)+"/fixture")
			m.Configure("%s  fixture: {path: %s}\n", builtInOff, parent)
			c := m.Serve(legacy, "{}")
			where(t, c)
			child, err := strconv.Atoi(m.Read(m.Home + "/child"))
			if err != nil {
				t.Fatal(err)
			}
			end(c)
			awaitEnd(m, child)
		})
	}
}

// Linux sends a plugin SIGTERM when its host dies, and that may come after the plugin has seen its input end.
func TestASignalDoesNotCutAPluginsTidyingShort(t *testing.T) {
	m := withFixture(t, "")
	parent := script(m, "parent", `sleep 100 </dev/null >/dev/null 2>&1 & printf $! > "$HOME/child"; exec `+variant(m, "stubborn"))
	m.Configure("%s  fixture: {path: %s}\n", builtInOff, parent)
	c := m.Serve(legacy, "{}")
	pid := where(t, c).PID
	plugin, findErr := os.FindProcess(pid)
	child, err := strconv.Atoi(m.Read(m.Home + "/child"))
	if err := errors.Join(findErr, err, c.Command.Process.Kill()); err != nil {
		t.Fatal(err)
	}
	rig.Await(t, "the end of the plugin", func() bool {
		return plugin.Signal(syscall.SIGTERM) != nil || len(processes(m, func(other, _ int) bool { return other == pid })) == 0
	})
	awaitEnd(m, child)
}
