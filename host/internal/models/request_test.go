package models

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"plugdeck/proto"
)

func TestARequestIsMinimalAndHasNoTemperature(t *testing.T) {
	m := newMock(t, says("ok"))
	m.must(&proto.Completion{Provider: "gemini", Messages: append(prompt(" "), prompt("Hello")...)})
	const want = `{"model":"gemini-4-argon","messages":[{"role":"user","content":"Hello"}],"stream":true,"stream_options":{"include_usage":true}}`
	if m.sent[0].Raw != want || m.header.Get("Authorization") != "Bearer "+testKey {
		t.Errorf("sent %s", m.sent[0].Raw)
	}
}

func TestTheModelIsChosenByTheCaller(t *testing.T) {
	m := newMock(t, says("ok"))
	for want, asked := range map[string]*proto.Completion{
		"gpt-6.1-sol": {Provider: "OpenAI"}, "gpt-6-luna": {Provider: "openai", Cheap: true}, "qwen:7b": {Provider: "ollama:qwen:7b", Cheap: true}, "m": {Provider: "local", Cheap: true},
	} {
		if answer := m.must(asked); answer.GetModel() != want || m.sent[len(m.sent)-1].Get("model").Str != want {
			t.Errorf("%v used %s", asked, answer.GetModel())
		}
	}
	_, err := m.ask(&proto.Completion{Provider: "openrouter"})
	wantError(t, err, "plugdeck key set openrouter")
	_, err = m.ask(&proto.Completion{Provider: "nobody"})
	wantError(t, err, `no provider named "nobody"`)
	_, err = m.ask(&proto.Completion{Messages: prompt(strings.Repeat("x", MaxPrompt+1))})
	wantError(t, err, "larger than the limit")
}

func TestTheLengthLimitHasEachProvidersOwnName(t *testing.T) {
	for provider, field := range map[string]string{"openai:o3-mini": maxCompletionTokens, "deepseek": maxTokens, "ollama": maxTokens} {
		m := newMock(t, says("ok"))
		m.must(&proto.Completion{Provider: provider, MaxTokens: 5})
		if m.sent[0].Get(field).Raw != "5" || strings.Count(m.sent[0].Raw, "_tokens") != 1 {
			t.Errorf("%s was sent %s", provider, m.sent[0].Raw)
		}
	}
	m := newMock(t, refuses(400, "'max_tokens' is not supported. Use 'max_completion_tokens'."), says("ok"))
	m.must(&proto.Completion{MaxTokens: 5})
	if m.sent[1].Get(maxCompletionTokens).Raw != "5" {
		t.Errorf("then sent %s", m.sent[1].Raw)
	}
}

func TestARefusedTemperatureIsDroppedOnceWhateverTheModelIsCalled(t *testing.T) {
	for _, model := range []string{"o3", "an-alias"} {
		m := newMock(t, refuses(400, "`temperature` is deprecated for this model"), says("ok"))
		answer := m.must(&proto.Completion{Provider: "local:" + model, Temperature: new(0.0)})
		if len(m.sent) != 2 || m.sent[0].Get("temperature").Raw != "0" || m.sent[1].Get("temperature").Exists() || !strings.Contains(strings.Join(answer.GetNotes(), ""), "refused temperature") {
			t.Errorf("%s: sent %v, with the notes %q", model, m.sent, answer.GetNotes())
		}
	}
	m := newMock(t, refuses(400, "temperature, stream_options, max_tokens or max_completion_tokens is wrong"))
	if _, err := m.ask(&proto.Completion{Temperature: new(0.2), MaxTokens: 5}); err == nil || len(m.sent) != 5 {
		t.Errorf("a provider that refuses all got %d requests (%v)", len(m.sent), err)
	}
}

var colour = []byte(`{"type":"object","properties":{"colour":{"enum":["red"]}},"required":["colour"]}`)

func TestJSONModeSuitsTheProviderAndTheSchemaIsInThePrompt(t *testing.T) {
	for provider, mode := range map[string]string{"anthropic": "json_schema", "deepseek": "json_object"} {
		m := newMock(t, says("<think>{no}</think>Here:\n```json\n{\"colour\":\"red\"}\n```"))
		answer := m.must(&proto.Completion{Provider: provider, Schema: colour})
		system := m.sent[0].Get("messages.0.content").Str
		if m.sent[0].Get("response_format.type").Str != mode || !strings.Contains(system, "JSON") || !strings.Contains(system, string(colour)) || string(answer.GetText()) != `{"colour":"red"}` {
			t.Errorf("%s was sent %s, and gave %s", provider, m.sent[0].Raw, answer.GetText())
		}
	}
}

func TestJSONFallsBackAndIsCheckedHere(t *testing.T) {
	m := newMock(t, refuses(400, "This response_format type is unavailable"), says(`{"colour":"blue"}`), says(`{"colour":"red"}`))
	answer := m.must(&proto.Completion{Schema: colour})
	if m.sent[1].Get("response_format.type").Str != "json_object" || !strings.Contains(m.sent[2].Raw, "colour must be one of red") || answer.GetOutputTokens() != 10 {
		t.Errorf("sent %v, and got %v", m.sent, answer)
	}
	_, err := newMock(t, says(`{"color":"red"}`)).ask(&proto.Completion{Schema: colour})
	wantError(t, err, "wrong shape", "colour is required")
}

func TestNoSecretLeaves(t *testing.T) {
	m := newMock(t, says("ok"))
	m.must(&proto.Completion{Messages: prompt("a ghp_" + strings.Repeat("a1B2c3D4e5F6", 3) + " and " + testKey)})
	if got := m.sent[0].Get("messages.0.content").Str; got != "a [REDACTED] and [REDACTED]" || m.header.Get("Authorization") != "" {
		t.Errorf("sent %q, with %v", got, m.header)
	}
}

func TestASilentlyShortenedPromptIsNoted(t *testing.T) {
	m := newMock(t, responds(200, chunk("ok", "stop")+used(2048, 1)+done))
	if answer := m.must(&proto.Completion{Provider: "ollama", Messages: prompt(strings.Repeat("word ", 8000))}); !strings.Contains(strings.Join(answer.GetNotes(), ""), "cut the prompt short") {
		t.Errorf("the notes are %q", answer.GetNotes())
	}
}

func TestAnthropicIsSentAStrictSchema(t *testing.T) {
	const schema = `{"type":"object","properties":{"minimum":{"type":"integer","minimum":1},` +
		`"all":{"type":"array","maxItems":2,"items":{"anyOf":[{"type":"object","properties":{}}]}}}}`
	const want = `{"type":"object","properties":{"minimum":{"type":"integer"},` +
		`"all":{"type":"array","items":{"anyOf":[{"type":"object","properties":{},"additionalProperties":false}]}}},` +
		`"additionalProperties":false}`
	m := newMock(t, refuses(400, "output_format.schema is too complex"), says(`{"minimum":0}`), says(`{"minimum":1}`))
	answer := m.must(&proto.Completion{Provider: "anthropic", Schema: []byte(schema)})
	format := m.sent[0].Get("response_format.json_schema")
	if !format.Get("strict").Bool() || format.Get("schema").Raw != want || m.sent[1].Get("response_format").Exists() {
		t.Errorf("sent %v", m.sent)
	}
	if string(answer.GetText()) != `{"minimum":1}` {
		t.Errorf("got %s", answer.GetText())
	}
}

func TestASmallBalanceLimitsTheAnswer(t *testing.T) {
	m := newMock(t, refuses(402, "You requested up to 65536 tokens, but can only afford 30104."), says("ok"))
	if answer := m.must(&proto.Completion{}); m.sent[1].Get(maxTokens).Int() != 30104 || len(answer.GetNotes()) != 1 {
		t.Errorf("sent %v, with the notes %q", m.sent, answer.GetNotes())
	}
	for message, requests := range map[string]int{"can only afford 12": 1, "can only afford 5000": 2} {
		m := newMock(t, refuses(402, message))
		_, err := m.ask(&proto.Completion{})
		wantError(t, err, "no credit")
		if len(m.sent) != requests {
			t.Errorf("%q got %d requests", message, len(m.sent))
		}
	}
}

func TestThePathGoesBeforeTheQueryOfABaseURL(t *testing.T) {
	var asked []string
	m := newMock(t, func(w http.ResponseWriter, r *http.Request) { asked = append(asked, r.RequestURI); says("ok")(w, r) })
	local := m.config.Providers["local"]
	local.BaseURL += "/team/?api-version=1&to=a%2F/"
	m.config.Providers["local"] = local
	m.must(&proto.Completion{})
	want := []string{"/team/chat/completions?api-version=1&to=a%2F/", "/team/models?api-version=1&to=a%2F/"}
	if err := m.Check(t.Context(), "local"); err != nil || !slices.Equal(asked, want) {
		t.Errorf("asked for %q (%v)", asked, err)
	}
}
