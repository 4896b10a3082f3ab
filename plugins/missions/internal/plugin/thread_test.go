package plugin

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"plugdeck/plugins/missions"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

func (p *panel) saveCode(text string) {
	p.t.Helper()
	if err := os.WriteFile(filepath.Join(p.Project, "store.go"), []byte(text), 0o600); err != nil {
		p.t.Fatal(err)
	}
}

func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, text)
		}
	}
}

func verdicts(result missions.Result) string {
	var all []string
	for _, f := range result.Rechecked {
		all = append(all, fmt.Sprint(f.Provider, " ", f.Where(), " ", f.Status))
	}
	return strings.Join(all, ", ")
}

func TestANewVersionIsReviewedAgainstTheEarlierFindings(t *testing.T) {
	p := newPanel(t)
	p.saveCode("query(a + b)\nopen(file)\nsleep(forever)\n")
	p.says["a"] = `{"findings":[{"quote":"query(a + b)","issue":"Injection"},{"quote":"open(file)","issue":"Never closed"}]}`
	p.says["b"] = `{"findings":[{"quote":"sleep(forever)","issue":"Hangs"}]}`
	first := p.ask("review", `{"files":["store.go"],"providers":"a,b"}`)
	thread := `"thread":"` + first.Thread + `"`

	asked := p.ask("review", `{"question":"Is it exploitable?",`+thread+`}`)
	if !strings.HasSuffix(p.sent("a"), "user: Is it exploitable?\n") || asked.Findings[1].Where() != "store.go:2" || asked.Rechecked != nil {
		t.Errorf("a question was sent as\n%s\nand gave %+v", p.sent("a"), asked)
	}

	p.saveCode("// Store\nquery(a, b)\nopen(file)\nsleep(1)\n")
	p.says["a"], p.says["b"] = `{"findings":[],"earlier":[{"id":1,"status":"Mended"},{"id":3,"status":"mended"}]}`, "Fine."
	second := p.ask("review", `{"files":["store.go"],`+thread+`}`)
	if got := verdicts(second); got != "a store.go:1 mended, a store.go:3 remains, b store.go:3 unchecked" {
		t.Errorf("the verdicts are %s", got)
	}
	if sent := p.sent("b"); !strings.Contains(sent, "3. store.go:3") || strings.Contains(sent, "Injection") {
		t.Errorf("b was sent:\n%s", sent)
	}
	if second.Turn != 3 || !slices.Equal(second.EarlierTurns, []string{first.ID, asked.ID}) {
		t.Errorf("it is turn %d, after %q", second.Turn, second.EarlierTurns)
	}

	p.says["a"] = `{"findings":[],"earlier":[{"id":1,"status":"mended"}]}`
	third := p.ask("review", `{"files":["store.go"],"providers":"a,c",`+thread+`}`)
	if got := verdicts(third); got != "a store.go:3 mended, b store.go:3 unchecked" || strings.Contains(p.sent("c"), "Injection") {
		t.Errorf("the verdicts are %s, and c was sent:\n%s", got, p.sent("c"))
	}
	whole := sdktest.Must[missions.Mission](p.Host, "claude_command_missions_get", missions.GetInput{ID: first.Thread})
	wantInOrder(t, whole.Content, "Turn 1 of 4", "Injection", "Turn 2 of 4", "Is it exploitable?", "Turn 3 of 4", "**mended**", "Turn 4 of 4")
}

func TestABrainstormKeepsItsAttachments(t *testing.T) {
	p := newPanel(t)
	p.saveCode("the first version\n")
	p.refusal("brainstorm", `{"topic":"Caching","files":["store.go"],"providers":"cut"}`)
	p.ask("brainstorm", `{"topic":"Caching","providers":"a"}`)
	wantInOrder(t, p.sent("a"), "File store.go", "the first version")
	p.saveCode("the second version\n")
	p.ask("brainstorm", `{"topic":"Caching","files":["store.go"],"providers":"a"}`)
	last := p.ask("brainstorm", `{"topic":"caching?","providers":"b"}`)
	if sent := p.sent("b"); !strings.Contains(sent, "the second version") || strings.Contains(sent, "the first version") || last.Turn != 4 {
		t.Errorf("in turn %d, b was sent:\n%s", last.Turn, sent)
	}
}

func TestAnAnswersMarkupCannotLoadOrRunAnything(t *testing.T) {
	p := newPanel(t)
	p.says["a"] = "**Bold** <script>x</script> ![chart](https://example.com/a.png) [run](javascript:x)\n\n<div>block</div>"
	page, err := p.Show("missions", url.Values{"id": {p.ask("query", `{"mission_prompt":"Hi","providers":"a"}`).ID}})
	if err != nil || strings.Contains(page, "javascript:") {
		t.Fatal(page, err)
	}
	wantInOrder(t, page, "<strong>Bold</strong>", "&lt;script&gt;", `<a href="https://example.com/a.png">chart</a>`, "&lt;div&gt;block")
}

func TestSlashCommandsSayWhatToCallAndWhomToAsk(t *testing.T) {
	p := newPanel(t)
	for name, tool := range map[string]string{"ask": "claude_command_recon", "second-opinion": "claude_command_review"} {
		text, err := p.SlashCommand(name, nil)
		if err != nil {
			t.Fatal(err)
		}
		wantInOrder(t, text, tool, "ask me which to use of: a, b")
	}
	p.Providers = []sdk.Provider{{Name: "openai"}}
	if _, err := p.SlashCommand("ask", nil); err == nil || !strings.Contains(err.Error(), "OPENAI_API_KEY") {
		t.Errorf("with no provider, it gave %v", err)
	}
}
