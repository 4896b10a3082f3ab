package mdx

import (
	"regexp"
	"strings"
)

var moduleStart = regexp.MustCompile(`^(import\s*(["'{*]|(type\s+)?[\w$]+\s*(,\s*[{*]|\sfrom\s*["'])|type\s*\{)|export\s*([{*]|` +
	`(const|let|var|function|async|class|default|type|interface)\b))`)

// script walks JavaScript far enough to know where brackets close. It cannot
// tell JSX text from code, so a quote counts only if it closes on its line.
type script struct {
	text string
	at   int
	// open holds the awaited closers, with ` for a template string.
	open []byte
}

// step moves past one character, string or comment.
func (s *script) step() {
	rest := s.text[s.at:]
	c := rest[0]
	var before, awaited byte
	if s.at > 0 {
		before = s.text[s.at-1]
	}
	if len(s.open) > 0 {
		awaited = s.open[len(s.open)-1]
	}
	size := 1
	switch {
	case c == '\\':
		size = min(2, len(rest))
	case c == awaited && len(s.open) > 0:
		s.open = s.open[:len(s.open)-1]
	case awaited == '`':
		if strings.HasPrefix(rest, "${") {
			s.open, size = append(s.open, '}'), 2
		}
	case c == '`':
		s.open = append(s.open, '`')
	case c == '{':
		s.open = append(s.open, '}')
	case c == '[':
		s.open = append(s.open, ']')
	case c == '(':
		s.open = append(s.open, ')')
	case c == '"' || c == '\'' && !nameByte(before):
		size = max(1, quotedLength(rest))
	case strings.HasPrefix(rest, "/*") && !nameByte(before):
		size = len(rest)
		if end := strings.Index(rest[2:], "*/"); end >= 0 {
			size = end + 4
		}
	case strings.HasPrefix(rest, "//") && before != ':':
		line, _, _ := strings.Cut(rest, "\n")
		size = len(line)
	}
	s.at += size
}

func nameByte(c byte) bool {
	return (c|0x20)-'a' < 26 || c-'0' < 10 || c == '_' || c == '$' || c >= 0x80
}

// quotedLength returns the length of the one-line string that text starts with, or 0.
func quotedLength(text string) int {
	for at := 1; at < len(text) && text[at] != '\n'; at++ {
		switch text[at] {
		case '\\':
			at++
		case text[0]:
			return at + 1
		}
	}
	return 0
}

// expressionLength returns the length of the {expression} that text starts with, or 0.
func expressionLength(text string) int {
	s := script{text: text}
	for s.at < len(text) {
		s.step()
		if len(s.open) == 0 {
			return s.at
		}
	}
	return 0
}

// statementLength returns the length of the import or export that text starts
// with, up to a line's end, or 0 if a bracket is never closed.
func statementLength(text string) int {
	s := script{text: text}
	for s.at < len(text) {
		if len(s.open) == 0 && text[s.at] == '\n' && !continues(text[:s.at], text[s.at+1:]) {
			return s.at
		}
		s.step()
	}
	if len(s.open) > 0 {
		return 0
	}
	return len(text)
}

func continues(before, after string) bool {
	next, _, _ := strings.Cut(after, "\n")
	if strings.TrimSpace(next) == "" {
		return false
	}
	before = strings.TrimRight(before, " \t")
	isUnfinished := strings.HasSuffix(before, "=>") || strings.HasSuffix(before, "=") || strings.HasSuffix(before, ",")
	return isUnfinished || strings.IndexByte(" \t/", next[0]) >= 0
}

// literal returns the value of code if that is one string and nothing else.
func literal(code string) (string, bool) {
	code = strings.TrimSpace(code)
	if len(code) < 2 || strings.IndexByte("\"'`", code[0]) < 0 {
		return "", false
	}
	var value strings.Builder
	for at := 1; at < len(code); at++ {
		switch c := code[at]; {
		case c == code[0]:
			return value.String(), at == len(code)-1
		case c == '\\' && at+1 < len(code):
			at++
			if code[at] == 'n' {
				value.WriteByte('\n')
			} else {
				value.WriteByte(code[at])
			}
		default:
			value.WriteByte(c)
		}
	}
	return "", false
}
