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
		found := len(unverified)
		for _, place := range places {
			if found += len(place.Findings); place.Quote == "" || !strings.Contains(code, place.Quote) {
				t.Errorf("%q is not in the code", place.Quote)
			}
		}
		if want := len(claimsIn("p", answer)); found != want {
			t.Errorf("%d of %d findings are left", found, want)
		}
	})
}
