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
	if strings.EqualFold(name, "identified") {
		k = password
	}
	if k == ordinary || start > 0 && text[start-1] == '/' {
		return span{}, false
	}
	isElement := start > 0 && text[start-1] == '<' && strings.HasPrefix(text[end:], ">")
	switch before, _ := lastWord(name); {
	case isElement:
		stop := skip(text, end+1, func(c byte) bool { return c > ' ' && c != '<' })
		return span{end + 1, stop}, strings.HasPrefix(text[stop:], "</"+name) && k.fits(name, text[end+1:stop], quoted)
	case k == token && before == "": // such as auth, in a sentence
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
		return span{from + 1, stop}, generated(value, k) || declared && k.fits(name, value, quoted)
	} else if !among(gap, "?= is --body --value") && gap != "" {
		return span{}, false
	}
	stop := skip(text, from, func(c byte) bool { return isArgument(c) && strings.IndexByte(`,<\`, c) < 0 })
	value := strings.TrimRight(text[from:stop], ".)")
	return span{from, from + len(value)}, generated(value, k) && !strings.ContainsAny(value, ".(") // a type, a file or a call
}

// generated reports whether value is one word that a machine could have made as a secret of that kind.
func generated(value string, k kind) bool {
	shortest := 16
	if k == password {
		shortest = 8
	}
	return len(value) >= shortest && some(value, isDigit) && some(value, isLetter) && !wordy(value) &&
		!strings.ContainsAny(value, " \t[]") && !strings.Contains(value, "://") && !placeholder(value) && !isPath(value)
}
