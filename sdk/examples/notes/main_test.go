package main

import (
	"net/url"
	"strings"
	"testing"

	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

func TestANewSessionIsToldTheNewestNotes(t *testing.T) {
	host := sdktest.New(t, plugin())
	host.Options = options{Recall: 2}
	sdktest.Must[addResult](host, "notes_add", addInput{Texts: []string{"one", "two", "three"}})

	got, err := host.Hook(sdk.Event{Name: "SessionStart"})
	if want := "Notes on this project:\n- three\n- two"; err != nil || got.Context != want {
		t.Errorf("got %q (%v), want %q", got.Context, err, want)
	}
	host.Project = t.TempDir()
	if got, _ := host.Hook(sdk.Event{Name: "SessionStart"}); got.Context != "" {
		t.Errorf("another project was told %q", got.Context)
	}
}

func TestThePageAddsANoteAndShowsItAsText(t *testing.T) {
	host := sdktest.New(t, plugin())
	if _, err := host.Post("all", url.Values{"action": {"add"}, "text": {"use <b>"}}); err != nil {
		t.Fatal(err)
	}
	if page, _ := host.Show("all", nil); !strings.Contains(page, "<li>use &lt;b&gt;</li>") {
		t.Errorf("the page is %s", page)
	}
}
