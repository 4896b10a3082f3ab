package review

import (
	"fmt"
	"slices"
	"strings"

	"plugdeck/plugins/missions"
	"plugdeck/plugins/missions/internal/attach"
)

// maxOpen is how many of a thread's newest findings are followed.
const maxOpen = 200

// Open returns the findings that are still open after a turn: those that were before it, less the
// ones that it found mended, and the turn's own. One that a provider makes again replaces its earlier one.
func Open(before, judged []missions.EarlierFinding, places []missions.Place) []missions.EarlierFinding {
	if len(judged) > 0 {
		before = judged
	}
	open := slices.DeleteFunc(slices.Clone(before), func(f missions.EarlierFinding) bool {
		return f.Status == missions.Mended || isFlaggedAgain(f, places)
	})
	for _, place := range places {
		for _, finding := range place.Findings {
			open = append(open, missions.EarlierFinding{Finding: finding, File: place.File, Line: place.Line, Quote: place.Quote})
		}
	}
	return open[max(0, len(open)-maxOpen):]
}

func isFlaggedAgain(f missions.EarlierFinding, places []missions.Place) bool {
	return slices.ContainsFunc(places, func(place missions.Place) bool {
		return place.File == f.File && squeeze(place.Quote) == squeeze(f.Quote) && slices.Contains(place.Providers, f.Provider)
	})
}

// Recheck asks a provider for a verdict on each of its own open findings, since it never sees those of others.
func Recheck(provider string, open []missions.EarlierFinding) string {
	var list strings.Builder
	for i, f := range open {
		if f.Provider == provider {
			fmt.Fprintf(&list, "\n%d. %s, at %q: %s", i+1, f.Where(), f.Quote, f.Issue)
		}
	}
	if list.Len() == 0 {
		return ""
	}
	return "\n\nThese are your earlier findings:" + list.String() + "\nSay which of them this new code mends, and which remain. " +
		`In the json block, after the findings, add "earlier":[{"id":1,"status":"mended or remains"}], ` +
		"leaving out any that this message gives you no way to judge."
}

// Judge says what became of each open finding. The verdict is its provider's. Without one, a finding
// remains if its line is still in the new code, and is otherwise unchecked: a changed line need not be a mended one.
func Judge(
	open []missions.EarlierFinding, answers map[string]missions.Answer, places []missions.Place, sources []attach.Source,
) []missions.EarlierFinding {
	type finding struct {
		provider string
		id       int64
	}
	verdicts := map[finding]missions.Verdict{}
	for provider, answer := range answers {
		for _, item := range lastList(answer.Content, "earlier") {
			verdicts[finding{provider, item.Get("id").Int()}] = missions.Verdict(strings.ToLower(item.Get("status").Str))
		}
	}
	current := map[string][]line{}
	for _, source := range sources {
		current[source.Name] = slices.DeleteFunc(linesOf(source), func(l line) bool { return l.removed })
	}
	judged := slices.Clone(open)
	for i := range judged {
		f := &judged[i]
		number, stands := nearest(current[f.File], f.Quote, f.Line)
		contradicted := stands && isFlaggedAgain(*f, places)
		switch verdict := verdicts[finding{f.Provider, int64(i + 1)}]; {
		case verdict == missions.Mended && !contradicted:
			f.Status = missions.Mended
		case stands:
			f.Status, f.Line = missions.Remains, number
		case verdict == missions.Remains:
			f.Status = missions.Remains
		default:
			f.Status = missions.Unchecked
		}
	}
	return judged
}

// nearest returns the number of the line with this text that is closest to where it was.
func nearest(lines []line, text string, was int) (number int, found bool) {
	distance := func(n int) int { return max(n-was, was-n) }
	for _, l := range lines {
		if squeeze(l.text) == squeeze(text) && (!found || distance(l.number) < distance(number)) {
			number, found = l.number, true
		}
	}
	return number, found
}
