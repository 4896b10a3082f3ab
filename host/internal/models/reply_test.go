package models

import (
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/tidwall/gjson"

	"plugdeck/proto"
)

func TestAnswersAreReadVerbatimInEveryShape(t *testing.T) {
	const want = " a\n\n\tb "
	whole := chunk(" a\n", "") + chunk("\n\tb ", "stop")
	for name, body := range map[string]string{
		"a plain stream":      whole + done,
		"no [DONE]":           whole,
		"no finish reason":    chunk(want, "") + done,
		"1,000 keep-alives":   strings.Repeat(": keep-alive\n\n", 1000) + whole + done,
		"CRLF and a mark":     "\ufeff" + strings.ReplaceAll("event: message\nid: 1\n"+whole+done, "\n", "\r\n"),
		"no blank lines":      strings.ReplaceAll(whole+done, "\n\n", "\n"),
		"data over two lines": strings.Replace(whole, `{"choices":`, "{\"choices\":\ndata: ", 1) + done,
		"reasoning":           `data: {"choices":[{"delta":{"reasoning":"hm","content":null}}],"error":null}` + "\n\n" + whole + done,
		"plain JSON":          "\n\n{\n" + `"choices":[{"message":{"content":" a\n\n\tb "}}]}`,
		"content in parts":    `{"choices":[{"message":{"content":[{"type":"thinking","thinking":[]},{"type":"text","text":" a\n\n\tb "}]},"finish_reason":"stop"}]}`,
	} {
		m := newMock(t, responds(200, body))
		if answer, err := m.ask(&proto.Completion{}); err != nil || string(answer.GetText()) != want || m.streamed.String() != want || answer.GetTruncated() {
			t.Errorf("%s: got %q, streamed %q (%v)", name, answer.GetText(), m.streamed.String(), err)
		}
	}
}

func TestTextThatStopsAtTheLimitIsAnAnswerAndIsMarked(t *testing.T) {
	for _, reason := range []string{"length", "MAX_TOKENS", "a new reason"} {
		if answer := newMock(t, responds(200, chunk("half", reason)+done)).must(&proto.Completion{}); !answer.GetTruncated() {
			t.Errorf("%s is not marked", reason)
		}
	}
}

func TestEachFailureHasItsOwnMessage(t *testing.T) {
	for name, c := range map[string]struct {
		reply    http.HandlerFunc
		requests int
		phrases  []string
	}{
		"bad key":             {refuses(401, "Incorrect key "+testKey), 1, []string{"refused the key", "Incorrect key [REDACTED]", "plugdeck key set openai"}},
		"error in an array":   {responds(400, `[{"error":{"code":400,"message":"API key not valid."}}]`), 1, []string{"refused the key", "API key not valid."}},
		"no credit":           {refuses(402, "Top up"), 1, []string{"no credit", "Top up"}},
		"no credit as a 429":  {responds(429, `{"error":{"message":"Quota","code":"insufficient_quota"}}`), 1, []string{"no credit"}},
		"retired model":       {refuses(404, "No such model"), 1, []string{"gpt-6.1-sol", "No such model", "models.providers.openai.model"}},
		"a wrong path":        {responds(404, "404 page not found"), 1, []string{"no chat API at http://", "models.providers.openai.base_url"}},
		"rate limit":          {responds(429, `{"error":{"message":"Upstream","metadata":{"raw":"slow down"}}}`, "Retry-After", "0.01"), 3, []string{"rate limit", "slow down"}},
		"a long Retry-After":  {responds(429, `{"error":"later"}`, "Retry-After", "3600"), 1, []string{"later", "Try again in 1h"}},
		"overlong prompt":     {refuses(400, "The maximum context length is 8, less max_tokens"), 1, []string{"too long", "length is 8"}},
		"unchanged 400":       {refuses(400, "temperature is wrong"), 1, []string{"refused the request", "temperature is wrong"}},
		"HTML from a gateway": {responds(502, "<html>Bad gateway</html>", "Retry-After", "0.01"), 3, []string{"fault of its own", "Bad gateway"}},
		"a web page":          {responds(200, "<html>Sign in</html>"), 1, []string{"base_url", "Sign in"}},
		"a redirect":          {responds(307, "", "Location", "/elsewhere"), 1, []string{"base_url"}},
		"error inside a 200":  {responds(200, `{"error":{"message":"Broke","code":402}}`), 1, []string{"no credit", "Broke"}},
		"error event":         {responds(200, chunk("a", "")+": c\nevent: error\ndata: {\"message\":\"Lost\"}\n\n"), 1, []string{"Lost"}},
		"error in a chunk":    {responds(200, chunk("a", "length")+`data: {"choices":[],"error":{"message":"Late"}}`+"\n\n"+done), 1, []string{"Late"}},
		"cut stream":          {responds(200, chunk("half", "")), 1, []string{"cut"}},
		"cut mid-line":        {responds(200, chunk("half", "")+`data: {"choi`), 1, []string{"cut"}},
		"blank 200":           {responds(200, ""), 3, []string{"empty answer"}},
		"only reasoning":      {responds(200, chunk("", "length")+done), 1, []string{"on reasoning"}},
		"filter with a cause": {responds(200, chunk("a", "content_filter: RECITATION")+done), 1, []string{"declined", "RECITATION"}},
		"native refusal":      {responds(200, chunk("a", "SAFETY")+done), 1, []string{"declined"}},
		"moderation":          {refuses(403, "Your input was flagged"), 1, []string{"declined", "flagged"}},
		"a region":            {refuses(403, "Country, region, or territory not supported"), 1, []string{"your region"}},
		"no permission":       {refuses(403, "Your API key may not use this"), 1, []string{"denied access"}},
		"a bad key as a 403":  {refuses(403, "This key was revoked"), 1, []string{"refused the key"}},
		"a wait in the body":  {responds(429, `[{"error":{"details":[{"retryDelay":"120s"}]}}]`), 1, []string{"again in 2m0s"}},
		"a wait in words":     {refuses(429, "Please try again in 7m12.4s."), 1, []string{"Try again in 7m12s"}},
		"filtered":            {responds(200, chunk("a", "content_filter")+done), 1, []string{"declined"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMock(t, c.reply)
			_, err := m.ask(&proto.Completion{Provider: "openai"})
			wantError(t, err, c.phrases...)
			if len(m.sent) != c.requests {
				t.Errorf("%d requests, want %d", len(m.sent), c.requests)
			}
		})
	}
}

func TestABlankReplyIsTriedAgain(t *testing.T) {
	if answer := newMock(t, responds(200, "\n"), says("ok")).must(&proto.Completion{}); string(answer.GetText()) != "ok" {
		t.Errorf("got %q", answer.GetText())
	}
}

func TestRetryAfterIsReadInBothForms(t *testing.T) {
	date := retryAfter(time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
	if retryAfter("2") != 2*time.Second || date.Round(time.Hour) != time.Hour || retryAfter("soon") != 0 || retryAfter("-1") != 0 {
		t.Errorf("got %s and %s", retryAfter("2"), date)
	}
}

// askUntilTextArrives doubles a time limit until the first text arrives within it, so that a slow machine only takes longer.
func askUntilTextArrives(limit *time.Duration, ask func() (*proto.Answer, error)) (answer *proto.Answer, err error) {
	for *limit = 250 * time.Millisecond; *limit < 2*time.Minute; *limit *= 2 {
		if answer, err = ask(); len(answer.GetText()) > 0 {
			break
		}
	}
	return answer, err
}

func TestAStallKeepsWhatHadArrived(t *testing.T) {
	for _, setting := range []string{"models.idle_timeout", "models.timeout"} {
		m := newMock(t, stalls(chunk("so far", "")))
		limit := &m.config.IdleTimeout
		if setting == "models.timeout" {
			limit = &m.config.Timeout
		}
		answer, err := askUntilTextArrives(limit, func() (*proto.Answer, error) { return m.ask(&proto.Completion{}) })
		wantError(t, err, setting)
		if string(answer.GetText()) != "so far" {
			t.Errorf("kept %q", answer.GetText())
		}
	}
}

func TestAStreamThatStaysOpenAfterItsEndIsComplete(t *testing.T) {
	t.Parallel()
	if answer := newMock(t, stalls(chunk("all", "stop"))).must(&proto.Completion{}); string(answer.GetText()) != "all" {
		t.Errorf("got %q", answer.GetText())
	}
}

func TestAStreamCutAnywhereIsNeverTakenForComplete(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	body := ": hi\n\n" + chunk("one ", "") + chunk("two", "") + done
	for range 200 {
		at := random.IntN(len(body) - len("]\n\n"))
		e := newEvents(iotest.OneByteReader(strings.NewReader(body[:at])), func() {})
		_, _ = io.ReadAll(e)
		if e.done {
			t.Fatalf("%q is complete", body[:at])
		}
	}
}

func FuzzEvents(f *testing.F) {
	for _, seed := range []string{chunk("a", "stop") + done, "event: error\ndata: {}\n\n", "{\n}", "data: {\n\ndata: [DONE]", "<html>", ":\n:\nerror: x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		out, _ := io.ReadAll(newEvents(strings.NewReader(body), func() {}))
		var streamed strings.Builder
		got := reply{onText: func(text string) { streamed.WriteString(text) }}
		for line := range strings.Lines(string(out)) {
			value, framed := strings.CutPrefix(line, "data: [")
			if !framed || !gjson.Valid("["+value) {
				t.Fatalf("passed on %q", line)
			}
			_ = got.add(gjson.Get("["+value, "0"))
		}
		if got.text.String() != streamed.String() {
			t.Errorf("kept %q and streamed %q", got.text.String(), streamed.String())
		}
	})
}
