package models

import (
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"

	"plugdeck/host/internal/config"
	"plugdeck/proto"
)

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

// dear is a mock whose model costs a dollar for 1,000 tokens of answer.
func dear(t *testing.T, limit float64, replies ...http.HandlerFunc) *mock {
	m := newMock(t, replies...)
	m.config.DailyLimitUSD, m.config.Prices = limit, map[string]config.Price{"m": {Output: 1000}}
	return m
}

// rambles ignores any length limit, and sends that many pieces of ten tokens.
func rambles(pieces int) http.HandlerFunc {
	return responds(200, strings.Repeat(chunk(strings.Repeat("word", 10), ""), pieces)+chunk("", "stop")+done)
}

func TestTheProviderIsToldWhatIsLeftOnlyWhenItIsLittle(t *testing.T) {
	for _, c := range []struct {
		dollars     float64
		asked, sent uint32
	}{{50, 0, 0}, {50, 300, 300}, {50, 60_000, 50_000}, {2, 0, 2000}, {2, 300, 300}, {0.05, 20, 20}} {
		m := dear(t, c.dollars, says("ok"))
		answer := m.must(&proto.Completion{MaxTokens: c.asked})
		if got := m.sent[0].Get(maxTokens).Uint(); got != uint64(c.sent) || len(answer.GetNotes()) > 0 {
			t.Errorf("%+v: sent %d, with the notes %q", c, got, answer.GetNotes())
		}
	}
	_, err := dear(t, 0.05, says("ok")).ask(&proto.Completion{})
	wantError(t, err, "daily limit of $0.05")
}

func TestAnAnswerStopsAtTheDailyLimitAndIsKept(t *testing.T) {
	for name, c := range map[string]struct {
		replies []http.HandlerFunc
		words   int
	}{
		"the provider stops":             {[]http.HandlerFunc{responds(200, chunk("word", "length")+used(2, 6000)+done)}, 1},
		"the provider ignores the limit": {[]http.HandlerFunc{rambles(2000)}, 6000},
		"the provider refuses the limit": {[]http.HandlerFunc{refuses(400, "max_tokens is too large"), rambles(2000)}, 6000},
	} {
		m := dear(t, 6, c.replies...)
		answer := m.must(&proto.Completion{})
		notes := strings.Join(answer.GetNotes(), " ")
		if words := strings.Count(string(answer.GetText()), "word"); words != c.words || !answer.GetTruncated() || answer.GetCostUsd() != 6 || !strings.Contains(notes, "models.daily_limit_usd") {
			t.Errorf("%s: %d words for $%g, cut short: %t, with the notes %q", name, words, answer.GetCostUsd(), answer.GetTruncated(), notes)
		}
	}
	_, err := dear(t, 1, rambles(2000)).ask(&proto.Completion{Schema: []byte(`{"type":"object"}`)})
	wantError(t, err, "daily limit was reached", "models.daily_limit_usd")
}

func TestLongAnswersInManyWindowsStayWithinTheLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 5 {
		limit, count := float64(5+random.IntN(20)), 2+random.IntN(5)
		m := dear(t, limit, rambles(3000))
		var windows sync.WaitGroup
		for range count {
			windows.Go(func() { _, _ = m.ask(&proto.Completion{}) }) // some are refused
		}
		windows.Wait()
		rows, err := m.Usage(t.Context(), 1)
		if err != nil || len(rows) != 1 {
			t.Fatal(rows, err)
		}
		const piece = 0.01
		if spent := *rows[0].CostUSD; spent < limit-0.2 || spent > limit+float64(count)*piece {
			t.Errorf("%d windows spent $%g of $%g", count, spent, limit)
		}
	}
}
