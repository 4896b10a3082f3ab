//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"plugdeck/host/internal/rig"
)

const pluginTools = "mcp__plugin_plugdeck_plugdeck"

// installAsPlugin lays out a marketplace as a release does, and has the client install from it.
func installAsPlugin(t *testing.T, m *rig.Machine) (client func(args ...string)) {
	t.Helper()
	market := m.Home + "/my market"
	m.Must("marketplace", market)
	if err := os.CopyFS(market+"/plugdeck/libexec/"+runtime.GOOS+"_"+runtime.GOARCH, os.DirFS(rig.Bin(t))); err != nil {
		t.Fatal(err)
	}
	client = func(args ...string) {
		t.Helper()
		command := m.Command(needs(t, "E2E_CLAUDE", "the Claude Code client"), append([]string{"plugin"}, args...)...)
		command.Env = append([]string{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1"}, m.Env...)
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("claude plugin %v: %v\n%s", args, err, output)
		}
	}
	client("validate", market)
	client("marketplace", "add", market)
	client("install", "plugdeck@plugdeck")
	return client
}

func mustHave(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%.3000s", want, text)
		}
	}
}

func TestThePluginUndoesTheFirstAccidentWithNothingElseRun(t *testing.T) {
	m := rig.New(t)
	client := installAsPlugin(t, m)
	m.Git("init", "-q")
	m.Write("notes.md", "a day's work\n")
	runClaude(t, m, "tidy up", shell("git clean -fdx"))
	allowed := []string{"--allowedTools", pluginTools}
	s := runClaudeWith(t, m, allowed, "/plugdeck:undo", calling(pluginTools+"__rollbackOperations", `{"prompt": "last", "apply": true}`))
	mustHave(t, s.Request, "Undo what my last prompt did")
	if m.Read("notes.md") != "a day's work\n" {
		t.Fatalf("the file is not back after %+v", s.Results)
	}
	mustHave(t, runClaudeWith(t, m, allowed, "/plugdeck:recall why the blue queue").Request, "Use searchConversations", "why the blue queue")
	mustHave(t, runClaudeWith(t, m, allowed, "/plugdeck:dashboard").Request, "in the background")
	m.Write("CLAUDE.md", "# Notes\n\nThe notes are in `notes.md`.\n")
	mustHave(t, runClaudeWith(t, m, allowed, "/plugdeck:review").Request, "sidecar_report")

	// A plugin that is added later gets its hooks, and a prompt's text follows the configuration.
	provider := rig.Provider(t, func(string) string { return "An answer." })
	m.Configure("plugins:\n  fixture: {path: %s/fixture}\nmodels:\n  providers:\n    local: {base_url: %q, model: m}\n", rig.Bin(t), provider)
	m.Must("doctor")
	mustHave(t, runClaudeWith(t, m, allowed, "/plugdeck:ask is it safe").Request, "Put my question to other models", "heard /plugdeck:ask")

	m.Must("plugin", "disable", "missions")
	mustHave(t, runClaudeWith(t, m, allowed, "/plugdeck:ask is it safe").Request, "cannot run", "plugdeck plugin enable missions")
	m.Must("plugin", "enable", "missions")

	mustHave(t, m.Must("doctor"), "installed as its plugin plugdeck@plugdeck")
	mustHave(t, m.Must("setup"), "Nothing needs registering", "Capture is on")
	if strings.Contains(m.Read(m.Home+"/.claude/settings.json"), "hooks") || strings.Contains(m.Read(m.Home+"/.claude.json"), `"serve"`) {
		t.Error("setup registered plugdeck a second time")
	}
	mustHave(t, m.Must("unregister"), "what setup wrote stays")
	if err := os.Symlink(m.Home+"/my market/plugdeck/bin/plugdeck", m.Tmp+"/link"); err != nil || m.Command(m.Tmp+"/link", "version").Run() != nil {
		t.Errorf("a link to the launcher does not run (%v)", err)
	}
	if err := os.Rename(m.Home+"/my market", m.Home+"/moved"); err != nil {
		t.Fatal(err)
	}
	mustHave(t, m.Must(), "cannot load its plugin", "not protected")
	_ = os.Rename(m.Home+"/moved", m.Home+"/my market")
	client("disable", "plugdeck@plugdeck")
	mustHave(t, m.Must(), "claude plugin enable", "not protected")
	client("uninstall", "plugdeck@plugdeck")
	mustHave(t, m.Must(), "not protected")
	mustHave(t, m.Must("ops-history", "prompts"), "tidy up")
}

func TestTheOverviewSaysHowTheProjectStands(t *testing.T) {
	m := rig.New(t)
	m.Write("CLAUDE.md", "# Notes\n\nThe code is in `src/main.go`.\n")
	m.Write("src/main.go", "package main\n")
	m.Write(".mcp.json", `{"mcpServers": {"half-written": {"type": "stdio"}}}`)
	m.Git("init", "-q")
	m.Git("add", "-A")
	m.Git("commit", "-qm", "First")
	b := openDashboard(t, m)
	b.see("This project is not protected")
	b.see("run plugdeck setup")
	b.look("Overview before setup")
	if pages := strings.Fields(b.text("#frame-nav ul:nth-of-type(2)")); len(pages) != 1 || pages[0] != "History" {
		t.Errorf("the navigation begins with %q", pages)
	}

	m.Must("setup")
	runClaude(t, m, "What is in this project?", shell("ls"))
	runClaude(t, m, "Remove the <old> code", shell("rm -r src"))
	m.Must("sidecar", "scan")
	b.open("Overview")
	for _, text := range []string{"Capture is on", "Remove the <old> code", "changed 1 file", "1 open finding", "half-written: invalid", "1 of 1 server to"} {
		b.see(text)
	}
	b.look("Overview")
	b.leave(func() { b.clickIn(".tile .list", "Undo") })
	b.click("Apply the rollback")
	b.see("Rolled back 1 file")
	if m.Read("src/main.go") != "package main\n" {
		t.Error("the file is not back")
	}
}

func TestThePluginsPageSaysWhatASwitchDoes(t *testing.T) {
	m := rig.New(t)
	b := openDashboard(t, m)
	b.open("Plugins")
	b.clickIn("#plugin-ops-history", "Switch off")
	b.see("ops-history is off, in every project. Its hooks no longer run")
	mustHave(t, b.text("#plugin-ops-history"), "See and undo what Claude Code did")
	b.until("the tools to open", `document.querySelectorAll("details").forEach((e) => e.open = true) ?? true`)
	b.do("resize", chromedp.EmulateViewport(375, 700))
	if width, _ := eval[int64](b, `document.documentElement.scrollWidth`); width > 375 {
		t.Errorf("the page is %d px wide on a phone", width)
	}
	b.open("Overview")
	b.see("This project is not protected")
	// Going to a page that is gone logs its status, which would fail the test in the browser.
	jar, _ := cookiejar.New(nil)
	visitor, address := http.Client{Jar: jar}, m.ServeHTTP()
	var page []byte
	for _, path := range []string{"/?", "/ops-history/history?"} {
		response, err := visitor.Get(strings.Replace(address, "/?", path, 1))
		if err != nil {
			t.Fatal(err)
		}
		page, _ = io.ReadAll(response.Body)
		_ = response.Body.Close()
	}
	mustHave(t, string(page), `<a href="/plugins">Go to Plugins</a>`)
}

func TestADoubleClickActsOnOneRow(t *testing.T) {
	m := rig.New(t)
	m.Git("init", "-q")
	for n := range 3 {
		m.Must("call", "sidecar_task_create", fmt.Sprintf(`{"title": "Task %d", "description": "Soon."}`, n))
	}
	b := openDashboard(t, m)
	b.open("Task Queue")
	const buttons = `[...document.querySelectorAll("main button")].filter((e) => e.innerText == "Complete")`
	place, _ := eval[[2]float64](b, `(({x, y}) => [x + 5, y + 5])(`+buttons+`[0].getBoundingClientRect())`)
	for count := range int64(2) {
		for _, kind := range []input.DispatchMouseEventType{"mousePressed", "mouseReleased"} {
			click := input.DispatchMouseEventParams{Type: kind, X: place[0], Y: place[1], Button: "left", ClickCount: count + 1}
			if _, err := chromedp.Call(b.ctx, input.DispatchMouseEvent, click); err != nil {
				t.Fatal(err)
			}
		}
		b.until("the first row to go", buttons+`.length < 3 && !document.querySelector("[aria-busy]")`)
	}
	if left, _ := eval[int](b, buttons+`.length`); left != 2 {
		t.Errorf("%d of 3 tasks are left", left)
	}
}
