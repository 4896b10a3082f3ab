package health

import (
	"testing"

	"pgregory.net/rapid"

	"plugdeck/plugins/sidecar/internal/finding"
	"plugdeck/plugins/sidecar/internal/sample"
)

func TestRate(t *testing.T) {
	findings := []finding.Finding{{Severity: finding.High}, {Severity: finding.Medium}, {Severity: finding.Low}}
	if score := Rate(findings, 3400); score.Value != 83 || score.ForContext != 2 {
		t.Errorf("got %+v", score)
	}
}

func TestEveryLostPointIsExplained(t *testing.T) {
	sample.Seed(t)
	rapid.Check(t, func(t *rapid.T) {
		var findings []finding.Finding
		for _, severity := range rapid.SliceOf(rapid.SampledFrom([]finding.Severity{finding.High, finding.Medium, finding.Low})).Draw(t, "severities") {
			findings = append(findings, finding.Finding{Severity: severity})
		}
		score := Rate(findings, rapid.IntRange(0, 50_000).Draw(t, "tokens"))
		total := score.Value + score.ForContext
		for _, loss := range score.Losses {
			total += loss.Points
		}
		if total != 100 || score.Value < 0 || len(score.Losses)+score.Uncounted != len(findings) {
			t.Fatalf("got %+v", score)
		}
	})
}
