package tests

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"testing"

	"plugdeck/host/internal/rig"
)

func TestSetupEndsWithWhatToTryAndABareCommandSaysHowThingsStand(t *testing.T) {
	m := rig.New(t)
	m.Git("init", "-q")
	contains(t, m.Must(), "Not registered for this project: run plugdeck setup", "This project is not protected")
	_, end, _ := strings.Cut(m.Must("setup"), "\nUndo: ")
	contains(t, end, "Capture is on", "and try:", "1. Have Claude change or delete something", "2. Ask: is CLAUDE.md", "3. ")
	status := m.Must()
	contains(t, status, "Undo: Capture is on")
	if strings.Contains(status, "registered") || strings.Contains(status, "server") ||
		strings.Count(status, "\n") > 6 {
		t.Errorf("the status is:\n%s", status)
	}
	m.Write(m.Home+"/.claude/settings.json", strings.Replace(m.Read(m.Home+"/.claude/settings.json"), "{", `{"disableAllHooks": true,`, 1))
	contains(t, m.Must(), "disableAllHooks", "This project is not protected")
	m.Write(m.Home+"/.claude/settings.json", strings.Replace(m.Read(m.Home+"/.claude/settings.json"), `"disableAllHooks": true,`, "", 1))
	m.Must("plugin", "disable", "ops-history")
	contains(t, m.Must(), "Switched off: ops-history", "Undo: This project is not protected")
	contains(t, m.Run("", "stauts").Stderr, "unknown command")
}

func TestUnregisterTakesBackWhatSetupWroteAndNobodyChanged(t *testing.T) {
	const settings = "{\r\n  \"model\": \"opus\"\r\n}\r\n"
	for _, edited := range []bool{false, true} {
		m := rig.New(t)
		m.Git("init", "-q")
		m.Write(".claude/settings.local.json", settings)
		m.Must("setup")
		m.Must("setup")
		contains(t, m.Read(".claude/settings.local.json"), "plansDirectory")
		if edited {
			m.Write(".claude/Makefile", "mine\n")
			m.Write(".claude/settings.local.json", strings.Replace(m.Read(".claude/settings.local.json"), "opus", "haiku", 1))
		}
		contains(t, m.Must("unregister", "--dry-run"), "Would take back")
		output := m.Must("unregister")
		if got := m.Read(".claude/settings.local.json"); strings.Replace(got, "haiku", "opus", 1) != settings || edited != strings.Contains(got, "haiku") {
			t.Errorf("the settings are %q", got)
		}
		if edited != strings.Contains(m.Read(".git/info/exclude"), "Makefile") {
			t.Errorf("with edited %t, git is told to ignore:\n%s", edited, m.Read(".git/info/exclude"))
		}
		if _, err := os.Stat(m.Path(".claude/Makefile")); edited != (err == nil) || edited != strings.Contains(output, "Left ") {
			t.Errorf("with edited %t, the Makefile gives %v after:\n%s", edited, err, output)
		}
	}
}

func TestACommandFinishesThoughNobodyReadsItsOutput(t *testing.T) {
	m := rig.New(t)
	m.Git("init", "-q")
	unread := func(args ...string) {
		t.Helper()
		reader, writer, err := os.Pipe()
		if err := errors.Join(err, reader.Close()); err != nil {
			t.Fatal(err)
		}
		defer writer.Close()
		var stderr strings.Builder
		command := m.Command(rig.Bin(t)+"/plugdeck", args...)
		command.Stdout, command.Stderr = writer, &stderr
		if err := command.Run(); err != nil || stderr.Len() > 0 {
			t.Errorf("%v gave %v: %s", args, err, &stderr)
		}
	}
	unread("setup")
	contains(t, m.Read(".git/info/exclude"), "settings.local.json")
	unread("docs", "list")
	unread("unregister")
	if left := m.Read(".claude/settings.local.json"); left != "" {
		t.Errorf("unregister left %s", left)
	}
}

func TestASlashCommandThatCannotRunSaysWhy(t *testing.T) {
	m := rig.New(t)
	contains(t, m.Must("prompt", "ask"), "/plugdeck:ask cannot run", "plugdeck key set")
	m.Must("plugin", "disable", "ops-history")
	contains(t, m.Must("prompt", "undo"), "/plugdeck:undo cannot run", "run plugdeck plugin enable ops-history")
	contains(t, m.Run("", "undo").Stderr, `unknown command "undo"`, "run plugdeck plugin enable ops-history")
}

func TestUndoOutlivesAMistakeInTheConfiguration(t *testing.T) {
	m := rig.New(t)
	m.Must("plugin", "disable", "ops-history")
	m.Must("tools")
	m.Must("plugin", "enable", "ops-history")
	m.Configure("log_levl: debug")
	contains(t, m.Must("prompt", "undo"), "Preview it with rollbackOperations")
}

func TestASlashCommandFollowsAPrefix(t *testing.T) {
	m := rig.New(t)
	m.Configure("plugins: {ops-history: {prefix: ops_}}")
	contains(t, m.Must("prompt", "undo"), "Preview it with ops_rollbackOperations")
	contains(t, m.Run("", "plugin", "new", "ops_undo").Stderr, "is taken")
}

func TestAMarketplaceForAnotherPlatformProtectsNothing(t *testing.T) {
	m := rig.New(t)
	market := m.Tmp + "/marketplace"
	m.Write(market+"/plugdeck/libexec/plan9_386/plugdeck", "")
	m.Write(m.Home+"/.claude/plugins/installed_plugins.json", `{"plugins": {"plugdeck@plugdeck": []}}`)
	m.Write(m.Home+"/.claude/plugins/known_marketplaces.json", `{"plugdeck": {"installLocation": "`+market+`"}}`)
	m.Write(m.Home+"/.claude/settings.json", `{"enabledPlugins": {"plugdeck@plugdeck": true}}`)
	if status := m.Must(); strings.Contains(status, "Capture is on") || !strings.Contains(status, runtime.GOOS+"_"+runtime.GOARCH) {
		t.Errorf("the status is %s", status)
	}
	m.Write(".claude/settings.json", `{"enabledPlugins": {"plugdeck@plugdeck": false}}`)
	contains(t, m.Run("", "doctor").Stdout, "enable plugdeck@plugdeck --scope project")
}

func TestACommandsErrorNamesCommandsAndNotTools(t *testing.T) {
	m := rig.New(t)
	contains(t, m.Run("", "missions", "show", "see claude_command_status now").Stderr,
		`"see claude_command_status now"`, "`plugdeck missions list` gives the ids")
	contains(t, m.Run("", "docs", "get", "project/docs_list").Stderr, "project/docs_list: ", "`plugdeck docs search` or `plugdeck docs list`")
	contains(t, m.Run("", "call", "claude_command_missions_get", `{"id": "x"}`).Stderr, "claude_command_missions_list gives the ids")
}
