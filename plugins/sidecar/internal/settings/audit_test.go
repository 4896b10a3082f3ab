package settings

import (
	"fmt"
	"strings"
	"testing"

	"plugdeck/plugins/sidecar"
)

const token = "Xk29fLq81mZp03Rt"

func TestBroadRules(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	for want, rules := range map[sidecar.Severity][]string{
		sidecar.High: {
			"Bash", "Bash(*)", "Bash(python3:*)", "Bash(python *)", "Bash(/bin/sh -c *)", "Bash(sudo:*)", "Bash(uv run *)",
			"Monitor", "Bash(* --help)", "Bash(*.py *)", "Bash(python3 * --help)", "Bash(py*)", "Bash( *)",
			"Edit", "Write", "Edit(//**)", "Edit(~/**)", "Edit(//home/**)",
		},
		sidecar.Medium: {
			"Bash(git * main)", "Bash(git p*)", "Bash(rm -rf *)", "Bash(curl:*)", "Bash(git *)", "Bash(git push:*)",
			"Read", "Read(~/**)", "Read(//home/me/**)", "WebFetch", "WebFetch(domain:*)",
		},
		sidecar.Low: {
			"mcp__github", "mcp__github__*",
			// These grant nothing.
			"*", "mcp__*", "Bash(:*)", "Bash()", "Write(src/**)", "Write(//**)", "bash", "Bash(ls", "",
		},
		"": {
			"Bash(npm test *)", "Bash(git status:*)", "Bash(python3 tools/check.py *)", "Bash(python3)", "Bash(ls *)", "Bash(rm build/out.txt)", "Bash(envsubst *)",
			"Edit(src/**)", "Edit(/**)", "Edit(**)", "Read(~/notes/**)", "Read(//tmp/**)", "Read(~/*.md)",
			"WebFetch(domain:go.dev)", "WebSearch", "mcp__github__get_issue",
			"Bash(ls*)", "Bash(git diff*)", "Bash(./scripts/*)", "Read(~)", "Write(*)",
		},
	} {
		for _, rule := range rules {
			if got, _ := judge(rule); got != want {
				t.Errorf("%s is %q, want %q", rule, got, want)
			}
		}
	}
}

func TestAudit(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	for document, want := range map[string]string{
		"": "",
		`{"permissions": {"deny": ["Bash"]}, "permissions": {"allow": ["Bash"]}}`:                         "high permissions -1, high Bash 0",
		`{"permissions": {"allow": ["Bash"], "Deny": ["Bash"]}}`:                                          "high Bash 0",
		`{"permissions": {"deny": ["Write(.env)", "Edit(.env)", "*"]}}`:                                   "medium Write(.env) -1",
		`{"permissions": {"allow": ["Bash", "WebFetch"], "deny": ["Bash"]}}`:                              "medium WebFetch 1",
		`{"permissions": {"defaultMode": "bypassPermissions", "additionalDirectories": ["../lib", "~"]}}`: "high defaultMode: bypassPermissions -1, high additionalDirectories: ~ -1",
		`{"enableAllProjectMcpServers": true}`:                                                            "medium enableAllProjectMcpServers -1",
		`{"env": {"MAX_TOKENS": "8000", "GH_TOKEN": "${GH_TOKEN}"}, "apiKeyHelper": "/opt/bin/key2.sh"}`:  "",
		"\ufeff{\r\n\"env\": {\"GH_TOKEN\":\r\n\"" + token + "\"}}":                                       "medium env.GH_TOKEN -1",
		`{"hooks": {"Stop": [{"hooks": [{"args": ["--api-key", "` + token + `"]}]}]}}`:                    "medium hooks.Stop.0.hooks.0.args.1 -1",
		`{"permissions": {"allow": ["Bash(API_TOKEN=` + token + ` make)"]}}`:                              "medium permissions.allow.0 -1",
		`{"permissions": {"allow": "Bash"}}`:                                                              "high The file -1",
		`{"model": "x",}`:                                                                                 "high The file -1",
	} {
		var got []string
		for _, risk := range Audit([]byte(document), false) {
			got = append(got, fmt.Sprint(risk.Severity, " ", risk.Subject, " ", risk.Rule))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q", document, got)
		}
	}
}

func FuzzDocument(f *testing.F) {
	f.Add(`{"permissions": {"allow": ["Bash(rm *)"]}, "hooks": {"Stop": [{"hooks": [{"type": "http", "url": "x", "args": ["--token", "y"]}, 3]}]}}`)
	f.Fuzz(func(t *testing.T, document string) {
		Audit([]byte(document), true)
		hooks, _ := Hooks([]byte(document))
		for _, hook := range hooks {
			if got, err := ChangeHook([]byte(document), hook, hook.Form()); err == nil && string(got) != document {
				t.Errorf("saving %s unchanged gave %s", hook.ID(), got)
			}
		}
	})
}
