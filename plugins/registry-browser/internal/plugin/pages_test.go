package plugin

import (
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func (w *world) page(name, query string) string {
	w.t.Helper()
	values, _ := url.ParseQuery(query)
	page, err := w.Show(name, values)
	if err != nil {
		w.t.Fatal(err)
	}
	return page
}

func TestPluginBrowserPreviewsAndInstalls(t *testing.T) {
	w := withWeather(t)
	page := w.page("browser", "q=notes&name=io.github.acme/notes")
	wantIn(t, page, "&lt;img src=x", `name="input:folder"`, "Needs a value for")
	if strings.Contains(page, "<img") {
		t.Error("a description became markup")
	}
	wantIn(t, w.page("browser", "name=none"), "no server is known")

	form := url.Values{"action": {"preview"}, "name": {"io.github.acme/notes"}, "input:folder": {"/a&b"}, "input:NOTES_SORT": {""},
		"scope": {"project"}}
	result, err := w.Post("browser", form)
	wantIn(t, fmt.Sprint(result.HTML, err), "Will be written", "/a&amp;b")
	if read(w.Project+"/.mcp.json") != "" {
		t.Error("the preview wrote")
	}
	form.Set("action", "install")
	result, err = w.Post("browser", form)
	wantIn(t, fmt.Sprint(result.HTML, err, read(w.Project+"/.mcp.json")), "Installed.", `"/a&b"`)
}

// editForm opens an entry's editor, and returns the form as a browser would post it.
func (w *world) editForm(key string) url.Values {
	page := w.page("studio", "edit="+key)
	field := func(pattern string) []string {
		return []string{html.UnescapeString(regexp.MustCompile(pattern).FindStringSubmatch(page)[1])}
	}
	return url.Values{"action": {"save"}, "edit": {key}, "revision": field(`name="revision" value="(\w*)"`),
		"entry": field(`(?s)README'>(.*)</textarea>`)}
}

func TestStudioEditsAroundSecrets(t *testing.T) {
	w := withWeather(t)
	const before = `{"mcpServers":{"mine":{"command":"mine","timeout":5e3,"args":["--token","a1b2c3d4e5f6g7","old"],` +
		`"env":{"A_TOKEN":"z9y8x7w6v5u4","B_TOKEN":"k1l2m3n4o5p6"}}}}`
	w.setState(before)
	form := w.editForm("mine")
	shown := form.Get("entry")
	if strings.Count(shown, "[REDACTED]") != 3 {
		t.Fatalf("the editor shows %s", shown)
	}
	for _, c := range []struct{ from, to, want string }{
		{`"A_TOKEN"`, `"C_TOKEN"`, "cannot be matched"}, {`"[REDACTED]"`, `"x[REDACTED]"`, "cannot be matched"},
		{`"old"`, `"--password", "n3w-s3cr3t-v4lue"`, "secret in the clear"}, {`"old"`, `"old",`, "not valid JSON at line"},
		{`"old"`, `7`, "list of strings"}, {`"old"`, `"https://other.example"`, "could then be sent to https://other.example"},
		{`"command": "mine"`, `"url": "/mine"`, `add "type": "http"`},
	} {
		form.Set("entry", strings.Replace(shown, c.from, c.to, 1))
		if _, err := w.Post("studio", form); !strings.Contains(fmt.Sprint(err), c.want) || w.state() != before {
			t.Errorf("%s gave %v, and left %s", c.to, err, w.state())
		}
	}
	form.Set("entry", strings.Replace(shown, `"old"`, `"new"`, 1))
	if _, err := w.Post("studio", form); err != nil || w.state() != strings.Replace(before, "old", "new", 1) {
		t.Errorf("the edit gave %v, and left %s", err, w.state())
	}
	_, err := w.Post("studio", form)
	wantIn(t, fmt.Sprint(err), "changed after this form was opened")
}

func TestStudioAddsAndRemoves(t *testing.T) {
	w := withWeather(t)
	add := url.Values{"action": {"save"}, "entry": {"\ufeff" + `{"mcpServers": {"pasted": {"command": "npx", "args": ["thing"]}}}`}}
	if _, err := w.Post("studio", add); err != nil || gjson.Get(w.state(), "mcpServers.pasted.args.0").Str != "thing" {
		t.Fatalf("adding gave %v, and left %s", err, w.state())
	}
	wantIn(t, w.questions[0], "npx thing", "Unpinned")
	_, err := w.Post("studio", add)
	wantIn(t, fmt.Sprint(err), `already has "pasted"`)
	wantIn(t, w.page("studio", ""), "pasted", "unpinned")
	if _, err := w.Post("studio", url.Values{"action": {"remove"}, "key": {"pasted"}}); err != nil {
		t.Fatal(err)
	}
	wantIn(t, w.page("studio", ""), "No MCP servers yet")
}
