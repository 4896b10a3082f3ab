package models

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/config"
	"plugdeck/proto"
)

const done = "data: [DONE]\n\n"

func chunk(text, finish string) string {
	quoted, _ := json.Marshal(text)
	return fmt.Sprintf("data: {\"choices\":[{\"delta\":{\"content\":%s},\"finish_reason\":%q}]}\n\n", quoted, finish)
}

func used(input, output int) string {
	return fmt.Sprintf("data: {\"choices\":[],\"usage\":{\"prompt_tokens\":%d,\"completion_tokens\":%d}}\n\n", input, output)
}

func says(text string) http.HandlerFunc { return responds(200, chunk(text, "stop")+used(10, 5)+done) }

func responds(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func refuses(status int, message string) http.HandlerFunc {
	return responds(status, fmt.Sprintf(`{"error":{"message":%q}}`, message))
}

// stalls sends body and then keeps the connection open.
func stalls(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, body)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
}

// mock is a service whose providers are all one endpoint on loopback. It gives its replies in turn, and repeats the last.
type mock struct {
	*Service
	t  *testing.T
	mu sync.Mutex
	// sent has each request's body, and header the last one's headers.
	sent     []gjson.Result
	header   http.Header
	streamed strings.Builder
}

const testKey = "made-up-key-of-no-known-shape"

func newMock(t *testing.T, replies ...http.HandlerFunc) *mock {
	m := &mock{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m.mu.Lock()
		reply := replies[min(len(m.sent), len(replies)-1)]
		m.sent, m.header = append(m.sent, gjson.ParseBytes(body)), r.Header
		m.mu.Unlock()
		reply(w, r)
	}))
	t.Cleanup(server.Close)
	cfg := config.Models{DailyLimitUSD: 5, DailyLimitTokens: 1e6, IdleTimeout: time.Minute, Timeout: time.Minute, Providers: map[string]config.Provider{
		"local": {BaseURL: server.URL, Model: "m"}, "ollama": {BaseURL: server.URL, Model: "m"},
	}}
	for _, preset := range presets() { // no variable of this machine is read
		cfg.Providers[preset.Name] = config.Provider{BaseURL: server.URL, APIKeyEnv: "PLUGDECK_TEST_UNSET"}
	}
	m.Service = New(cfg, t.TempDir())
	for _, name := range []string{"openai", "anthropic", "gemini", "deepseek"} {
		if err := m.SaveKey(t.Context(), name, testKey); err != nil {
			t.Fatal(err)
		}
	}
	return m
}

func (m *mock) ask(asked *proto.Completion) (*proto.Answer, error) {
	if asked.Messages == nil {
		asked.Messages = []*proto.Completion_Message{{Role: "user", Content: []byte("Hello")}}
	}
	if asked.Provider == "" {
		asked.Provider = "local"
	}
	return m.Complete(m.t.Context(), "plugin", asked, func(text string) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.streamed.WriteString(text)
	})
}

func (m *mock) must(asked *proto.Completion) *proto.Answer {
	m.t.Helper()
	answer, err := m.ask(asked)
	if err != nil {
		m.t.Fatal(err)
	}
	return answer
}

func prompt(text string) []*proto.Completion_Message {
	return []*proto.Completion_Message{{Role: "user", Content: []byte(text)}}
}

func wantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got the error %v, want one with %q", err, phrase)
		}
	}
}
