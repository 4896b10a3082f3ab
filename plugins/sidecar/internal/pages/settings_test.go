package pages_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

const (
	settingsFile = ".claude/settings.json"
	twoHooks     = `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "one"}, {"type": "command", "command": "two"}]}]}}`
)

func TestSavingSettings(t *testing.T) {
	const original = "\ufeff{\r\n  \"env\": {\r\n    \"API_TOKEN\": \"" + secret + "\"\r\n  }\r\n}"
	d := newDesk(t, settingsFile, original)
	page := d.show("settings")
	text := d.field(page, "text")
	form := func(text string) []string {
		return []string{"scope", "project", "revision", d.field(page, "revision"), "text", text}
	}
	for edited, cause := range map[string]string{
		text + ",": "line 5", "": "save {}", "[]": "save {}", `{"permissions": {"deny": "Bash"}}`: "permissions.deny",
		strings.Replace(text, "API_", "MY_", 1):                  "masked secret",
		`{"permissions": {"deny": ["Bash"]}, "permissions": {}}`: "permissions is there twice",
		`{"permissions": {"deny": ["Bash"], "d\u0065ny": []}}`:   "permissions.deny is there twice",
	} {
		d.refuses(cause, "settings", "save", form(edited)...)
	}
	d.refuses("real value", "settings", "save", "scope", "local", "revision", d.field(d.show("settings", "scope", "local"), "revision"), "text", text)
	d.sees(string(d.post("settings", "compare", form(`{"permissions": {"allow": ["Bash"]}}`)...).HTML), "Bash: Any command runs", "!"+secret)
	d.holds(settingsFile, original)

	d.post("settings", "save", form(strings.Replace(text, "]\"\n", "]\",\n    \"A\": \"b\"\n", 1))...)
	d.holds(settingsFile, strings.Replace(original, "\"\r\n  }", "\",\r\n    \"A\": \"b\"\r\n  }", 1))
	if kept := slices.Collect(maps.Values(snapshot(d.host.DataDir + "/backups"))); !slices.Equal(kept, []string{"-rw------- " + original}) {
		t.Errorf("the backups are %q", kept)
	}
	d.refuses("has changed since", "settings", "save", form("{}")...)
	d.sees(string(d.post("settings", "compare", form("{}")...).HTML), "has changed since")
}

func TestBrokenSettingsCanOnlyBeMended(t *testing.T) {
	d := newDesk(t, settingsFile, "{\n\"model\": \"x\",\n}")
	d.sees(d.show("hooks"), "not valid JSON at line 2")
	d.refuses("line 2", "hooks", "add", "scope", "project", "event", "Stop", "type", "command", "runs", "x")
	d.post("settings", "save", "scope", "project", "revision", d.field(d.show("settings"), "revision"), "text", `{"model": "x"}`)
	d.holds(settingsFile, `{"model": "x"}`)
	d.Write(settingsFile, "{\"a\": \"caf\xe9\"}")
	d.sees(d.show("settings"), "not UTF-8", "!Save")
}

func TestASecretIsGraverWhereGitSeesIt(t *testing.T) {
	const document = `{"env": {"API_TOKEN": "` + secret + `"}}`
	d := newDesk(t, settingsFile, document, ".claude/settings.local.json", document, ".gitignore", "*.local.json\n")
	d.Commit("start")
	d.sees(d.show("settings", "scope", "project"), "high env.API_TOKEN")
	d.sees(d.show("settings", "scope", "local"), "medium env.API_TOKEN")
}

func TestRemovingARuleLosesNoEdit(t *testing.T) {
	d := newDesk(t, settingsFile, `{"permissions": {"allow": ["Bash(ls)", "Bash"]}}`)
	page := d.show("settings")
	form := []string{"scope", "project", "revision", d.field(page, "revision"), "rule", d.field(page, "rule")}
	d.refuses("save them first", "settings", "revoke", append(form, "text", "{}")...)
	d.post("settings", "revoke", append(form, "text", d.field(page, "text"))...)
	d.holds(settingsFile, `{"permissions": {"allow": ["Bash(ls)"]}}`)
}

func TestAHookIsRemovedOnlyFromTheFileThatWasShown(t *testing.T) {
	d := newDesk(t, settingsFile, twoHooks)
	revision := d.field(d.show("hooks"), "revision")
	form := []string{"scope", "project", "hook", "Stop/0/0", "revision", revision}
	d.host.Confirm = nil
	d.refuses("nobody can be asked", "hooks", "remove", form...)

	swapped := strings.NewReplacer("one", "two", "two", "one").Replace(twoHooks)
	d.host.Confirm = func(string) bool { d.Write(settingsFile, swapped); return true }
	if _, err := d.host.Post("hooks", values(append(form, "action", "remove"))); err == nil {
		t.Error("a file that changed during the question was edited")
	}
	d.holds(settingsFile, swapped)
	d.refuses("has changed since", "hooks", "save", append(form, "event", "Stop", "runs", "three")...)
	d.sees(d.show("hooks", "scope", "project", "hook", "Stop/0/0", "at", revision), "choose the hook again")

	d.Write(settingsFile, twoHooks)
	d.host.Confirm = func(string) bool { return true }
	d.post("hooks", "remove", form...)
	d.holds(settingsFile, strings.Replace(twoHooks, `{"type": "command", "command": "one"}, `, "", 1))
}

func TestHooksOfEveryScopeAreListed(t *testing.T) {
	d := newDesk(t, settingsFile, twoHooks, ".claude/settings.local.json", `{"disableAllHooks": true, "hooks": {"stop": [{"hooks": [{"type": "http", "url": "http://localhost/"}]}]}}`)
	d.home.Write(settingsFile, `{"hooks": {"Stop": [{"hooks": [{"type": "mcp_tool", "server": "notes", "tool": "save"}]}]}}`)
	d.sees(d.show("hooks"), "sets disableAllHooks", "stop unknown event http://localhost/ local", "one project", "two project", "notes save user")
}

func TestALinkedWorktreeHasTheMainOnesLocalSettings(t *testing.T) {
	const local = ".claude/settings.local.json"
	d := newDesk(t, "README.md", "")
	d.Commit("start")
	d.Write(local, twoHooks)
	d.refuses("no scope", "hooks", "remove", "scope", "repository")
	d.host.Project = d.Root + "-linked"
	d.Git("worktree", "add", "-q", "--detach", d.host.Project)

	shown := d.show("hooks")
	d.sees(shown, "one repository", "two repository")
	d.post("hooks", "remove", "scope", "repository", "hook", "Stop/0/0", "revision", d.field(shown, "revision"))
	d.holds(local, strings.Replace(twoHooks, `{"type": "command", "command": "one"}, `, "", 1))
}

func TestTextBesideASecretCanBeEdited(t *testing.T) {
	const original = `{
  "env": {"DATABASE_URL": "postgres://app:` + secret + `@db.example.com/shop"},
  "permissions": {"allow": [
    "Bash(API_TOKEN=` + secret + `1 npm test)",
    "Bash(API_TOKEN=` + secret + `2 npm test)"
  ]},
  "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "curl -s -H 'Authorization: Bearer ` + secret + `' https://ci.example.com/"}]}]}
}`
	d := newDesk(t, settingsFile, original)
	form := func(edit *strings.Replacer) []string {
		page := d.show("settings")
		return []string{"scope", "project", "revision", d.field(page, "revision"), "text", edit.Replace(d.field(page, "text"))}
	}
	d.refuses("hosts on its line", "settings", "save", form(strings.NewReplacer("db.example.com", "db.example.org"))...)
	edit := strings.NewReplacer("/shop", "/store", "npm test)\"\n", "npm run lint)\"\n")
	d.post("settings", "save", form(edit)...)
	d.holds(settingsFile, edit.Replace(original))

	d.post("hooks", "save", "scope", "project", "hook", "Stop/0/0", "revision", d.field(d.show("hooks"), "revision"),
		"event", "Stop", "runs", "curl -fsS -H 'Authorization: Bearer [REDACTED]' https://ci.example.com/")
	d.holds(settingsFile, strings.Replace(edit.Replace(original), "curl -s", "curl -fsS", 1))
}

func TestABadFileIsNamedInAPersonsWords(t *testing.T) {
	for _, c := range []struct{ file, content, page, want string }{
		{".mcp.json", `{"mcpServers": []}`, "graph", ".mcp.json: mcpServers"},
		{".mcp.json", `"text"`, "graph", ".mcp.json"},
		{".mcp.json", "{\n,}", "graph", "line 2"},
		{settingsFile, `{"hooks": []}`, "hooks", "hooks"},
		{settingsFile, `{"hooks": {"Stop": {}}}`, "settings", "hooks"},
		{settingsFile, `{"permissions": {"allow": [1]}}`, "settings", "permissions.allow"},
		{settingsFile, `[]`, "settings", "the top level"},
		{".claude/.sidecar/tasks/T-001.md", "---\ntitle: A\npriority: [high]\n---\nDo.\n", "tasks", "line 3 has the wrong kind of value"},
		{".claude/.sidecar/tasks/T-001.md", "---\njust words\n---\nDo.\n", "tasks", "line 2 has the wrong kind of value"},
	} {
		d := newDesk(t, "CLAUDE.md", "Notes.\n", c.file, c.content)
		d.post("monitor", "scan")
		for _, page := range allPages {
			d.sees(d.show(page), "!unmarshal", "!Go value", "!Go struct")
		}
		d.sees(d.show(c.page), c.want)
	}
}
