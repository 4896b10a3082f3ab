package models

import (
	"fmt"
	"net/http"
	"os"
	"strings"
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
