package proto

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// BeforeTool is the one event on which a hook may ask the user, or change the tool's input.
const BeforeTool = "PreToolUse"

// Refusable returns what a denial refuses on an event, or "" if there is nothing to refuse.
func Refusable(event string) string {
	switch event {
	case BeforeTool:
		return "a tool call"
	case "UserPromptSubmit":
		return "a prompt"
	case "Stop", "SubagentStop":
		return "the end of a turn"
	}
	return ""
}

// Fault says why the result makes no sense as an answer to the event, if it does not.
func (r *HookResult) Fault(event string) error {
	input := bytes.TrimSpace(r.GetInput())
	isObject := bytes.HasPrefix(input, []byte("{")) && json.Valid(input)
	switch decision := r.GetDecision(); {
	case HookResult_Decision_name[int32(decision)] == "":
		return fmt.Errorf("the decision %d is unknown", decision)
	case decision == HookResult_DECISION_ASK && event != BeforeTool:
		return fmt.Errorf("only a %s hook can ask the user", BeforeTool)
	case decision == HookResult_DECISION_DENY && Refusable(event) == "":
		return fmt.Errorf("a %s hook has nothing to deny", event)
	case decision == HookResult_DECISION_DENY: // It stands, whatever is wrong with an input that is not going to be used.
	case len(input) > 0 && event != BeforeTool:
		return fmt.Errorf("only a %s hook can change a tool's input", BeforeTool)
	case len(input) > 0 && !isObject:
		return errors.New("the changed input is not a JSON object")
	}
	return nil
}

// Strictest joins the decisions of several hooks. The strictest decision wins,
// with the reasons of all that made it. Two different changes to the input
// cannot both be honoured, so they deny the call.
func Strictest(results []*HookResult) *HookResult {
	joined := &HookResult{}
	for _, result := range results {
		input := result.GetInput()
		if len(input) == 0 || result.GetDecision() == HookResult_DECISION_DENY {
			continue
		}
		if joined.Input != nil && !bytes.Equal(joined.Input, input) {
			const reason = "Two plugins changed this call's input in different ways. The user should switch one of them off."
			results = append(slices.Clip(results), &HookResult{Decision: HookResult_DECISION_DENY, Reason: []byte(reason)})
			break
		}
		joined.Input = input
	}
	for _, result := range results {
		joined.Decision = max(joined.Decision, result.GetDecision())
	}
	if joined.Decision == HookResult_DECISION_UNSPECIFIED {
		return joined
	}
	if joined.Decision == HookResult_DECISION_DENY {
		joined.Input = nil
	}
	var reasons [][]byte
	for _, result := range results {
		if result.GetDecision() == joined.Decision && len(result.GetReason()) > 0 {
			reasons = append(reasons, result.GetReason())
		}
	}
	joined.Reason = bytes.Join(reasons, []byte("\n\n"))
	return joined
}
