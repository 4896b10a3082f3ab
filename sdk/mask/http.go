package mask

import "strings"

// These find secrets in addresses and headers.

// inURL finds the password in scheme://user:password@host, a token in the place
// of the user, and the secret part of a webhook's address.
func inURL(text string, scheme, end int) (span, bool) {
	if !strings.HasPrefix(text[end:], "://") {
		return span{}, false
	}
	start := end + len("://")
	for _, webhook := range [...]string{"hooks.slack.com/services/", "discord.com/api/webhooks/", "api.telegram.org/bot"} {
		if strings.HasPrefix(text[start:], webhook) {
			start += len(webhook)
			stop := skip(text, start, func(c byte) bool { return isWord(c) || c == '/' || c == ':' })
			return span{start, stop}, stop-start >= 30
		}
	}
	authority := text[start:skip(text, start, func(c byte) bool { return c > ' ' && strings.IndexByte("/\"'`<>\\", c) < 0 })]
	colon, at := strings.IndexByte(authority, ':'), strings.LastIndexByte(authority, '@')
	switch {
	case at < 0:
		return span{}, false
	case colon < 0 || at < colon:
		return span{start, start + at}, strings.HasPrefix(text[scheme:], "http") && generated(authority[:at], token)
	}
	return span{start + colon + 1, start + at}, !placeholder(authority[colon+1 : at])
}

// inQuery finds ?key=SECRET. Outside an address, that name tells nothing.
func inQuery(text string, start, end int) (span, bool) {
	if text[start:end] != "key" || start == 0 || text[start-1] != '?' && text[start-1] != '&' || !strings.HasPrefix(text[end:], "=") {
		return span{}, false
	}
	stop := skip(text, end+1, isWord)
	return span{end + 1, stop}, generated(text[end+1:stop], token)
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

// inCookie finds the content of a Cookie header, if any value in it could be a session's.
func inCookie(text string, start, end int) (span, bool) {
	word := text[start:end]
	if !strings.EqualFold(word, "cookie") && !strings.EqualFold(word, "set-cookie") && word != "--cookie" {
		return span{}, false
	}
	from := skip(text, end, func(c byte) bool { return strings.IndexByte(` :="'\`, c) >= 0 })
	if !strings.HasPrefix(text[skip(text, from, func(c byte) bool { return isWord(c) || c == '.' }):], "=") {
		return span{}, false
	}
	stop := skip(text[:min(from+8192, len(text))], from, func(c byte) bool { return c >= ' ' && strings.IndexByte("\"'`\\", c) < 0 })
	for pair := range strings.SplitSeq(text[from:stop], ";") {
		name, value, _ := strings.Cut(strings.TrimSpace(pair), "=")
		if strings.Contains(name, " ") {
			break
		}
		if value, _, _ = strings.Cut(value, " "); generated(value, token) {
			return span{from, stop}, true
		}
	}
	return span{}, false
}
