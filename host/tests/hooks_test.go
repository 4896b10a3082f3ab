package tests

import (
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/rig"
)

func added(t *testing.T, result rig.Result) (context, notice string) {
	t.Helper()
	if result.Status != 0 || result.Stdout != "" && !gjson.Valid(result.Stdout) {
		t.Fatalf("the hook gave %+v", result)
	}
	return gjson.Get(result.Stdout, "hookSpecificOutput.additionalContext").Str, gjson.Get(result.Stdout, "systemMessage").Str
}

func TestAHookStartsOnlyThePluginsThatWantTheEvent(t *testing.T) {
	m := withFixture(t, "")
	m.Configure("%s  counted: {path: %s}\n", builtInOff, script(m, "counted", `echo start >> "$HOME/starts"; exec `+rig.Bin(t)+"/fixture"))
	m.Must("doctor")
	_ = os.Remove(m.Home + "/starts")
	for event, fields := range map[string]string{"Stop": "", "PostToolUse": `"tool_name":"NotebookEdit"`, "PreToolUse": `"tool_name":"Edit"`} {
		if result := m.Hook(event, fields); result != (rig.Result{}) || m.Read(m.Home+"/starts") != "" {
			t.Errorf("%s gave %+v", event, result)
		}
	}
	if _, notice := added(t, m.Hook("PostToolUse", `"tool_name":"Edit"`)); notice != "saw Edit" {
		t.Errorf("the notice is %q", notice)
	}
}

func TestContextsAreMergedWithinTheCap(t *testing.T) {
	m := withFixture(t, "  second: {path: fixture, prefix: b_}\n")
	m.Must("doctor")
	if context, _ := added(t, m.Hook("UserPromptSubmit", `"prompt":"x"`)); context != "heard x in my projèct\n\nheard x in my projèct" {
		t.Errorf("the context is %q", context)
	}
	context, _ := added(t, m.Hook("UserPromptSubmit", `"prompt":"`+strings.Repeat("y", 9000)+`"`))
	if size := len([]rune(context)); size > 10_000 || size < 9_990 || strings.Count(context, "heard") != 2 {
		t.Errorf("the context has %d characters", size)
	}
}

func TestAHookNeverFails(t *testing.T) {
	m := withFixture(t, "    models: true\n")
	m.Must("doctor")
	for prompt, want := range map[string]string{"crash": "exit status 2", "model": "may not call a model"} {
		result := m.Hook("UserPromptSubmit", `"prompt":"`+prompt+`"`)
		added(t, result)
		contains(t, result.Stderr, want)
	}
	contains(t, m.Must("doctor"), "note  hooks", "exit status 2")
	m.Env = append(m.Env, "PLUGDECK_HOOK_TIMEOUT=1s")
	hung := m.Hook("UserPromptSubmit", `"prompt":"hang"`)
	added(t, hung)
	contains(t, hung.Stderr, "hook of fixture", "deadline exceeded")
	for _, input := range []string{"", "garbage", "[]", `{"hook_event_name":7}`, `{"hook_event_name":"Stop","cwd":"/no/such/folder"}`} {
		added(t, m.Run(input, "hook", "--no-such-flag"))
	}
	m.Env = nil
	added(t, m.Hook("Stop", ""))
}

func TestAHookThatWaitsForItsInputCanBeStopped(t *testing.T) {
	hook := withFixture(t, "").Command(rig.Bin(t)+"/plugdeck", "hook")
	input, err := hook.StdinPipe()
	if err != nil || hook.Start() != nil {
		t.Fatal("the hook did not start")
	}
	_, _ = input.Write(make([]byte, 1<<20)) // more than a pipe holds, so it is reading
	_ = hook.Process.Signal(os.Interrupt)
	stuck := time.AfterFunc(rig.Patience, func() { _ = hook.Process.Kill() })
	defer stuck.Stop()
	if err := hook.Wait(); err != nil {
		t.Error(err)
	}
}

func TestHooksUseTheLastGoodConfigurationAndSaySoOnce(t *testing.T) {
	m := withFixture(t, "")
	m.Must("doctor")
	for range 2 {
		m.Configure("plugins: [")
		for i, told := range []bool{true, false} {
			context, notice := added(t, m.Hook("UserPromptSubmit", `"prompt":"x"`))
			if context == "" || strings.Contains(notice, "config.yaml") != told {
				t.Errorf("hook %d gave the context %q and the notice %q", i, context, notice)
			}
		}
		m.Configure("%s", fixtureOnly)
		m.Hook("Stop", "")
	}
}

func TestAHookWhoseFileHasGoneDoesNotRunTheDefaults(t *testing.T) {
	m := withFixture(t, "")
	contains(t, m.Hook("UserPromptSubmit", `"prompt":"x"`, "--config", m.Home+"/gone.yaml").Stderr, "--config must name a file that is there")
	if context, _ := added(t, m.Hook("UserPromptSubmit", `"prompt":"x"`, "--config=~/.config/plugdeck/config.yaml")); context == "" {
		t.Error("the file that is there was not used")
	}
}

func TestHooksInTwoScopesActOnce(t *testing.T) {
	m := withFixture(t, "")
	m.Must("doctor")
	for range 3 { // the same prompt again is another event
		var hooks sync.WaitGroup
		for _, scope := range []string{"local", "user"} {
			hooks.Go(func() { m.Hook("UserPromptSubmit", `"prompt":"go on"`, "--scope", scope) })
		}
		hooks.Wait()
	}
	if got := rig.Call[map[string]string](m, "scan", "{}")["prompts"]; got != "3" {
		t.Errorf("three events were handled %s times", got)
	}
}

func TestEachSessionIsToldOnceThatTheProjectSwitchedHooksOff(t *testing.T) {
	m := withFixture(t, "  hello: {path: hello}\n  unwanted: {path: fixture, prefix: b_, enabled: false}\n")
	m.Must("doctor")
	m.Write(".claude/plugdeck.yaml", "plugins:\n  fixture: {enabled: false}\n  hello: {enabled: false}\n  unwanted: {enabled: false}\n")
	noticeIn := func(session string) string {
		_, notice := added(t, m.Run(`{"hook_event_name":"UserPromptSubmit","prompt":"x","session_id":"`+session+`"}`, "hook"))
		return notice
	}
	for _, session := range []string{"first", "second"} {
		notice := noticeIn(session)
		contains(t, notice, "the plugin fixture is switched off by this project's .claude/plugdeck.yaml")
		if strings.Contains(notice, "hello") || strings.Contains(notice, "unwanted") {
			t.Errorf("it names a plugin that has no hooks, or that the user switched off: %s", notice)
		}
		if again := noticeIn(session); again != "" {
			t.Errorf("the session was told again: %s", again)
		}
	}
	m.Env = append(m.Env, "PLUGDECK_PLUGINS_FIXTURE_ENABLED=false")
	if notice := noticeIn("third"); notice != "" {
		t.Errorf("the user's own variable switched it off, and the notice is: %s", notice)
	}
}
