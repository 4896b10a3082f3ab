package review

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"plugdeck/plugins/missions"
)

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
