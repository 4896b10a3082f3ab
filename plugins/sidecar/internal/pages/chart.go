package pages

import (
	"fmt"
	"time"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/sdk"
)

// The chart's days, and its measures in the units of the template's viewBox.
const (
	chartDays           = 30
	chartLeft, barPitch = 64, 22
	chartTop, chartFoot = 10, 110
)

// chart has a bar for each day.
type chart struct {
	Total sidecar.Spent
	// Top labels the highest bar: in dollars, or in tokens if some price is unknown.
	Top, Unit string
	Bars      []bar
}

type bar struct {
	X, Y, Height int
	// Label is on every seventh bar.
	Title, Label string
}

func spending(usage []sdk.Usage, today time.Time) (c chart) {
	days := map[string]sidecar.Spent{}
	for _, u := range usage {
		day := days[u.Day]
		day.Add(model.Used(u))
		c.Total.Add(model.Used(u))
		days[u.Day] = day
	}
	inDollars := c.Total.UnpricedCalls == 0 && c.Total.CostUSD != nil && *c.Total.CostUSD > 0
	size := func(day sidecar.Spent) float64 {
		if inDollars && day.CostUSD != nil {
			return *day.CostUSD
		}
		return float64(day.Tokens)
	}
	top := 0.0
	for _, day := range days {
		top = max(top, size(day))
	}
	c.Top, c.Unit = number(int64(top)), "Tokens"
	if inDollars {
		c.Top, c.Unit = fmt.Sprintf("$%.4f", top), "Dollars"
	}
	for i := range chartDays {
		ago := chartDays - 1 - i
		date := today.AddDate(0, 0, -ago)
		day := days[date.Format(time.DateOnly)]
		b := bar{X: chartLeft + i*barPitch, Title: date.Format("Jan 2") + ": " + day.String()}
		if size(day) > 0 {
			b.Height = max(1, int(size(day)/top*(chartFoot-chartTop)))
		}
		b.Y = chartFoot - b.Height
		if ago%7 == 0 {
			b.Label = date.Format("Jan 2")
		}
		c.Bars = append(c.Bars, b)
	}
	return c
}
