package mask

import (
	"iter"
	"strings"
)

// span is a secret's place in a text. It never crosses a line end.
type span struct {
	start, end int
	// more is set when the value goes on past end, and says which characters belong to it.
	more func(byte) bool
}

func (s span) in(text string) string { return text[s.start:s.end] }

// maxJudged is how much of an unquoted value is read to judge it. The rest is read only
// if it is a secret, and is then passed over, so a long line takes linear time.
const maxJudged = 256

// run returns the characters from text[from] on that belong to a value, up to maxJudged of them.
func run(text string, from int, belongs func(byte) bool) span {
	value := span{start: from, end: skip(text[:min(from+maxJudged, len(text))], from, belongs)}
	if value.end == from+maxJudged {
		value.more = belongs
	}
	return value
}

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
				if secret.more != nil {
					secret.end = skip(text, secret.end, secret.more)
				}
				if secret.end > secret.start && secret.in(text) != Marker && !yield(secret) {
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
	for _, find := range [...]func(string, int, int) (span, bool){
		inURL, inDSN, inQuery, afterScheme, inCookie, inCommand, piped, inOracleLogin, inNetrc, inPgpass, assigned, paired, beside, inProse,
	} {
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
		if end-at >= 32 || len(lines) > 0 && at-last < 24 && isLastKeyLine(text, at, end) {
			lines, last = append(lines, span{start: at, end: end}), end
		}
		at = end
	}
	return lines
}

// isLastKeyLine reports whether text[at:end] is the short line of base64 that comes before the end of a PEM block.
func isLastKeyLine(text string, at, end int) bool {
	endFollows := strings.Contains(text[end:min(end+24, len(text))], "-----END") && strings.IndexByte("\r\n\\- \"", text[end]) >= 0
	return endFollows && (end-at)%4 == 0 && !all(text[at:end], isDigit)
}

// followsOneOf reports whether one of marks comes just before text[at].
func followsOneOf(text string, at int, marks string) bool {
	return at > 0 && strings.IndexByte(marks, text[at-1]) >= 0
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

func isDigit(c byte) bool   { return '0' <= c && c <= '9' }
func isLower(c byte) bool   { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool   { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool  { return isLower(c) || isUpper(c) }
func isAlnum(c byte) bool   { return isLetter(c) || isDigit(c) }
func isWord(c byte) bool    { return isAlnum(c) || c == '_' || c == '-' }
func isBase64(c byte) bool  { return isAlnum(c) || c == '+' || c == '/' || c == '=' }
func isVisible(c byte) bool { return c > ' ' }
func isBlank(c byte) bool   { return c == ' ' || c == '\t' }
