package tools

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"plugdeck/plugins/missions"
	"plugdeck/plugins/missions/internal/archive"
	"plugdeck/sdk/fit"
)

func TestEveryResultFits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		return strings.Repeat([]string{"x", "\x01", "😀"}[random.IntN(3)], random.IntN(1<<random.IntN(15)))
	}
	for range 20 {
		r := &archive.Record{Prompt: text(), Results: map[string]missions.Answer{}, Errors: map[string]string{},
			Synthesis: &missions.Synthesis{Answer: missions.Answer{Content: text()}}}
		for i := range 1 + random.IntN(maxProviders) {
			r.Results[fmt.Sprint(i)], r.Errors[fmt.Sprint(i)] = missions.Answer{Content: text(), Earlier: []string{text(), text()}}, text()
			r.Places = append(r.Places, missions.Place{Quote: text(), Findings: []missions.Finding{{Issue: text()}}})
		}
		before, _ := json.Marshal(r)
		size := fit.Size(fitted(r, nil, 30_000))
		if after, _ := json.Marshal(r); size > fit.Result || string(after) != string(before) {
			t.Fatalf("the result has %d characters, or the record changed", size)
		}
	}
}
