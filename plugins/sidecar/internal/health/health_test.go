package health

import (
	"testing"

	"pgregory.net/rapid"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/sample"
)

func TestRate(t *testing.T) {
	findings := []sidecar.Finding{{Severity: sidecar.High}, {Severity: sidecar.Medium}, {Severity: sidecar.Low}}
	if score := Rate(findings, 3400); score.Value != 83 || score.ForContext != 2 {
		t.Errorf("got %+v", score)
	}
}

func TestEveryLostPointIsExplained(t *testing.T) {
	sample.Seed(t)
	rapid.Check(t, func(t *rapid.T) {
		var findings []sidecar.Finding
		for _, severity := range rapid.SliceOf(rapid.SampledFrom([]sidecar.Severity{sidecar.High, sidecar.Medium, sidecar.Low})).Draw(t, "severities") {
			findings = append(findings, sidecar.Finding{Severity: severity})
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
