package sdk

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"plugdeck/proto"
)

// Models is the host's model service. The host holds the keys, masks secrets in
// what leaves, retries, keeps the ledger and enforces the daily limit. A plugin
// needs `models: true` in the user's configuration.
type Models struct{ link *link }

// Provider is a preset or a configured endpoint.
type Provider struct {
	Name        string `json:"name"`
	DisplayName string `json:"display_name"`
	Model       string `json:"model"`
	CheapModel  string `json:"cheap_model"`
	// Ready says that it has a key, or needs none.
	Ready bool `json:"ready"`
	// Detail says where its key came from, or how to give it one.
	Detail string `json:"detail"`
}

// Providers lists every provider, ready or not.
func (m Models) Providers(ctx context.Context) ([]Provider, error) {
	reply, err := m.link.ask(ctx, &proto.Request{Body: &proto.Request_Providers{Providers: &proto.Empty{}}}, nil)
	var providers []Provider
	for _, p := range reply.GetProviders().GetProviders() {
		providers = append(providers, Provider{p.GetName(), p.GetDisplayName(), p.GetModel(), p.GetCheapModel(), p.GetReady(), p.GetDetail()})
	}
	return providers, err
}

// Role is who said a [Message].
type Role string

// The roles.
const (
	RoleSystem    Role = "system"
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
)

// Message is one turn of a conversation.
type Message struct {
	Role    Role
	Content string
}

// Prompt is one request to a model.
type Prompt struct {
	// Provider is a provider's name, or "provider:model".
	Provider string
	// Cheap picks the provider's cheap model, where Provider names no model.
	Cheap    bool
	Messages []Message
	// Temperature is sent only if it is set.
	Temperature *float64
	// MaxTokens caps the answer. 0 leaves that to the provider.
	MaxTokens uint32
	// OnText, if set, gets the answer piece by piece as it arrives.
	OnText func(string)
}

// Answer is what a model said.
type Answer struct {
	Provider string
	Model    string
	// Text is verbatim.
	Text string
	// Truncated says that the text stops at the length limit.
	Truncated    bool
	InputTokens  int64
	OutputTokens int64
	// CostUSD is nil when the price is unknown.
	CostUSD *float64
	// Notes are for the user, such as that a refused parameter was dropped.
	Notes []string
}

// Complete asks a model. The error says what went wrong and what to change; the
// answer then holds whatever text had arrived.
func (m Models) Complete(ctx context.Context, prompt Prompt) (Answer, error) {
	return m.complete(ctx, prompt, nil)
}

// CompleteJSON asks a model for a T, a struct with the tags of [Func]. An
// answer that breaks T's schema is an error.
func CompleteJSON[T any](ctx context.Context, m Models, prompt Prompt) (T, Answer, error) {
	var value T
	schema, err := schemaJSON(reflect.TypeFor[T]())
	if err != nil {
		return value, Answer{}, err
	}
	answer, err := m.complete(ctx, prompt, schema)
	if err != nil {
		return value, answer, err
	}
	if err := json.Unmarshal([]byte(answer.Text), &value); err != nil {
		return value, answer, fmt.Errorf("read the answer of %s: %w", answer.Provider, err)
	}
	return value, answer, nil
}

func (m Models) complete(ctx context.Context, prompt Prompt, schema []byte) (Answer, error) {
	completion := &proto.Completion{
		Provider: prompt.Provider, Cheap: prompt.Cheap, Temperature: prompt.Temperature, MaxTokens: prompt.MaxTokens,
		Schema: schema, Deltas: prompt.OnText != nil,
	}
	for _, message := range prompt.Messages {
		completion.Messages = append(completion.Messages, &proto.Completion_Message{Role: string(message.Role), Content: []byte(message.Content)})
	}
	var arrived strings.Builder
	var onDelta func(string)
	if prompt.OnText != nil {
		onDelta = func(text string) {
			arrived.WriteString(text)
			prompt.OnText(text)
		}
	}
	reply, err := m.link.ask(ctx, &proto.Request{Body: &proto.Request_Completion{Completion: completion}}, onDelta)
	got := reply.GetAnswer()
	if got == nil {
		return Answer{Text: arrived.String()}, err
	}
	return Answer{
		Provider: got.GetProvider(), Model: got.GetModel(), Text: string(got.GetText()), Truncated: got.GetTruncated(),
		InputTokens: got.GetInputTokens(), OutputTokens: got.GetOutputTokens(), CostUSD: got.CostUsd, Notes: got.GetNotes(),
	}, err
}

// Usage is one line of the ledger.
type Usage struct {
	// Day is a local date, as 2006-01-02.
	Day          string `json:"day"`
	Model        string `json:"model"`
	Calls        int64  `json:"calls"`
	InputTokens  int64  `json:"input_tokens"`
	OutputTokens int64  `json:"output_tokens"`
	// CostUSD is nil when the price is unknown.
	CostUSD *float64 `json:"cost_usd"`
}

// Usage returns what this plugin used, in all projects, over the last days,
// today included, oldest first.
func (m Models) Usage(ctx context.Context, days uint32) ([]Usage, error) {
	reply, err := m.link.ask(ctx, &proto.Request{Body: &proto.Request_UsageDays{UsageDays: days}}, nil)
	var rows []Usage
	for _, r := range reply.GetUsage().GetRows() {
		rows = append(rows, Usage{r.GetDay(), r.GetModel(), r.GetCalls(), r.GetInputTokens(), r.GetOutputTokens(), r.CostUsd})
	}
	return rows, err
}
