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

func TestEveryFindingIsListedAndEveryFixCounts(t *testing.T) {
	sample.Seed(t)
	severity := rapid.SampledFrom([]sidecar.Severity{sidecar.High, sidecar.Medium, sidecar.Low})
	rapid.Check(t, func(t *rapid.T) {
		var findings []sidecar.Finding
		for _, severity := range rapid.SliceOfN(severity, rapid.IntRange(0, 300).Draw(t, "least"), 1000).Draw(t, "severities") {
			findings = append(findings, sidecar.Finding{Severity: severity})
		}
		score := Rate(findings, rapid.IntRange(0, 50_000).Draw(t, "tokens"))
		if score.Value < 0 || len(score.Losses) != len(findings) {
			t.Fatalf("got %+v", score)
		}
		if len(findings) == 0 {
			return
		}
		before, after := Rate(findings, 0), Rate(findings[1:], 0)
		if after.Value <= before.Value || after.Show(after.Value) == before.Show(before.Value) {
			t.Fatalf("a fix takes the score from %s to %s", before.Show(before.Value), after.Show(after.Value))
		}
	})
}
