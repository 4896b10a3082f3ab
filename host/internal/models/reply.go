package models

import (
	"cmp"
	"strings"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"
)

type usage struct {
	Prompt, Completion, Total int64
	// CacheRead and CacheWrite are parts of Prompt.
	CacheRead, CacheWrite int64
	// Cost is what a router says that the call cost.
	Cost *float64
	// FeeOnly says that the user's own key paid the model's vendor, and that Cost lacks that part.
	FeeOnly bool
}

func readUsage(reported gjson.Result) usage {
	count := func(path string) int64 { return max(reported.Get(path).Int(), 0) }
	u := usage{
		Prompt: count("prompt_tokens"), Completion: count("completion_tokens"), Total: count("total_tokens"),
		CacheRead:  cmp.Or(count("prompt_tokens_details.cached_tokens"), count("prompt_cache_hit_tokens")),
		CacheWrite: count("prompt_tokens_details.cache_write_tokens"),
	}
	if cost := reported.Get("cost"); cost.Type == gjson.Number && cost.Num >= 0 {
		u.Cost = &cost.Num
	}
	// Without is_byok, OpenRouter's cost includes the upstream cost already.
	if reported.Get("is_byok").Bool() {
		upstream := max(reported.Get("cost_details.upstream_inference_cost").Float(), 0)
		u.Cost, u.FeeOnly = new(max(reported.Get("cost").Float(), 0)+upstream), upstream == 0
	}
	return u
}

// ending is what a finish reason says about the answer.
type ending int

const (
	endsWhole ending = iota
	endsAtLimit
	endsFiltered
	endsBroken
	// endsUnknown is a reason that we do not know, which is never taken for a whole answer.
	endsUnknown
)

func (r *reply) ending() ending {
	reason := strings.ToLower(r.finish)
	if strings.Contains(reason, "filter") { // Gemini adds the cause, as in "content_filter: RECITATION".
		return endsFiltered
	}
	switch reason {
	case "", "stop", "end_turn", "stop_sequence", "eos", "eos_token", "end", "complete", "tool_calls", "function_call":
		return endsWhole
	case "length", "max_tokens", "model_length", "model_context_window_exceeded":
		return endsAtLimit
	case "refusal", "safety", "recitation", "prohibited_content", "blocklist", "spii", "sensitive":
		return endsFiltered
	case "error", "abort", "insufficient_system_resource":
		return endsBroken
	}
	return endsUnknown
}

func (r *reply) truncated() bool { return r.ending() == endsAtLimit || r.ending() == endsUnknown }

// reply is what one attempt has received.
type reply struct {
	onText func(string)
	// affords says whether an answer of that many tokens may go on, and stopped that it did not.
	affords func(tokens int64) bool
	stopped bool

	text    strings.Builder
	refusal string
	// thought is the length of the reasoning, which is paid for and not kept.
	thought int
	finish  string
	usage   usage
	chunks  int
}

// tokens estimates what has been received.
func (r *reply) tokens() int64 { return tokensIn(r.text.Len() + r.thought) }

func (r *reply) addText(text string) {
	r.text.WriteString(text)
	r.onText(text)
}

// read takes in the stream until it ends, and returns why it did. finished is called at the finish reason.
func (r *reply) read(stream *openai.ChatCompletionStream, finished func()) error {
	for {
		raw, err := stream.RecvRaw()
		if err != nil {
			return err
		}
		before := r.finish
		if failed := r.add(gjson.GetBytes(raw, "0")); failed != nil {
			return failed
		}
		if before == "" && r.finish != "" {
			finished()
		}
		if r.finish == "" && !r.affords(r.tokens()) {
			r.finish, r.stopped = "length", true
			return nil
		}
	}
}

// add reads a chunk or a whole completion. Providers disagree on the types of
// nearly every field, so it picks out the few that matter.
func (r *reply) add(chunk gjson.Result) *failure {
	r.chunks++
	if reported := chunk.Get("usage"); reported.IsObject() {
		r.usage = readUsage(reported)
	}
	choice := chunk.Get("choices.0")
	message := choice.Get("delta")
	if !message.IsObject() {
		message = choice.Get("message")
	}
	r.thought += len(cmp.Or(message.Get("reasoning_content").Str, message.Get("reasoning").Str))
	r.refusal += message.Get("refusal").Str
	for _, part := range message.Get("content").Array() { // A string is read as an array of one.
		if part.Get("type").Str == "text" && part.IsObject() {
			part = part.Get("text")
		}
		if part.Str != "" {
			r.addText(part.Str)
		}
	}
	r.finish = cmp.Or(choice.Get("finish_reason").Str, r.finish)
	for _, holder := range []gjson.Result{chunk, chunk.Get("0"), choice} {
		if fault := holder.Get("error"); fault.IsObject() || fault.Str != "" || holder.Get("object").Str == "error" {
			return readFailure(0, []byte(holder.Raw))
		}
	}
	return nil
}

// fault returns the failure, if any, of a stream that ended properly.
func (r *reply) fault() error {
	blank := strings.TrimSpace(r.text.String()) == ""
	switch {
	case r.ending() == endsFiltered || blank && r.refusal != "":
		return &failure{known: filtered, words: cmp.Or(r.refusal, r.finish)}
	case r.ending() == endsBroken:
		return &failure{known: cut}
	case blank && r.ending() == endsAtLimit:
		return &failure{known: onlyThought}
	case blank:
		return &failure{known: empty}
	}
	return nil
}
