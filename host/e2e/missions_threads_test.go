//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"plugdeck/host/internal/rig"
)

func TestAReviewIsOneThreadOnThePage(t *testing.T) {
	var sent atomic.Value
	m := rig.New(t)
	m.Configure("plugins:\n  missions:\n    options: {providers: [quick]}\nmodels:\n  providers:\n    quick: {base_url: %s, model: small}\n",
		rig.Provider(t, func(body string) string {
			sent.Store(body)
			if strings.Contains(body, "your earlier findings") {
				return "The query is **safe** now.\n\n```json\n" + `{"findings":[],"earlier":[{"id":1,"status":"mended"},{"id":2,"status":"remains"}]}` + "\n```"
			}
			return "## Two faults\n\n1. Use a `placeholder`.\n2. Close the rows.\n\n" +
				`{"findings":[{"quote":"db.Query(sql + name)","severity":"high","issue":"SQL injection."},{"quote":"return scan(rows)","issue":"Never closed."}]}`
		}))
	m.Write("users.go", "package store\n\nrows := db.Query(sql + name)\nreturn scan(rows)\n")
	b := openDashboard(t, m)
	b.open("Missions")
	b.fill("select[name=kind]", "review")
	b.fill("textarea[name=prompt]", "Is this safe to ship?")
	b.click("Attach project files")
	b.fill("textarea[name=files]", "users.go")
	b.click("Start")
	b.until("rendered Markdown", `document.querySelector("#mission .prose li code")?.innerText == "placeholder"`)
	if body := sent.Load().(string); strings.Contains(body, "File code") || !strings.Contains(body, "Is this safe to ship?") {
		t.Errorf("the remark was sent as %s", body)
	}

	b.fill("textarea[name=prompt]", "Is the first one exploitable?")
	b.click("Send")
	b.see("Turn 2 of 2")
	b.until("findings with their places", `!document.querySelector("[aria-busy]") && document.querySelectorAll("#mission article")[1].innerText.includes("users.go:3")`)

	m.Write("users.go", "package store\n\nrows := db.Query(sql, name)\nreturn scan(rows)\n")
	b.click("Review new code")
	b.fill("textarea[name=files]", "users.go")
	b.fill("input[name=focus]", "security")
	b.click("Send")
	b.see("mended users.go:3")
	b.see("remains users.go:4")
	b.until("the end of the turn", `!document.querySelector("[aria-busy]")`)
	if strings.Contains(b.text("main"), `"findings"`) || !strings.Contains(sent.Load().(string), "security") {
		t.Errorf("the page shows:\n%s", b.text("main"))
	}
	b.look("missions thread")
	b.follow("All missions")
	b.until("one row for the thread", `document.querySelectorAll("#past tbody tr").length == 1`)
	b.see("Is this safe to ship?")
	b.see("3 turns")
}

func TestAStoppedBrainstormStaysAndGoesOn(t *testing.T) {
	var stalls atomic.Bool
	var sent atomic.Value
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent.Store(string(body))
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"`+strings.Repeat(`An idea.\n\n`, 80)+`"}}]}`+"\n\n")
		w.(http.Flusher).Flush()
		if stalls.Swap(false) {
			<-r.Context().Done()
		}
		fmt.Fprint(w, `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
	}))
	t.Cleanup(provider.Close)
	stalls.Store(true)
	m := rig.New(t)
	m.Write("plan.md", "Cache for an hour.\n")
	b := openDashboard(t, m)
	b.open("Missions")
	b.see("codex login")
	m.Configure("plugins:\n  missions:\n    options: {providers: [slow]}\nmodels:\n  providers:\n    slow: {base_url: %s, model: m}\n", provider.URL)
	rig.Await(t, "the new configuration", func() bool {
		b.follow("Look again")
		return !strings.Contains(b.text("main"), "Look again")
	})
	b.fill("select[name=kind]", "brainstorm")
	b.fill("textarea[name=prompt]", "Caching")
	b.click("Attach project files")
	b.fill("textarea[name=files]", "plan.md")
	b.click("Start")
	b.see("An idea.")
	b.until("no column that scrolls by itself", `![...document.querySelectorAll("#live *")].some((e) => e.scrollTop > 0)`)
	b.click("Stop")
	b.until("the stopped mission in both places", `["#live", "#past"].every((id) => document.querySelector(id).innerText.includes("interrupted"))`)
	b.see("An idea.")

	b.fill("textarea[name=prompt]", "")
	b.fill("textarea[name=files]", "")
	b.follow("Caching")
	b.fill("input[name=rounds]", "2")
	b.click("Send")
	b.see("Turn 2 of 2")
	b.see("Round 1")
	if body := sent.Load().(string); !strings.Contains(body, "Cache for an hour.") || !strings.Contains(body, "Round 2 of 2") {
		t.Errorf("the last round was sent %s", body)
	}
}

func TestTheRealClientRunsTheSlashCommands(t *testing.T) {
	m := rig.New(t)
	m.Configure("models:\n  providers:\n    mine: {command: [cat]}\n")
	m.Must("register")
	m.Warm()
	if sent := runClaude(t, m, "/mcp__plugdeck__ask why do otters hold hands").Request; !strings.Contains(sent, "Put my question to other models") ||
		!strings.Contains(sent, "why do otters hold hands") {
		t.Errorf("the model lacks the task or the whole question: %.3000s", sent)
	}
	if sent := runClaude(t, m, "/mcp__plugdeck__second-opinion").Request; !strings.Contains(sent, "review the current changes: call") {
		t.Errorf("the model lacks the task: %.3000s", sent)
	}
}
