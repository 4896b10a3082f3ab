package review

import (
	"strings"
	"testing"

	"plugdeck/plugins/missions"
	"plugdeck/plugins/missions/internal/attach"
)

func FuzzOnlyLinesOfTheCodeAreReported(f *testing.F) {
	f.Add(`{"findings":[{"quote":"x := 1","issue":"i"}]}`, "a\nx := 1\n", false)
	f.Add(`"findings": 3 "findings":[{"quote":"+b\n+c","issue":"i","line":-9}`, "@@ -1 +5 @@\n-a\n+b\n\n+c", true)
	f.Fuzz(func(t *testing.T, answer, code string, diff bool) {
		places, unverified := Check([]string{"p"}, map[string]missions.Answer{"p": {Content: answer}},
			[]attach.Source{{Name: "f", Text: code, Diff: diff}})
		if !strings.HasPrefix(answer, Prose(answer)) {
			t.Errorf("the prose is %q", Prose(answer))
		}
		if shown := WithoutFindings(answer); !strings.HasPrefix(shown, strings.TrimSpace(Prose(answer))) && shown != answer {
			t.Errorf("%q is shown", shown)
		}
		found := len(unverified)
		for _, place := range places {
			found += len(place.Findings)
			if place.Quote == "" || !strings.Contains(code, place.Quote) {
				t.Errorf("%q is not in the code", place.Quote)
			}
		}
		if want := len(claimsIn("p", answer)); found != want {
			t.Errorf("%d of %d findings are left", found, want)
		}
	})
}

func TestOnlyABlockThatWasReadIsLeftOut(t *testing.T) {
	const block = "```json\n" + `{"findings":[{"quote":"x","issue":"i"}]}` + "\n```"
	for answer, want := range map[string]string{
		"Before.\n" + block:                  "Before.",
		block + "\nUse:\n```go\nf()\n```":    "Use:\n```go\nf()\n```",
		`Fine. {"findings":[]} Ship it.`:     "Fine.\n\nShip it.",
		"Plain { text":                       "Plain { text",
		`A {"findings":[{"comment":"Bad"}]}`: `A {"findings":[{"comment":"Bad"}]}`,
		`A {"findings":[{"issue":"Cut sh`:    `A {"findings":[{"issue":"Cut sh`,
	} {
		if got := WithoutFindings(answer); got != want {
			t.Errorf("%q is shown as %q, want %q", answer, got, want)
		}
	}
}
