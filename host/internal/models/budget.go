package models

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"time"
)

// These are lengths of an answer, in tokens.
const (
	// shortestAnswer is the least that is worth sending a prompt for.
	shortestAnswer = 100
	// likelyAnswer is how much of the budget is reserved at a time.
	likelyAnswer = 4000
	// longestLimit is the highest length limit that the budget sets, since models refuse one above their own.
	longestLimit = 32_000
)

// reservation is the part of a day's budget that one attempt has reserved.
type reservation struct {
	service  *Service
	date, id string
	price    *rates
	// input and output are the tokens that are held.
	input, output int64
	// limit is the length limit to send, or 0. lowered says that the budget set it.
	limit   uint32
	lowered bool
}

// reserve refuses a call that the day cannot pay for, and otherwise holds what it is likely to use.
func (s *Service) reserve(ctx context.Context, model string, input int64, limit uint32) (*reservation, error) {
	h := &reservation{service: s, date: time.Now().Format(time.DateOnly), id: rand.Text(), price: s.rates(model, input), input: input}
	return h, s.updateDay(ctx, h.date, func(d *day) error {
		used, room := d.committed(), h.room(d)
		short := room < min(shortestAnswer, int64(cmp.Or(limit, shortestAnswer)))
		switch {
		case short && h.price != nil, d.charged(model) && used.USD >= s.config.DailyLimitUSD:
			return fmt.Errorf("the daily limit of $%g would be passed ($%.4f is spent or in flight, and this prompt costs about $%.4f): "+
				"raise models.daily_limit_usd, or wait until tomorrow", s.config.DailyLimitUSD, used.USD, amountOf(h.price, input, 0).USD)
		case short:
			return fmt.Errorf("the daily limit of %d tokens for models of unknown price would be passed (%d are used or in flight): "+
				"raise models.daily_limit_tokens, or give the price under models.prices", s.config.DailyLimitTokens, used.Tokens)
		}
		// Hidden reasoning cannot be counted as it streams, so the provider is given the limit.
		h.limit, h.lowered = limit, room < int64(cmp.Or(limit, longestLimit))
		if h.lowered {
			h.limit = uint32(room)
		}
		h.output = min(room, int64(cmp.Or(limit, likelyAnswer)))
		d.Held[h.id] = amountOf(h.price, h.input, h.output)
		return nil
	})
}

// room returns how long an answer the day can pay for, beside the prompt and all other calls.
func (h *reservation) room(d *day) int64 {
	used, limits := d.committed(), h.service.config
	if h.price == nil {
		return limits.DailyLimitTokens - used.Tokens - h.input
	}
	left := limits.DailyLimitUSD - used.USD - amountOf(h.price, h.input, 0).USD
	switch {
	case *h.price == rates{}:
		return math.MaxInt32
	case left <= 0:
		return 0
	}
	return int64(min(left/h.price.output*1e6, math.MaxInt32))
}

// covers reports whether an answer that has reached that many tokens may go on, and holds more if so.
func (h *reservation) covers(ctx context.Context, tokens int64) bool {
	if tokens < h.output {
		return true
	}
	h.output = tokens + likelyAnswer
	// If the ledger cannot be written, the answer goes on, and settle reports the error.
	_ = h.service.updateDay(ctx, h.date, func(d *day) error {
		delete(d.Held, h.id)
		h.output = max(tokens, min(h.room(d), tokens+likelyAnswer))
		d.Held[h.id] = amountOf(h.price, h.input, h.output)
		return nil
	})
	return tokens < h.output
}

// setting names the limit that applies to the call.
func (h *reservation) setting() string {
	if h.price == nil {
		return "models.daily_limit_tokens"
	}
	return "models.daily_limit_usd"
}

// settle turns the reservation into what was really used, even if the call was cancelled.
func (h *reservation) settle(ctx context.Context, used Row) error {
	return h.service.updateDay(context.WithoutCancel(ctx), h.date, func(d *day) error {
		delete(d.Held, h.id)
		used.Day = h.date
		if used.Calls > 0 {
			d.add(used)
		}
		return nil
	})
}
