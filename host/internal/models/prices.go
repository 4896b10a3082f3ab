package models

import (
	"math"
	"strings"
)

// rates are in US dollars for a million tokens.
type rates struct {
	input, output float64
	// cacheRead and cacheWrite are for the parts of a prompt that the provider's cache gave and took.
	cacheRead, cacheWrite float64
}

// price is what a model costs.
type price struct {
	usual rates
	// long applies to the whole call when the prompt has more than longAfter tokens.
	long      rates
	longAfter int64
}

func flat(r rates) price { return price{usual: r, longAfter: math.MaxInt64} }

// listPrices are those of January 2027. DeepSeek's are its peak prices, so that the daily limit errs on the safe side.
func listPrices() map[string]price {
	return map[string]price{
		"gpt-6.1-sol":       {rates{2, 10, 0.10, 2.50}, rates{4, 15, 0.20, 5}, 272_000},
		"gpt-6-luna":        {rates{0.10, 0.50, 0.01, 0.125}, rates{0.20, 0.75, 0.02, 0.25}, 272_000},
		"claude-sonnet-5-5": flat(rates{2, 10, 0.10, 2.50}),
		"claude-haiku-5-5":  {rates{0.10, 0.50, 0.01, 0.125}, rates{0.50, 2.50, 0.05, 0.625}, 100_000},
		"gemini-4-argon":    flat(rates{4, 20, 0.20, 4}),
		"gemini-3.8-flash":  flat(rates{1.50, 7.50, 0.15, 1.50}),
		"deepseek-v4-pro":   flat(rates{1.32, 3.96, 0.044, 1.32}),
		"deepseek-flash":    flat(rates{0.30, 1.20, 0.006, 0.30}),
		"deepseek-v3.2":     flat(rates{0.26, 0.80, 0.26, 0.26}),
	}
}

// rates returns those for a prompt of that many tokens, or nil if the price is unknown.
// A router's vendor/model has the price of model.
func (s *Service) rates(model string, input int64) *rates {
	names := []string{model, model[strings.LastIndex(model, "/")+1:]}
	for _, name := range names {
		if set, ok := s.config.Prices[name]; ok {
			return &rates{set.Input, set.Output, set.Input, set.Input}
		}
	}
	for _, name := range names {
		if listed, ok := listPrices()[name]; ok && input > listed.longAfter {
			return &listed.long
		} else if ok {
			return &listed.usual
		}
	}
	return nil
}

// cost returns what a call cost, or nil if that is unknown. A router's own figure comes first.
func (s *Service) cost(model string, input, output int64, reported usage) *float64 {
	r := s.rates(model, input)
	isWholeCost := reported.Cost != nil && *reported.Cost > 0 && !reported.FeeOnly
	if r == nil || isWholeCost {
		return reported.Cost
	}
	read := min(reported.CacheRead, input)
	written := min(reported.CacheWrite, input-read)
	usd := amountOf(r, input-read-written, output).USD + (r.cacheRead*float64(read)+r.cacheWrite*float64(written))/1e6
	if reported.Cost != nil {
		usd += *reported.Cost
	}
	return &usd
}
