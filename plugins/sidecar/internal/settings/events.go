package settings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Events returns the client's hook events: the common ones in the order of a session, then the rest.
func Events() []string {
	return strings.Fields(`SessionStart UserPromptSubmit PreToolUse PermissionRequest PostToolUse PostToolUseFailure
		Notification SubagentStart SubagentStop Stop PreCompact SessionEnd
		ConfigChange CwdChanged DirectoryAdded Elicitation ElicitationResult FileChanged InstructionsLoaded Interrupt
		MessageDisplay PermissionDenied PostCompact PostModelSwitch PostToolBatch PreModelSwitch PreSkillShellCommand
		Setup StopFailure TaskCompleted TaskCreated TeammateIdle UserPromptExpansion WorktreeCreate WorktreeRemove`)
}

// CompareEvents orders events as [Events] does, with unknown ones first.
func CompareEvents(a, b string) int {
	if a == b {
		return 0
	}
	events := Events()
	return cmp.Or(slices.Index(events, a)-slices.Index(events, b), cmp.Compare(a, b))
}

// When says when a common event fires.
func When(event string) string {
	return map[string]string{
		"SessionStart":       "A session starts or resumes",
		"UserPromptSubmit":   "You send a prompt",
		"PreToolUse":         "Before a tool runs",
		"PermissionRequest":  "You are about to be asked for permission",
		"PostToolUse":        "After a tool succeeds",
		"PostToolUseFailure": "After a tool fails",
		"Notification":       "Claude Code notifies you",
		"SubagentStart":      "A subagent starts",
		"SubagentStop":       "A subagent finishes",
		"Stop":               "Claude finishes its answer",
		"PreCompact":         "Before the context is compacted",
		"SessionEnd":         "A session ends",
	}[event]
}

func checkEvent(event string) error {
	if !slices.Contains(Events(), event) {
		return fmt.Errorf("%q is not one of Claude Code's hook events", event)
	}
	return nil
}
