package mask

import (
	"slices"
	"strings"
)

// These find passwords on command lines, where only the program says what a flag means.

func isArgument(c byte) bool { return c > ' ' && strings.IndexByte("\"'`;|&", c) < 0 }

func isQuote(c byte) bool { return c == '"' || c == '\'' }

// inCommand finds the passwords of `curl -u user:password`, `mysql -ppassword`, `docker login -p password` and the like.
func inCommand(text string, start, end int) (span, bool) {
	word := text[start:end]
	if word[0] != '-' {
		return span{}, false
	}
	command := text[max(0, start-200):start]
	command = command[strings.LastIndexAny(command, "|;&")+1:]
	line := command[strings.LastIndexByte(command, '\n')+1:]
	from := skip(text, end, func(c byte) bool { return c == ' ' || c == '=' })
	from = skip(text, from, isQuote)
	switch {
	case (word == "-u" || word == "--user") && strings.Contains(command, "curl "):
		colon := strings.IndexByte(run(text, from, isArgument).in(text), ':')
		if colon < 0 {
			return span{}, false
		}
		from += colon + 1
	case strings.HasPrefix(word, "-p") && strings.Contains(line, "mysql") && strings.Contains(command, " -u"):
		from = skip(text, start+2, isQuote)
	case strings.HasPrefix(word, "-pass") && strings.HasPrefix(text[from:], "pass:"): // openssl
		from += len("pass:")
	case word == "-p" && (strings.HasSuffix(line, "sshpass ") || strings.Contains(line, " login ") || strings.Contains(line, "mongosh ")):
	case word == "-a" && strings.Contains(line, "redis-cli "):
	default:
		return span{}, false
	}
	value := argumentAt(text, start, from)
	return value, !placeholder(value.in(text))
}

// inOracleLogin finds the password in `sqlplus user/password@service`.
func inOracleLogin(text string, start, end int) (span, bool) {
	if !strings.HasPrefix(text[end:], "/") || !followsOneOf(text, start, ` "'`) {
		return span{}, false
	}
	const longestBefore = len(`sqlplus -s -l "`)
	before := strings.Fields(strings.TrimRight(text[max(0, start-longestBefore):start], `"'`))
	before = slices.DeleteFunc(before, func(word string) bool { return word[0] == '-' })
	if len(before) == 0 || !among(before[len(before)-1], "sqlplus sqlldr expdp impdp") {
		return span{}, false
	}
	value := run(text, skip(text, end+1, isQuote), func(c byte) bool { return isArgument(c) && c != '@' })
	return value, !placeholder(value.in(text))
}

// argumentAt returns the argument that goes on at from. It ends with its quote, if one opened between opened and from.
func argumentAt(text string, opened, from int) span {
	if i := strings.IndexAny(text[opened:from], `"'`); i >= 0 {
		if end := closing(text, from, text[opened+i:opened+i+1]); end > from && !strings.Contains(text[from:end], " ") {
			return span{start: from, end: end}
		}
	}
	return run(text, from, isArgument)
}

// piped finds the password in `echo password | docker login --password-stdin`.
func piped(text string, start, end int) (span, bool) {
	if text[start:end] != "echo" || !strings.HasPrefix(text[end:], " ") {
		return span{}, false
	}
	from := skip(text, end, func(c byte) bool { return c == ' ' || isQuote(c) })
	if strings.HasPrefix(text[from:], "-n ") {
		from = skip(text, from+len("-n "), isQuote)
	}
	value := argumentAt(text, end, from)
	if value.more != nil { // A space stands before each echo's argument, so no text is read twice.
		value.end = skip(text, value.end, value.more)
	}
	rest, _, _ := strings.Cut(text[value.end:min(value.end+200, len(text))], "\n")
	reader, isPiped := strings.CutPrefix(strings.TrimLeft(rest, ` "'`), "|")
	reads := strings.Contains(reader, "--password-stdin") || strings.Contains(reader, "--with-token") || strings.Contains(reader, "sudo -S")
	return value, isPiped && reads && !placeholder(value.in(text))
}
