package models

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

const maxWords = 600

// kind is a class of failure. Each has its own remedy.
type kind int

const (
	other kind = iota
	badKey
	forbidden
	region
	noCredit
	noModel
	rateLimit
	tooLong
	refused
	overloaded
	offline
	dropped
	notAnAPI
	cut
	empty
	onlyThought
	filtered
)

// failure is a provider's fault.
type failure struct {
	// known is set when the kind is clear without reading the provider's message.
	known kind
	// status is the HTTP status, or the code of an error inside a 200, or 0.
	status int
	// words are the provider's own, and labels are its code, type and parameter.
	words, labels string
	retryAfter    time.Duration
}

func (f *failure) Error() string { return f.words }

// readFailure reads an error body of any of the shapes that providers send.
func readFailure(status int, body []byte) *failure {
	f := &failure{status: status, words: string(body), retryAfter: waitIn(body)}
	if gjson.ValidBytes(body) {
		fault := gjson.ParseBytes(body)
		for _, inner := range []string{"0", "error"} { // Gemini wraps it in an array
			if next := fault.Get(inner); next.Exists() && fault.Type == gjson.JSON {
				fault = next
			}
		}
		f.words = cmp.Or(fault.Str, fault.Get("message").String(), fault.Get("detail").String(), fault.Raw)
		if cause := fault.Get("metadata.raw").String(); cause != "" { // OpenRouter's message says only that there was one
			f.words += ": " + cause
		}
		if reasons := fault.Get("metadata.reasons"); reasons.IsArray() { // These are why OpenRouter's moderation flagged the prompt.
			f.words += " " + reasons.Raw
		}
		f.labels = fault.Get("[code,type,status,param]").Raw
		if code := cmp.Or(fault.Get("status_code").Int(), fault.Get("code").Int()); status == 0 && code >= 400 && code < 600 {
			f.status = int(code)
		}
	}
	if f.words = strings.Join(strings.Fields(f.words), " "); len(f.words) > maxWords {
		f.words = f.words[:strings.LastIndex(f.words[:maxWords], " ")+1] + "…" // Cut between words, since half a key would not be masked.
	}
	return f
}

var (
	// waitPattern finds Gemini's retryDelay, also where a router quotes it, and the sentence that OpenAI and Groq write.
	waitPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:retryDelay[\\":\s]+|(?:try again|retry) (?:in|after) )((?:[\d.]+ ?(?:ms|s|m|h))+)`)
	})
	affordablePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`can only afford (\d+)`) })
)

// waitIn returns the longest wait that an error body asks for, or 0.
func waitIn(body []byte) (longest time.Duration) {
	for _, match := range waitPattern().FindAllSubmatch(body, -1) {
		wait, _ := time.ParseDuration(strings.ReplaceAll(string(match[1]), " ", "")) // What is no duration gives 0.
		longest = max(longest, wait)
	}
	return longest
}

// affordable returns how many tokens of an answer the provider says that the balance pays for, or 0.
func (f *failure) affordable() uint32 {
	match := affordablePattern().FindStringSubmatch(f.words)
	if match == nil {
		return 0
	}
	tokens, _ := strconv.ParseUint(match[1], 10, 31) // A larger number gives the largest that fits.
	return uint32(tokens)
}

// failureOf returns the provider's fault that err carries, or else a fault of the connection.
func failureOf(err error) *failure {
	if known, isFailure := errors.AsType[*failure](err); isFailure {
		return known
	}
	f := &failure{known: dropped, words: err.Error()}
	if request, ok := errors.AsType[*url.Error](err); ok {
		f.words = request.Err.Error()
	}
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" || strings.Contains(f.words, "tls: ") {
		f.known = offline
	}
	return f
}

func (f *failure) mentions(phrases ...string) bool {
	text := strings.ToLower(f.words + " " + f.labels)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

func (f *failure) kind() kind {
	switch {
	case f.known != other:
		return f.known
	case f.status == http.StatusPaymentRequired,
		f.mentions("insufficient_quota", "credit balance", "insufficient balance", "insufficient credits", "billing_"):
		return noCredit
	case f.status == http.StatusUnauthorized,
		f.mentions("api key not valid", "invalid_api_key", "invalid api key", "api_key_invalid", "authentication_error"):
		return badKey
	case f.status == http.StatusTooManyRequests || f.mentions("rate_limit"):
		return rateLimit
	case f.status == http.StatusRequestEntityTooLarge,
		f.mentions("context length", "context_length", "context size", "context_size", "context window",
			"prompt is too long", "input token count"):
		return tooLong
	case f.status == http.StatusNotFound, f.status == http.StatusGone,
		f.mentions("model_not_found", "model not exist", "not a valid model", "decommissioned"):
		return noModel
	case f.status >= http.StatusInternalServerError || f.status == http.StatusRequestTimeout || f.mentions("overloaded", "server_error"):
		return overloaded
	case f.mentions("unsupported_country", "location is not supported"):
		return region
	case f.status == http.StatusForbidden:
		return f.whyForbidden()
	case f.status >= http.StatusMultipleChoices && f.status < http.StatusBadRequest:
		return notAnAPI
	}
	return refused
}

// whyForbidden tells apart the causes of a 403, most of which have nothing to do with the key.
func (f *failure) whyForbidden() kind {
	switch {
	case f.mentions("moderation", "flagged", "content policy", "content_policy", "guardrail"):
		return filtered
	case f.mentions("region", "country", "territory"):
		return region
	case f.mentions("invalid key", "invalid token", "key is invalid", "incorrect api key", "expired", "revoked", "leaked"):
		return badKey
	}
	return forbidden
}

// retryable reports whether the same request may well succeed in a moment.
func (f *failure) retryable() bool {
	return slices.Contains([]kind{rateLimit, overloaded, dropped, cut, empty}, f.kind())
}

// explain says what happened, in the provider's words too, and what to change.
func (f *failure) explain(p Provider, model string) string {
	what, remedy := f.diagnose(p, model)
	if f.status != 0 {
		what += fmt.Sprintf(" (status %d)", f.status)
	}
	if f.words != "" {
		what += `: "` + f.words + `"`
	}
	return p.Name + " " + what + ". " + remedy
}

func (f *failure) diagnose(p Provider, model string) (what, remedy string) {
	setting := "models.providers." + p.Name
	switch f.kind() {
	case badKey:
		what = "refused the key (" + p.Detail + ")"
		remedy = "Correct the key: a variable comes before one saved with plugdeck key set " + p.Name
		if p.key == "" {
			what = "wants a key, and has none"
			remedy = fmt.Sprintf("Run plugdeck key set %s, or set %s.api_key_env", p.Name, setting)
		}
	case forbidden:
		what = "denied access to " + model
		remedy = "Check what the account may use, and any proxy in between, or use another provider"
	case region:
		what, remedy = "does not serve your region", "Use another provider"
	case noCredit:
		what = "says that the account has no credit"
		remedy = "Add credit, or use another provider"
	case noModel:
		what = "does not have the model " + model + ", which may be retired"
		remedy = fmt.Sprintf("Set %s.model (or cheap_model) to a current one, or ask for %s:MODEL", setting, p.Name)
		if f.status == http.StatusNotFound && !f.mentions("model", strings.ToLower(model)) { // a wrong path gives 404 too
			what = "has no chat API at " + p.BaseURL + ", or no model " + model
			remedy = "Check " + setting + ".base_url, which mostly ends in /v1, and " + setting + ".model"
		}
	case rateLimit:
		what, remedy = "hit its rate limit", "Try again later"
		if f.retryAfter > 0 {
			remedy = "Try again in " + f.retryAfter.Round(time.Second).String()
		}
	case tooLong:
		what = "says that the prompt is too long for " + model
		remedy = "Send less, or use a model with a larger context"
	case overloaded:
		what, remedy = "has a fault of its own", "Try again later, or use another provider"
	case offline, dropped:
		what = "could not be reached at " + p.BaseURL
		remedy = "Check the network, that the server is running, and " + setting + ".base_url"
	case notAnAPI:
		what, remedy = "did not answer as a chat API does", "Check "+setting+".base_url"
	case cut:
		what, remedy = "broke off: its stream was cut before the answer ended", "Try again"
	case empty:
		what, remedy = "gave an empty answer", "Try again, or use another model"
	case onlyThought:
		what = "gave an empty answer: it spent its whole length limit on reasoning"
		remedy = "Allow more tokens, or use another model"
	case filtered:
		what, remedy = "declined to answer", "Reword the prompt, or use another provider"
	default:
		what, remedy = "refused the request", "Change what it names, or use another model"
	}
	return what, remedy
}
