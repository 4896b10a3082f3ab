// Package health scores a project's instructions out of 100, and accounts for every point lost.
package health

import "plugdeck/plugins/sidecar"

// The rules of the score. Findings and context can together take all 100 points.
const (
	High           = 10
	Medium         = 4
	Low            = 1
	MaxForFindings = 75
	// FreeTokens is about one CLAUDE.md of the 200 lines that the client's manual advises.
	FreeTokens     = 2500
	TokensPerPoint = 400
	MaxForContext  = 25
)

// Loss is a finding and the points that it costs.
type Loss struct {
	sidecar.Finding
	Points int
}

// Score is 100, less ForFindings and ForContext.
type Score struct {
	Value, ForFindings, ForContext int
	Losses                         []Loss
	// Uncounted findings came after the most that findings can cost.
	Uncounted int
}

// Rate scores findings, the most severe first, and the tokens that every session starts with.
func Rate(findings []sidecar.Finding, startTokens int) (score Score) {
	weights := map[sidecar.Severity]int{sidecar.High: High, sidecar.Medium: Medium, sidecar.Low: Low}
	for _, f := range findings {
		if points := min(weights[f.Severity], MaxForFindings-score.ForFindings); points > 0 {
			score.Losses, score.ForFindings = append(score.Losses, Loss{f, points}), score.ForFindings+points
		} else {
			score.Uncounted++
		}
	}
	score.ForContext = min(max(0, startTokens-FreeTokens)/TokensPerPoint, MaxForContext)
	score.Value = 100 - score.ForFindings - score.ForContext
	return score
}
