package doctor

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"plugdeck/host/internal/kernel"
)

func TestSettingsThatStopTheHooksAreFound(t *testing.T) {
	const (
		user, shared, local = ".claude/settings.json", "p/.claude/settings.json", "p/.claude/settings.local.json"
		managed, dropIn     = "etc/managed-settings.json", "etc/managed-settings.d/10-hooks.json"
		off                 = `{"disableAllHooks": true}`
	)
	for _, c := range []struct {
		files map[string]string
		// want is part of the one finding, or empty if there is none.
		want string
	}{
		{map[string]string{user: "\ufeff{\r\n\"newKey\": 1, \"env\": {\"N\": 1}}", shared: "\n"}, ""},
		{map[string]string{user: off}, "wrong: it runs no hooks"},
		{map[string]string{shared: off}, "wrong: it runs no hooks"},
		{map[string]string{shared: off, local: `{"disableAllHooks": false}`}, ""},
		{map[string]string{local: `{"disableAllHooks": false}`, managed: off}, "wrong: it runs no hooks"},
		{map[string]string{shared: `{"disableAllHooks": true, "model": 3}`}, "note: it ignores all of"},
		{map[string]string{user: `{"cleanupPeriodDays": "30"}`}, "cleanupPeriodDays must be of type integer"},
		{map[string]string{user: `{"permissions": {"allow": "Bash"}}`}, "wrong: it ignores all of"},
		{map[string]string{user: `{"hooks": {"PreToolUse": [{"matcher": "Bash"}]}}`}, "wrong: it ignores all of"},
		{map[string]string{user: `{"model": "opus",}`}, "wrong: it ignores all of"},
		{map[string]string{user: `{"allowManagedHooksOnly": true}`}, ""},
		{map[string]string{dropIn: `{"allowManagedHooksOnly": true}`}, "sets allowManagedHooksOnly"},
		{map[string]string{managed: `{"strictPluginOnlyCustomization": ["skills"]}`}, ""},
		{map[string]string{managed: `{"strictPluginOnlyCustomization": ["hooks"]}`}, "sets strictPluginOnlyCustomization"},
	} {
		home := t.TempDir()
		t.Setenv("HOME", home)
		t.Setenv("CLAUDE_CONFIG_DIR", "")
		for name, content := range c.files {
			path := filepath.Join(home, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
				t.Fatal(err)
			}
		}
		r := &report{Kernel: &kernel.Kernel{Project: filepath.Join(home, "p")}}
		r.settings([]string{filepath.Join(home, user)}, filepath.Join(home, "etc"))
		var got string
		for _, finding := range r.findings {
			got += string(finding.Level) + ": " + finding.Text
		}
		if len(r.findings) > 1 || (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%v: got %q, want %q", c.files, got, c.want)
		}
	}
}
