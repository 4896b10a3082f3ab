package models

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"
)

// usageWait is how long a finished answer waits for its usage, since a stream may stay open.
const usageWait = 2 * time.Second

// request is what is sent, which shrinks as the provider refuses parts of it.
type request struct {
	provider    Provider
	model       string
	messages    []openai.ChatCompletionMessage
	temperature *float64
	limit       uint32
	renamed     bool // the limit has been tried under its other name
	unlimited   bool // the limit has been refused
	// affordable is the longest answer that the account can pay for, once the provider has said so.
	affordable uint32
	withUsage  bool
	format     *openai.ChatCompletionResponseFormat
}

// wantJSON puts the schema in the prompt too: plain JSON mode needs that, and some endpoints ignore the format.
func (r *request) wantJSON(schema []byte) {
	instruction := "Answer with one JSON object and nothing else. It must satisfy this JSON Schema:\n" + string(schema)
	if r.messages[0].Role == openai.ChatMessageRoleSystem {
		r.messages[0].Content += "\n\n" + instruction
	} else {
		r.messages = slices.Insert(r.messages, 0, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleSystem, Content: instruction})
	}
	r.format = &openai.ChatCompletionResponseFormat{Type: openai.ChatCompletionResponseFormatTypeJSONObject}
	if !r.provider.objectOnly {
		r.format.Type = openai.ChatCompletionResponseFormatTypeJSONSchema
		r.format.JSONSchema = &openai.ChatCompletionResponseFormatJSONSchema{Name: "answer", Schema: json.RawMessage(schema)}
	}
	if r.provider.strictOnly {
		r.format.JSONSchema.Strict, r.format.JSONSchema.Schema = true, json.RawMessage(strictSchema(gjson.ParseBytes(schema)))
	}
}

// dropRefused takes back a parameter that the failure names, and says so. It
// returns "" if there is none, so no request is ever repeated unchanged.
func (r *request) dropRefused(f *failure) (note string) {
	// With no length limit, OpenRouter holds the balance against the longest answer that the model can give.
	if tokens := f.affordable(); r.affordable == 0 && tokens >= shortestAnswer && (r.limit == 0 || tokens < r.limit) {
		r.affordable, r.unlimited = tokens, false
		return fmt.Sprintf("The balance at %s is low, so the answer was limited to %d tokens.", r.provider.Name, tokens)
	}
	if f.kind() != refused {
		return ""
	}
	dropped := func(name string) string {
		return fmt.Sprintf("%s refused %s, so it was left out.", r.provider.Name, name)
	}
	other := maxTokens
	if r.provider.limitField == maxTokens {
		other = maxCompletionTokens
	}
	switch {
	case r.temperature != nil && f.mentions("temperature"):
		r.temperature = nil
		return dropped("temperature")
	case r.withUsage && f.mentions("stream_options", "include_usage"):
		r.withUsage = false
		return dropped("stream_options")
	case r.limit > 0 && !r.renamed && f.mentions(other):
		r.provider.limitField, r.renamed = other, true
		return fmt.Sprintf("%s wants the length limit as %s.", r.provider.Name, other)
	case r.limit > 0 && f.mentions(r.provider.limitField):
		r.limit, r.unlimited = 0, true
		return dropped(r.provider.limitField)
	case r.format == nil || !f.mentions("response_format", "output_format", "schema", "json_object", "json mode"):
		return ""
	case r.format.JSONSchema != nil && !r.provider.strictOnly:
		r.format = &openai.ChatCompletionResponseFormat{Type: openai.ChatCompletionResponseFormatTypeJSONObject}
		return dropped("json_schema")
	default:
		r.format = nil
		return dropped("response_format")
	}
}

func (p Provider) client(via *transport) *openai.Client {
	settings := openai.DefaultConfig(p.key) // DefaultAnthropicConfig sends no key
	settings.BaseURL = p.BaseURL
	settings.HTTPClient = via
	via.provider = p
	return openai.NewClientWithConfig(settings)
}

func (p Provider) stalled(idle time.Duration) error {
	return fmt.Errorf("%s stalled: it sent nothing for %s. Try again, or raise models.idle_timeout", p.Name, idle)
}

// ledgerName is the name that the request is priced and counted under. A program is not billed at its model's list price.
func (r *request) ledgerName() string {
	if r.provider.IsProgram() {
		return r.provider.Name
	}
	return r.model
}

// send makes one attempt, and reads it into got. A provider's fault is a *failure.
func (r *request) send(parent context.Context, idle time.Duration, got *reply) error {
	if r.provider.IsProgram() {
		return r.runProgram(parent, idle, got)
	}
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	stall := time.AfterFunc(idle, func() { cancel(r.provider.stalled(idle)) })
	defer stall.Stop()

	// go-openai omits a temperature of 0, and refuses parameters by the model's
	// name when only the provider can know. So these two go around it.
	via := &transport{fields: map[string]float64{}, alive: func() { stall.Reset(idle) }}
	if r.temperature != nil {
		via.fields["temperature"] = *r.temperature
	}
	if r.limit > 0 {
		via.fields[r.provider.limitField] = float64(r.limit)
	}
	sent := openai.ChatCompletionRequest{Model: r.model, Messages: r.messages, ResponseFormat: r.format}
	if r.withUsage {
		sent.StreamOptions = &openai.StreamOptions{IncludeUsage: true}
	}
	stream, err := r.provider.client(via).CreateChatCompletionStream(ctx, sent)
	if err == nil {
		defer stream.Close()
		err = got.read(stream, func() { time.AfterFunc(usageWait, func() { cancel(nil) }) })
	}

	var failed *failure
	switch {
	case errors.As(err, &failed):
		return failed
	case got.finish != "" || via.events != nil && via.events.done:
		return got.fault()
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case via.events == nil:
		return failureOf(err)
	case got.chunks == 0 && errors.Is(err, io.EOF):
		return &failure{known: empty}
	}
	return &failure{known: cut}
}
