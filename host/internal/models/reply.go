package models

import (
	"cmp"
	"strings"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"
)

type usage struct {
	Prompt, Completion, Total int64
	// Cost is what a router says that it charged.
	Cost *float64
}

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
		r.usage = usage{Prompt: max(reported.Get("prompt_tokens").Int(), 0), Completion: max(reported.Get("completion_tokens").Int(), 0), Total: reported.Get("total_tokens").Int()}
		if cost := reported.Get("cost"); cost.Type == gjson.Number && cost.Num >= 0 {
			r.usage.Cost = &cost.Num
		}
	}
	choice := chunk.Get("choices.0")
	message := choice.Get("delta")
	if !message.IsObject() {
		message = choice.Get("message")
	}
	r.thought += len(cmp.Or(message.Get("reasoning_content").Str, message.Get("reasoning").Str))
	r.refusal += message.Get("refusal").Str
	for _, part := range message.Get("content").Array() { // a string is an array of one
		if part.Get("type").Str == "text" && part.IsObject() {
			part = part.Get("text")
		}
		if part.Str != "" {
			r.text.WriteString(part.Str)
			r.onText(part.Str)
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

// verdict judges a stream that ended properly.
func (r *reply) verdict() error {
	blank := strings.TrimSpace(r.text.String()) == ""
	switch {
	case r.finish == "content_filter" || blank && r.refusal != "":
		return &failure{known: filtered, words: r.refusal}
	case r.finish == "error" || r.finish == "insufficient_system_resource":
		return &failure{known: cut}
	case blank && r.finish == "length":
		return &failure{known: onlyThought}
	case blank:
		return &failure{known: empty}
	}
	return nil
}
