package hooks

import (
	"encoding/json"
	"strings"

	"plugdeck/host/internal/kernel"
	"plugdeck/proto"
)

// Output is what Claude Code reads from a hook.
type Output struct {
	SystemMessage string `json:"systemMessage,omitempty"`
	// Decision is "block" to refuse a prompt, or to keep a turn from stopping.
	Decision string   `json:"decision,omitempty"`
	Reason   string   `json:"reason,omitempty"`
	Specific Specific `json:"hookSpecificOutput,omitzero"`
}

// Specific is the part of an Output whose fields depend on the event.
type Specific struct {
	Event   string `json:"hookEventName"`
	Context string `json:"additionalContext,omitempty"`
	// Permission is "ask" or "deny". It is never "allow", which would pass over the user's own rules.
	Permission       string          `json:"permissionDecision,omitempty"`
	PermissionReason string          `json:"permissionDecisionReason,omitempty"`
	Input            json.RawMessage `json:"updatedInput,omitempty"`
}

// Empty reports whether there is nothing to tell the client.
func (o Output) Empty() bool {
	return o.SystemMessage == "" && o.Decision == "" && o.Specific.Event == ""
}

// merge joins the host's own notices and the plugins' answers.
func merge(event string, notices []string, answers []*answer) Output {
	var contexts []string
	var results []*proto.HookResult
	for _, a := range answers {
		if a.result == nil {
			continue
		}
		if len(a.result.GetReason()) == 0 {
			a.result.Reason = []byte("The plugdeck plugin " + a.plugin + " objects, and gives no reason.")
		}
		results = append(results, a.result)
		contexts = append(contexts, string(a.result.GetContext()))
		notices = append(notices, string(a.result.GetNotice()))
	}
	strictest := proto.Strictest(results)
	reason := share([]string{string(strictest.GetReason())})
	output := Output{SystemMessage: share(notices)}
	specific := Specific{Event: event, Context: share(contexts), Input: strictest.GetInput()}
	switch decision := strictest.GetDecision(); {
	case decision == proto.HookResult_DECISION_ASK:
		specific.Permission, specific.PermissionReason = "ask", reason
	case decision == proto.HookResult_DECISION_DENY && event == proto.BeforeTool:
		specific.Permission, specific.PermissionReason = "deny", reason
	case decision == proto.HookResult_DECISION_DENY:
		output.Decision, output.Reason = "block", reason
	}
	if specific.Context != "" || specific.Permission != "" || specific.Input != nil {
		output.Specific = specific
	}
	return output
}

func clean(text string) string {
	return strings.TrimSpace(kernel.MaskedText([]byte(text)))
}
