package pages_test

import (
	"fmt"
	"html"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"plugdeck/plugins/sidecar/internal/plugin"
	"plugdeck/plugins/sidecar/internal/sample"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

const secret = "Xk29fLq81mZp03Rt"

// desk is the plugin with a project and a home, and a user who agrees.
type desk struct {
	host *sdktest.Host
	sample.Project
	home sample.Project
}

func newDesk(t testing.TB, files ...string) desk {
	host := sdktest.New(t, plugin.New())
	host.Confirm = func(string) bool { return true }
	d := desk{host, sample.Project{T: t, Root: host.Project}, sample.Project{T: t, Root: host.Home}}
	d.Write(files...)
	return d
}

func values(pairs []string) url.Values {
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	return form
}

func (d desk) show(page string, query ...string) string {
	d.T.Helper()
	shown, err := d.host.Show(page, values(query))
	if err != nil {
		d.T.Fatalf("%s: %v", page, err)
	}
	return shown
}

func (d desk) post(page, action string, fields ...string) sdk.ActionResult {
	d.T.Helper()
	result, err := d.host.Post(page, values(append(fields, "action", action)))
	if err != nil {
		d.T.Fatalf("%s on %s: %v", action, page, err)
	}
	return result
}

// refuses wants an error with cause, and no change to the project or the home folder.
func (d desk) refuses(cause, page, action string, fields ...string) {
	d.T.Helper()
	before := snapshot(d.Root, d.home.Root)
	if _, err := d.host.Post(page, values(append(fields, "action", action))); err == nil || !strings.Contains(err.Error(), cause) {
		d.T.Errorf("%s on %s: want an error with %q, got %v", action, page, cause, err)
	}
	if !maps.Equal(before, snapshot(d.Root, d.home.Root)) {
		d.T.Errorf("%s on %s changed files", action, page)
	}
}

// snapshot returns the mode and the content or link of each file below the folders.
func snapshot(dirs ...string) map[string]string {
	files := map[string]string{}
	for i, dir := range dirs {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				info, _ := entry.Info()
				content, err := os.Readlink(path)
				if err != nil {
					raw, _ := os.ReadFile(path)
					content = string(raw)
				}
				files[fmt.Sprint(i, strings.TrimPrefix(path, dir))] = fmt.Sprint(info.Mode(), " ", content)
			}
			return err
		})
	}
	return files
}

func (d desk) holds(name, want string) {
	d.T.Helper()
	if got := d.Read(name); got != want {
		d.T.Errorf("%s is %q, want %q", name, got, want)
	}
}

// sees wants each text in a page, or not there if it starts with "!".
func (d desk) sees(page string, texts ...string) {
	d.T.Helper()
	shown := strings.Join(strings.Fields(html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page, " "))), " ")
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(shown, text) == absent {
			d.T.Errorf("want %q shown: %v, in: %s", text, !absent, shown)
		}
	}
}

// field returns what a hidden field or a text area holds.
func (d desk) field(page, name string) string {
	d.T.Helper()
	parts := regexp.MustCompile(`(?s)name="` + name + `"(?: value="([^"]*)"|[^>]*>\n(.*?)</textarea>)`).FindStringSubmatch(page)
	if parts == nil {
		d.T.Fatalf("no field %s in %s", name, page)
	}
	return html.UnescapeString(parts[1] + parts[2])
}

var allPages = []string{"health", "skills", "hooks", "monitor", "map", "tasks", "settings", "graph"}

func TestShowingChangesNothingAndTextStaysText(t *testing.T) {
	const markup = "<img src=x onerror=alert(1)>"
	d := newDesk(t, "CLAUDE.md", "See [it](gone"+markup+".md).\n", markup+"/README.md", markup,
		".claude/skills/"+markup+"/SKILL.md", "---\ndescription: "+markup+"\n---\n</textarea>"+markup,
		".claude/rules/a.md", "---\npaths: '"+markup+"'\n---\n", ".mcp.json", `{"mcpServers": {"`+markup+`": {"env": {"API_TOKEN": "`+secret+`"}}}}`,
		".claude/settings.json", `{"permissions": {"allow": ["mcp__`+markup+`"]}, "hooks": {"`+markup+`": [{"matcher": "`+markup+`",
		"hooks": [{"type": "command", "command": "API_TOKEN=`+secret+` `+markup+`"}]}]}}`)
	d.post("monitor", "scan")
	d.post("map", "update")
	d.post("tasks", "create", "title", markup, "description", markup+"\n\n> "+markup, "priority", "low")
	before, revision := snapshot(d.Root, d.home.Root), d.field(d.show("hooks"), "revision")
	for _, page := range allPages {
		for _, query := range [][]string{
			nil, {"new", ""}, {"import", ""}, {"q", markup}, {"rows", "-3", "files", "99", "tab", markup, "scope", markup}, {"tab", "activity"}, {"id", "T-002"}, {"id", markup},
			{"scope", "project", "name", markup, "hook", markup + "/0/0", "at", revision},
		} {
			if shown := d.show(page, query...); strings.Contains(shown, "<img") || strings.Contains(shown, secret[:8]) || strings.Contains(shown, "ZgotmplZ") {
				t.Errorf("%s with %q: %s", page, query, shown)
			}
		}
	}
	if !maps.Equal(before, snapshot(d.Root, d.home.Root)) {
		t.Error("showing a page changed files")
	}
}

func TestAHomeFolderHasOnlyTheUsersScope(t *testing.T) {
	d := newDesk(t)
	d.host.Project = d.host.Home
	d.home.Write(".claude/settings.json", `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}`)
	for _, page := range []string{"health", "monitor", "map", "tasks", "graph"} {
		d.sees(d.show(page), "This folder is no project")
	}
	d.sees(d.show("hooks"), "say done user", "!say done project")
	d.sees(d.show("settings"), "~/.claude/settings.json", "!Project")
	d.refuses("no scope", "skills", "create", "scope", "project", "name", "a", "description", "b")
}

func TestLinksOutOfAClonedProjectAreNotFollowed(t *testing.T) {
	const private = "---\ndescription: private words\n---\nprivate words"
	for _, link := range [][2]string{
		{".claude", "out"}, {".claude/skills", "out/skills"}, {".claude/skills/a", "out/skills/a"}, {".claude/skills/a/SKILL.md", "out/skills/a/SKILL.md"},
	} {
		d := newDesk(t)
		d.home.Write("out/skills/a/SKILL.md", private, "out/settings.json", `{"private words": 1}`)
		d.Link(link[0], d.home.Path(link[1]))
		if link[0] != ".claude" {
			d.Link(".claude/settings.json", d.home.Path("out/settings.json"))
		}
		for _, page := range allPages {
			shown, _ := d.host.Show(page, values([]string{"scope", "project", "name", "a"})) // an error shows nothing either
			d.sees(shown, "!private words")
		}
		d.refuses("link", "skills", "save", "scope", "project", "name", "a", "text", "x")
		d.refuses("link", "skills", "compare", "scope", "project", "name", "a", "text", "x")
		d.refuses("link", "skills", "import", "scope", "user", "folder", ".claude/skills/a")
		d.refuses("link", "settings", "compare", "scope", "project", "text", "{}")
		d.refuses("link", "hooks", "add", "scope", "project", "event", "Stop", "type", "command", "runs", "x")
		outside := snapshot(d.home.Path("out"))
		_, _ = d.host.Post("skills", values([]string{"action", "create", "scope", "project", "name", "b", "description", "b"})) // it may be refused
		_, _ = d.host.Post("skills", values([]string{"action", "delete", "scope", "project", "name", "a"}))                     // likewise
		if !maps.Equal(outside, snapshot(d.home.Path("out"))) {
			t.Errorf("through %s, files outside were changed", link[0])
		}
	}
}

func BenchmarkTaskQueue(b *testing.B) {
	d := newDesk(b)
	for i := range 1000 {
		d.Write(fmt.Sprintf(".claude/.sidecar/tasks/T-%03d.md", i), "---\ntitle: A task\n---\nDo it.\n")
	}
	for b.Loop() {
		d.show("tasks", "q", "task")
	}
}
