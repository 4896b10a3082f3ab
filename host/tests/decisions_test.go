package tests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/rig"
)

const aCommand = `"tool_name":"Bash","tool_input":{"command":"ls"}`

// withGuards runs one copy of the guard fixture for each set of options.
func withGuards(t *testing.T, options ...string) *rig.Machine {
	t.Parallel()
	m := rig.New(t)
	config, path := builtInOff, variant(m, "guard")
	for i, set := range options {
		config += fmt.Sprintf("  guard%d: {path: %s, prefix: '%s', options: {%s}}\n", i, path, strings.Repeat("x", i), set)
	}
	m.Configure("%s", config)
	m.Warm()
	return m
}

func TestTheStrictestDecisionReachesTheClient(t *testing.T) {
	t.Parallel()
	for answers, want := range map[string]string{
		"none":              `[]`,
		"fail":              `[]`,
		"ask none":          `["ask","it is risky"]`,
		"ask deny":          `["deny","it is forbidden"]`,
		"fail deny":         `["deny","it is forbidden"]`,
		"run=pwd run=pwd":   `[{"command":"pwd"}]`,
		"run=pwd ask":       `["ask","it is risky",{"command":"pwd"}]`,
		"run=pwd deny":      `["deny","it is forbidden"]`,
		"run=pwd run=false": `["deny","Two plugins changed`,
	} {
		t.Run(answers, func(t *testing.T) {
			var options []string
			for answer := range strings.FieldsSeq(answers) {
				options = append(options, "answer: "+answer)
			}
			result := withGuards(t, options...).Hook("PreToolUse", aCommand)
			specific := gjson.Get(result.Stdout, "hookSpecificOutput")
			if got := specific.Get("[permissionDecision,permissionDecisionReason,updatedInput]").Raw; !strings.HasPrefix(got, want) {
				t.Errorf("got %s, want %s, from %+v", got, want, result)
			}
		})
	}
}

func TestALatePluginHidesNoDecisionAndIsToldOnceInEachSession(t *testing.T) {
	m := withGuards(t, "answer: hang", "answer: deny")
	const denied = `"permissionDecision":"deny"`
	timeouts := hookTimeouts
	for i, session := range []string{"first", "second", "first"} {
		var notices string
		for ; ; timeouts = timeouts[1:] {
			m.Env = append(m.Env, timeouts[0])
			result := m.Run(`{"hook_event_name":"PreToolUse","session_id":"`+session+`",`+aCommand+`}`, "hook")
			_, notice := added(t, result)
			notices += notice
			if strings.Contains(result.Stdout, denied) {
				break
			} else if len(timeouts) == 1 {
				t.Fatalf("hook %d gave %+v", i, result)
			}
		}
		if told := strings.Contains(notices, "guard0 missed the deadline"); told != (i < 2) {
			t.Errorf("hook %d gave the notice %q", i, notices)
		}
	}
}

func TestAPluginThatCannotStartIsToldOnce(t *testing.T) {
	m := withFixture(t, "  gone: {path: /no/such/plugin}\n")
	for _, want := range []bool{true, false} {
		if _, notice := added(t, m.Hook("Stop", "")); strings.Contains(notice, "gone has not started") != want {
			t.Errorf("the notice is %q", notice)
		}
	}
}

func TestAHookCanKeepATurnGoing(t *testing.T) {
	m := withGuards(t, "keep_on: true")
	contains(t, m.Hook("Stop", "").Stdout, `{"decision":"block","reason":"run the tests first"}`)
	if again := m.Hook("Stop", `"stop_hook_active":true`); again.Stdout != "" {
		t.Errorf("the second time it said %s", again.Stdout)
	}
}

func TestAPluginsChecksAreInDoctor(t *testing.T) {
	t.Parallel()
	for level, want := range map[string]rig.Result{
		"none":    {Stdout: "ok    guard0: the fence stands"},
		"warning": {Stdout: "note  guard0: The fence is low: raise it"},
		"failure": {Stdout: "wrong guard0: The fence is low: raise it", Status: 1},
	} {
		t.Run(level, func(t *testing.T) {
			got := withGuards(t, "diagnose: "+level).Run("", "doctor")
			if got.Status != want.Status || !strings.Contains(got.Stdout, want.Stdout) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestPromptsAreServed(t *testing.T) {
	m := withGuards(t, "", "")
	for _, revision := range []string{legacy, rig.Modern} {
		c := m.Serve(revision, "{}")
		if gjson.GetBytes(c.Greeting, "capabilities.elicitation").Exists() || !gjson.GetBytes(c.Greeting, "capabilities.prompts").Exists() {
			t.Errorf("the greeting is %s", c.Greeting)
		}
		contains(t, gjson.GetBytes(c.Request("prompts/list", "", "").Result, "prompts.#.name").Raw, `["greet","xgreet"]`)
		greeting := c.Request("prompts/get", `"name":"xgreet","arguments":{"who":"world"}`, "")
		contains(t, string(greeting.Result), "Greet world from my projèct")
		if reply := c.Request("prompts/get", `"name":"greet"`, ""); reply.Result != nil {
			t.Errorf("without its argument it gave %s", reply.Result)
		}
	}
}

func TestATopLevelCommandRunsUnlessItsNameIsTaken(t *testing.T) {
	m := withGuards(t, "")
	contains(t, m.Must("gen"), "guard cache/")
	guard := m.Home + "/fixture-guard"
	contains(t, m.Must("plugin", "check", guard), "refuse a tool call", "change a tool's input", "greet", "guard cache/")
	m.Configure("%s  gen: {path: hello}\n", builtInOff)
	contains(t, m.Run("", "plugin", "add", guard, "--yes").Stderr, "top-level command gen, which is the name of a plugin")
	m.Configure("%s  gen: {path: hello}\n  guard: {path: %s}\n", builtInOff, guard)
	contains(t, m.Run("", "doctor").Stdout, "top-level command gen, which is the name of a plugin")
	contains(t, m.Must("guard", "generated"), "guard cache/")
}
