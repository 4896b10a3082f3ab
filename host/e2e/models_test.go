//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/rig"
	"plugdeck/sdk"
)

func TestTheModelServiceAgainstARealServer(t *testing.T) {
	m := rig.New(t)
	m.Configure("plugins:\n  fixture: {path: fixture, models: true}\nmodels:\n  providers:\n    llama: {base_url: %s, model: tiny}\n", startLlama(t, m))
	if refused := m.Run("", "call", "model", `{"text":"Hello"}`).Stderr; !strings.Contains(refused, "wants a key") {
		t.Errorf("without the key: %s", refused)
	}
	m.Run(llamaKey, "key", "set", "llama")
	m.Must("key", "check", "llama")

	if text := rig.Call[sdk.Answer](m, "model", `{"text":"Hello"}`); text.Text == "" || text.OutputTokens != 200 || !text.Truncated || text.CostUSD != nil {
		t.Errorf("text: %+v", text)
	}
	answer := rig.Call[sdk.Answer](m, "model", `{"text":"A colour?","json":true}`)
	if colour := gjson.Get(answer.Text, "colour").Str; colour != "red" && colour != "green" {
		t.Errorf("JSON: %+v", answer)
	}
	if long := m.Run("", "call", "model", `{"text":"`+strings.Repeat("word ", 1000)+`"}`).Stderr; !strings.Contains(long, "too long") {
		t.Errorf("past its context: %s", long)
	}
	if row := gjson.Get(m.Must("usage", "--json"), "usage.0.[plugin,model,calls,cost_usd]").Raw; row != `["fixture","tiny",2,null]` {
		t.Errorf("the ledger has %s", row)
	}
}
