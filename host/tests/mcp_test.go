package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/rig"
)

func TestEveryRevisionListsAndCalls(t *testing.T) {
	m := withFixture(t, "")
	for _, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", rig.Modern} {
		c := m.Serve(revision, "{}")
		contains(t, string(c.Greeting), revision, "Use the fixture in tests.")
		if tools := c.Tools(); !slices.IsSorted(tools) || !slices.Contains(tools, "echo") || slices.Contains(tools, "say") {
			t.Errorf("%s lists %v", revision, tools)
		}
		reply := c.Request("tools/call", rig.CallParams("echo", `{"text":"<é>","big":9007199254740993}`), "").Result
		const want = `{"text":"<é>","times":1,"big":9007199254740993}`
		structured := gjson.GetBytes(reply, "structuredContent")
		if gjson.GetBytes(reply, "content.0.text").Str != want || structured.Get("big").Raw != "9007199254740993" || structured.Get("text").Str != "<é>" {
			t.Errorf("%s answers %s", revision, reply)
		}
	}
}

func TestAnnotationsAndLoadingFollowTheManifestAndTheConfiguration(t *testing.T) {
	c := withFixture(t, "    tools:\n      where: {always_load: true}\n      scan: {enabled: false}\n").Serve(legacy, "{}")
	list := c.Request("tools/list", "", "").Result
	for tool, want := range map[string]string{"echo": "[true,false,false,true]", "confirm": "[false,true,false]", "where": "[false,false,false,true]", "scan": ""} {
		got := gjson.GetBytes(list, `tools.#(name=="`+tool+`").[annotations.readOnlyHint,annotations.destructiveHint,annotations.openWorldHint,_meta.anthropic/alwaysLoad]`)
		if got.Raw != want {
			t.Errorf("%s has %s, want %s", tool, got.Raw, want)
		}
	}
	if reply := c.Request("tools/call", rig.CallParams("say", `{"text":"x"}`), ""); reply.Error == nil {
		t.Errorf("a tool for people answered %s", reply.Result)
	}
}

func TestFailuresAreToolErrorsThatNameTheCause(t *testing.T) {
	c := withFixture(t, "").Serve(legacy, "{}")
	for input, want := range map[string]string{
		`{}`:                          "text is required",
		`null`:                        "text is required",
		`{"text":1}`:                  "text must be of type string",
		`{"text":"x","txet":1}`:       "unknown key txet",
		`{"text":"xx","times":30000}`: "the limit is 40000",
	} {
		contains(t, failure(t, c, "echo", input), want)
	}
}

func TestSecretsAreMaskedInResultsAndErrors(t *testing.T) {
	c := withFixture(t, "").Serve(legacy, "{}")
	secret := "ghp_" + strings.Repeat("a1B2c3D4e5F6", 3)
	if got := call[struct{ Text string }](t, c, "echo", `{"text":"use `+secret+`"}`); got.Text != "use [REDACTED]" {
		t.Errorf("the result has %q", got.Text)
	}
	if got := failure(t, c, "misbehave", `{"text":"fail `+secret+`"}`); got != "[REDACTED]" {
		t.Errorf("the error has %q", got)
	}
}

func TestMetaProgressAndCancellationPassThrough(t *testing.T) {
	m := withFixture(t, "")
	for _, revision := range []string{legacy, rig.Modern} {
		c := m.Serve(revision, "{}")
		result, _ := rig.Outcome(c.Request("tools/call", rig.CallParams("where", "{}"), `"claudecode/toolUseId":"toolu_1"`))
		if got := gjson.GetBytes(result, "[door,meta.claudecode/toolUseId]").Raw; got != `["mcp","toolu_1"]` {
			t.Errorf("%s: the plugin was told %s", revision, result)
		}

		c.Request("tools/call", rig.CallParams("test_tool_with_progress", "{}"), `"progressToken":7`)
		for _, done := range []string{"0", "50", "100"} {
			if got := gjson.GetBytes(c.Await(c.Incoming).Params, "[progressToken,progress,total]").Raw; got != "[7,"+done+",100]" {
				t.Errorf("%s: progress %s, want %s", revision, got, done)
			}
		}

		id, reply := c.Start("tools/call", rig.CallParams("wait", `{"text":"`+revision+`"}`), "")
		rig.Await(t, "the call", func() bool { return m.Read(revision) != "" })
		c.Send(rig.Message{Method: "notifications/cancelled", Params: json.RawMessage(fmt.Sprintf(`{"requestId":%s}`, id))})
		rig.Await(t, "the handler to hear of it", func() bool { return call[map[string]string](t, c, "scan", "{}")["cancelled"] == revision })
		where(t, c) // An answer to the cancelled call would have come by the end of this one.
		c.Close()
		if len(reply) > 0 {
			t.Errorf("%s: the cancelled call was answered: %+v", revision, <-reply)
		}
	}
}

func TestNoProgressFollowsTheResult(t *testing.T) {
	c := withFixture(t, "").Serve(legacy, "{}")
	for call := 1; call <= 100; call++ {
		c.Request("tools/call", rig.CallParams("misbehave", `{"text":"hurry"}`), fmt.Sprint(`"progressToken":`, call))
		if len(c.Incoming) != 10*call {
			t.Fatalf("by the result of call %d, %d reports had come", call, len(c.Incoming))
		}
	}
}

func TestSlowCallsNeverBlockAFastOne(t *testing.T) {
	m := withFixture(t, "")
	c := m.Serve(legacy, "{}")
	for i := range 90 {
		c.Start("tools/call", rig.CallParams("wait", fmt.Sprintf(`{"text":"slow%d"}`, i)), "")
		rig.Await(t, "a slow call to begin", func() bool { return i%10 != 9 || m.Read(fmt.Sprint("slow", i)) != "" })
	}
	where(t, c)
}

var answers = map[string]string{
	`{"action":"accept","content":{"confirm":true}}`:  "",
	`{"action":"accept","content":{"confirm":false}}`: "did not agree",
	`{"action":"accept","content":{}}`:                "did not agree",
	`{"action":"decline","content":{"confirm":true}}`: "did not agree",
	`{"action":"cancel"}`:                             "plugdeck fixture confirm done.txt",
}

func checkConfirmation(t *testing.T, m *rig.Machine, answer string, reply rig.Message) {
	t.Helper()
	_, err := rig.Outcome(reply)
	if want, done := answers[answer], m.Read("done.txt") != ""; done != (want == "") || done != (err == nil) || !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("%s: done is %t, with the error %v", answer, done, err)
	}
	_ = os.Remove(m.Path("done.txt"))
}

func TestOnlyAnExplicitYesCountsInASession(t *testing.T) {
	m := withFixture(t, "")
	c := m.Serve(legacy, `{"elicitation":{}}`)
	for answer := range answers {
		_, reply := c.Start("tools/call", rig.CallParams("confirm", `{"text":"done.txt"}`), "")
		question := c.Await(c.Incoming)
		if question.Method != "elicitation/create" || gjson.GetBytes(question.Params, "message").Str != "Write done.txt?" {
			t.Fatalf("got %+v", question)
		}
		c.Send(rig.Message{ID: question.ID, Result: json.RawMessage(answer)})
		checkConfirmation(t, m, answer, c.Await(reply))
	}
}

func TestOnlyAnExplicitYesCountsAcrossRequests(t *testing.T) {
	m := withFixture(t, "")
	c := m.Serve(rig.Modern, `{"elicitation":{"form":{}}}`)
	params := rig.CallParams("confirm", `{"text":"done.txt"}`)
	for answer := range answers {
		asked := gjson.ParseBytes(c.Request("tools/call", params, "").Result)
		if asked.Get("inputRequests.confirm.params.message").Str != "Write done.txt?" {
			t.Fatalf("got %s", asked)
		}
		again := fmt.Sprintf(`%s,"requestState":%s,"inputResponses":{"confirm":%s}`, params, asked.Get("requestState").Raw, answer)
		checkConfirmation(t, m, answer, c.Request("tools/call", again, ""))
		if _, err := rig.Outcome(c.Request("tools/call", again, "")); err == nil || m.Read("done.txt") != "" {
			t.Errorf("%s counted twice", answer)
		}
	}
	if got := call[map[string]string](t, c, "scan", "{}")["asked"]; got != fmt.Sprint(len(answers)) {
		t.Errorf("the handler ran %s times for %d calls", got, len(answers))
	}
}

func TestWithNobodyToAskTheResultGivesTheCommand(t *testing.T) {
	m := withFixture(t, "")
	for revision, capabilities := range map[string]string{legacy: "{}", rig.Modern: `{"elicitation":{"url":{}}}`} {
		got := failure(t, m.Serve(revision, capabilities), "confirm", `{"text":"it's $(here)"}`)
		if !strings.HasSuffix(got, `plugdeck fixture confirm 'it'"'"'s $(here)'`) || m.Read("it's $(here)") != "" {
			t.Errorf("%s: %s", revision, got)
		}
	}
}

func TestAnEditTakesEffectAndCallsInFlightFinish(t *testing.T) {
	m := withFixture(t, "")
	c := m.Serve(legacy, "{}")
	_, reply := c.Start("tools/call", rig.CallParams("wait", `{"text":"busy"}`), "")
	rig.Await(t, "the call", func() bool { return m.Read("busy") != "" })
	pid := where(t, c).PID

	m.Configure("%s    enabled: false\n", fixtureOnly)
	if got := c.Await(c.Incoming); got.Method != "notifications/tools/list_changed" || len(c.Tools()) != 0 {
		t.Fatalf("got %+v, and the tools %v", got, c.Tools())
	}
	_ = os.Remove(m.Path("busy"))
	if _, err := rig.Outcome(c.Await(reply)); err != nil {
		t.Errorf("the call in flight: %v", err)
	}
	awaitEnd(m, pid)

	m.Configure("\ufeff%s", strings.ReplaceAll(fixtureOnly+"\n    Options:\n      Greeting: héllo\n", "\n", "\r\n"))
	c.Await(c.Incoming)
	if got := where(t, c).Options.Greeting; got != "héllo" {
		t.Errorf("the greeting is %q", got)
	}
	m.Write(".claude/plugdeck.yaml", "plugins:\n  fixture:\n    options: {greeting: ours}\n")
	rig.Await(t, "the project's option", func() bool { return where(t, c).Options.Greeting == "ours" })
}

func TestABrokenEditLeavesTheLastGoodConfigurationServing(t *testing.T) {
	m := withFixture(t, "    options: {greeting: good}\n")
	c := m.Serve(legacy, "{}")
	where(t, c)
	for edit, want := range map[string]string{"    options: {greeting: [}\n": "line", "    optoins: {}\n": "optoins", "    options: {greting: bad}\n": "greting"} {
		m.Configure("%s", fixtureOnly+edit)
		rig.Await(t, "a complaint of "+want, func() bool { return strings.Contains(c.Log(), want) })
		for _, host := range []*rig.Client{c, m.Serve(legacy, "{}")} {
			if got := where(t, host).Options.Greeting; got != "good" {
				t.Errorf("after %q the greeting is %q", edit, got)
			}
		}
	}
}
