// Package review reads the findings in models' answers, checks each against the
// code that was sent, and groups them by place.
package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"plugdeck/plugins/missions"
	"plugdeck/plugins/missions/internal/attach"
)

// Instructions asks for the findings after the prose, so that the stream stays readable.
const Instructions = "You review code. Report real defects, most serious first, and say so if there are none. " +
	"A later message is a question about the code, which you answer, or more code to review. " +
	"End with a fenced json block: " +
	`{"findings":[{"file":"its name","line":1,"quote":"the line, copied exactly","severity":"high, medium or low","issue":"one sentence"}]}`

type line struct {
	number int
	text   string
	// removed says that it is a line which a diff takes away.
	removed bool
}

// linesOf returns a source's lines that are not blank. Those of a diff are numbered as in the new file.
func linesOf(source attach.Source) []line {
	var lines []line
	number, inHunk := 1, !source.Diff
	for text := range strings.Lines(source.Text) {
		step := 1
		if source.Diff && strings.HasPrefix(text, "@@") {
			_, numbers, _ := strings.Cut(text, "+")
			_, _ = fmt.Sscanf(numbers, "%d", &number)
			inHunk = true
			continue
		} else if source.Diff {
			if text[0] == '-' || text[0] == '\\' {
				step = 0
			}
			text = text[1:]
		}
		if inHunk && squeeze(text) != "" {
			lines = append(lines, line{number, strings.TrimSpace(text), step == 0})
		}
		number += step
	}
	return lines
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

// spot is where a quote is: lines first to last, as indexes into those of a source.
type spot struct{ source, first, last int }

// matches reports whether a quoted line is this line, or a long enough part of it. Spacing and a diff's mark do not count.
func matches(quoted, text string) bool {
	const significant = 6
	quoted, text = squeeze(quoted), squeeze(text)
	unmarked := strings.TrimLeft(quoted, "+-")
	isLongPart := len(unmarked) >= significant && strings.Contains(text, unmarked)
	return quoted == text || unmarked == text || isLongPart
}

// locate finds a claim's quote. Of several places it takes the one in the file named, nearest the line named.
func locate(c claim, sources []attach.Source, lines [][]line) (best spot, found bool) {
	quoted := slices.DeleteFunc(strings.Split(c.quote, "\n"), func(text string) bool { return strings.Trim(squeeze(text), "+-") == "" })
	least := 0
	for s, source := range sources {
		for first := 0; len(quoted) > 0 && first+len(quoted) <= len(lines[s]); first++ {
			if !slices.EqualFunc(quoted, lines[s][first:first+len(quoted)], func(q string, l line) bool { return matches(q, l.text) }) {
				continue
			}
			distance := max(lines[s][first].number-c.line, c.line-lines[s][first].number)
			if !strings.HasSuffix("/"+source.Name, "/"+c.file) && !strings.HasSuffix(c.file, "/"+source.Name) {
				distance += 1 << 30
			}
			if source.Name == Earlier {
				distance += 1 << 31
			}
			if !found || distance < least {
				best = spot{s, first, first + len(quoted) - 1}
				found = true
				least = distance
			}
		}
	}
	return best, found
}

// Earlier names a source that is what a thread has been sent before. It has no line numbers.
const Earlier = "(earlier in the thread)"

// Check returns the places that the providers flagged, those that most agree on first,
// and the findings whose quote is not in the sources.
func Check(
	providers []string, answers map[string]missions.Answer, sources []attach.Source,
) (places []missions.Place, unverified []missions.Finding) {
	lines := make([][]line, len(sources))
	for i, source := range sources {
		lines[i] = linesOf(source)
	}
	type located struct {
		missions.Finding
		file, quote string
		from, to    int
	}
	var all []located
	for _, provider := range providers {
		for _, c := range claimsIn(provider, answers[provider].Content) {
			if at, found := locate(c, sources, lines); found {
				first := lines[at.source][at.first]
				all = append(all, located{c.Finding, sources[at.source].Name, first.text, first.number, lines[at.source][at.last].number})
			} else {
				unverified = append(unverified, c.Finding)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b located) int { return cmp.Or(cmp.Compare(a.file, b.file), a.from-b.from) })
	end := 0
	for i, l := range all {
		if i == 0 || l.file != all[i-1].file || l.from > end { // quotes that overlap are one place
			places = append(places, missions.Place{File: l.file, Line: l.from, Quote: l.quote})
			end = l.to
		}
		place := &places[len(places)-1]
		place.Findings, end = append(place.Findings, l.Finding), max(end, l.to)
		if !slices.Contains(place.Providers, l.Provider) {
			place.Providers = append(place.Providers, l.Provider)
		}
		if l.file == Earlier {
			place.Line = 0
		}
	}
	slices.SortStableFunc(places, func(a, b missions.Place) int { return len(b.Providers) - len(a.Providers) })
	return places, unverified
}
