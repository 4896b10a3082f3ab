package mask

import "strings"

// These find secrets that stand apart from the name that tells of them, mostly on a later line.

// paired finds the value in name: NAME, value: VALUE, as Kubernetes, Terraform and XML settings write it.
func paired(text string, start, end int) (span, bool) {
	isPunctuation := func(c byte) bool { return c <= ' ' || strings.IndexByte(`"'\,+-`, c) >= 0 }
	next := skip(text[:min(end+80, len(text))], end, isPunctuation)
	if next+len("value") > len(text) || !strings.EqualFold(text[next:next+len("value")], "value") {
		return span{}, false
	}
	label := strings.ToLower(strings.TrimRight(text[max(0, start-20):start], `"'\:= `))
	if !strings.HasSuffix(label, "name") && !strings.HasSuffix(label, "key") {
		return span{}, false
	}
	return valueAfter(text[start:end], text, next, next+len("value"))
}

// inNetrc finds the password in machine HOST login USER password SECRET.
func inNetrc(text string, start, end int) (span, bool) {
	if text[start:end] != "password" {
		return span{}, false
	}
	before := strings.Fields(text[max(0, start-300):start])
	n := len(before)
	if n < 3 || before[n-2] != "login" {
		return span{}, false
	}
	if namesMachine := n >= 4 && strings.HasSuffix(before[n-4], "machine"); !namesMachine && before[n-3] != "default" {
		return span{}, false
	}
	from := skip(text, end, isBlank)
	stop := skip(text, from, func(c byte) bool { return c > ' ' })
	return span{start: from, end: stop}, from > end && !placeholder(text[from:stop])
}

// inPgpass finds the password in HOST:5432:DATABASE:USER:SECRET. Only the port tells such a line from others with colons.
func inPgpass(text string, start, end int) (span, bool) {
	if end-start != len("5432") || !followsOneOf(text, start, ":") || !among(text[start:end], "5432 5433 5434 6432 6543") {
		return span{}, false
	}
	rest := run(text, end, func(c byte) bool { return c > ' ' && !isQuote(c) })
	fields := strings.SplitN(rest.in(text), ":", 4)
	if len(fields) < 4 || all(fields[1], isDigit) || fields[2] == "" || placeholder(fields[3]) {
		return span{}, false
	}
	rest.start = rest.end - len(fields[3])
	return rest, true
}

// inBlock finds the lines of a YAML block scalar. It stops at the first that is not one word, since that is prose or a key.
func inBlock(text string, start, end int) []span {
	if !strings.HasPrefix(text[end:], ": |") && !strings.HasPrefix(text[end:], ": >") {
		return nil
	}
	name := text[start:end]
	k := kindOf(name)
	at := skip(text, end+len(": |"), func(c byte) bool { return c == '-' || c == '+' || c == '\r' })
	var lines []span
	for k != ordinary && strings.HasPrefix(text[at:], "\n") {
		from := skip(text, skip(text, at+1, func(c byte) bool { return c == '+' || c == '-' }), isBlank) // a diff's mark, then the indent
		stop := skip(text, from, func(c byte) bool { return c > ' ' })
		line := text[from:stop]
		at = skip(text, stop, func(c byte) bool { return c == '\r' })
		alone := at == len(text) || text[at] == '\n'
		isInBlock := alone && isBlank(text[from-1]) && !strings.HasSuffix(line, ":")
		if !isInBlock || line != Marker && !k.fits(name, line, quoted) {
			break
		}
		lines = append(lines, span{start: from, end: stop})
	}
	return lines
}
