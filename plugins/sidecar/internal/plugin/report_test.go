package plugin_test

import (
	"fmt"
	"strings"
	"testing"

	"plugdeck/plugins/sidecar"
	"plugdeck/sdk/sdktest"
)

func (b bench) report(input sidecar.ReportInput) sidecar.ReportResult {
	b.T.Helper()
	return sdktest.Must[sidecar.ReportResult](b.Host, "sidecar_report", input)
}

func TestSuspectsMakeNoTaskUntilTheSessionsModelJudgesThem(t *testing.T) {
	const guide = "Hooks are in `docs/hooks.md`.\nKubernetes has `pkg/scheduler.go`.\n"
	b := newBench(t, "CLAUDE.md", guide, "main.go", "package main\n")
	b.Commit("start")
	text, status := b.check()
	wantText(t, text, "2 suspects")
	equal(t, "the check's status", status, 0)
	equal(t, "tasks", len(b.tasks("")), 0)
	suspects := sdktest.Must[sidecar.ReviewResult](b.Host, "sidecar_review", sidecar.ReviewInput{Suspects: true}).Suspects
	prompt, err := b.SlashCommand("review", nil)
	if err != nil || len(suspects) != 2 {
		t.Fatal(suspects, err)
	}
	wantText(t, prompt, "- CLAUDE.md\n", suspects[0].ID+" CLAUDE.md:1: docs/hooks.md does not exist (no path", "contradicts", "sidecar_report")

	result := b.report(sidecar.ReportInput{Stale: []string{suspects[0].ID, "nothing"}, Sound: []string{suspects[1].ID}})
	equal(t, "the report", fmt.Sprint(result), `{2 ["nothing" is the id of no suspect] [T-001]}`)
	if again := b.scan(); again.Total != 1 || again.SuspectTotal != 0 || again.TasksClosed != 0 {
		t.Errorf("the next scan gives %+v", again)
	}
	b.put("CLAUDE.md", strings.Replace(guide, "are in", "would go in", 1))
	if again := b.scan(); again.Total != 0 || again.SuspectTotal != 1 || again.TasksClosed != 1 {
		t.Errorf("once the line is rewritten: %+v", again)
	}
}

func TestAReportsQuotationsMustBeInTheFiles(t *testing.T) {
	b := withPort(t)
	b.put(".env", "PORT_NUMBER=1234\n")
	good := sidecar.Claim{
		Category: sidecar.Contradiction, Severity: sidecar.High, File: b.Path("CLAUDE.md"), Quote: "listens on port 8080",
		EvidenceFile: "server.go", Evidence: "defaultPort = 9090", Message: "The port is 9090.",
	}
	invented, secret, gap := good, good, good
	invented.Quote = "listens on port 7070"
	secret.EvidenceFile, secret.Evidence = ".env", "PORT_NUMBER=1234"
	gap.Category, gap.Severity = sidecar.Gap, sidecar.Low
	result := b.report(sidecar.ReportInput{Findings: []sidecar.Claim{good, invented, secret, gap}})
	wantText(t, strings.Join(result.Rejected, "\n"), "finding 2: its quote is not in CLAUDE.md", `finding 3: ".env" is missing, ignored`)
	equal(t, "tasks", strings.Join(result.Tasks, " "), "T-001 T-002")
	equal(t, "findings of the next scan", b.scan().Total, 2)

	fix, err := b.fix(true)
	if err != nil || fix.Applied || fix.File != "CLAUDE.md" || fix.Line != 3 || fix.Status != "pending" {
		t.Fatalf("with no provider the fix gives %+v, %v", fix, err)
	}
	wantText(t, fix.Evidence+fix.Note, "server.go:3 has: defaultPort = 9090", "make the edit yourself")
	b.put("CLAUDE.md", strings.Replace(portGuide, "8080", "9090", 1))
	sdktest.Must[sidecar.TaskResult](b.Host, "sidecar_task_update", sidecar.TaskUpdateInput{TaskID: "T-002", Status: "completed"})
	equal(t, "findings once both are dealt with", b.scan().Total, 0)
	equal(t, "prompts to a provider", len(b.Prompts()), 0)
}

func TestTheReviewPromptSwitchesNoHooksOn(t *testing.T) {
	b := newBench(t, "CLAUDE.md", "See `main.go`.\n", "main.go", "package main\n")
	b.Commit("start")
	if _, err := b.SlashCommand("review", nil); err != nil {
		t.Fatal(err)
	}
	b.Remove("main.go")
	equal(t, "told", b.afterCommand()+b.hook("one", "UserPromptSubmit", "")+b.runJobs(), "")
	equal(t, "enabled", sdktest.Must[sidecar.StatusResult](b.Host, "sidecar_status", struct{}{}).Enabled, false)
}
