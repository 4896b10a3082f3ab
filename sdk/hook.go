package sdk

import (
	"context"
	"encoding/json"
	"fmt"

	"plugdeck/proto"
)

// Hook handles one of Claude Code's events. The user waits for it, so it must
// be quick and stay off the network: its context ends after about 2.5 s, and
// slow work belongs in a [Job]. An error is logged, and blocks nothing.
type Hook struct {
	// Event is Claude Code's name for it, such as SessionStart or PreToolUse.
	Event string
	// Matcher is a regular expression for the whole tool name, such as
	// "Write|Edit". Empty matches every tool, and events without one.
	Matcher string
	Handler func(context.Context, *Call, Event) (HookResult, error)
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

	// Raw is the whole input, for the fields that are not above.
	Raw json.RawMessage `json:"-"`
}

// HookResult is what a hook has to say. Mostly that is nothing.
type HookResult struct {
	// Context is added to the model's context. All plugins share 10,000 characters.
	Context string
	// Notice is shown to the user.
	Notice string
}

func (h *Hook) invoke(ctx context.Context, call *Call, payload []byte) (*proto.HookResult, error) {
	event := Event{Raw: payload}
	if err := json.Unmarshal(payload, &event); err != nil {
		return nil, fmt.Errorf("read the hook's input: %w", err)
	}
	result, err := h.Handler(ctx, call, event)
	return &proto.HookResult{Context: []byte(result.Context), Notice: []byte(result.Notice)}, err
}
