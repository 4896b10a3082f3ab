package mask

import "strings"

// These find the value that is assigned to a telling name.

// assigned finds the value in NAME=value, name: value, "name": "value", --name value and "--name", "value".
func assigned(text string, start, end int) (span, bool) {
	return valueAfter(text[start:end], text, start, end)
}

// valueAfter finds the value that is assigned to the word text[start:end], if it is a secret as the value of name.
func valueAfter(name, text string, start, end int) (span, bool) {
	at := skip(text, end, func(c byte) bool { return c == '\\' || c == '"' || c == '\'' || c == ']' })
	isFlag, isQuotedName := strings.HasPrefix(name, "--"), at > end
	at = skip(text, at, isBlank)
	operator := operatorAt(text, at)
	isListed := isFlag && isQuotedName && strings.HasPrefix(text[at:], ",")
	if operator == "" && !isListed && (!isFlag || isQuotedName || at == end) {
		return span{}, false
	}
	k := kindOf(name)
	// In a connection string, a semicolon ends each value, and Pwd is the password.
	inConnection := operator == "=" && at == end && strings.HasSuffix(strings.TrimSuffix(text[:start], " "), ";") && isUpper(name[0])
	if inConnection && strings.EqualFold(name, "pwd") {
		k = password
	}
	if k == ordinary {
		return span{}, false
	}
	if isListed {
		from := skip(text, at+1, func(c byte) bool { return c <= ' ' })
		value, isQuoted := quotedAt(text, from)
		isFlagToo := strings.HasPrefix(value.in(text), "-") && wordy(value.in(text))
		return value, isQuoted && !isFlagToo && k.fits(name, value.in(text), quoted)
	}
	from := skip(text, at+len(operator), isBlank)
	if operator == "=" && at == end && from > at+1 { // This is an empty NAME= and then something else.
		return span{}, false
	}
	if value, isQuoted := quotedAt(text, from); isQuoted {
		return value, k.fits(name, value.in(text), quoted)
	}
	if value, found := onNextLine(text, from); found {
		return value, generated(value.in(text), k) && !isCode(value.in(text), bare)
	}
	if value, found := inWrapper(text, from); found && generated(value.in(text), token) {
		return value, true
	}

	f := bare
	if operator == "" || operator == "=" && at == end && (isFlag || inConnection || name == strings.ToUpper(name)) {
		f = shell
	}
	if value, found := restOfLine(text, start, from); found && !isQuotedName && !inConnection {
		whole, mayBeSetting := value.in(text), operator == ":" || from == end+1
		isPlainPassword := mayBeSetting && k == password && plainPassword(name, whole)
		if isPlainPassword || !readsAsCode(whole) && k.fits(name, whole, f) {
			return value, true
		}
	}
	ends := "\"'`,;\\<"
	if start > 0 && (text[start-1] == '?' || text[start-1] == '&') {
		ends += "&#)"
	} else if f == shell {
		ends = "\"'`;\\"
	}
	value := run(text, from, func(c byte) bool { return c > ' ' && strings.IndexByte(ends, c) < 0 })
	return value, k.fits(name, value.in(text), f)
}

// operatorAt returns the assignment at text[at], or "". A generated value may begin with = or >, so those
// belong to the operator only where a space or a quote follows, or a word that could be a variable.
func operatorAt(text string, at int) string {
	window := text[at:min(at+48, len(text))]
	operator := window[:skip(window, 0, func(c byte) bool { return c == ':' || c == '=' || c == '>' })]
	operand := window[len(operator):skip(window, len(operator), func(c byte) bool { return c > ' ' && !isQuote(c) })]
	switch {
	case operator == "=", operator == ":", operator == ":=", operator == "=>" && readsAsCode(operand):
		return operator
	case strings.HasPrefix(operator, "=") && !readsAsCode(operand):
		return "="
	}
	return ""
}

// quotedAt returns what is inside the quotes that open at text[from]. It is empty if they do not close on that line.
func quotedAt(text string, from int) (value span, isQuoted bool) {
	for _, quote := range [...]string{`"""`, `'''`, `"`, `'`, "`", `\"`} {
		if strings.HasPrefix(text[from:], quote) {
			return span{start: from + len(quote), end: closing(text, from+len(quote), quote)}, true
		}
	}
	return span{}, false
}

// closing returns where the quoted text that begins at from ends, or from if it does not end on its line.
// A backslash escapes a quote only if another quote follows, since shells and YAML have no such escape.
func closing(text string, from int, quote string) int {
	const maxQuoted = 8192
	escaped := from
	for at := from; at < len(text) && at < from+maxQuoted && text[at] != '\n'; at++ {
		if text[at] == quote[0] && strings.HasPrefix(text[at:], quote) {
			return at
		}
		if text[at] == '\\' && at+1 < len(text) && text[at+1] != '\n' {
			if at++; text[at] == quote[0] && len(quote) == 1 {
				escaped = at
			}
		}
	}
	return escaped
}

// onNextLine finds a value that a formatter has moved below its name, where it stands alone.
func onNextLine(text string, from int) (span, bool) {
	lineEnd := skip(text, from, func(c byte) bool { return c == '(' || c == '\\' || c == '\r' || isBlank(c) })
	if !strings.HasPrefix(text[lineEnd:], "\n") {
		return span{}, false
	}
	// A diff's mark or a line number may come before the indent.
	margin := skip(text, lineEnd+1, func(c byte) bool { return isBlank(c) || isDigit(c) || strings.IndexByte("+-→", c) >= 0 })
	if value, isQuoted := quotedAt(text, margin); isQuoted {
		return value, !strings.HasPrefix(text[min(value.end+1, len(text)):], ":")
	}
	indent := skip(text, lineEnd+1, isBlank)
	value := run(text, indent, isVisible)
	return value, indent > lineEnd+1 && endsLine(text, value) && !isKey(value.in(text))
}

func isKey(word string) bool {
	key, found := strings.CutSuffix(word, ":")
	return found && all(key, func(c byte) bool { return isAlnum(c) || isSeparator(c) })
}

// inWrapper finds the literal in b"value", []byte("value") or SecretStr("value").
func inWrapper(text string, from int) (span, bool) {
	const maxWrapper = 32
	window := text[:min(from+maxWrapper, len(text))]
	at := skip(window, from, func(c byte) bool { return isLetter(c) || strings.IndexByte("[].:_@", c) >= 0 })
	if strings.HasPrefix(text[at:], "(") {
		at++
	} else if !among(text[from:at], "b r u br rb @") {
		return span{}, false
	}
	return quotedAt(text, at)
}

// restOfLine returns the value of a setting that has a line to itself. No quote or comma ends such a value.
func restOfLine(text string, name, from int) (span, bool) {
	const maxMargin = 200
	before := text[max(0, name-maxMargin):name]
	if strings.ContainsAny(before[strings.LastIndexByte(before, '\n')+1:], "\"'`\\(){},;=?&") {
		return span{}, false
	}
	value := run(text, from, isVisible)
	return value, value.end > from && endsLine(text, value)
}

// endsLine reports whether only a comment follows a value on its line.
func endsLine(text string, value span) bool {
	at := skip(text, value.end, isBlank)
	return value.more != nil || at == len(text) || text[at] == '\n' || text[at] == '\r' || text[at] == '#'
}

// plainPassword reports whether a setting gives a password that is words in
// small letters. Anywhere but alone on a line, such a value is more likely a variable.
func plainPassword(name, value string) bool {
	isWords := all(value, func(c byte) bool { return isLower(c) || c == '-' })
	if name == strings.ToUpper(name) { // A variable of the environment is not given another's name.
		isWords = some(value, isLower) && all(value, isWord)
	}
	isNamedPassword := strings.Contains(strings.ToLower(name), "pass") || strings.Contains(strings.ToLower(name), "pw")
	return len(value) >= 6 && isWords && isNamedPassword && !placeholder(value) && !strings.EqualFold(value, name)
}
