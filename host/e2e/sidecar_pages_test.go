//go:build e2e

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"plugdeck/host/internal/rig"
)

const (
	shopKey      = "sk_" + "live_7Qm2Xc9VbT4nLw8RzK3pYd6H"
	shopGuide    = "# Shop\n\nRoutes live in `src/routes.go`.\nPrices are worked out in `src/billing/tax.go`.\nDeploy with `make deploy`.\n"
	shopSkill    = "\ufeff---\r\nname: release-notes\r\ndescription: Writes release notes from the commits since the last tag. Use before a release.\r\n---\r\n\r\n# Release notes\r\n\r\n1. List the commits since the last tag.\r\n2. Group them by area.\r\n"
	shopSettings = `{
    "permissions": {
        "allow": ["Bash(go test *)", "Bash(python3:*)", "WebFetch"],
        "deny": ["Read(./.env)"]
    },
    "env": {
        "STRIPE_KEY": "` + shopKey + `"
    },
    "hooks": {
        "PostToolUse": [{"matcher": "Write|Edit", "hooks": [
            {"type": "command", "command": "gofmt -w .", "statusMessage": "Formatting"},
            {"type": "command", "command": "go vet ./...", "timeout": 60, "async": true}
        ]}],
        "Stop": [{"hooks": [{"type": "prompt", "prompt": "Check that the tests were run after the last edit."}]}]
    }
}
`
)

// shop is a project whose instructions have aged, with skills, hooks and servers in several scopes.
func shop(t *testing.T) *rig.Machine {
	m := rig.New(t)
	for name, content := range map[string]string{
		"CLAUDE.md":                                shopGuide,
		"go.mod":                                   "module shop\n\ngo 1.26\n",
		"README.md":                                "# Shop\n\nAn online shop for used bicycles.\n",
		"Makefile":                                 "deploy:\n\ttrue\n",
		"cmd/shop/main.go":                         "// Command shop serves the storefront.\npackage main\n\nfunc main() {}\n",
		"src/routes.go":                            "// Package src routes requests.\npackage src\n",
		"src/billing/tax.go":                       "package billing\n\nfunc Tax() {}\n",
		"src/billing/invoice.go":                   "// Package billing makes invoices and takes payments.\npackage billing\n",
		"src/billing/refunds/refund.go":            "// Package refunds pays money back.\npackage refunds\n",
		"src/stock/stock.go":                       "// Package stock counts what is in the warehouse.\npackage stock\n",
		".mcp.json":                                `{"mcpServers": {"postgres": {"command": "pg-mcp"}}}`,
		".claude/settings.json":                    shopSettings,
		".claude/rules/style.md":                   strings.Repeat("- Wrap each error with what was being done, and return it rather than logging it.\n", 150),
		".claude/rules/billing.md":                 "---\npaths: src/billing/**\n---\nAmounts are whole cents.\n",
		".claude/agents/reviewer.md":               "---\nname: reviewer\ndescription: Reviews a change for mistakes.\n---\nRead the diff.\n",
		".claude/skills/release-notes/SKILL.md":    shopSkill,
		".claude/skills/migrate/SKILL.md":          "---\nname: migrate\n---\nWrite a migration.\n",
		m.Home + "/.claude/CLAUDE.md":              "Answer briefly.\n",
		m.Home + "/.claude/skills/commit/SKILL.md": "---\nname: commit\ndescription: Commits the staged change with a short message.\ndisable-model-invocation: true\n---\nCommit.\n",
		m.Home + "/.claude/settings.json":          `{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "~/bin/guard-commands.sh"}]}]}}`,
	} {
		m.Write(name, content)
	}
	commit := func(message string) {
		m.Git("add", "-A")
		m.Git("-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", message)
	}
	m.Git("init", "-q")
	commit("Open the shop")
	m.Git("mv", "src/routes.go", "src/router.go")
	m.Git("rm", "-q", "src/billing/tax.go")
	m.Write("Makefile", "release:\n\ttrue\n")
	commit("Tidy the layout")
	return m
}

func wantFile(t *testing.T, m *rig.Machine, name, want string) {
	t.Helper()
	if got := m.Read(name); got != want {
		t.Errorf("%s is\n%q\nwant\n%q", name, got, want)
	}
}

func TestSidecarPagesOfAnEmptyProject(t *testing.T) {
	m := rig.New(t)
	m.Write("go.mod", "module shop\n")
	b := openDashboard(t, m)
	for _, page := range [][2]string{
		{"Skill Studio", "No skills yet"}, {"Hooks Manager", "No hooks in the settings yet"}, {"Sidecar Monitor", "No scan yet"}, {"Project Map", "no map yet"},
		{"Task Queue", "No tasks"}, {"Settings & Security", "no settings yet"}, {"Trigger Graph", "Nothing to draw"}, {"Health Auditor", "no CLAUDE.md yet"},
	} {
		b.open(page[0])
		b.see(page[1])
		b.look("empty " + strings.Fields(page[0])[0])
	}
	b.click("Write CLAUDE.md")
	b.see("No score yet")
	if m.Read("CLAUDE.md") == "" {
		t.Error("no CLAUDE.md was written")
	}
}

func TestHealthAuditorLeadsToAFix(t *testing.T) {
	m := shop(t)
	b := openDashboard(t, m)
	b.open("Health Auditor")
	b.click("Scan now")
	b.see("Where the points went")
	b.look("health")
	if !strings.Contains(m.Read(".claude/.sidecar/review.md"), "src/routes.go is now src/router.go") {
		t.Error("the scan wrote no review")
	}
	before, _ := eval[int](b, `+document.querySelector("#score").textContent`)

	b.follow("T-001")
	b.click("Preview a fix")
	b.see("+Routes live in `src/router.go`.")
	b.look("task")
	wantFile(t, m, "CLAUDE.md", shopGuide)
	b.click("Apply this fix")
	b.see("Reopen")
	wantFile(t, m, "CLAUDE.md", strings.Replace(shopGuide, "routes.go", "router.go", 1))

	b.open("Health Auditor")
	if after, _ := eval[int](b, `+document.querySelector("#score").textContent`); after != before+10 {
		t.Errorf("the score went from %d to %d", before, after)
	}
}

func TestSidecarMonitorScansAndAcknowledges(t *testing.T) {
	m := shop(t)
	m.Configure("plugins:\n  sidecar: {options: {provider: local}}\nmodels:\n  providers:\n    local: {base_url: %s, model: small}\n",
		rig.Provider(t, func(string) string { return `{"findings": []}` }))
	b := openDashboard(t, m)
	b.open("Sidecar Monitor")
	b.click("Scan now")
	b.see("Last scanned")
	b.until("a bar for today", `document.querySelectorAll(".chart .bar").length == 1`)
	b.fill("select[name=days]", "90")
	b.click("Acknowledge")
	b.see("is silent until")
	b.look("monitor")
	if review := rig.Call[struct{ Suppressed int }](m, "sidecar_review", "{}"); review.Suppressed != 1 {
		t.Errorf("%d findings are silenced", review.Suppressed)
	}
	b.follow("Activity")
	b.see("for 90 days")
	b.look("activity")
}

func TestTaskQueueCreatesFiltersAndCompletes(t *testing.T) {
	m := shop(t)
	m.Must("sidecar", "scan")
	b := openDashboard(t, m)
	b.open("Task Queue")
	b.follow("New task")
	b.fill("[name=title]", "Explain <b>refunds</b>")
	b.fill("[name=priority]", "critical")
	b.look("new task")
	b.click("Create task")
	b.see("Made T-004.")
	b.look("tasks")
	b.fill("[name=q]", "REFUNDS")
	b.until("one row", `document.querySelectorAll("#rows li").length == 1`)
	b.see("Explain <b>refunds</b>")
	b.clickIn("#rows li", "Complete")
	b.see("T-004 is completed.")
	if task := m.Read(".claude/.sidecar/tasks/T-004.md"); !strings.Contains(task, "status: completed") || !strings.Contains(task, "priority: critical") {
		t.Errorf("the task is %s", task)
	}
}

func TestProjectMapIsMadeAndSearched(t *testing.T) {
	m := shop(t)
	b := openDashboard(t, m)
	b.open("Project Map")
	b.click("Make the map")
	b.see("Package stock counts")
	b.look("map")
	if !strings.Contains(m.Read(".claude/project-map.md"), "`src/stock/` — Package stock counts") {
		t.Errorf("the map is %s", m.Read(".claude/project-map.md"))
	}
	b.fill("[name=q]", "money")
	b.until("one folder", `document.querySelector("tbody").innerText.startsWith("src/billing/refunds/")`)
}

func TestSkillStudioFromCreationToRestoring(t *testing.T) {
	const file = ".claude/skills/release-notes/SKILL.md"
	m := shop(t)
	m.Write(m.Home+"/Downloads/pdf/SKILL.md", "---\nname: pdf\ndescription: Fills in and merges PDF forms.\n---\nRun scripts/fill.py.\n")
	m.Write(m.Home+"/Downloads/pdf/scripts/fill.py", "print()\n")
	b := openDashboard(t, m)
	b.open("Skill Studio")
	b.follow("New skill")
	b.fill("[name=name]", "Triage Bugs")
	b.fill("[name=description]", "Sorts new bug reports: by area, then by harm.")
	b.fill("[name=instructions]", "Read each report.")
	b.click("Create skill")
	b.see("lower-case letters")
	b.look("new skill")
	b.fill("[name=name]", "triage")
	b.click("Create skill")
	b.see("Made the skill triage.")
	wantFile(t, m, ".claude/skills/triage/SKILL.md", "---\nname: triage\ndescription: 'Sorts new bug reports: by area, then by harm.'\n---\n\nRead each report.\n")

	b.open("Skill Studio")
	b.follow("Import")
	b.fill("[name=folder]", "~/Downloads/pdf")
	b.fill("[name=scope]", "user")
	b.click("Import")
	b.see("Imported pdf.")
	wantFile(t, m, m.Home+"/.claude/skills/pdf/scripts/fill.py", "print()\n")
	b.look("skills")

	b.follow("release-notes")
	b.fill("#text", b.value("#text")+"3. Thank the contributors.\n")
	b.click("Check changes")
	b.see("+3. Thank the contributors.")
	b.look("skill")
	b.click("Save")
	b.see("Saved release-notes.")
	const edited = shopSkill + "3. Thank the contributors.\r\n"
	wantFile(t, m, file, edited)

	b.click("Delete")
	b.answer(false)
	b.see("Cancelled.")
	wantFile(t, m, file, edited)
	b.click("Delete")
	b.answer(true)
	b.see("Deleted release-notes.")
	wantFile(t, m, file, "")
	b.click("Recently deleted")
	b.click("Restore")
	b.see("Restored release-notes.")
	wantFile(t, m, file, edited)
}

func TestHooksManagerAddsEditsAndRemoves(t *testing.T) {
	m := shop(t)
	b := openDashboard(t, m)
	b.open("Hooks Manager")
	b.follow("New hook")
	b.fill("[name=event]", "SessionStart")
	b.fill("[name=runs]", "git status --short && git log -3")
	b.look("new hook")
	b.click("Add hook")
	b.see("Added the hook")
	if local := m.Read(".claude/settings.local.json"); !strings.Contains(local, `"command": "git status --short && git log -3"`) {
		t.Errorf("the local settings are %s", local)
	}
	b.look("hooks")

	b.fill("[name=q]", "gofmt")
	b.until("one hook", `document.querySelectorAll("#rows li").length == 1`)
	b.follow("Edit")
	b.fill("[name=runs]", "gofumpt -w .")
	b.click("Save")
	b.see("Saved .claude/settings.json.")
	wantFile(t, m, ".claude/settings.json", strings.Replace(shopSettings, "gofmt", "gofumpt", 1))

	b.fill("[name=q]", "user")
	b.until("one hook", `document.querySelectorAll("#rows li").length == 1`)
	b.click("Remove")
	if question := b.answer(true); !strings.Contains(question, "guard-commands.sh") {
		t.Errorf("the question was %q", question)
	}
	b.see("Removed the hook")
	wantFile(t, m, m.Home+"/.claude/settings.json", `{"hooks": {}}`)
	backups, _ := filepath.Glob(m.DataDir() + "/*/sidecar/backups/*.bak")
	if len(backups) != 2 {
		t.Errorf("the backups are %q", backups)
	}
}

func TestSettingsKeepTheSecretAndRefuseAStaleSave(t *testing.T) {
	const file = ".claude/settings.json"
	m := shop(t)
	original := "\n" + shopSettings // a text area drops a first line break unless it is guarded
	m.Write(file, original)
	b := openDashboard(t, m)
	b.open("Settings & Security")
	b.see("env.STRIPE_KEY")
	b.look("settings")
	if page, _ := eval[string](b, "document.documentElement.outerHTML"); strings.Contains(page, shopKey) {
		t.Error("the page holds the key")
	}
	b.click("Remove rule")
	b.answer(true)
	b.see("Removed Bash(python3:*).")
	original = strings.Replace(original, `, "Bash(python3:*)"`, "", 1)
	wantFile(t, m, file, original)

	edited := strings.Replace(b.value("#text"), "go test", "go build", 1)
	b.fill("#text", edited)
	m.Write(file, original+"\n")
	b.click("Save")
	b.see("has changed since this page was loaded")
	wantFile(t, m, file, original+"\n")
	if b.value("#text") != edited {
		t.Error("the edit was lost")
	}
	m.Write(file, original)
	b.click("Save")
	b.see("Saved .claude/settings.json.")
	wantFile(t, m, file, strings.Replace(original, "go test", "go build", 1))
}

func TestTriggerGraphLeadsToAHook(t *testing.T) {
	m := shop(t)
	b := openDashboard(t, m)
	b.open("Trigger Graph")
	for _, label := range []string{"PostToolUse", "Write|Edit", "src/billing/**", "/release-notes", "/commit", "postgres", "reviewer"} {
		b.until("the box "+label, `[...document.querySelectorAll(".graph text")].some((e) => e.textContent == %s)`, label)
	}
	b.look("graph")
	b.leave(func() {
		b.until("the hook's box", `[...document.querySelectorAll(".graph a")].find((e) => e.textContent.includes("go vet"))?.dispatchEvent(new MouseEvent("click", {bubbles: true}))`)
	})
	b.fill("[name=timeout]", "90")
	b.look("hook")
	b.click("Save")
	b.see("Saved .claude/settings.json.")
	wantFile(t, m, ".claude/settings.json", strings.Replace(shopSettings, `"timeout": 60`, `"timeout": 90`, 1))
}
