package tests

import (
	"os"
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
	if contains(t, status, "Undo: Capture is on"); strings.Contains(status, "registered") || strings.Count(status, "\n") > 6 {
		t.Errorf("the status is:\n%s", status)
	}
	m.Write(m.Home+"/.claude/settings.json", strings.Replace(m.Read(m.Home+"/.claude/settings.json"), "{", `{"disableAllHooks": true,`, 1))
	contains(t, m.Must(), "disableAllHooks", "This project is not protected")
	m.Must("plugin", "disable", "ops-history")
	contains(t, m.Must(), "Switched off: ops-history")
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
