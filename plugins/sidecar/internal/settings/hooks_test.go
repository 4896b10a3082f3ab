package settings

import (
	"strings"
	"testing"
)

const hooked = `{"hooks":{"Stop":[{"matcher":"a","note":1,"hooks":[` + first + `,` + second + `]}],"Setup":[{"matcher":"init","hooks":[` + third + `]}]},"big":12345678901234567890}`

const (
	first  = `{"type":"command","command":"notify","args":["--token","` + token + `"],"statusMessage":"\u00e9"}`
	second = `{"type":"http","url":"http://localhost/x","headers":{"A":"b"},"timeout":5.0}`
	third  = `{"type":"mcp_tool","server":"s","tool":"t"}`
)

func TestChangeHookTouchesOnlyWhatChanged(t *testing.T) {
	for _, c := range []struct {
		id      string
		change  func(*HookForm)
		replace []string
		refusal string
	}{
		{id: "Stop/0/0", change: func(*HookForm) {}},
		{id: "Stop/0/0", change: func(f *HookForm) { f.Args = "-v\n" + f.Args + "\n" }, replace: []string{`["--token"`, `["-v","--token"`}},
		{id: "Stop/0/0", change: func(f *HookForm) { f.Args = "" }, replace: []string{`"args":["--token","` + token + `"],`, ""}},
		{id: "Stop/0/0", change: func(f *HookForm) { f.Async = true }, replace: []string{`e9"`, `e9","async":true`}},
		{id: "Stop/0/1", change: func(f *HookForm) { f.Runs, f.Timeout = "https://localhost/y", "" }, replace: []string{"http://localhost/x", "https://localhost/y", `,"timeout":5.0`, ""}},
		{id: "Stop/0/1", change: func(f *HookForm) { f.Matcher = "b" }, replace: []string{"," + second + "]}", `]},{"matcher":"b","note":1,"hooks":[` + second + "]}"}},
		{id: "Setup/0/0", change: func(f *HookForm) { f.Matcher = "" }, replace: []string{`"matcher":"init",`, ""}},
		{id: "Setup/0/0", change: func(f *HookForm) { f.Event = "SessionEnd" }, replace: []string{"Setup", "SessionEnd"}},
		{id: "Stop/0/0", change: func(f *HookForm) { f.Args = "--other\n[REDACTED]" }, refusal: "real value"},
		{id: "Stop/0/0", change: func(f *HookForm) { f.Args += "\n--host\nother" }, refusal: "sent to other"},
		{id: "Stop/0/0", change: func(f *HookForm) { f.Runs = "notify https://other.example" }, refusal: "sent to https://other.example"},
		{id: "Stop/0/0", change: func(f *HookForm) { f.Runs = " " }, refusal: "needs a command"},
		{id: "Stop/0/0", change: func(f *HookForm) { f.Timeout = "NaN" }, refusal: "number of seconds"},
		{id: "Stop/0/0", change: func(f *HookForm) { f.Matcher = "(Edit" }, refusal: "missing closing )"},
		{id: "Stop/0/0", change: func(f *HookForm) { f.Event = "stop" }, refusal: "not one of"},
		{id: "Stop/0/1", change: func(f *HookForm) { f.Runs = "localhost" }, refusal: "needs a URL"},
	} {
		hook, err := FindHook([]byte(hooked), c.id)
		if err != nil {
			t.Fatal(err)
		}
		form := hook.Form()
		if strings.Contains(form.Args+hook.Line(), token) {
			t.Fatal("the form shows the token")
		}
		c.change(&form)
		got, err := ChangeHook([]byte(hooked), hook, form)
		if c.refusal != "" {
			if err == nil || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("%+v: got %v", form, err)
			}
		} else if want := strings.NewReplacer(c.replace...).Replace(hooked); string(got) != want || err != nil {
			t.Errorf("%+v: %v\n got %s\nwant %s", form, err, got, want)
		}
	}
}

func TestAHookWithASecretHeaderKeepsItsHost(t *testing.T) {
	document := []byte(strings.Replace(hooked, `"A":"b"`, `"Authorization":"Bearer `+token+`"`, 1))
	hook, err := FindHook(document, "Stop/0/1")
	if err != nil {
		t.Fatal(err)
	}
	for address, isSaved := range map[string]bool{"http://localhost/y": true, "http://other.example/x": false} {
		form := hook.Form()
		form.Runs = address
		if _, err := ChangeHook(document, hook, form); (err == nil) != isSaved {
			t.Errorf("%s gave %v", address, err)
		}
	}
}

func TestAddHookFollowsTheFilesLayout(t *testing.T) {
	got, err := AddHook([]byte("\ufeff{\r\n\t\"model\": \"x\"\r\n}"), HookForm{Event: "Stop", Matcher: "(?!x)", Type: "prompt", Runs: "Is a < b?\n", Timeout: "1.5"})
	want := "\ufeff" + strings.ReplaceAll(`{
	"model": "x",
	"hooks": {
		"Stop": [
			{
				"matcher": "(?!x)",
				"hooks": [
					{
						"type": "prompt",
						"prompt": "Is a < b?",
						"timeout": 1.5
					}
				]
			}
		]
	}
}`, "\n", "\r\n")
	if string(got) != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
