package mask

import "strings"

// inProse finds a value that a sentence or Markdown gives to a telling name:
//
//	**API key:** `VALUE`
//	| password | VALUE |
//	Set `API_KEY` to `VALUE`
//	the password is VALUE
//
// Code spans also hold names and examples, so the value must look generated.
func inProse(text string, start, end int) (span, bool) {
	name := text[start:end]
	k := kindOf(name)
	if k == ordinary && strings.EqualFold(name, "key") && followsOneOf(text, start, " ") {
		const longestQualifier = 16
		if _, qualifier := lastWord(text[max(0, start-longestQualifier):start]); among(qualifier, secretKeys) {
			k = token
		}
	}
	if k == ordinary || followsOneOf(text, start, "/") {
		return span{}, false
	}
	isMark := func(c byte) bool { return c == '*' || c == '`' || isBlank(c) }
	joint := skip(text, end, isMark)
	joiner := text[joint:skip(text, joint, isLower)]
	if joiner == "" && joint < len(text) {
		joiner = text[joint : joint+1]
	}
	from := skip(text, joint+len(joiner), func(c byte) bool { return isMark(c) || c == ':' })
	if !among(joiner, ": | = is to") || from == joint+len(joiner) {
		return span{}, false
	}
	found := run(text, from, func(c byte) bool { return isVisible(c) && strings.IndexByte("`'\"\\", c) < 0 })
	value, inCode := found.in(text), followsOneOf(text, from, "`")
	if !inCode {
		value = strings.TrimRight(value, ".,;:*|)")
	}
	found.end = from + len(value)
	// A password that a person made up is told from a word by its digits.
	isMadeUp := k == password && len(value) >= 8 && all(value, isAlnum) && some(value, isDigit) && some(value, isUpper) && some(value, isLower)
	isSentence := !isLetter(joiner[0]) || inCode || joiner == "is"
	hasMarks := strings.ContainsAny(text[end:from], "*`|") || isLetter(joiner[0]) || k != kindOf(name)
	isSecret := generated(value, k) && (inCode || !strings.ContainsAny(value, ".([<")) || isMadeUp && !placeholder(value)
	return found, isSentence && hasMarks && isSecret && !isCode(value, bare)
}
