package models

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// Row is what one plugin used of one model on one day.
type Row struct {
	Day          string `json:"day"`
	Plugin       string `json:"plugin"`
	Model        string `json:"model"`
	Calls        int64  `json:"calls"`
	InputTokens  int64  `json:"input_tokens"`
	OutputTokens int64  `json:"output_tokens"`
	// CostUSD is nil when the price is unknown.
	CostUSD *float64 `json:"cost_usd"`
}

// Cost returns the cost as people read it.
func (r Row) Cost() string {
	if r.CostUSD == nil {
		return "unknown"
	}
	return fmt.Sprintf("$%.4f", *r.CostUSD)
}

// Amount is money where the price is known, and tokens where it is not.
type Amount struct {
	USD    float64 `json:"usd,omitempty"`
	Tokens int64   `json:"tokens,omitempty"`
}

func amountOf(price *rates, input, output int64) Amount {
	if price == nil {
		return Amount{Tokens: input + output}
	}
	return Amount{USD: (price.input*float64(input) + price.output*float64(output)) / 1e6}
}

// day is one entry of the ledger, under its local date.
type day struct {
	Rows []Row `json:"rows"`
	// Held is set aside for calls in flight, so that windows cannot all spend
	// the same last dollar. What a killed host held stays held for the day.
	Held map[string]Amount `json:"held,omitempty"`
}

// Total returns what the rows add up to.
func Total(rows []Row) (sum Amount) {
	for _, row := range rows {
		if row.CostUSD != nil {
			sum.USD += *row.CostUSD
		} else {
			sum.Tokens += row.InputTokens + row.OutputTokens
		}
	}
	return sum
}

// committed is what the day has used, and what is held for calls in flight.
func (d *day) committed() Amount {
	sum := Total(d.Rows)
	for _, held := range d.Held {
		sum.USD, sum.Tokens = sum.USD+held.USD, sum.Tokens+held.Tokens
	}
	return sum
}

// charged reports whether the model has cost money today. A router may say so of one that has no price here.
func (d *day) charged(model string) bool {
	return slices.ContainsFunc(d.Rows, func(row Row) bool { return row.Model == model && row.CostUSD != nil && *row.CostUSD > 0 })
}

func (d *day) add(used Row) {
	for i, row := range d.Rows {
		if row.Plugin != used.Plugin || row.Model != used.Model || (row.CostUSD == nil) != (used.CostUSD == nil) {
			continue
		}
		row.Calls += used.Calls
		row.InputTokens += used.InputTokens
		row.OutputTokens += used.OutputTokens
		if row.CostUSD != nil {
			row.CostUSD = new(*row.CostUSD + *used.CostUSD)
		}
		d.Rows[i] = row
		return
	}
	d.Rows = append(d.Rows, used)
}

func readDay(date string, stored []byte) (day, error) {
	d := day{Held: map[string]Amount{}}
	if stored == nil {
		return d, nil
	}
	if err := json.Unmarshal(stored, &d); err != nil {
		return d, fmt.Errorf("the ledger's entry for %s is damaged: %w", date, err)
	}
	return d, nil
}

func (s *Service) updateDay(ctx context.Context, date string, change func(*day) error) error {
	return s.ledger.Update(ctx, []byte(date), func(stored []byte) ([]byte, error) {
		d, err := readDay(date, stored)
		if err != nil {
			return nil, err
		}
		if err := change(&d); err != nil {
			return nil, err
		}
		return json.Marshal(d)
	})
}

// Usage returns the ledger for the last days, today included, oldest first.
func (s *Service) Usage(ctx context.Context, days int) ([]Row, error) {
	entries, err := s.ledger.All(ctx, nil, []byte(time.Now().AddDate(0, 0, -min(days, 100_000)).Format(time.DateOnly)))
	rows := []Row{}
	for _, entry := range entries {
		d, err := readDay(string(entry.GetKey()), entry.GetValue())
		if err != nil {
			return nil, err
		}
		slices.SortFunc(d.Rows, func(a, b Row) int { return cmp.Or(cmp.Compare(a.Plugin, b.Plugin), cmp.Compare(a.Model, b.Model)) })
		rows = append(rows, d.Rows...)
	}
	return rows, err
}
