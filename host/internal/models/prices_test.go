package models

import (
	"math"
	"strings"
	"testing"

	"plugdeck/proto"
)

func TestACallCostsWhatTheProviderBills(t *testing.T) {
	const small = `"prompt_tokens":1000,"completion_tokens":100`
	for _, c := range []struct {
		model, usage string
		want         float64
	}{
		{"gpt-6.1-sol", `"prompt_tokens":300000,"completion_tokens":10000`, 1.35},
		{"openai/gpt-6.1-sol", `"prompt_tokens":272000,"completion_tokens":10000`, 0.644},
		{"gpt-6-luna", `"prompt_tokens":300000,"completion_tokens":10000`, 0.0675},
		{"claude-haiku-5-5", `"prompt_tokens":150000,"completion_tokens":1000`, 0.0775},
		{"gpt-6.1-sol", small + `,"prompt_tokens_details":{"cached_tokens":500,"cache_write_tokens":400}`, 0.00225},
		{"any", small + `,"cost":0.025,"is_byok":true,"cost_details":{"upstream_inference_cost":0.5}`, 0.525},
		{"any", small + `,"cost":0,"is_byok":true,"cost_details":{"upstream_inference_cost":0.5}`, 0.5},
		{"any", small + `,"cost":0.5,"is_byok":false,"cost_details":{"upstream_inference_cost":0.5}`, 0.5},
		{"gpt-6.1-sol", small + `,"cost":0.025,"is_byok":true,"cost_details":{"upstream_inference_cost":null}`, 0.028},
	} {
		m := newMock(t, responds(200, chunk("ok", "stop")+`data: {"usage":{`+c.usage+"}}\n\n"+done))
		got := m.must(&proto.Completion{Provider: "local:" + c.model}).GetCostUsd()
		rows, err := m.Usage(t.Context(), 1)
		if err != nil || math.Abs(got-c.want) > 1e-9 || *rows[0].CostUSD != got {
			t.Errorf("%s with %s costs $%g, want $%g (%v)", c.model, c.usage, got, c.want, err)
		}
	}
}

func TestALongPromptIsHeldAgainstTheLimitAtItsOwnPrice(t *testing.T) {
	m := newMock(t, says("ok"))
	m.config.DailyLimitUSD = 1
	_, err := m.ask(&proto.Completion{Provider: "openai", Messages: prompt(strings.Repeat("abc ", 300_000))})
	wantError(t, err, "this prompt costs about $1.2000")
}
