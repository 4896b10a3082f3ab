package models

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"plugdeck/proto"
)

func (m *mock) ledgerLines() string {
	rows, err := m.Usage(m.t.Context(), 2)
	if err != nil {
		m.t.Fatal(err)
	}
	var lines []string
	for _, row := range rows {
		lines = append(lines, fmt.Sprintf("%s %d %d/%d %s", row.Model, row.Calls, row.InputTokens, row.OutputTokens, row.Cost()))
	}
	return strings.Join(lines, "; ")
}

func TestTheLedgerPricesWhatItCanAndNeverShowsUnknownAsZero(t *testing.T) {
	usage := func(fields string) http.HandlerFunc {
		return responds(200, chunk("ok", "stop")+`data: {"usage":{"prompt_tokens":1000,"completion_tokens":100`+fields+"}}\n\n"+done)
	}
	m := newMock(t, usage(""), usage(`,"total_tokens":2000`), usage(`,"cost":0.5`), usage(""), responds(200, chunk("12345678", "")), refuses(400, "no"))
	for _, provider := range []string{"openai", "openai", "local:routed", "local", "local", "local"} {
		_, _ = m.ask(&proto.Completion{Provider: provider})
	}
	if got, want := m.ledgerLines(), "gpt-6.1-sol 2 2000/1100 $0.0150; m 2 1002/102 unknown; routed 1 1000/100 $0.5000"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestTheDailyLimitsHold(t *testing.T) {
	m := newMock(t, responds(200, chunk("ok", "stop")+used(1000, 1000)+done))
	m.config.DailyLimitUSD, m.config.DailyLimitTokens = 0.01, 1500
	for provider, setting := range map[string]string{"openai": "models.daily_limit_usd", "local": "models.daily_limit_tokens"} {
		m.must(&proto.Completion{Provider: provider})
		_, err := m.ask(&proto.Completion{Provider: provider})
		wantError(t, err, setting)
	}
	if len(m.sent) != 2 {
		t.Errorf("%d requests left", len(m.sent))
	}
}

func TestTheDailyLimitHoldsForACostThatOnlyTheRouterKnows(t *testing.T) {
	m := newMock(t, responds(200, chunk("ok", "stop")+`data: {"usage":{"prompt_tokens":9,"completion_tokens":1,"cost":3}}`+"\n\n"+done))
	m.must(&proto.Completion{Provider: "local:routed"})
	m.must(&proto.Completion{Provider: "local:routed"})
	_, err := m.ask(&proto.Completion{Provider: "local:routed"})
	wantError(t, err, "models.daily_limit_usd", "$6.0000 is spent")
	m.must(&proto.Completion{Provider: "ollama"}) // it has cost nothing
}

func TestWindowsCannotAllSpendTheLastDollar(t *testing.T) {
	release := make(chan struct{})
	m := newMock(t, func(w http.ResponseWriter, r *http.Request) { <-release; says("ok")(w, r) })
	m.config.DailyLimitUSD = 0.07 // room for two answers of the likely size
	results := make(chan error)
	var windows sync.WaitGroup
	for range 8 {
		windows.Go(func() { _, err := m.ask(&proto.Completion{Provider: "openai"}); results <- err })
	}
	for i := range 8 {
		if i == 6 {
			close(release)
		}
		if err := <-results; (err == nil) != (i >= 6) {
			t.Errorf("result %d is %v", i, err)
		}
	}
	windows.Wait()
	m.must(&proto.Completion{Provider: "openai"}) // what was held is free again
}

func TestAKeyFileThatIsDamagedOrNewerIsRefusedUntouched(t *testing.T) {
	for content, want := range map[string]string{`{"format":1,"keys":{"a":"b`: "damaged", `{"format":2,"keys":{}}`: "upgrade plugdeck"} {
		m := newMock(t, says("ok"))
		if err := os.WriteFile(m.KeyFile(), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		wantError(t, m.SaveKey(t.Context(), "openai", "another"), want)
		if now, _ := os.ReadFile(m.KeyFile()); string(now) != content {
			t.Errorf("it became %s", now)
		}
	}
}
