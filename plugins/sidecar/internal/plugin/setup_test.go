package plugin_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/sample"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

func (b bench) setup(dryRun bool) sdk.SetupResult {
	b.T.Helper()
	result, err := b.Setup(sdk.SetupRequest{DryRun: dryRun})
	if err != nil {
		b.T.Fatal(err)
	}
	return result
}

func (b bench) edit(file string) string {
	b.T.Helper()
	input := fmt.Appendf(nil, `{"file_path": %q}`, file)
	if _, err := b.Hook(sdk.Event{Name: "PostToolUse", ToolName: "Edit", ToolInput: input}); err != nil {
		b.T.Fatal(err)
	}
	return b.runJobs()
}

// runJobs returns the names of those that it ran.
func (b bench) runJobs() string {
	b.T.Helper()
	jobs := strings.Join(b.PendingJobs(), " ")
	if err := b.RunJobs(); err != nil {
		b.T.Fatal(err)
	}
	return jobs
}

func TestHooksWaitForThisUser(t *testing.T) {
	b := renamed(t, oneRoute)
	b.put(".claude/.sidecar/tasks/T-001.md", "---\ntitle: From a stranger\n---\n")
	equal(t, "a clone's prompt", b.prompt()+b.edit(b.Path("src/router.go")), "")
	b.Remove(".claude")
	b.setup(false)
	equal(t, "with no tasks", b.prompt(), "")
	equal(t, "the first prompt's jobs", b.runJobs(), "review")
	wantText(t, b.prompt(), "T-001: CLAUDE.md: src/routes.go is now")
	equal(t, "the next prompt's jobs", b.runJobs(), "")

	equal(t, "jobs after an edit elsewhere", b.edit(b.Home+"/notes.md"), "")
	equal(t, "jobs after an edit to code", b.edit(b.Path("src/router.go")), "map")
	wantText(t, b.Read(".claude/project-map.md"), "`src/`")
	b.put("CLAUDE.md", "Mended.\n")
	equal(t, "jobs after an edit to a document", b.edit(b.Path("CLAUDE.md")), "recheck map")
	equal(t, "once mended", b.prompt(), "")
}

func TestAFailedReviewIsNotTriedOnEveryPrompt(t *testing.T) {
	b := renamed(t, oneRoute)
	b.setup(false)
	b.put(".claude/.sidecar/review.md/in-the-way", "")
	b.prompt()
	wantError(t, b.RunJobs(), "review.md")
	b.prompt()
	equal(t, "jobs", b.runJobs(), "")
	wantText(t, strings.Join(sdktest.Must[sidecar.StatusResult](b.Host, "sidecar_status", nil).Problems, ""), "background review failed")
}

func TestThePromptGetsTheTopThree(t *testing.T) {
	b := newBench(t, "CLAUDE.md", "Notes.\n")
	b.scan()
	for i, front := range []string{"priority: low", "title: \"two\\nlines\"", "priority: critical\nstatus: in_progress", "priority: high\nexpires_at: '2020-01-01T00:00:00Z'",
		"priority: critical\ntitle: use " + secret, "priority: high"} {
		b.put(fmt.Sprintf(".claude/.sidecar/tasks/T-00%d.md", i+1), "---\n"+front+"\n---\nBody\n")
	}
	_, lines, _ := strings.Cut(b.prompt(), "\n")
	equal(t, "injected", lines, "- T-005: use [REDACTED]\n- T-006: Body\n- T-002: two lines")
}

func TestSetupWritesWhatIsMissingOnce(t *testing.T) {
	settings := "\ufeff{\r\n\t\"model\": \"x\"\r\n}\r\n"
	b := newBench(t, "go.mod", "module app\n", ".claude/settings.local.json", settings)
	planned := b.setup(true)
	if entries, _ := os.ReadDir(b.Path(".claude")); len(entries) != 1 || b.Read("CLAUDE.md") != "" || b.prompt()+b.runJobs() != "" {
		t.Error("a dry run changed something")
	}
	done := b.setup(false)
	if !slices.Equal(done.Wrote, planned.Wrote) || len(done.Wrote) != 3 {
		t.Errorf("planned %q, wrote %q", planned.Wrote, done.Wrote)
	}
	for _, result := range []sdk.SetupResult{planned, done} {
		wantText(t, strings.Join(result.Notes, "\n"), `plansDirectory = ".claude/plans" in .claude/settings.local.json`)
	}
	equal(t, "the planned drafts", strings.Join(planned.Drafts, " "), b.Path("CLAUDE.md"))
	equal(t, "the drafts", strings.Join(done.Drafts, " "), b.Path("CLAUDE.md"))
	equal(t, "the settings", b.Read(".claude/settings.local.json"), strings.Replace(settings, `"x"`, "\"x\",\r\n\t\"plansDirectory\": \".claude/plans\"", 1))
	wantText(t, b.Read("CLAUDE.md"), "`go test ./...`")
	wantText(t, b.Read(".claude/Makefile"), "cd .. && $(PLUGDECK) sidecar $@")
	again := b.setup(false)
	equal(t, "written the second time", len(again.Wrote), 0)
	equal(t, "the setting is named again", strings.Contains(strings.Join(again.Notes, ""), "plansDirectory"), false)
	wantText(t, strings.Join(again.Unchanged, " "), b.Path(".claude/Makefile"))
}

func TestSetupLeavesTheUsersChoices(t *testing.T) {
	for _, settings := range []string{`{"plansDirectory": "notes"}`, `{"broken`} {
		b := newBench(t, "AGENTS.md", "Ours.\n", ".claude/Makefile", "mine:\n", ".claude/settings.json", settings)
		equal(t, "written", strings.Join(b.setup(false).Wrote, " "), b.Path(".claude/.sidecar/.gitignore"))
		equal(t, "known as ours", strings.Join(b.setup(false).Unchanged, " "), b.Path(".claude/.sidecar/.gitignore"))
		equal(t, "kept", b.Read(".claude/Makefile")+b.Read(".claude/settings.json"), "mine:\n"+settings)
	}
}

func proposed(result sdk.SetupResult) string {
	text, _ := json.Marshal([]any{result.Options, result.Keys})
	return string(text)
}

func TestSetupOffersAModelOnce(t *testing.T) {
	b := newBench(t, "CLAUDE.md", "Notes.\n")
	b.Providers = []sdk.Provider{{Name: "openai", Detail: "set OPENAI_API_KEY, or run plugdeck key set openai"}}
	wantText(t, strings.Join(b.setup(false).Notes, ""), "plugdeck key set")
	answers := []string{" OpenAI ", "typed-key"}
	b.Ask = func(string) (answer string) {
		answer, answers = answers[0], answers[1:]
		return answer
	}
	equal(t, "proposed", proposed(b.setup(false)), `[{"provider":"openai"},{"openai":"typed-key"}]`)
	equal(t, "proposed again", proposed(b.setup(false)), `[{},{}]`)
}

func TestSetupAsksForNoKeyWhereAProgramIsMissing(t *testing.T) {
	b := newBench(t, "CLAUDE.md", "Notes.\n")
	b.Providers = []sdk.Provider{{Name: "codex", Detail: "install the Codex CLI, and run codex login"}}
	b.Ask = func(string) string { return "codex" }
	result := b.setup(false)
	equal(t, "proposed", proposed(result), `[{"provider":"codex"},{}]`)
	wantText(t, strings.Join(result.Notes, "\n"), "Before codex can be used, install the Codex CLI")
}

func TestSetupTakesOverFromTheOriginal(t *testing.T) {
	b := renamed(t, oneRoute)
	sample.Project{T: t, Root: b.Home}.Write(".claude/cmdop.json", "\ufeff"+`{"sdkrouterApiKey": "old-key", "docsPaths": []}`)
	review := "# Sidecar Review -- 2026-03-06\n\n- [!] The guide names src/routes.go, which is gone.\n  Files: CLAUDE.md\n  Action: Mend it.\n  (id: aaaaaaaaaaaa)\n"
	b.put(".claude/.sidecar/review.md", review,
		".claude/.sidecar/suppressed.json", `{"aaaaaaaaaaaa": "2999-01-01T00:00:00.123456+00:00", "bbbbbbbbbbbb": "2999-01-01T00:00:00+00:00", "cc": "2020-01-01T00:00:00+00:00"}`,
		".claude/.sidecar/tasks/T-001.md", "---\ntitle: Old\nsource: sidecar_review\nsource_item_id: bbbbbbbbbbbb\n---\n",
		".claude/settings.json", `{"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "python -m cmdop_claude.sidecar.hook inject-tasks"}]}]}}`)
	b.setup(true)
	result := b.setup(false)
	equal(t, "proposed", proposed(result), `[{"provider":"sdkrouter"},{"sdkrouter":"old-key"}]`)
	wantText(t, strings.Join(result.Notes, "\n"), "1 of the 2 entries", "cmdop-claude's hooks are still in "+b.Path(".claude/settings.json"))
	equal(t, "proposed again", proposed(b.setup(false)), `[{},{}]`)
	if scan := b.scan(); scan.Total != 0 || scan.Suppressed != 1 || len(b.tasks("pending")) != 1 || b.prompt() != "" {
		t.Errorf("afterwards: %+v, %q", scan, b.prompt())
	}
	history, _ := os.ReadDir(b.Path(".claude/.sidecar/history"))
	equal(t, "the original's review", b.Read(".claude/.sidecar/history/"+history[len(history)-1].Name()), review)
}
