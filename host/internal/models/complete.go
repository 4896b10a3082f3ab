package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/sashabaranov/go-openai"

	"plugdeck/proto"
	"plugdeck/sdk/mask"
)

const (
	// MaxPrompt is the size in bytes of the largest prompt, about twice the largest context.
	MaxPrompt = 8 << 20
	// maxRetries bounds the repeats of a request that failed for a temporary reason.
	maxRetries   = 2
	firstBackoff = 400 * time.Millisecond
	// maxRetryAfter is the longest wait that a provider can ask for and get.
	maxRetryAfter = time.Minute
)

// completion is one request of a plugin, over all its attempts.
type completion struct {
	service *Service
	plugin  string
	request request
	// limit is the caller's length limit, or 0.
	limit  uint32
	answer *proto.Answer
	onText func(string)
}

// Complete asks a model. With an error, the answer, if not nil, holds what had arrived.
func (s *Service) Complete(ctx context.Context, plugin string, asked *proto.Completion, onText func(string)) (*proto.Answer, error) {
	providers, err := s.Providers()
	if err != nil {
		return nil, err
	}
	provider, model, err := choose(providers, asked.GetProvider(), asked.GetCheap())
	if err != nil {
		return nil, err
	}
	hide := masker(providers)
	c := &completion{
		service: s, plugin: plugin, limit: asked.GetMaxTokens(), onText: onText,
		answer:  &proto.Answer{Provider: provider.Name, Model: model},
		request: request{provider: provider, model: model, temperature: asked.Temperature, withUsage: true},
	}
	if c.request.messages, err = outgoing(asked.GetMessages(), hide); err != nil {
		return nil, err
	}
	if provider.IsProgram() && asked.Temperature != nil {
		c.note(provider.Name + " is a program and takes no temperature, so it was left out.")
	}
	tooSlow := fmt.Errorf("%s had not finished after %s: ask for less, or raise models.timeout", provider.Name, s.config.Timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, s.config.Timeout, tooSlow)
	defer cancel()
	if len(asked.GetSchema()) > 0 {
		err = c.askForJSON(ctx, asked.GetSchema(), hide)
	} else {
		err = c.ask(ctx)
	}
	if err != nil {
		err = errors.New(hide(err.Error())) // providers quote the key that they refuse
	}
	return c.answer, err
}

// masker returns a function that masks secrets and our own API keys, whatever their shape.
func masker(providers []Provider) func(string) string {
	const shortest = 8 // A shorter key is a dummy, such as "test".
	var pairs []string
	for _, provider := range providers {
		if len(provider.key) >= shortest {
			pairs = append(pairs, provider.key, mask.Marker)
		}
	}
	keys := strings.NewReplacer(pairs...)
	return func(text string) string { return mask.Text(keys.Replace(text)) }
}

// outgoing drops empty messages, which go-openai would send with no content at all.
func outgoing(messages []*proto.Completion_Message, hide func(string) string) ([]openai.ChatCompletionMessage, error) {
	var sent []openai.ChatCompletionMessage
	size := 0
	for _, message := range messages {
		size += len(message.GetContent())
		if size > MaxPrompt {
			return nil, fmt.Errorf("the prompt is larger than the limit of %d bytes: send less", MaxPrompt)
		}
		if content := string(message.GetContent()); strings.TrimSpace(content) != "" {
			sent = append(sent, openai.ChatCompletionMessage{Role: cmp.Or(message.GetRole(), openai.ChatMessageRoleUser), Content: hide(content)})
		}
	}
	if len(sent) == 0 {
		return nil, errors.New("the prompt is empty")
	}
	return sent, nil
}

// ask repeats a request only while none of its text has been passed on.
func (c *completion) ask(ctx context.Context) error {
	for retries := 0; ; {
		err := c.attempt(ctx)
		var failed *failure
		if !errors.As(err, &failed) {
			return err
		}
		if len(c.answer.GetText()) == 0 {
			if note := c.request.dropRefused(failed); note != "" {
				c.note(note)
				continue
			}
			if failed.retryable() && retries < maxRetries && pause(ctx, cmp.Or(failed.retryAfter, backoff(retries))) {
				retries++
				continue
			}
		}
		return errors.New(failed.explain(c.request.provider, c.request.model))
	}
}

func backoff(retries int) time.Duration {
	return firstBackoff<<retries + rand.N(firstBackoff/2)
}

// pause reports whether it waited. It does not when the wait would be too long.
func pause(ctx context.Context, wait time.Duration) bool {
	if deadline, ok := ctx.Deadline(); wait > maxRetryAfter || ok && time.Until(deadline) < wait {
		return false
	}
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}

func (c *completion) note(text string) {
	c.answer.Notes = append(c.answer.Notes, strings.ToValidUTF8(text, "\uFFFD"))
}

// attempt sends the request once, inside the budget.
func (c *completion) attempt(ctx context.Context) error {
	estimate := int64(0)
	for _, message := range c.request.messages {
		estimate += tokensIn(len(message.Content))
	}
	held, err := c.service.reserve(ctx, c.request.ledgerName(), estimate, cmp.Or(c.request.affordable, c.limit))
	if err != nil {
		return err
	}
	if !c.request.unlimited {
		c.request.limit = held.limit
	}
	got := &reply{onText: c.onText, affords: func(tokens int64) bool { return held.covers(ctx, tokens) }}
	err = c.request.send(ctx, c.service.config.IdleTimeout, got)
	c.answer.Text, c.answer.Truncated = []byte(got.text.String()), got.truncated()
	if err == nil && got.ending() == endsUnknown {
		c.note(fmt.Sprintf("%s ended the answer for the reason %.80q, so it may not be whole.", c.request.provider.Name, got.finish))
	}
	if settling := held.settle(ctx, c.account(got, estimate)); settling != nil {
		c.note("This call is not in the ledger: " + settling.Error())
	}
	if got.stopped || held.lowered && c.answer.GetTruncated() {
		advice := "raise " + held.setting() + ", or wait until tomorrow"
		if err != nil || c.request.format != nil {
			return errors.New("the daily limit was reached before the answer was whole: " + advice)
		}
		c.note("The answer stops where the daily limit was reached: " + advice + ".")
	}
	return err
}

// account adds what an attempt used to the answer, and returns it for the ledger.
func (c *completion) account(got *reply, estimate int64) Row {
	used := Row{Plugin: c.plugin, Model: c.request.ledgerName(), Calls: 1}
	switch reported := got.usage; {
	case reported.Prompt+reported.Completion > 0:
		// Gemini counts its thinking only in the total.
		used.InputTokens = reported.Prompt
		used.OutputTokens = max(reported.Completion, reported.Total-reported.Prompt)
		if estimate > 1000 && reported.Prompt > 0 && reported.Prompt < estimate/2 {
			c.note(fmt.Sprintf("%s read %d tokens of a prompt of about %d, so it may have cut the prompt short: "+
				"give the model a larger context.", c.request.provider.Name, reported.Prompt, estimate))
		}
	case got.tokens() > 0:
		used.InputTokens, used.OutputTokens = estimate, got.tokens()
		if !c.request.provider.IsProgram() { // A program has no way to report it.
			c.note(c.request.provider.Name + " reported no usage, so the token counts are estimates.")
		}
	default:
		return Row{}
	}
	used.CostUSD = c.service.cost(c.request.ledgerName(), used.InputTokens, used.OutputTokens, got.usage)
	c.answer.InputTokens += used.InputTokens
	c.answer.OutputTokens += used.OutputTokens
	if used.CostUSD != nil {
		c.answer.CostUsd = new(c.answer.GetCostUsd() + *used.CostUSD)
	}
	return used
}

func tokensIn(bytes int) int64 { return int64(bytes+3) / 4 }
