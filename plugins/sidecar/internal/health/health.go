// Package health scores a project's instructions out of 100, and accounts for every point lost.
package health

import (
	"math"
	"strconv"

	"plugdeck/plugins/sidecar"
)

// The rules of the score. Findings and context can together take nearly all 100 points.
const (
	High   = 10
	Medium = 4
	Low    = 1
	// Findings cost their full weight up to FullWeight. Past that each costs less than the one
	// before, so that the sum stays below MaxForFindings and every fix still moves the score.
	FullWeight     = 50
	MaxForFindings = 75
	// FreeTokens is about one CLAUDE.md of the 200 lines that the client's manual advises.
	FreeTokens     = 2500
	TokensPerPoint = 400
	MaxForContext  = 25
)

// Loss is a finding and its weight.
type Loss struct {
	sidecar.Finding
	Points int
}

// Score is 100, less ForFindings and ForContext.
type Score struct {
	Value, ForFindings float64
	ForContext         int
	Losses             []Loss
	// Weight is the sum of the losses' points.
	Weight int
}

func costOf(weight int) float64 {
	if weight <= FullWeight {
		return float64(weight)
	}
	return MaxForFindings - (MaxForFindings-FullWeight)*FullWeight/float64(weight)
}

// Rate scores findings, and the tokens that every session starts with.
func Rate(findings []sidecar.Finding, startTokens int) (score Score) {
	weights := map[sidecar.Severity]int{sidecar.High: High, sidecar.Medium: Medium, sidecar.Low: Low}
	for _, f := range findings {
		score.Losses = append(score.Losses, Loss{f, weights[f.Severity]})
		score.Weight += weights[f.Severity]
	}
	score.ForFindings = costOf(score.Weight)
	score.ForContext = min(max(0, startTokens-FreeTokens)/TokensPerPoint, MaxForContext)
	score.Value = 100 - score.ForFindings - float64(score.ForContext)
	return score
}

// Show writes a number of points with as many decimals as it takes for the least fix to change it.
func (s Score) Show(points float64) string {
	least := costOf(s.Weight) - costOf(s.Weight-Low)
	return strconv.FormatFloat(points, 'f', max(0, int(math.Ceil(-math.Log10(least)))), 64)
}
