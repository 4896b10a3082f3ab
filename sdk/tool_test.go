package sdk_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

type none struct{}

// with runs a plugin whose one tool, "do", is fn.
func with[In, Out any](t *testing.T, fn func(context.Context, *sdk.Call, In) (Out, error)) *sdktest.Host {
	t.Helper()
	return sdktest.New(t, sdk.Plugin{Name: "test", Models: true, Tools: []sdk.Tool{{Name: "do", Handler: sdk.Func(fn)}}})
}

// inside runs body as a tool's handler.
func inside(t *testing.T, body func(context.Context, *sdk.Call) error) *sdktest.Host {
	t.Helper()
	return with(t, func(ctx context.Context, call *sdk.Call, _ none) (none, error) { return none{}, body(ctx, call) })
}

func TestTagsGiveValidationAndDefaults(t *testing.T) {
	type paging struct {
		Limit int `json:"limit" min:"1" max:"1000" default:"100"`
	}
	type input struct {
		paging
		Query string   `json:"query" min:"1"`
		Scope string   `json:"scope" enum:"session,all" default:"session"`
		Save  bool     `json:"save" default:"true"`
		Tags  []string `json:"tags,omitempty" max:"2"`
	}
	host := with(t, func(_ context.Context, _ *sdk.Call, in input) (input, error) { return in, nil })
	for input, want := range map[string]string{
		`{"query":"a"}`:                        `{"limit":100,"query":"a","scope":"session","save":true}`,
		`{"query":"<","save":false,"limit":1}`: `{"limit":1,"query":"<","scope":"session","save":false}`,
		`{}`:                                   "query is required",
		`{"query":""}`:                         "query must not be empty",
		`{"query":"a","limit":5000}`:           "limit must be at most 1000",
		`{"query":"a","limit":"many"}`:         "limit must be of type integer, not string",
		`{"query":"a","scope":"x"}`:            "scope must be one of session, all",
		`{"query":"a","tags":["","",""]}`:      "tags: maxItems",
		`{"query":"a","qurey":1}`:              "unknown key qurey (known: limit, query, save, scope, tags)",
	} {
		out, err := sdktest.Call[json.RawMessage](host, "do", input)
		got := string(out)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want %s", input, got, want)
		}
	}
}

func TestResultsHaveEmptyListsAndNoSecrets(t *testing.T) {
	type output struct {
		Rows  []string       `json:"rows"`
		Index map[string]int `json:"index"`
		Count int            `json:"count,omitempty"`
		Text  string         `json:"text"`
	}
	host := with(t, func(context.Context, *sdk.Call, none) (output, error) {
		return output{Text: "\xff ghp_" + strings.Repeat("a1B2", 9)}, nil
	})
	got := string(sdktest.Must[json.RawMessage](host, "do", nil))
	if want := "{\"rows\":[],\"index\":{},\"text\":\"\ufffd [REDACTED]\"}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPanicIsAToolError(t *testing.T) {
	host := inside(t, func(context.Context, *sdk.Call) error { panic("out of cheese") })
	for range 2 {
		if _, err := sdktest.Call[none](host, "do", nil); err == nil || !strings.Contains(err.Error(), "test panicked: out of cheese") {
			t.Fatalf("got %v", err)
		}
	}
}

func TestCancelledHandlerCanStillSave(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	host := inside(t, func(ctx context.Context, call *sdk.Call) error {
		cancel()
		<-ctx.Done()
		if err := call.Bucket.Put(context.WithoutCancel(ctx), "kept", []byte("yes")); err != nil {
			return err
		}
		return errors.New("saved")
	})
	host.Context = ctx
	if _, err := sdktest.Call[none](host, "do", nil); err == nil || err.Error() != "saved" {
		t.Fatalf("got %v", err)
	}
}

func TestOnlyAYesConfirms(t *testing.T) {
	var got error
	host := inside(t, func(ctx context.Context, call *sdk.Call) error {
		got = call.Confirm(ctx, "Sure?")
		return nil
	})
	for _, c := range []struct {
		answer func(string) bool
		want   error
	}{{nil, sdk.ErrNobodyToAsk}, {func(string) bool { return false }, sdk.ErrDeclined}, {func(m string) bool { return m == "Sure?" }, nil}} {
		host.Confirm = c.answer
		sdktest.Must[none](host, "do", nil)
		if !errors.Is(got, c.want) {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
}

func TestConfiguredListReplacesTheDefault(t *testing.T) {
	type source struct {
		Name string `json:"name"`
		Note string `json:"note,omitempty"`
	}
	type options struct {
		Days    int      `json:"days"`
		Sources []source `json:"sources"`
	}
	host := sdktest.New(t, sdk.Plugin{
		Name:    "test",
		Options: options{Days: 90, Sources: []source{{"default", "built in"}}},
		Tools: []sdk.Tool{{Name: "do", Handler: sdk.Func(func(_ context.Context, call *sdk.Call, _ none) (options, error) {
			return sdk.Options[options](call)
		})}},
	})
	host.Options = `{"sources":[{"name":"mine"}]}`
	if got := sdktest.Must[options](host, "do", nil); got.Days != 90 || len(got.Sources) != 1 || got.Sources[0] != (source{Name: "mine"}) {
		t.Errorf("got %+v", got)
	}
}

func TestOneNestedOptionKeepsTheDefaultsOfTheOthers(t *testing.T) {
	type limits struct {
		Files int `json:"files,omitempty"`
		Bytes int `json:"bytes,omitempty"`
	}
	type options struct {
		Limits limits `json:"limits"`
	}
	host := sdktest.New(t, sdk.Plugin{
		Name: "test", Options: options{limits{Files: 1, Bytes: 2}},
		Tools: []sdk.Tool{{Name: "do", Handler: sdk.Func(func(_ context.Context, call *sdk.Call, _ none) (options, error) {
			return sdk.Options[options](call)
		})}},
	})
	host.Options = `{"limits":{"files":7}}`
	if got := sdktest.Must[options](host, "do", nil); got.Limits != (limits{Files: 7, Bytes: 2}) {
		t.Errorf("got %+v", got)
	}
}

func TestModelAnswersAreStreamedAndChecked(t *testing.T) {
	type verdict struct {
		Stale bool `json:"stale"`
	}
	host := inside(t, func(ctx context.Context, call *sdk.Call) error {
		var streamed string
		prompt := sdk.Prompt{Provider: "p", Cheap: true, OnText: func(text string) { streamed += text }}
		got, answer, err := sdk.CompleteJSON[verdict](ctx, call.Models, prompt)
		if err != nil || !got.Stale || answer.Model != "cheap" || streamed != answer.Text {
			t.Errorf("got %+v, %+v, %v after %q", got, answer, err, streamed)
		}
		_, _, err = sdk.CompleteJSON[verdict](ctx, call.Models, prompt)
		return err
	})
	host.Script("p", `{"stale":true}`, `{"stale":"maybe"}`)
	if _, err := sdktest.Call[none](host, "do", nil); err == nil || !strings.Contains(err.Error(), "stale must be of type boolean") {
		t.Fatalf("got %v", err)
	}
}
