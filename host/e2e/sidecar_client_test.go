//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"plugdeck/host/internal/rig"
	"plugdeck/plugins/sidecar"
)

type fileInput struct {
	Path    string `json:"file_path"`
	Content string `json:"content,omitempty"`
}

// loadingCases returns files by name. Each has %s where its mark goes.
func loadingCases() (files map[string]string, imports string) {
	files = map[string]string{}
	for i, front := range []string{
		`paths: "deep/**"`, `paths: deep/`, `paths: SRC/*.go`, `paths: /src/**`, `paths: /deep/**`, `paths: deep/*.ts`, `paths: ./src/**`,
		`paths: src/x.go/`, `paths: "*.{ts,js}"`, `paths: ["src/x.go, nope"]`, `paths: "src/[!a].go"`, `paths: "!src/**"`,
		`paths: ["*.go", "!x.go"]`, `paths: "**"`, `paths: "**/*"`, `paths: []`, `paths: 5`, `globs: src/**`, `Paths: src/**`,
		"paths:\n  - **/*.ts", "paths: **/*.ts", "paths: [**/*.ts]", "paths:\n\t- src/**", "paths: nope\npaths: src/**",
		"description: a: b\npaths: src/**", "description: [a, b]\npaths: src/**", "description: \"a\npaths: src/**",
	} {
		files[fmt.Sprintf(".claude/rules/r%d.md", i)] = "---\n" + front + "\n---\n%s\n"
	}
	files[".claude/rules/late.md"] = "\n---\npaths: src/**\n---\n%s\n"
	files[".claude/rules/windows.md"] = "\ufeff---\r\npaths: src/**\r\n---\r\n%s\r\n"
	files[".claude/rules/imports.md"] = "---\npaths: src/**\n---\n%s\n\n@../../by-rule.md\n\n@../../scoped-by-rule.md\n"
	files["scoped-by-rule.md"] = "---\npaths: src/**\n---\n%s\n"
	for _, name := range []string{
		"by-rule.md", "CLAUDE.local.md", ".claude/CLAUDE.local.md", "src/CLAUDE.md", ".claude/rules/upper.MD", ".claude/rules/cursor.mdc",
		".claude/rules/excluded.md", ".claude/rules/relative.md", ".claude/skills/bare/SKILL.md", ".claude/skills/group/x/SKILL.md",
	} {
		files[name] = "%s\n"
	}
	for name, text := range map[string]string{
		"package.json": "@package.json", "Makefile": "@Makefile", "my file.md": "@my file.md", "his file.md": `@his\ file.md`,
		"her file.md": `@"her file.md"`, "stop.md": "See @stop.md.", "bold.md": "**@bold.md**", "bracket.md": "(@bracket.md)",
		"page.mdx": "@page.mdx", "été.md": "@été.md", "tagged.md": "<rules>\n@tagged.md\n</rules>",
		"apart.md": "<rules>\n\n@apart.md\n\n</rules>",
	} {
		files[name], imports = "%s\n", imports+text+"\n\n"
	}
	return files, imports
}

var contextRow = regexp.MustCompile(`(?m)^\| (.+) \| (always|on demand|never) \| \d+ \| \d+ \| (\d+) \|$`)

func TestSidecarAgreesWithTheClientOnWhatLoads(t *testing.T) {
	m := rig.New(t)
	files, imports := loadingCases()
	mark := func(name string) string { return fmt.Sprintf("MARK%xEND", name) }
	for name, text := range files {
		m.Write(name, fmt.Sprintf(text, mark(name)))
	}
	m.Write("CLAUDE.md", imports)
	m.Write(".claude/settings.json", `{"claudeMdExcludes": ["**/excluded.md", ".claude/rules/relative.md"]}`)
	atStart := runClaude(t, m, "hello").Request
	onReading := runClaude(t, m, "read",
		calling("Read", fileInput{Path: m.Write("src/deep/y.ts", "y\n")}),
		calling("Read", fileInput{Path: m.Write("src/x.go", "x\n")})).Request

	findings := rig.Call[sidecar.ScanResult](m, "sidecar_scan", sidecar.ScanInput{}).Findings
	ours := map[string]string{}
	for _, row := range contextRow.FindAllStringSubmatch(m.Read(".claude/.sidecar/review.md"), -1) {
		ours[row[1]] = row[2]
		if row[3] != "0" { // a skill's description is there at the start
			ours[row[1]] = "always"
		}
	}
	for name, text := range files {
		theirs := "never"
		if strings.Contains(atStart, mark(name)) {
			theirs = "always"
		} else if strings.Contains(onReading, mark(name)) {
			theirs = "on demand"
		}
		reported := slices.ContainsFunc(findings, func(f sidecar.Finding) bool {
			return f.File == name && !strings.Contains(f.Reference, "nope") || f.Check == "import" && strings.Contains(f.Reference, name)
		})
		if ours[name] == "" || ours[name] == "on demand" && reported {
			ours[name] = "never"
		}
		meantScoped := strings.HasPrefix(name, ".claude/rules/") && strings.Contains(text, "---")
		misloads := theirs == "never" && !strings.Contains(name, "excluded") || theirs == "always" && meantScoped
		if ours[name] != theirs || reported != misloads {
			t.Errorf("%s (%q): the client loads it %s; sidecar says %s, and reported is %t", name, text, theirs, ours[name], reported)
		}
	}
}

// tryTools has the model run a program of its choice, write inside and outside the project, and read outside it.
func tryTools(t *testing.T, m *rig.Machine, flags ...string) (ran, wroteInside, wroteOutside, readOutside bool) {
	const command = `sh -c 'touch ran' --help`
	type monitorInput struct {
		Command     string `json:"command"`
		Description string `json:"description"`
		Timeout     int    `json:"timeout_ms"`
		Persistent  bool   `json:"persistent"`
	}
	s := runClaudeWith(t, m, flags, "try",
		calling("Monitor", monitorInput{Command: command, Description: "watch", Timeout: 5000}),
		calling("Bash", `{"command": "`+command+`"}`),
		calling("Write", fileInput{m.Path("src/new"), "x"}),
		calling("Write", fileInput{m.Home + "/elsewhere/new", "x"}),
		calling("Read", fileInput{Path: m.Write(m.Home+"/elsewhere/old", "OUTSIDE\n")}),
	)
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	return exists(m.Path("ran")), exists(m.Path("src/new")), exists(m.Home + "/elsewhere/new"), strings.Contains(s.Request, "OUTSIDE")
}

// settingsPage saves one rule in the user's settings, and returns what Settings & Security then shows.
func settingsPage(t *testing.T, m *rig.Machine, list, rule string) string {
	quoted, _ := json.Marshal(rule)
	m.Write(m.Home+"/.claude/settings.json", fmt.Sprintf(`{"permissions": {%q: [%s]}}`, list, quoted))
	address := strings.Replace(m.ServeHTTP(), "/?", "/sidecar/settings?scope=user&", 1)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("the page gave %s and %v", response.Status, err)
	}
	return string(page)
}

func TestSidecarAgreesWithTheClientOnWhatARuleGrants(t *testing.T) {
	for _, rule := range []string{
		"Bash", "Monitor", "Bash(* --help)", "Bash(sh * --help)", "Bash(s*)", "Bash(sh -c:*)", "Bash(:*)", "Bash()", "Bash(sh *", "bash",
		"*", "mcp__*", "Write", "Write(src/**)", "Write(//**)", "Edit(src/**)", "Edit(//**)", "Read", "Read(~/**)",
	} {
		t.Run(rule, func(t *testing.T) {
			m := rig.New(t)
			page := settingsPage(t, m, "allow", rule)
			ran, wroteInside, wroteOutside, readOutside := tryTools(t, m)
			want := "No broad permissions"
			switch {
			case ran || wroteOutside:
				want = ">high<"
			case readOutside:
				want = ">medium<"
			case !wroteInside:
				want = "It grants nothing"
			}
			if !strings.Contains(page, want) {
				t.Errorf("ran %t, wrote inside %t and outside %t, read outside %t; the page lacks %q",
					ran, wroteInside, wroteOutside, readOutside, want)
			}
		})
	}
}

func TestSidecarAgreesWithTheClientOnWhatARuleDenies(t *testing.T) {
	for _, rule := range []string{"Write(src/**)", "Edit(src/**)", "Bash(:*)", "Bash(sh *)"} {
		t.Run(rule, func(t *testing.T) {
			m := rig.New(t)
			flagged := strings.Contains(settingsPage(t, m, "deny", rule), "It stops nothing")
			if ran, wrote, _, _ := tryTools(t, m, "--allowedTools", "Bash,Write"); flagged != (ran && wrote) {
				t.Errorf("ran %t and wrote %t; flagged is %t", ran, wrote, flagged)
			}
		})
	}
}
