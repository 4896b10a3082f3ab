package pages

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"plugdeck/plugins/sidecar/internal/sample"
	"plugdeck/sdk"
)

func TestBoxesNeverOverlapAndEachHasOneEdge(t *testing.T) {
	sample.Seed(t)
	label := rapid.SampledFrom([]string{"a", "b", "c", ""})
	rapid.Check(t, func(t *rapid.T) {
		routes := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) route {
			return route{{Label: label.Draw(t, "when")}, {Label: label.Draw(t, "what")}, {Label: label.Draw(t, "leaf")}}
		}), 1, 2*maxRoutes).Draw(t, "routes")
		d := draw("", [3]string{}, routes)
		free, boxes := map[int]int{}, map[int]int{}
		for _, n := range d.Nodes {
			if n.Y < free[n.X] || n.Y+nodeHeight > d.Height {
				t.Fatalf("%+v overlaps another, or the edge", n)
			}
			free[n.X], boxes[n.X] = n.Y+nodeHeight, boxes[n.X]+1
		}
		if boxes[d.Columns[2].X]+d.Omitted != len(routes) || len(d.Edges) != len(d.Nodes)-boxes[d.Columns[0].X] {
			t.Fatalf("%v boxes and %d edges for %d routes", boxes, len(d.Edges), len(routes))
		}
	})
}

func TestSpendingIsInTokensOnceAPriceIsUnknown(t *testing.T) {
	today := time.Date(2027, 3, 1, 0, 30, 0, 0, time.UTC)
	usage := []sdk.Usage{
		{Day: "2027-02-28", Calls: 1, InputTokens: 3000, OutputTokens: 1000, CostUSD: new(0.01)},
		{Day: "2027-03-01", Calls: 1, InputTokens: 500, CostUSD: new(0.02)},
		{Day: "2027-03-01", Calls: 1, InputTokens: 500, CostUSD: new(0.02)},
	}
	if c := spending(usage, today); c.Top != "$0.0400" || c.Bars[27].Height != 0 || c.Bars[28].Height != 25 || c.Bars[29].Height != 100 {
		t.Errorf("in dollars: %+v", c)
	}
	usage[2].CostUSD = nil
	if c := spending(usage, today); c.Top != "4,000" || c.Bars[28].Height != 100 || c.Bars[29].Height != 25 {
		t.Errorf("in tokens: %+v", c)
	}
}
