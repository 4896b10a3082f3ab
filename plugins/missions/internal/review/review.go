// Package review reads the findings in models' answers, checks each against the
// code that was sent, and groups them by place.
package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"plugdeck/plugins/missions"
	"plugdeck/plugins/missions/internal/attach"
)

// Instructions asks for the findings after the prose, so that the stream stays readable.
const Instructions = "You review code. Report real defects, most serious first, and say so if there are none. " +
	"A later message is a question about the code, which you answer, or more code to review. " +
	"End with a fenced json block: " +
	`{"findings":[{"file":"its name","line":1,"quote":"the line, copied exactly","severity":"high, medium or low","issue":"one sentence"}]}`

// claim is a finding as a model gave it.
type claim struct {
	missions.Finding
	file, quote string
	line        int
}

// thinkingTags enclose the reasoning that some models put in the answer itself.
var thinkingTags = [...]string{"think", "thinking", "thought", "reasoning"}

// isDraft reports whether what stands between before and after is part of the model's reasoning. The opening
// tag is missing when the server's template supplied it, and the closing one when the answer was cut short.
func isDraft(before, after string) bool {
	before, after = strings.ToLower(before), strings.ToLower(after)
	return slices.ContainsFunc(thinkingTags[:], func(tag string) bool {
		opening, closing := "<"+tag+">", "</"+tag+">"
		upToClosing, closes := cutAtTag(after, closing)
		_, reopens := cutAtTag(upToClosing, opening)
		lastOpening := strings.LastIndex("\n"+strings.TrimSpace(before), "\n"+opening)
		neverClosed := lastOpening >= 0 && !strings.Contains(strings.TrimSpace(before)[lastOpening:], closing)
		return closes && !reopens || neverClosed
	})
}

// cutAtTag returns the text before a tag. A tag in backticks is only being talked about.
func cutAtTag(text, tag string) (before string, found bool) {
	before, _, found = strings.Cut(strings.ReplaceAll(text, "`"+tag+"`", ""), tag)
	return before, found
}

// maxLists is how many mentions of findings are looked at, from the end of an answer.
const maxLists = 100

// lastList returns the items of the last list with this key in an answer, fenced or not, outside the model's reasoning.
func lastList(answer, key string) []gjson.Result {
	for end, tried := len(answer), 0; tried < maxLists; tried++ {
		if end = strings.LastIndex(answer[:end], `"`+key+`"`); end < 0 {
			break
		}
		_, value, _ := strings.Cut(answer[end:], ":")
		value = strings.TrimSpace(value)
		list := gjson.Get("["+value, "0") // Unlike Parse, Get stops where the list ends.
		after := value                    // A draft may break off, and then has no end to skip to.
		if gjson.Valid(list.Raw) {
			after = strings.TrimPrefix(value, list.Raw)
		}
		if list.IsArray() && !isDraft(answer[:end], after) {
			return list.Array()
		}
	}
	return nil
}

// claimsIn reads the findings in an answer. Free text has none.
func claimsIn(provider, answer string) []claim {
	var claims []claim
	for _, item := range lastList(answer, "findings") {
		if issue := cmp.Or(item.Get("issue").Str, item.Get("message").Str, item.Get("description").Str); issue != "" {
			finding := missions.Finding{Provider: provider, Severity: strings.ToLower(cmp.Or(item.Get("severity").Str, "unrated")), Issue: issue}
			claims = append(claims, claim{finding, item.Get("file").Str, item.Get("quote").Str, int(item.Get("line").Int())})
		}
	}
	return claims
}

// Prose returns the start of an answer, up to its block of findings.
func Prose(answer string) string {
	key := strings.LastIndex(answer, `"findings"`)
	before, opens := strings.CutSuffix(strings.TrimRight(answer[:max(key, 0)], " \t\r\n"), "{")
	if !opens {
		return answer
	}
	return strings.TrimRight(strings.TrimSuffix(strings.TrimRight(before, " \t\r\n"), "```json"), " \t\r\n")
}

// WithoutFindings returns an answer without its block of findings, and with whatever follows the block.
// A block that cannot be read whole stays, since its findings are shown nowhere else.
func WithoutFindings(answer string) string {
	prose := Prose(answer)
	_, rest, hasBlock := strings.Cut(answer[len(prose):], "{")
	block := gjson.Get("[{"+rest, "0").Raw
	list := gjson.Get(block, "findings")
	isRead := gjson.Valid(block) && list.IsArray() && len(list.Array()) == len(claimsIn("", answer))
	if !hasBlock || !isRead {
		return answer
	}
	after := strings.TrimSpace(strings.TrimPrefix("{"+rest, block))
	if strings.Contains(answer[len(prose):len(answer)-len(rest)], "```") {
		after = strings.TrimPrefix(after, "```")
	}
	return strings.TrimSpace(prose + "\n\n" + strings.TrimSpace(after))
}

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
	return quoted == text || unmarked == text || len(unmarked) >= significant && strings.Contains(text, unmarked)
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
				best, found, least = spot{s, first, first + len(quoted) - 1}, true, distance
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
			places, end = append(places, missions.Place{File: l.file, Line: l.from, Quote: l.quote}), l.to
		}
		place := &places[len(places)-1]
		if place.Findings, end = append(place.Findings, l.Finding), max(end, l.to); !slices.Contains(place.Providers, l.Provider) {
			place.Providers = append(place.Providers, l.Provider)
		}
		if l.file == Earlier {
			place.Line = 0
		}
	}
	slices.SortStableFunc(places, func(a, b missions.Place) int { return len(b.Providers) - len(a.Providers) })
	return places, unverified
}
