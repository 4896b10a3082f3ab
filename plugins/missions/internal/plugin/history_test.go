package plugin

import (
	"os"
	"slices"
	"strings"
	"testing"

	"plugdeck/plugins/missions"
	"plugdeck/sdk/sdktest"
)

func TestABrainstormIsSharedOverRoundsAndCalls(t *testing.T) {
	p := newPanel(t)
	p.says["a"] = "an idea"
	got := p.ask("brainstorm", `{"topic":"Plan A","context":"A small team","providers":"a,b,cut","rounds":2}`)
	has(t, p.sent("b"), "A small team", "[a]\nan idea", "[b]\nsaid-by-b", "Round 2 of 2", "!half an ans")
	if a := got.Results["a"]; !slices.Equal(a.Earlier, []string{"an idea"}) || *a.CostUSD != 0.5 || len(p.Prompts()) != 5 {
		t.Errorf("a said %+v, in %d prompts", a, len(p.Prompts()))
	}
	if got.ConversationFile != p.dir+"/conversations/brainstorm-plan.jsonl" {
		t.Errorf("the history is in %s", got.ConversationFile)
	}
	has(t, read(got.ConversationFile), `"role":"system"`, `"role":"assistant_b"`)

	p.Host = p.Window(New())
	p.ask("brainstorm", `{"topic":"plan  a?","providers":"c"}`)
	has(t, p.sent("c"), "an idea", "said-by-b")
	for _, topic := range []string{"Plan B", "测试策略", "🙂", "🙃"} { // the same file name, or none of their own
		p.ask("brainstorm", `{"topic":"`+topic+`","providers":"c"}`)
		has(t, p.sent("c"), "!said-by")
	}
}

func TestAThreadIsPrivateAndOutlivesARestart(t *testing.T) {
	for kind, field := range map[string]string{"recon": "mission_prompt", "review": "code"} {
		p := newPanel(t)
		first := p.ask(kind, `{"`+field+`":"API security","providers":"a,b:big"}`)
		p.ask(kind, `{"`+field+`":"Another subject","providers":"a"}`)
		has(t, p.sent("a"), "!said-by")

		p.Host = p.Window(New())
		listed := sdktest.Must[missions.Conversations](p.Host, "claude_command_conversations_list", nil).Conversations
		i := slices.IndexFunc(listed, func(c missions.Conversation) bool { return strings.Contains(c.Opening, "API security") })
		if len(listed) != 2 || i < 0 || listed[i].Thread != first.Thread {
			t.Fatalf("the threads are %+v", listed)
		}
		for _, thread := range []string{first.Thread, first.ID} {
			next := p.ask(kind, `{"`+field+`":"And now?","thread":"`+thread+`"}`)
			has(t, p.sent("a"), "API security", "assistant: said-by-a", "!said-by-b", "!Another")
			if next.Thread != first.Thread ||
				!slices.Equal(next.Providers, first.Providers) {
				t.Errorf("it went on as %+v", next)
			}
		}
		has(t, read(p.dir+"/histories/"+kind+"-a-complete.jsonl"), "API security", "Another subject", "And now?")
	}
}

func TestABadLineOfAHistoryCostsOnlyThatLine(t *testing.T) {
	p := newPanel(t)
	file := p.ask("brainstorm", `{"topic":"Testing","providers":"a"}`).ConversationFile
	saved := "\ufeff" + strings.ReplaceAll(read(file), "\n", "\r\n\r\n") + `{"role":"assistant_x","content":"to`
	if err := os.WriteFile(file, []byte(saved), 0o600); err != nil {
		t.Fatal(err)
	}
	p.ask("brainstorm", `{"topic":"Testing","providers":"b"}`)
	got := p.ask("brainstorm", `{"topic":"Testing","providers":"c"}`)
	has(t, strings.Join(got.Notes, ""), "1 damaged")
	if strings.Count(p.sent("c"), "Topic: Testing") != 3 ||
		!strings.HasPrefix(read(file), saved) {
		t.Errorf("c was sent %s", p.sent("c"))
	}
}

func TestALongHistoryLosesItsOldestTurns(t *testing.T) {
	p := newPanel(t)
	p.Options = `{"max_history_kb":1}`
	thread := p.ask("recon", `{"mission_prompt":"oldest `+strings.Repeat("x ", 400)+`","providers":"a"}`).Thread
	p.ask("recon", `{"mission_prompt":"newer `+strings.Repeat("y ", 400)+`","thread":"`+thread+`"}`)
	got := p.ask("recon", `{"mission_prompt":"newest","thread":"`+thread+`"}`)
	has(t, strings.Join(got.Notes, ""), "max_history_kb")
	if !strings.HasPrefix(p.sent("a"), "user: newer") {
		t.Errorf("a was sent %.80s", p.sent("a"))
	}
}

func TestAThreadGoesOnFromAQuestionLargerThanTheHistory(t *testing.T) {
	p := newPanel(t)
	p.Options = `{"max_history_kb":1}`
	first := p.ask("review", `{"code":"start `+strings.Repeat("é ", 1000)+`end","providers":"a"}`)
	got := p.ask("review", `{"code":"And now?","providers":"a,b","thread":"`+first.Thread+`"}`)
	has(t, p.sent("a"), "start é", "!é end", "The rest was left out", "assistant: said-by-a")
	has(t, strings.Join(got.Notes, ""), "max_history_kb", "b had not spoken", "!a had not")
	if len(first.Notes) > 0 {
		t.Errorf("the first turn has the notes %q", first.Notes)
	}
}
