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
	if k == ordinary || start > 0 && text[start-1] == '/' {
		return span{}, false
	}
	isElement := start > 0 && text[start-1] == '<' && strings.HasPrefix(text[end:], ">")
	switch before, _ := lastWord(name); {
	case isElement:
		stop := skip(text, end+1, func(c byte) bool { return c > ' ' && c != '<' })
		return span{start: end + 1, end: stop}, strings.HasPrefix(text[stop:], "</"+name) && k.fits(name, text[end+1:stop], quoted)
	case k != password && before == "": // such as auth, in a sentence
		return span{}, false
	}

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
	if gap := strings.TrimSpace(text[after:from]); isQuote(text[from]) {
		stop := closing(text, from+1, text[from:from+1])
		value := text[from+1 : stop]
		declared := strings.HasSuffix(gap, " =") && among(strings.ToLower(between), "string str") || (gap == "" || gap == "BY") && name == strings.ToUpper(name)
		return span{start: from + 1, end: stop}, generated(value, k) || declared && k.fits(name, value, quoted)
	} else if !among(gap, "?= is --body --value") && gap != "" {
		return span{}, false
	}
	found := run(text, from, func(c byte) bool { return isArgument(c) && strings.IndexByte(`,<\`, c) < 0 })
	value := strings.TrimRight(found.in(text), ".)")
	found.end = from + len(value)
	return found, generated(value, k) && !strings.ContainsAny(value, ".([") // Those are in a type, a file or a call.
}
