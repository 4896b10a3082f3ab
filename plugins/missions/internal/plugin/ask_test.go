package plugin

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"plugdeck/plugins/missions"
	"plugdeck/plugins/missions/internal/tools"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/sdktest"
)

func TestAQueryIsStatelessAndIsKeptInTheOriginalsLayout(t *testing.T) {
	p := newPanel(t)
	const input = `{"mission_prompt":"Explain \"GraphQL\"\nvs REST","providers":" A, b,a,summary,c:big/one "}`
	p.ask("query", input)
	got := p.ask("query", input)
	has(t, p.sent("a"), "!said-by")
	if got.Status != missions.Complete ||
		!slices.Equal(got.Providers, []string{"a", "b", "summary", "c:big/one"}) || p.Prompts()[0].Temperature != nil {
		t.Fatalf("got %+v", got)
	}
	if a := got.Results["a"]; a.Content != "said-by-a" || a.Model != "model-a" || a.DisplayName != "A" || a.Usage.OutputTokens == 0 ||
		a.CostUSD != nil {
		t.Errorf("a said %+v", a)
	}
	if !strings.HasPrefix(got.ID, "query-explain-graphql-vs-rest-"+got.Timestamp) || got.JSONFile != p.dir+"/queries/"+got.ID+".json" {
		t.Errorf("it is %s, in %s", got.ID, got.JSONFile)
	}
	has(t, read(p.dir+"/streams/"+got.ID+"-b.md"), "---\noperation: \"query\"\n", `prompt: "Explain \"GraphQL\"\nvs REST"`,
		"## Response\n\nsaid-by-b\n\n**Complete**")
	has(t, read(got.StreamFiles["summary"]), "said-by-summary", "!said-by-a")
	has(t, read(got.SummaryFile), "tmux new-session", got.StreamFiles["c:big/one"], "<details>", "said-by-c:big/one")
	if lines := strings.Split(strings.TrimSpace(read(p.dir+"/index.jsonl")), "\n"); len(lines) != 2 {
		t.Errorf("the index has %q", lines)
	}
}

func TestMissionsInOneSecondDoNotCollide(t *testing.T) {
	p := newPanel(t)
	var windows sync.WaitGroup
	var threads sync.Map
	for range 8 {
		window := p.Window(New())
		windows.Go(func() {
			got, err := sdktest.Call[missions.Result](window, "claude_command_recon", `{"mission_prompt":"Same","providers":"a"}`)
			if _, taken := threads.LoadOrStore(got.Thread, true); err != nil || taken {
				t.Errorf("the thread %q: %v", got.Thread, err)
			}
		})
	}
	windows.Wait()
	if ids := p.ids("list", ""); len(ids) != 8 {
		t.Errorf("kept %v", ids)
	}
}

func TestTheDefaultProvidersAndTemperature(t *testing.T) {
	p := newPanel(t)
	has(t, p.refusal("query", `{"mission_prompt":"Hi"}`), "OPENAI_API_KEY", "plugdeck key set", "These are ready")
	has(t, p.refusal("query", `{"mission_prompt":"Hi","provider":"openai"}`), "openai: set OPENAI_API_KEY")
	if _, err := os.Stat(p.dir); err == nil || len(p.Prompts()) > 0 {
		t.Error("a refused mission began, or another provider stood in")
	}
	p.Providers = append(p.Providers, sdk.Provider{Name: "anthropic", Ready: true}, sdk.Provider{Name: "gemini", Ready: true})
	t.Setenv(tools.TemperatureVariable, "0.7")
	if got := p.ask("query", `{"mission_prompt":"Hi"}`); !slices.Equal(got.Providers, []string{"gemini", "anthropic"}) ||
		*p.Prompts()[0].Temperature != 0.7 {
		t.Errorf("asked %v", got.Providers)
	}
	p.Options = `{"providers":["b"]}`
	if got := p.ask("query", `{"mission_prompt":"Hi","temperature":0}`); !slices.Equal(got.Providers, []string{"b"}) ||
		*p.Prompts()[2].Temperature != 0 {
		t.Errorf("asked %v", got.Providers)
	}
	t.Setenv(tools.TemperatureVariable, "warm")
	has(t, p.refusal("query", `{"mission_prompt":"Hi"}`), tools.TemperatureVariable)
}

func TestAFailureIsNamedAndNeverPassesForSuccess(t *testing.T) {
	p := newPanel(t)
	got := p.ask("query", `{"mission_prompt":"Hi","providers":"a,cut,openai"}`)
	if encoded, _ := json.Marshal(got); !strings.HasPrefix(string(encoded),
		`{"status":"partial","summary":"1 of 3 providers answered. Missing: cut, openai."`) {
		t.Errorf("got %s", encoded)
	}
	has(t, read(got.StreamFiles["cut"]), "half an ans\n\n**Error:** the stream was cut")
	has(t, p.refusal("query", `{"mission_prompt":"Hi","providers":"cut,openai"}`), "cut: the stream was cut", "openai: ",
		"is kept in the mission query-hi-")
}

func TestASynthesisSaysWhoseAnswerIsMissing(t *testing.T) {
	p := newPanel(t)
	got := p.ask("query", `{"mission_prompt":"Hi","providers":"cut,a,b","synthesize":true}`)
	has(t, p.sent("a"), "said-by-a", "said-by-b", "!half an ans")
	if got.Status != missions.Partial ||
		!slices.Equal(got.Synthesis.Missing, []string{"cut"}) {
		t.Fatalf("got %+v", got)
	}
	has(t, got.Synthesis.Content, "This lacks the answer of cut.")
	if got := p.ask("query", `{"mission_prompt":"Hi","providers":"cut,a","synthesize":true}`); got.Synthesis != nil || len(got.Notes) != 1 {
		t.Errorf("one answer gave the synthesis %+v", got.Synthesis)
	}
}

func TestTheDeadlineEndsAMissionWithWhatItHas(t *testing.T) {
	p := newPanel(t)
	var reports []string
	p.OnProgress = func(done, total float64, message string) {
		reports = append(reports, fmt.Sprint(done, "/", total, " ", message))
	}
	var got missions.Result
	for seconds := 1; len(got.Results) == 0 && seconds < 100; seconds *= 2 { // A slow machine needs longer for the one answer.
		p.Options, reports = fmt.Sprintf(`{"timeout_seconds":%d}`, seconds), nil
		got, _ = sdktest.Call[missions.Result](p.Host, "claude_command_query", `{"mission_prompt":"Hi","providers":"a,slow"}`)
	}
	has(t, got.Errors["slow"], "deadline", "timeout_seconds")
	if got.Status != missions.Partial {
		t.Errorf("got %+v", got)
	}
	has(t, strings.Join(reports, "\n"), "0/2 a: waiting, slow: waiting", "1/2 a: done", "2/2 a: done, slow: failed")
}

func TestTextIsOnDiskAsItArrivesAndACancelledMissionKeepsIt(t *testing.T) {
	p := newPanel(t)
	caller := p.Window(New())
	ctx, cancel := context.WithCancel(t.Context())
	caller.Context = ctx
	ended := make(chan error)
	go func() {
		_, err := sdktest.Call[missions.Result](caller, "claude_command_query", `{"mission_prompt":"Hi","providers":"slow"}`)
		ended <- err
	}()
	<-p.stalled
	id := p.ids("list", "")[0]
	await := func(status missions.MissionStatus) {
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
			got := sdktest.Must[missions.Mission](p.Host, "claude_command_missions_get", missions.GetInput{ID: id})
			if got.Status == status && strings.Contains(got.Content, "first\nwords") {
				return
			} else if time.Now().After(deadline) {
				t.Fatalf("the mission is %+v", got)
			}
		}
	}
	await(missions.Running)
	cancel()
	if <-ended == nil {
		t.Error("a cancelled call succeeded")
	}
	await(missions.Interrupted)
	if found := p.ids("search", `"query":"FIRST\nwords"`); !slices.Equal(found, []string{id}) {
		t.Errorf("search finds %v", found)
	}
}

func TestLongAnswersAreShortenedAndCanBePagedWhole(t *testing.T) {
	p := newPanel(t)
	p.says["a"] = strings.Repeat("a \"long\" answer 😀\n", 20_000)
	got := p.ask("query", `{"mission_prompt":"Hi","providers":"a,b"}`)
	if size := len(got.Results["a"].Content); !got.Shortened || got.Results["b"].Content != "said-by-b" || size < 20_000 {
		t.Errorf("a has %d bytes, and b %q", size, got.Results["b"].Content)
	}
	whole := ""
	for page := (missions.Mission{Next: "0"}); page.Next != ""; whole += page.Content {
		page = sdktest.Must[missions.Mission](p.Host, "claude_command_missions_get",
			missions.GetInput{ID: got.ID, Provider: "A", Cursor: page.Next})
	}
	if whole != p.says["a"] {
		t.Errorf("the pages have %d of %d bytes", len(whole), len(p.says["a"]))
	}
	p.Options = `{"result_chars":2000}`
	if got := p.ask("query", `{"mission_prompt":"Hi","providers":"a"}`); fit.Size(got.Results["a"].Content) > 2010 {
		t.Errorf("a smaller budget gave %d characters", fit.Size(got.Results["a"].Content))
	}
	if text, _, _ := p.Command("claude_command_query", `{"mission_prompt":"Hi","providers":"a"}`); !strings.Contains(text, p.says["a"]) {
		t.Error("a terminal did not get the whole answer")
	}
}

func TestWithoutSavingNothingIsWritten(t *testing.T) {
	p := newPanel(t)
	for kind, field := range map[string]string{"recon": "mission_prompt", "brainstorm": "topic"} {
		if got := p.ask(kind, `{"`+field+`":"Hi","providers":"a","save_results":false}`); got.Results["a"].Content == "" ||
			got.JSONFile+got.Thread != "" {
			t.Errorf("got %+v", got)
		}
	}
	if _, err := os.Stat(p.dir); err == nil {
		t.Error("the folder was made")
	}
}

func TestAFolderThatCannotBeWrittenCostsNothing(t *testing.T) {
	p := newPanel(t)
	t.Setenv(tools.DirVariable, p.Write("file", ""))
	has(t, p.refusal("query", `{"mission_prompt":"Hi","providers":"a"}`), "no provider was asked",
		"not a directory")
	if len(p.Prompts()) > 0 {
		t.Error("a provider was asked")
	}
}

func TestSecretsAndPathsInArgumentsGoNowhere(t *testing.T) {
	p := newPanel(t)
	secret := "ghp_" + strings.Repeat("a1b2c3d4e5f6", 3)
	got := p.ask("query", `{"mission_prompt":"Use `+secret+`","topic_id":"../../etc/My Topic","providers":"a"}`)
	if filepath.Dir(got.JSONFile) != p.dir+"/queries" || !strings.HasPrefix(got.ID, "query-etc-topic-") {
		t.Errorf("kept in %s", got.JSONFile)
	}
	has(t, read(got.JSONFile)+read(got.SummaryFile)+read(got.StreamFiles["a"])+read(p.dir+"/index.jsonl"), "!"+secret)
	has(t, p.refusal("missions_get", `{"id":"../queries/`+got.ID+`"}`), "there is no mission")
	has(t, p.refusal("recon", `{"mission_prompt":"Hi","thread":"mission-recon-x/../../queries"}`), "there is no recon thread")
}

func TestTheToolsCostLittleContext(t *testing.T) {
	if cost := newPanel(t).ContextCost(); cost > 6500 {
		t.Errorf("they take %d characters", cost)
	}
}
