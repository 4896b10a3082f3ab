package proto

import "testing"

func TestADecisionMustSuitItsEvent(t *testing.T) {
	ask := &HookResult{Decision: HookResult_DECISION_ASK}
	deny := &HookResult{Decision: HookResult_DECISION_DENY}
	for _, c := range []struct {
		event  string
		result *HookResult
		sound  bool
	}{
		{"SessionStart", nil, true},
		{"PreToolUse", ask, true},
		{"Stop", ask, false},
		{"UserPromptSubmit", deny, true},
		{"PostToolUse", deny, false},
		{"PermissionRequest", deny, false},
		{"PreToolUse", &HookResult{Decision: 7}, false},
		{"PreToolUse", &HookResult{Input: []byte(`{"command":"ls"}`)}, true},
		{"PreToolUse", &HookResult{Input: []byte(`"ls"`)}, false},
		{"PostToolUse", &HookResult{Input: []byte(`{}`)}, false},
	} {
		if err := c.result.Fault(c.event); (err == nil) != c.sound {
			t.Errorf("%v on %s: %v", c.result, c.event, err)
		}
	}
}

func TestAWrittenPathStaysInTheProject(t *testing.T) {
	for path, sound := range map[string]bool{
		"a/b.md": true, "a/": true, "": false, "./": false, "/etc": false, "../a": false, "a\nb": false,
	} {
		if faults := (&Manifest{Name: "p", Writes: []string{path}}).Faults(); (len(faults) == 0) != sound {
			t.Errorf("%q: %v", path, faults)
		}
	}
}

func TestADenialStandsBesideAnInputThatMakesNoSense(t *testing.T) {
	denial := &HookResult{Decision: HookResult_DECISION_DENY, Input: []byte(`"text"`)}
	if err := denial.Fault(BeforeTool); err != nil {
		t.Error(err)
	}
	if joined := Strictest([]*HookResult{denial}); joined.GetDecision() != HookResult_DECISION_DENY || joined.GetInput() != nil {
		t.Errorf("the hooks together say %v", joined)
	}
}
