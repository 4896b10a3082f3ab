package main

import (
	"encoding/json"
	"testing"

	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

func TestOnlyAForcedPushIsDenied(t *testing.T) {
	host := sdktest.New(t, plugin())
	for command, denied := range map[string]bool{
		"git push --force origin main":       true,
		"make && git -C api push -uf origin": true,
		"git push -f":                        true,
		"git push \\\n  --force":             true,
		"git push --force-with-lease":        true,
		"git push origin +main":              true,
		"git push origin fix-f":              false,
		"git push --follow-tags":             false,
		"git push && rm -f notes.txt":        false,
		"git fetch --force":                  false,
	} {
		input, _ := json.Marshal(map[string]string{"command": command})
		result, err := host.Hook(sdk.Event{Name: "PreToolUse", ToolName: "Bash", ToolInput: input})
		if err != nil || (result.Decision == sdk.Deny) != denied || (result.Reason != "") != denied {
			t.Errorf("%s: got %+v, %v", command, result, err)
		}
	}
}
