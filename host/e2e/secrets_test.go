//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/rig"
)

const (
	firstSecret  = "Zq7vR2mX9wLp4TcB"
	secondSecret = "Hn3kD8sYf5Gj6WaE"
)

// replaceIn edits a field that shows its secrets masked.
func (b *browser) replaceIn(selector string, pairs ...string) {
	b.t.Helper()
	b.until("masked text in "+selector, `document.querySelector(%s)?.value.includes("[REDACTED]")`, selector)
	page, _ := eval[string](b, "document.documentElement.outerHTML")
	if strings.Contains(page, firstSecret) || strings.Contains(page, secondSecret) {
		b.t.Errorf("the page holds a secret:\n%s", b.value(selector))
	}
	b.fill(selector, strings.NewReplacer(pairs...).Replace(b.value(selector)))
}

func TestSettingsAndHooksAreEditedBesideTheirSecrets(t *testing.T) {
	const file = ".claude/settings.json"
	const settings = `{
  "env": {
    "DATABASE_URL": "postgres://shop:` + firstSecret + `@db.example.com/orders"
  },
  "permissions": {
    "allow": [
      "Bash(API_TOKEN=` + firstSecret + ` make deploy)",
      "Bash(API_TOKEN=` + secondSecret + ` make deploy)"
    ]
  },
  "hooks": {"Stop": [{"hooks": [
    {"type": "command", "command": "curl -s -H 'Authorization: Bearer ` + secondSecret + `' https://chat.example.com/done"}
  ]}]}
}
`
	m := rig.New(t)
	m.Write(file, settings)
	b := openDashboard(t, m)
	b.open("Settings & Security")
	edits := []string{"/orders", "/stock", "make deploy)\"\n", "make deploy-staging)\"\n"}
	b.replaceIn("#text", edits...)
	b.click("Save")
	b.see("Saved " + file)
	want := strings.NewReplacer(edits...).Replace(settings)
	wantFile(t, m, file, want)

	b.open("Hooks Manager")
	b.follow("Edit")
	b.replaceIn("[name=runs]", "curl -s", "curl -sf")
	b.click("Save")
	b.see("Saved " + file)
	want = strings.Replace(want, "curl -s", "curl -sf", 1)
	wantFile(t, m, file, want)

	b.open("Settings & Security")
	b.replaceIn("#text", "db.example.com", "elsewhere.example.com")
	b.click("Save")
	b.see("cannot be matched to a saved one")
	wantFile(t, m, file, want)
}

func TestASkillIsSavedWithItsSecretAndWithTheMarkerAsText(t *testing.T) {
	const file = ".claude/skills/deploy/SKILL.md"
	const skill = "---\nname: deploy\ndescription: Deploys the shop.\n---\nRun `API_TOKEN=" + firstSecret + " make deploy`.\nThen tell me.\n"
	m := rig.New(t)
	m.Write(file, skill)
	b := openDashboard(t, m)
	b.open("Skill Studio")
	b.follow("deploy")
	edits := []string{"make deploy", "make release", "Then tell me.", "In your report, write [REDACTED] for each name."}
	b.replaceIn("#text", edits...)
	b.click("Save")
	b.see("Saved deploy.")
	wantFile(t, m, file, strings.NewReplacer(edits...).Replace(skill))
}

func TestAServerIsEditedBesideItsSecrets(t *testing.T) {
	const entry = `{"command":"pg-mcp","args":["postgres://shop:` + firstSecret + `@db.example.com/orders","--password","` + secondSecret + `"]}`
	m, _ := withRegistry(t)
	state := m.Write(m.Home+"/.claude.json", `{"mcpServers":{"orders":`+entry+`}}`)
	m.Write(".mcp.json", "{\n  \"mcpServers\": {},\n}\n")
	b := openDashboard(t, m)
	b.open("MCP Studio")
	b.see("line 2, column 19 (no comma may follow the last item)")
	b.follow("Edit")
	b.replaceIn("textarea", "/orders", "/stock")
	b.click("Save")
	b.answer(true)
	b.see("Saved orders")
	saved := func() string { return gjson.Get(m.Read(state), "mcpServers.orders|@ugly").Raw }
	want := strings.Replace(entry, "/orders", "/stock", 1)
	if saved() != want {
		t.Errorf("the entry is %s", saved())
	}

	b.follow("Edit")
	b.replaceIn("textarea", "db.example.com", "elsewhere.example.com")
	b.click("Save")
	b.see("could then be sent to")
	if saved() != want {
		t.Errorf("after a change of host, the entry is %s", saved())
	}
}
