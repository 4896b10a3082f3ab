package sdk

import (
	"context"
	"encoding/json"
	"fmt"

	"plugdeck/proto"
	"plugdeck/sdk/internal/encode"
)

// Hook handles one of Claude Code's events. The user waits for it, so it must
// be quick and stay off the network: its context ends after about 2.5 s, and
// slow work belongs in a [Job]. An error is logged, and blocks nothing: only
// a [HookResult.Decision] that comes without an error does.
type Hook struct {
	// Event is Claude Code's name for it, such as SessionStart or PreToolUse.
	Event string
	// Matcher is a regular expression for the whole tool name, such as
	// "Write|Edit". Empty matches every tool, and events without one.
	Matcher string
	// Repeatable says that it does no harm to get the same event twice. If the host dies
	// during an event, only such hooks are run again. Set it on a hook that guards.
	Repeatable bool
	Handler    func(context.Context, *Call, Event) (HookResult, error)
}

// Event is what Claude Code tells a hook. Which fields are set depends on the event.
type Event struct {
	Name           string `json:"hook_event_name"`
	SessionID      string `json:"session_id"`
	TranscriptPath string `json:"transcript_path"`
	Cwd            string `json:"cwd"`
	// AgentID is set inside a subagent.
	AgentID string `json:"agent_id,omitempty"`
	// Source is why a session starts: startup, resume, clear or compact.
	Source string `json:"source,omitempty"`
	Prompt string `json:"prompt,omitempty"`

	ToolName     string          `json:"tool_name,omitempty"`
	ToolUseID    string          `json:"tool_use_id,omitempty"`
	ToolInput    json.RawMessage `json:"tool_input,omitempty"`
	ToolResponse json.RawMessage `json:"tool_response,omitempty"`
	// Error and IsInterrupt come with PostToolUseFailure.
	Error       string `json:"error,omitempty"`
	IsInterrupt bool   `json:"is_interrupt,omitempty"`
	// StopHookActive says that a hook has already kept this turn from stopping.
	StopHookActive bool `json:"stop_hook_active,omitempty"`

	// Raw is the whole input, for the fields that are not above.
	Raw json.RawMessage `json:"-"`
}

// Decision is a hook's objection. The zero value is none, which leaves the
// matter to the user's own permission rules: a plugin cannot grant anything.
type Decision int

// The decisions. Across plugins the strictest wins.
const (
	// Ask has the user approve a tool call, whatever the permission mode. It is
	// for PreToolUse only. A headless client takes it as a refusal.
	Ask = Decision(proto.HookResult_DECISION_ASK)
	// Deny refuses a tool call on PreToolUse, and a prompt on UserPromptSubmit.
	// On Stop and SubagentStop it keeps the turn going: check
	// [Event.StopHookActive], or the turn may never end.
	Deny = Decision(proto.HookResult_DECISION_DENY)
)

// HookResult is what a hook has to say. Mostly that is nothing.
type HookResult struct {
	// Context is added to the model's context. All plugins share 10,000 characters.
	Context string
	// Notice is shown to the user.
	Notice string
	// Decision stops what was about to happen, and Reason tells the user and the model why.
	Decision Decision
	Reason   string
	// Input, on PreToolUse, replaces the tool's whole input. It must encode to a
	// JSON object. The other hooks of the event see the input as it was.
	Input any
}

func (h *Hook) invoke(ctx context.Context, call *Call, payload []byte) (*proto.HookResult, error) {
	event := Event{Raw: payload}
	if err := json.Unmarshal(payload, &event); err != nil {
		return nil, fmt.Errorf("read the hook's input: %w", err)
	}
	result, err := h.Handler(ctx, call, event)
	if err != nil {
		return nil, err
	}
	sent := &proto.HookResult{
		Context: []byte(result.Context), Notice: []byte(result.Notice),
		Decision: proto.HookResult_Decision(result.Decision), Reason: []byte(result.Reason),
	}
	if result.Input != nil && result.Decision != Deny {
		if sent.Input, err = encode.JSON(result.Input); err != nil {
			return nil, fmt.Errorf("encode the changed input: %w", err)
		}
	}
	return sent, nil
}
