package sidecar

import "fmt"

// Spent is what models have been asked and what that cost.
type Spent struct {
	Calls  int64 `json:"calls"`
	Tokens int64 `json:"tokens"`
	// CostUSD covers the calls with a known price, and is absent if there was none.
	CostUSD *float64 `json:"cost_usd,omitempty"`
	// UnpricedCalls are not in CostUSD.
	UnpricedCalls int64 `json:"unpriced_calls,omitempty"`
	// Model gave the last answer.
	Model string `json:"model,omitempty"`
}

// Add adds more to s.
func (s *Spent) Add(more Spent) {
	s.Calls += more.Calls
	s.Tokens += more.Tokens
	s.UnpricedCalls += more.UnpricedCalls
	if more.CostUSD != nil {
		total := *more.CostUSD
		if s.CostUSD != nil {
			total += *s.CostUSD
		}
		s.CostUSD = &total
	}
	if more.Model != "" {
		s.Model = more.Model
	}
}

// Dollars returns the cost alone.
func (s Spent) Dollars() string {
	switch {
	case s.Calls == 0:
		return "$0"
	case s.CostUSD == nil:
		return "unknown"
	case s.UnpricedCalls > 0:
		return fmt.Sprintf("≥ $%.4f", *s.CostUSD)
	}
	return fmt.Sprintf("$%.4f", *s.CostUSD)
}

func (s Spent) String() string {
	switch {
	case s.Calls == 0:
		return "no tokens"
	case s.CostUSD == nil:
		return fmt.Sprintf("%d tokens, price unknown", s.Tokens)
	case s.UnpricedCalls > 0:
		return fmt.Sprintf("%d tokens, at least $%.4f", s.Tokens, *s.CostUSD)
	}
	return fmt.Sprintf("%d tokens, $%.4f", s.Tokens, *s.CostUSD)
}
