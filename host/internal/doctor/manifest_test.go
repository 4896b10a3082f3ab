package doctor

import (
	"strings"
	"testing"

	"plugdeck/proto"
)

func TestAHookThatCannotMatchIsPointedOut(t *testing.T) {
	advice := ManifestAdvice(&proto.Manifest{Hooks: []*proto.Hook{
		{Event: "SessionStart", Matcher: "startup"}, {Event: "Stop"}, {Event: "PostToolUseFailure", Matcher: "Bash"},
	}})
	if len(advice) != 1 || !strings.Contains(advice[0], "SessionStart hook would never run") {
		t.Errorf("got %q", advice)
	}
}
