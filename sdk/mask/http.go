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
			return span{start: start, end: stop}, stop-start >= 30
		}
	}
	address := run(text, start, func(c byte) bool { return c > ' ' && strings.IndexByte("\"'`\\", c) < 0 })
	if address.more != nil && !strings.Contains(address.in(text), "/") { // A cloud database takes a long token as the password.
		address.end = skip(text, address.end, func(c byte) bool { return address.more(c) && c != '/' })
	}
	rest := address.in(text)
	if at := strings.IndexByte(rest, '@'); at >= 0 { // Another address may follow in a list.
		hosts, _, _ := strings.Cut(rest[at:], "://")
		rest = rest[:at+len(hosts)]
	}
	authority, _, _ := strings.Cut(rest, "/")
	user, _, hasColon := strings.Cut(authority, ":")
	if !hasColon || strings.ContainsAny(user, "[?") {
		at := max(strings.LastIndexByte(authority, '@'), 0)
		return span{start: start, end: start + at}, strings.HasPrefix(text[scheme:], "http") && generated(authority[:at], token)
	}
	if name, _, found := strings.Cut(user, "@"); found && !strings.Contains(rest[len(user):], "@") { // The colon is the port's.
		return span{start: start, end: start + len(name)}, strings.HasPrefix(text[scheme:], "http") && generated(name, token)
	}
	from := start + len(user) + 1
	secret := passwordBeforeHost(rest[len(user)+1:])
	return span{start: from, end: from + len(secret)}, !placeholder(secret)
}

var (
	startsWithPort = matcher(`^(\d{1,5}|\$\{?\w+\}?|\{\w*\}|%[ds]|port)[/?#,]`)
	isPathAndQuery = matcher(`^\d+(/[\w.-]*)*(\?\w\w+=.*)?$`)
	isHostAndPath  = matcher(`^[\w.-]{2,}(:\d+)?[/?,]`)
)

// passwordBeforeHost returns the password in what follows an address's first colon, or "". People
// paste passwords in unescaped, so one can hold a / or an @, and a path or a query can hold an @ too.
func passwordBeforeHost(rest string) string {
	at := strings.LastIndexByte(rest, '@')
	if at < 0 {
		return ""
	}
	if first := strings.IndexByte(rest, '@'); at-first > 8 && isHostAndPath(rest[first+1:at]) && readsAsCode(rest[first+1:at]) {
		at = first
	}
	secret := rest[:at]
	if startsWithPort(secret) && (readsAsCode(secret) || isPathAndQuery(secret) && !all(secret, isBase64)) {
		return ""
	}
	return secret
}

// inDSN finds the password in user:password@tcp(host), as Go's MySQL driver takes it.
func inDSN(text string, _, end int) (span, bool) {
	if !strings.HasPrefix(text[end:], ":") {
		return span{}, false
	}
	rest := run(text, end+1, func(c byte) bool { return c > ' ' && !isQuote(c) }).in(text)
	for _, network := range [...]string{"@tcp(", "@unix(", "@cloudsql("} {
		if secret, _, found := strings.Cut(rest, network); found {
			isAddress := strings.HasPrefix(secret, "//") && (strings.Contains(secret, ":") || readsAsWords(secret))
			return span{start: end + 1, end: end + 1 + len(secret)}, !placeholder(secret) && !isAddress
		}
	}
	return span{}, false
}

// inQuery finds ?key=SECRET and a signed address's signature. Outside an address, those names tell nothing.
func inQuery(text string, start, end int) (span, bool) {
	isParameter := followsOneOf(text, start, "?&") && strings.HasPrefix(text[end:], "=")
	if !isParameter || !among(strings.ToLower(text[start:end]), "key sig signature x-amz-signature x-goog-signature") {
		return span{}, false
	}
	value := run(text, end+1, func(c byte) bool { return isWord(c) || isBase64(c) || c == '%' })
	return value, generated(value.in(text), token)
}

// afterScheme finds the credentials after Bearer, Basic or token.
func afterScheme(text string, start, end int) (span, bool) {
	scheme := text[start:end]
	if !isScheme(scheme) || !strings.HasPrefix(text[end:], " ") {
		return span{}, false
	}
	stop := skip(text, end+1, func(c byte) bool { return isWord(c) || strings.IndexByte(".+/=~|:%", c) >= 0 })
	value := strings.TrimRight(text[end+1:stop], ".:")
	before := strings.ToLower(text[max(0, start-24):start])
	secret := span{start: end + 1, end: end + 1 + len(value)}
	isRandom := !readsAsWords(value) || isUnbroken(value, 16)
	if strings.Contains(before, "authorization") {
		isEncoded := strings.EqualFold(scheme, "basic") && len(value) > 1 && !all(value[1:], isLower)
		looksSecret := isRandom || isEncoded || endsWithNumber(value)
		return secret, len(value) >= 8 && looksSecret && !placeholder(value)
	}
	return secret, strings.EqualFold(scheme, "bearer") && len(value) >= 16 && isRandom && !placeholder(value)
}

func isScheme(word string) bool {
	return strings.EqualFold(word, "bearer") || strings.EqualFold(word, "basic") || strings.EqualFold(word, "token")
}

// maxCookies is how much of a Cookie header is searched for a session.
const maxCookies = 1024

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
	belongs := func(c byte) bool { return c >= ' ' && strings.IndexByte("\"'`\\", c) < 0 }
	stop := skip(text[:min(from+maxCookies, len(text))], from, belongs)
	for pair := range strings.SplitSeq(text[from:stop], ";") {
		name, value, _ := strings.Cut(strings.TrimSpace(pair), "=")
		if strings.Contains(name, " ") {
			break
		}
		if value, _, _ = strings.Cut(value, " "); generated(value, token) {
			return span{start: from, end: stop, more: belongs}, true
		}
	}
	return span{}, false
}
