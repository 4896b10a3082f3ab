package mask

import (
	"iter"
	"strings"
)

// span is a secret's place in a text. It never crosses a line end.
type span struct{ start, end int }

// secrets yields the secrets of text in order. It looks at each word once and
// at what follows only for the few that could introduce a secret, since every
// result and log line passes through it.
func secrets(text string) iter.Seq[span] {
	return func(yield func(span) bool) {
		for at := 0; at < len(text); {
			if !isWord(text[at]) {
				at += escapeLength(text, at)
				continue
			}
			end := skip(text, at, isWord)
			for _, secret := range near(text, at, end) {
				if secret.end > secret.start && text[secret.start:secret.end] != Marker && !yield(secret) {
					return
				}
				end = max(end, secret.end)
			}
			at = end
		}
	}
}

// escapeLength steps over \n and terminal colour codes, whose last letter
// would otherwise join the word that follows.
func escapeLength(text string, at int) int {
	rest := text[at:]
	switch {
	case len(rest) > 1 && rest[0] == '\\' && strings.IndexByte("nrt", rest[1]) >= 0 && !strings.HasPrefix(rest[1:], "token"):
		return 2
	case strings.HasPrefix(rest, "\x1b["):
		if end := skip(rest, 2, func(c byte) bool { return isDigit(c) || c == ';' }); end < len(rest) && rest[end] == 'm' {
			return end + 1
		}
	}
	return 1
}

// near returns the secrets that the word text[start:end] is or introduces.
func near(text string, start, end int) []span {
	word := text[start:end]
	if strings.HasSuffix(word, "---BEGIN") {
		return privateKey(text, end)
	}
	if secret, ok := shaped(text, start, end); ok {
		return []span{secret}
	}
	for _, find := range [...]func(string, int, int) (span, bool){inURL, inQuery, afterScheme, inCookie, inCommand, piped, inNetrc, assigned, paired, beside} {
		if secret, ok := find(text, start, end); ok {
			return []span{secret}
		}
	}
	return inBlock(text, start, end)
}

// privateKey returns the lines of a PEM block, which may be cut short, quoted
// with \n for its line ends, or prefixed by a diff or by line numbers.
func privateKey(text string, at int) []span {
	label, _, _ := strings.Cut(text[at:min(at+60, len(text))], "-----")
	if !strings.Contains(label, "PRIVATE KEY") || strings.Contains(label, "\n") {
		return nil
	}
	var lines []span
	// Up to 100 bytes between long runs covers headers such as Proc-Type.
	for at, last := at+len(label), at+len(label); at < len(text) && at-last < 100 && !strings.HasPrefix(text[at:], "-----END"); {
		if !isBase64(text[at]) || text[at] == '+' && text[at-1] == '\n' {
			at += escapeLength(text, at)
			continue
		}
		end := skip(text, at, isBase64)
		closes := len(lines) > 0 && strings.Contains(text[end:min(end+24, len(text))], "-----END") && strings.IndexByte("\r\n\\- \"", text[end]) >= 0
		if end-at >= 32 || closes && end-at >= 4 && (end-at)%4 == 0 && at-last < 24 && !all(text[at:end], isDigit) {
			lines, last = append(lines, span{at, end}), end
		}
		at = end
	}
	return lines
}

// assigned finds the value in NAME=value, name: value, "name": "value", --name value and "--name", "value".
func assigned(text string, start, end int) (span, bool) {
	return valueAfter(text[start:end], text, start, end)
}

// valueAfter finds the value that is assigned to the word text[start:end], if it is a secret as the value of name.
func valueAfter(name, text string, start, end int) (span, bool) {
	at := skip(text, end, func(c byte) bool { return c == '\\' || c == '"' || c == '\'' || c == ']' })
	tight := at == end
	at = skip(text, at, isBlank)
	operator := text[at:skip(text, at, func(c byte) bool { return c == ':' || c == '=' || c == '>' })]
	isFlag := strings.HasPrefix(name, "--") && tight
	assigns := operator == "=" || operator == ":" || operator == ":=" || operator == "=>" || operator == "" && isFlag && at > end
	listed := strings.HasPrefix(name, "--") && !tight && strings.HasPrefix(text[at:], ",")
	if !assigns && !listed {
		return span{}, false
	}
	k := kindOf(name)
	if k == ordinary {
		return span{}, false
	}
	from := skip(text, at+len(operator), isBlank)
	if listed {
		from = skip(text, at+1, func(c byte) bool { return c <= ' ' })
		if value := strings.TrimLeft(text[from:], `\"'`); len(value) == len(text[from:]) || strings.HasPrefix(value, "-") {
			return span{}, false
		}
	}
	form := bare
	if tight && at == end && operator == "=" && from == at+1 && (isFlag || name == strings.ToUpper(name)) || operator == "" {
		form = shell
	} else if operator == "=" && at == end && from > at+1 {
		return span{}, false // NAME= and then something else
	}

	for _, quote := range [...]string{`"`, `'`, "`", `\"`} {
		if strings.HasPrefix(text[from:], quote) {
			from += len(quote)
			stop := closing(text, from, quote)
			return span{from, stop}, stop > from && k.fits(name, text[from:stop], quoted)
		}
	}
	ends := "\"'`,;\\<"
	if start > 0 && (text[start-1] == '?' || text[start-1] == '&') {
		ends += "&#)"
	} else if form == shell {
		ends = "\"'`;\\"
	}
	stop := skip(text, from, func(c byte) bool { return c > ' ' && strings.IndexByte(ends, c) < 0 })
	isSetting := operator == ":" || from == end+1
	return span{from, stop}, k.fits(name, text[from:stop], form) || isSetting && plainPassword(name, text, span{from, stop})
}

// plainPassword reports whether a setting's whole line gives a password that is
// a word in small letters. Elsewhere such a value is more likely a variable.
func plainPassword(name, text string, at span) bool {
	value := text[at.start:at.end]
	_, last := lastWord(name)
	endsLine := at.end == len(text) || text[at.end] == '\n' || text[at.end] == '\r'
	return endsLine && len(value) >= 6 && all(value, isLower) && strings.HasPrefix(last, "passw") && !placeholder(value)
}

// closing returns where the quoted text that begins at from ends, or from if
// it does not end on its line.
func closing(text string, from int, quote string) int {
	for at := from; at < len(text) && at < from+8192 && text[at] != '\n'; at++ {
		if strings.HasPrefix(text[at:], quote) {
			return at
		}
		if text[at] == '\\' && at+1 < len(text) && text[at+1] != '\n' {
			at++
		}
	}
	return from
}

func skip(text string, at int, while func(byte) bool) int {
	for at < len(text) && while(text[at]) {
		at++
	}
	return at
}

func all(text string, are func(byte) bool) bool { return skip(text, 0, are) == len(text) }

func some(text string, is func(byte) bool) bool {
	return !all(text, func(c byte) bool { return !is(c) })
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool { return isLower(c) || isUpper(c) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isWord(c byte) bool   { return isAlnum(c) || c == '_' || c == '-' }
func isBase64(c byte) bool { return isAlnum(c) || c == '+' || c == '/' || c == '=' }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }
