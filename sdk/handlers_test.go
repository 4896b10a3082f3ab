package sdk_test

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

func TestDoctorGetsWhatAllPluginsGenerate(t *testing.T) {
	host := sdktest.New(t, sdk.Plugin{
		Name: "p", Writes: []string{"own/"},
		Doctor: func(_ context.Context, call *sdk.Call) ([]sdk.Check, error) {
			return []sdk.Check{{Status: sdk.CheckWarning, Message: strings.Join(call.Generated, " "), Fix: "tidy up"}}, nil
		},
	})
	host.Generated = []string{"theirs.md", "own/"}
	checks, err := host.Doctor()
	if want := []sdk.Check{{Status: sdk.CheckWarning, Message: "own/ theirs.md", Fix: "tidy up"}}; !reflect.DeepEqual(checks, want) {
		t.Errorf("got %+v, %v", checks, err)
	}
}

func TestASlashCommandNeedsItsRequiredArguments(t *testing.T) {
	host := sdktest.New(t, sdk.Plugin{Name: "p", Prompts: []sdk.SlashCommand{{
		Name: "greet", Arguments: []sdk.SlashArgument{{Name: "who", Required: true}},
		Handler: func(_ context.Context, _ *sdk.Call, arguments map[string]string) (string, error) {
			return "Greet " + arguments["who"], nil
		},
	}}})
	if text, err := host.SlashCommand("greet", map[string]string{"who": "world"}); text != "Greet world" {
		t.Errorf("got %q, %v", text, err)
	}
	if _, err := host.SlashCommand("greet", nil); err == nil {
		t.Error("it ran without its argument")
	}
}

func TestAHookMayAskAndChangeTheInputOnlyBeforeATool(t *testing.T) {
	ask := func(context.Context, *sdk.Call, sdk.Event) (sdk.HookResult, error) {
		return sdk.HookResult{Decision: sdk.Ask, Reason: "why", Input: map[string]string{"command": "a && b"}}, nil
	}
	host := sdktest.New(t, sdk.Plugin{Name: "p", Hooks: []sdk.Hook{{Event: "PreToolUse", Handler: ask}, {Event: "Stop", Handler: ask}}})
	got, err := host.Hook(sdk.Event{Name: "PreToolUse"})
	want := sdk.HookResult{Decision: sdk.Ask, Reason: "why", Input: json.RawMessage(`{"command":"a && b"}`)}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := host.Hook(sdk.Event{Name: "Stop"}); err == nil {
		t.Error("a Stop hook could ask")
	}
}

func TestPrintedShowsAResultOnlyToAPerson(t *testing.T) {
	type sum struct {
		Total int `json:"total"`
	}
	add := func(context.Context, *sdk.Call, struct{}) (sum, error) { return sum{3}, nil }
	show := func(text *sdk.Text, _ *sdk.Call, out sum) { text.Printf("The total is %d.\n", out.Total) }
	host := sdktest.New(t, sdk.Plugin{Name: "p", Tools: []sdk.Tool{{
		Name: "p_add", Description: "Add.", Handler: sdk.Printed(add, show), Command: sdk.Command{Name: "add"},
	}}})
	if text, _, err := host.Command("p_add", nil); text != "The total is 3.\n" {
		t.Errorf("the command printed %q, %v", text, err)
	}
	if got := sdktest.Must[sum](host, "p_add", nil); got.Total != 3 {
		t.Errorf("the tool gave %+v", got)
	}
}
