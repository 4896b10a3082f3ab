//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/rig"
)

func TestAMissionAgainstARealServer(t *testing.T) {
	m := rig.New(t)
	m.Configure("models:\n  providers:\n    llama: {base_url: %s, model: tiny}\n", startLlama(t, m))
	m.Run(llamaKey, "key", "set", "llama")
	m.Must("register")
	const tool = "mcp__plugdeck__claude_command_recon"
	s := runClaude(t, m, "Ask around", calling(tool, `{"mission_prompt":"Hello","providers":"llama"}`), func(earlier []toolResult) use {
		return use{tool, `{"mission_prompt":"Go on","thread":` + gjson.Get(earlier[0].Text, "thread").Raw + `}`}
	})
	first, second := gjson.Parse(s.Results[0].Text), gjson.Parse(s.Results[1].Text)
	said := first.Get("results.llama.content").Str
	if said == "" || !strings.Contains(m.Read(first.Get("stream_files.llama").Str), said) {
		t.Errorf("the first mission gave %s", s.Results[0].Text)
	}
	const read = "results.llama.usage.input_tokens"
	if second.Get("status").Str != "complete" || second.Get(read).Int() < first.Get(read).Int()+100 {
		t.Errorf("the second did not carry the first: %s", s.Results[1].Text)
	}
}

func TestTheMissionsPageShowsAnswersAsTheyArrive(t *testing.T) {
	release := make(chan struct{})
	held := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"The query is built by joining strings, so a name with a quote in it"}}]}`+"\n\n")
		w.(http.Flusher).Flush()
		select {
		case <-release:
		case <-r.Context().Done():
		}
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":" changes the statement.\n\n{\"findings\":[{\"quote\":\"WHERE name = '\",\"severity\":\"high\",\"issue\":\"The name is not escaped.\"}]}"},"finish_reason":"stop"}]}`+"\n\n")
	}))
	t.Cleanup(held.Close)
	quick := rig.Provider(t, func(body string) string {
		if strings.Contains(body, "several models' answers") {
			return "Both agree that the query can be injected. Only quick notes that the rows are never closed."
		}
		return "Two things: use a placeholder for <name>, and close the rows.\n\n" + `{"findings":[{"quote":"rows, _ := db.Query(","severity":"high","issue":"SQL injection through name."},` +
			`{"quote":"return scan(rows)","severity":"medium","issue":"The rows are never closed."}]}`
	})
	m := rig.New(t)
	m.Write("store/users.go", "package store\n\nfunc Find(name string) User {\n\trows, _ := db.Query(\"SELECT * FROM users WHERE name = '\" + name + \"'\")\n\treturn scan(rows)\n}\n")
	m.Configure("plugins:\n  missions:\n    options: {providers: [quick]}\nmodels:\n  providers:\n    quick: {base_url: %s, model: small}\n    thorough: {base_url: %s, model: large}\n", quick, held.URL)
	m.Must("missions", "query", "Should this service use GraphQL or REST?")

	b := openDashboard(t, m)
	b.open("Missions")
	b.click("Start")
	b.see("write a question")
	b.fill("select[name=kind]", "review")
	b.click("Attach project files")
	b.fill("textarea[name=files]", "store/*.go")
	b.click("thorough")
	b.click("Sum up")
	b.click("Start")
	b.see("a name with a quote in it")
	b.see("use a placeholder for <name>")
	b.look("missions running")
	close(release)
	b.see("flagged by 2 of 2")
	b.until("the thread's page", `document.querySelector("#mission")`)
	b.look("missions review")
	if records, _ := filepath.Glob(m.Home + "/claude-command/reviews/*.json"); len(records) != 1 || gjson.Get(m.Read(records[0]), "status").Str != "complete" {
		t.Errorf("the records are %v", records)
	}

	b.follow("All missions")
	b.fill("input[name=q]", "changes the statement")
	b.until("one match", `document.querySelectorAll("#past tbody tr").length == 1`)
}
