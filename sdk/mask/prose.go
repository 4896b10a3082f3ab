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
	k, isTwoWords := kindInProse(text, start, end)
	if k == ordinary || followsOneOf(text, start, "/") {
		return span{}, false
	}
	joiner, from := joinerAt(text, end)
	if joiner == "" {
		return span{}, false
	}
	found := run(text, from, func(c byte) bool { return isVisible(c) && strings.IndexByte("`'\"\\", c) < 0 })
	value, inCode := found.in(text), followsOneOf(text, from, "`")
	if !inCode {
		value = strings.TrimRight(value, ".,;:*|)")
	}
	found.end = from + len(value)
	// A plain assignment has been judged already, and after a bare "to" anything may follow.
	isProse := isTwoWords || joiner == "is" || strings.ContainsAny(text[end:from], "*`|")
	isAssigned := isProse && (joiner != "to" || inCode)
	isGenerated := generated(value, k) && (inCode || !strings.ContainsAny(value, ".([<"))
	isSecret := isGenerated || k == password && isMadeUp(value)
	return found, isAssigned && isSecret && !isCode(value, bare)
}

// kindInProse is [kindOf] for a name that may be two words, such as "API key".
func kindInProse(text string, start, end int) (k kind, isTwoWords bool) {
	const longestQualifier = 16
	if strings.EqualFold(text[start:end], "key") && followsOneOf(text, start, " ") {
		if _, qualifier := lastWord(text[max(0, start-longestQualifier):start]); among(qualifier, secretKeys) {
			return token, true
		}
	}
	return kindOf(text[start:end]), false
}

// joinerAt returns the mark or the word that leads from the end of a name to a value, or "", and where that value begins.
func joinerAt(text string, end int) (joiner string, from int) {
	isMark := func(c byte) bool { return c == '*' || c == '`' || isBlank(c) }
	at := skip(text, end, isMark)
	joiner = text[at:min(max(skip(text, at, isLower), at+1), len(text))]
	from = skip(text, at+len(joiner), func(c byte) bool { return isMark(c) || c == ':' })
	if !among(joiner, ": | = is to") || from == at+len(joiner) {
		return "", from
	}
	return joiner, from
}

// isMadeUp reports whether a word could be a password that a person thought of. Its digits and capitals tell it from prose.
func isMadeUp(word string) bool {
	return len(word) >= 8 && all(word, isAlnum) && some(word, isDigit) && some(word, isUpper) && some(word, isLower) && !placeholder(word)
}
