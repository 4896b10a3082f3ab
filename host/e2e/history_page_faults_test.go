//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"plugdeck/host/internal/rig"
)

func TestHistoryFindsAndExplainsAFailure(t *testing.T) {
	m := historyProject(t)
	m.Write("check.sh", `test -e drafts/plan.md || { printf '\033[31mno plan\033[0m\n'; exit 1; }`)
	runClaude(t, m, "tidy up", shell("sh check.sh"), shell("rm drafts/plan.md"), shell("sh check.sh"))
	runClaude(t, m, "look around", shell("ls"))
	b := openDashboard(t, m)
	b.open("History")
	b.click("Failures")
	b.until("the one failure", `document.querySelectorAll("[id^=entry-]").length == 1 && !document.querySelector("main .split")`)
	b.follow("Session")
	b.until("the entry itself", `document.querySelector(":target").innerText.includes("exit 1")`)
	b.until("its last pass and the change since", `/last passed[^]*delete drafts.plan.md/.test(document.querySelector(":target").innerText)`)
	b.until("colours", `document.querySelector(".terminal .term-fg31").innerText == "no plan"`)
	b.look("History failure")

	b.fill("[name=day]", "2001-02-03")
	b.see("Nothing matches")
}

func TestHistoryPagesALongChangeAndMarksItUndone(t *testing.T) {
	const files = 293
	m := historyProject(t)
	for n := range files {
		m.Write(fmt.Sprintf("data/%03d.txt", n), fmt.Sprintln("row", n))
	}
	runClaude(t, m, "remove the data", shell("rm -r data"))
	b := openDashboard(t, m)
	b.open("History")
	b.follow("Diff")
	for !strings.Contains(b.text("#files"), "data/292.txt") {
		b.follow("Next files")
	}

	b.open("History")
	b.click("Undo this prompt")
	b.until("one preview, with its button in view", `document.querySelectorAll("dialog.panel").length == 1 &&
		document.querySelector("dialog.panel [value=apply]").getBoundingClientRect().bottom <= innerHeight`)
	for shown := b.text("dialog.panel"); !strings.Contains(shown, "data/292.txt"); shown = b.text("dialog.panel") {
		b.clickIn("dialog.panel", "Next files")
		b.until("the next files", `document.querySelector("dialog.panel summary") && !%s.includes(document.querySelector("dialog.panel summary").innerText)`, shown)
	}
	b.click("Apply the rollback")
	b.see("Rolled back 293 files")
	b.see("Undo of the prompt")
	b.until("the mark", `[...document.querySelectorAll("[id^=entry-toolu] .badge")].some((e) => e.innerText == "undone")`)
	mustHave(t, b.text("[aria-label=Sessions]"), "293 changes")
}

func TestHistorySaysWhatARollbackLeavesAndWhereItActs(t *testing.T) {
	m := rig.New(t)
	m.Git("init", "-q")
	m.Write("early.txt", "1\n")
	runClaude(t, m, "before set-up", shell("rm early.txt"))
	m.Must("register")
	runClaude(t, m, "first session", shell("echo 1 > otter.txt"))
	runClaude(t, m, "later session", shell("echo 2 > later.txt"))
	b := openDashboard(t, m)
	b.open("History")
	b.follow("before set-up")
	b.see("ran without plugdeck’s hooks")
	b.see("plugdeck setup")

	b.follow("first session")
	b.click("Roll back to here")
	b.see("Apply the rollback")
	mustHave(t, b.text("dialog.panel"), "The starting point is taken back too", "other sessions")
	b.look("History later session")

	b.follow("All projects")
	b.fill("[name=q]", "otter.txt")
	b.until("the project on the result", `!document.querySelector("main .split") && document.querySelector("[id^=entry-]").innerText.includes(%s)`, m.Project)
	b.click("Undo this")
	b.see("In the project " + m.Project)
}
