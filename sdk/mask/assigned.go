package mask

import (
	"slices"
	"strings"
)

// These find the value that is assigned to a telling name.

// assigned finds the value in NAME=value, name: value, "name": "value", --name value and "--name", "value".
func assigned(text string, start, end int) (span, bool) {
	return valueAfter(text[start:end], text, start, end)
}

// assignment is a name and what joins it to its value.
type assignment struct {
	name string
	kind kind
	// start and end bound the word that is assigned to, and from is where the value begins.
	start, end, from int
	// operator is empty for --name value.
	operator             string
	isFlag, isQuotedName bool
	// isTight says that = follows the name at once, as in a shell.
	isTight bool
	// inConnection says that it is part of a connection string, where a semicolon ends each value.
	inConnection bool
}

// valueAfter finds the value that is assigned to the word text[start:end], if it is a secret as the value of name.
func valueAfter(name, text string, start, end int) (span, bool) {
	at := skip(text, end, func(c byte) bool { return c == '\\' || c == '"' || c == '\'' || c == ']' })
	isFlag, isQuotedName := strings.HasPrefix(name, "--"), at > end
	at = skip(text, at, isBlank)
	operator := operatorAt(text, at)
	isListed := isFlag && isQuotedName && strings.HasPrefix(text[at:], ",")
	isFlagWithArgument := isFlag && !isQuotedName && at > end
	if operator == "" && !isListed && !isFlagWithArgument {
		return span{}, false
	}
	a := assignment{
		name: name, kind: kindOf(name), start: start, end: end, from: skip(text, at+len(operator), isBlank),
		operator: operator, isFlag: isFlag, isQuotedName: isQuotedName, isTight: operator == "=" && at == end,
	}
	a.inConnection = a.isTight && strings.HasSuffix(strings.TrimSuffix(text[:start], " "), ";") && isUpper(name[0])
	if a.inConnection && strings.EqualFold(name, "pwd") {
		a.kind = password
	}
	switch {
	case a.kind == ordinary:
		return span{}, false
	case isListed:
		return a.listedValue(text, at+1)
	case a.isTight && a.from > at+1: // This is an empty NAME= and then something else.
		return span{}, false
	}
	return a.value(text)
}

// listedValue finds the value in "--name", "value". The comma ends at from.
func (a assignment) listedValue(text string, from int) (span, bool) {
	value, isQuoted := quotedAt(text, skip(text, from, func(c byte) bool { return c <= ' ' }))
	isFlagToo := strings.HasPrefix(value.in(text), "-") && readsAsWords(value.in(text))
	return value, isQuoted && !isFlagToo && a.kind.fits(a.name, value.in(text), quoted)
}

func (a assignment) value(text string) (span, bool) {
	if value, isQuoted := quotedAt(text, a.from); isQuoted {
		return value, a.kind.fits(a.name, value.in(text), quoted)
	}
	if value, found := onNextLine(text, a.from); found {
		return value, generated(value.in(text), a.kind) && !isCode(value.in(text), bare)
	}
	if value, found := inWrapper(text, a.from); found && generated(value.in(text), token) {
		return value, true
	}
	return a.unquotedValue(text)
}

func (a assignment) unquotedValue(text string) (span, bool) {
	f := bare
	hasShellName := a.isFlag || a.inConnection || a.name == strings.ToUpper(a.name)
	if a.operator == "" || a.isTight && hasShellName {
		f = shell
	}
	if value, found := a.passphrase(text); found {
		return value, true
	}
	if value, found := restOfLine(text, a.start, a.from); found && !a.isQuotedName && !a.inConnection {
		whole, mayBeSetting := value.in(text), a.operator == ":" || a.from == a.end+1
		isPlainPassword := mayBeSetting && a.kind == password && plainPassword(a.name, whole)
		if isPlainPassword || !readsAsCode(whole) && a.kind.fits(a.name, whole, f) {
			return value, true
		}
	}
	ends := "\"'`,;\\<"
	if followsOneOf(text, a.start, "?&") {
		ends += "&#)"
	} else if f == shell {
		ends = "\"'`;\\"
	}
	value := run(text, a.from, func(c byte) bool { return c > ' ' && strings.IndexByte(ends, c) < 0 })
	return value, a.kind.fits(a.name, value.in(text), f)
}

// passphrase finds the words of DB_PASSWORD=correct horse battery staple, as a .env file or YAML may have them.
// A sentence about a password has a short word or names its subject, and a command after a variable has a flag or a path.
func (a assignment) passphrase(text string) (span, bool) {
	const fewestWords = 4
	isSetting := a.isTight || a.operator == ":" && a.name == strings.ToUpper(a.name)
	if a.kind != password || !isSetting || a.isFlag {
		return span{}, false
	}
	value := run(text, a.from, func(c byte) bool { return isAlnum(c) || c == ' ' })
	words := strings.Fields(strings.ToLower(value.in(text)))
	describes := func(word string) bool {
		return len(word) < 3 || among(word, "the for your with and used from") || kindOf(word) != ordinary
	}
	value.end = value.start + len(strings.TrimRight(value.in(text), " "))
	return value, len(words) >= fewestWords && value.more == nil && endsLine(text, value) && !slices.ContainsFunc(words, describes)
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
			at++
			if text[at] == quote[0] && len(quote) == 1 {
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
	return value.more != nil || at == len(text) || strings.IndexByte("\n\r#", text[at]) >= 0
}

// plainPassword reports whether a setting gives a password that is words in
// small letters. Anywhere but alone on a line, such a value is more likely a variable.
func plainPassword(name, value string) bool {
	isWords := all(value, func(c byte) bool { return isLower(c) || c == '-' })
	if name == strings.ToUpper(name) { // A variable of the environment is not given another's name.
		isWords = some(value, isLower) && all(value, isWord)
	}
	isNamedPassword := strings.Contains(strings.ToLower(name), "pass") || strings.Contains(strings.ToLower(name), "pw")
	isCandidate := len(value) >= 6 && isWords && isNamedPassword
	return isCandidate && !placeholder(value) && !strings.EqualFold(value, name)
}
