package mask

import "strings"

// beside finds a value that follows a telling name with no plain assignment
// between them, whatever the language:
//
//	ENV API_KEY VALUE
//	apiKey: string = "VALUE"
//	getenv("API_KEY", "VALUE")
//	WITH PASSWORD 'VALUE'
//	<password>VALUE</password>
//
// Prose and code put all sorts of things there, so the value must look generated,
// unless it is a literal that the name is declared to have.
func beside(text string, start, end int) (span, bool) {
	name := text[start:end]
	k := kindOf(name)
	if strings.EqualFold(name, "identified") && strings.EqualFold(text[end:min(end+len(" by"), len(text))], " by") {
		k = password
	}
	if k == ordinary || followsOneOf(text, start, "/") {
		return span{}, false
	}
	isElement := followsOneOf(text, start, "<") && strings.HasPrefix(text[end:], ">")
	switch before, _ := lastWord(name); {
	case isElement:
		stop := skip(text, end+1, func(c byte) bool { return c > ' ' && c != '<' })
		return span{start: end + 1, end: stop}, strings.HasPrefix(text[stop:], "</"+name) && k.fits(name, text[end+1:stop], quoted)
	case k != password && before == "": // such as auth, in a sentence
		return span{}, false
	}
	return afterGap(text, start, end, k)
}

// afterGap finds the value that comes after the name text[start:end], some punctuation and at most one word.
func afterGap(text string, start, end int, k kind) (span, bool) {
	name := text[start:end]
	isJoiner := func(c byte) bool { return isBlank(c) || strings.IndexByte(":=?|&,)]", c) >= 0 }
	after := end
	if start > 0 && isQuote(text[start-1]) {
		after = skip(text, end, isQuote)
	}
	from := skip(text, after, isJoiner)
	// One word may come between: a type, a flag, IS or BY.
	between := text[from:skip(text, from, func(c byte) bool { return isLetter(c) || c == '-' })]
	if next := skip(text, from+len(between), isJoiner); next > from+len(between) {
		from = next
	} else {
		between = ""
	}
	if from == after || from == len(text) {
		return span{}, false
	}
	gap := strings.TrimSpace(text[after:from])
	if isQuote(text[from]) {
		value := span{start: from + 1, end: closing(text, from+1, text[from:from+1])}
		return value, generated(value.in(text), k) || declaresLiteral(name, between, gap) && k.fits(name, value.in(text), quoted)
	}
	if gap != "" && !among(gap, "?= is --body --value") {
		return span{}, false
	}
	found := run(text, from, func(c byte) bool { return isArgument(c) && strings.IndexByte(`,<\`, c) < 0 })
	value := strings.TrimRight(found.in(text), ".)")
	found.end = from + len(value)
	return found, generated(value, k) && !strings.ContainsAny(value, ".([") // Those are in a type, a file or a call.
}

// declaresLiteral reports whether the gap after a name, with the word in it, is that of a typed declaration or of SQL.
func declaresLiteral(name, word, gap string) bool {
	isTyped := strings.HasSuffix(gap, " =") && among(strings.ToLower(word), "string str")
	isSQL := (gap == "" || gap == "BY") && name == strings.ToUpper(name)
	return isTyped || isSQL
}
