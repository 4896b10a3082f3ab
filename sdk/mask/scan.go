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
	for _, find := range [...]func(string, int, int) (span, bool){inURL, afterScheme, inCommand, inNetrc, assigned, paired} {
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
	isBase64 := func(c byte) bool { return isAlnum(c) || c == '+' || c == '/' || c == '=' }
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

// inURL finds the password in scheme://user:password@host, and the secret part
// of a webhook's address.
func inURL(text string, _, end int) (span, bool) {
	if !strings.HasPrefix(text[end:], "://") {
		return span{}, false
	}
	start := end + len("://")
	for _, webhook := range [...]string{"hooks.slack.com/services/", "discord.com/api/webhooks/"} {
		if strings.HasPrefix(text[start:], webhook) {
			start += len(webhook)
			stop := skip(text, start, func(c byte) bool { return isWord(c) || c == '/' })
			return span{start, stop}, stop-start >= 30
		}
	}
	authority := text[start:skip(text, start, func(c byte) bool { return c > ' ' && strings.IndexByte("/\"'`<>\\", c) < 0 })]
	colon, at := strings.IndexByte(authority, ':'), strings.LastIndexByte(authority, '@')
	if colon < 0 || at < colon {
		return span{}, false
	}
	return span{start + colon + 1, start + at}, !placeholder(authority[colon+1 : at])
}

// afterScheme finds the credentials after Bearer, Basic or token.
func afterScheme(text string, start, end int) (span, bool) {
	scheme := text[start:end]
	if !isScheme(scheme) || !strings.HasPrefix(text[end:], " ") {
		return span{}, false
	}
	stop := skip(text, end+1, func(c byte) bool { return isWord(c) || strings.IndexByte(".+/=~|:", c) >= 0 })
	value := strings.TrimRight(text[end+1:stop], ".:")
	before := strings.ToLower(text[max(0, start-24):start])
	if strings.Contains(before, "authorization") {
		return span{end + 1, end + 1 + len(value)}, len(value) >= 8 && !placeholder(value) && (!wordy(value) || strings.EqualFold(scheme, "basic") && !all(value[1:], isLower))
	}
	return span{end + 1, end + 1 + len(value)}, strings.EqualFold(scheme, "bearer") && len(value) >= 16 && !wordy(value) && !placeholder(value)
}

func isScheme(word string) bool {
	return strings.EqualFold(word, "bearer") || strings.EqualFold(word, "basic") || strings.EqualFold(word, "token")
}

// inCommand finds the passwords of `curl -u user:password` and `mysql -ppassword`.
func inCommand(text string, start, end int) (span, bool) {
	word := text[start:end]
	if word[0] != '-' {
		return span{}, false
	}
	command := text[max(0, start-200):start]
	command = command[strings.LastIndexAny(command, "|;&")+1:]
	isArgument := func(c byte) bool { return c > ' ' && strings.IndexByte("\"'`;|&", c) < 0 }
	var from int
	switch {
	case (word == "-u" || word == "--user") && strings.Contains(command, "curl "):
		from = skip(text, end, func(c byte) bool { return strings.IndexByte(" =\"'", c) >= 0 })
		colon := strings.IndexByte(text[from:skip(text, from, isArgument)], ':')
		if colon < 0 {
			return span{}, false
		}
		from += colon + 1
	case strings.HasPrefix(word, "-p") && strings.Contains(command[strings.LastIndexByte(command, '\n')+1:], "mysql") && strings.Contains(command, " -u"):
		from = skip(text, start+2, func(c byte) bool { return c == '"' || c == '\'' })
	default:
		return span{}, false
	}
	stop := skip(text, from, isArgument)
	return span{from, stop}, stop > from && !placeholder(text[from:stop])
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
	return span{from, stop}, k.fits(name, text[from:stop], form)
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
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }
