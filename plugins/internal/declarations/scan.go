package declarations

import (
	"strings"
	"unicode/utf8"
)

// dialect is what the scanner, and the reader of C-like languages, must know of a language.
type dialect struct {
	// hashComments says that # starts a comment, and noSlashComments that // and /* do not.
	hashComments, noSlashComments bool
	nestedComments                bool
	// directives says that a line which starts with # is the preprocessor's.
	directives bool
	// longStrings says that any string may span lines.
	longStrings, tripleQuotes bool
	// verbatimStrings are those of C#, and lifetimes come with Rust's raw strings.
	verbatimStrings, lifetimes bool
	// script adds JavaScript's templates and regular expressions.
	script bool

	// typeFirst says that a function or a variable is declared by its type, and not by a keyword.
	typeFirst bool
	// endsAtNewline says that a statement needs no semicolon.
	endsAtNewline   bool
	publicByDefault bool
}

type tokenKind uint8

const (
	punctuation tokenKind = iota
	word
	number
	quoted
	directive
)

type token struct {
	kind       tokenKind
	start, end int
	line       int
	// first says that a line ends between the token before and this one.
	first bool
	// closer is the index of the bracket that closes this one, or 0.
	closer int
	// comments counts the comments before this token, from the start of the file.
	comments int
}

type comment struct {
	text           string
	line, lastLine int
	// trailing says that it follows code on its line.
	trailing bool
}

// file is a scanned source, and the declarations that have been found in it.
type file struct {
	dialect
	source   string
	tokens   []token
	comments []comment
	found    []Declaration
	// unclosedUntil has, for a quote or a slash that was not closed on its line, where that line ends.
	// The same character opens nothing before there, so that a long line of them is not searched again and again.
	unclosedUntil [utf8.RuneSelf]int
}

func scan(d dialect, source string) *file {
	f := &file{dialect: d, source: source, tokens: make([]token, 0, len(source)/64)}
	line, first := 1, true
	for at := 0; at < len(source); {
		if c := source[at]; c <= ' ' {
			at++
			if c == '\n' {
				line, first = line+1, true
			}
			continue
		}
		if end := f.commentEnd(at); end > at {
			lastLine := line + strings.Count(source[at:end], "\n")
			f.comments = append(f.comments, comment{text: source[at:end], line: line, lastLine: lastLine, trailing: !first})
			at, line, first = end, lastLine, first || lastLine > line
			continue
		}
		kind, end := f.next(at, first)
		f.tokens = append(f.tokens, token{kind: kind, start: at, end: end, line: line, first: first, comments: len(f.comments)})
		at, line, first = end, line+strings.Count(source[at:end], "\n"), false
	}
	f.matchBrackets()
	return f
}

// matchBrackets pairs the brackets. A brace also ends the brackets that were left open inside it,
// so that one slip does not swallow the rest of the file.
func (f *file) matchBrackets() {
	var open []int
	for i, t := range f.tokens {
		switch c := f.source[t.start]; {
		case t.kind != punctuation:
		case c == '(' || c == '[' || c == '{':
			open = append(open, i)
		case c == ')' || c == ']' || c == '}':
			opener := "([{"[strings.IndexByte(")]}", c):][:1]
			for c == '}' && len(open) > 0 && f.text(open[len(open)-1]) != opener {
				open = open[:len(open)-1]
			}
			if last := len(open) - 1; last >= 0 && f.text(open[last]) == opener {
				f.tokens[open[last]].closer, open = i, open[:last]
			}
		}
	}
}

func (f *file) lineEnd(at int) int { return f.past("\n", at, 0) }

// past returns the offset of the next closing text plus skip, or else the end of the source.
func (f *file) past(closing string, at, skip int) int {
	if i := strings.Index(f.source[at:], closing); i >= 0 {
		return at + i + skip
	}
	return len(f.source)
}

// commentEnd returns the end of the comment that starts at an offset, or the offset itself.
func (f *file) commentEnd(at int) int {
	switch rest := f.source[at:]; {
	case rest[0] == '#' && f.hashComments && (f.noSlashComments || !strings.HasPrefix(rest, "#[")):
		return f.lineEnd(at)
	case rest[0] != '/' || f.noSlashComments:
		return at
	case strings.HasPrefix(rest, "//"):
		return f.lineEnd(at)
	case !strings.HasPrefix(rest, "/*"):
		return at
	case !f.nestedComments:
		return f.past("*/", at+2, 2)
	}
	for depth := 0; at+1 < len(f.source); at++ {
		switch f.source[at : at+2] {
		case "/*":
			depth, at = depth+1, at+1
		case "*/":
			depth, at = depth-1, at+1
			if depth == 0 {
				return at + 1
			}
		}
	}
	return len(f.source)
}

func isWordByte(c byte) bool {
	return (c|0x20)-'a' < 26 || c-'0' < 10 || c == '_' || c == '$' || c >= utf8.RuneSelf
}

// next returns the kind and the end of the token that starts at an offset.
func (f *file) next(at int, first bool) (tokenKind, int) {
	if end := f.literalEnd(at); end > at {
		return quoted, end
	}
	switch rest := f.source[at:]; {
	case isWordByte(rest[0]):
		end := at
		for end < len(f.source) && isWordByte(f.source[end]) {
			end++
		}
		if rest[0]-'0' < 10 {
			return number, end
		}
		return word, end
	case rest[0] == '#' && f.directives && first:
		end := f.lineEnd(at)
		for end < len(f.source) && f.source[end-1] == '\\' {
			end = f.lineEnd(end + 1)
		}
		return directive, end
	case len(rest) > 1 && strings.IndexByte("=-:", rest[0]) >= 0 && oneOf(rest[:2], "=> -> :: =="):
		return punctuation, at + 2
	}
	return punctuation, at + 1
}

// literalEnd returns the end of the string or regular expression that starts at an offset, or the offset itself.
func (f *file) literalEnd(at int) int {
	switch rest := f.source[at:]; rest[0] {
	case '"', '\'':
		if f.mayClose(at) {
			return f.stringEnd(at)
		}
	case '`':
		if f.script {
			return f.templateEnd(at+1, 0)
		}
	case '/':
		if f.script && f.mayClose(at) && f.expectsValue() {
			return f.patternEnd(at)
		}
	case '@':
		if f.verbatimStrings && strings.HasPrefix(rest, `@"`) {
			return f.past(`"`, at+2, 1)
		}
	case 'r':
		if body := strings.TrimLeft(rest[1:], "#"); f.lifetimes && strings.HasPrefix(body, `"`) {
			closing := `"` + rest[1:len(rest)-len(body)]
			return f.past(closing, at+len(closing)+1, len(closing))
		}
	}
	return at
}

// mayClose reports whether the quote or slash at an offset may still be closed on its line.
func (f *file) mayClose(at int) bool { return at >= f.unclosedUntil[f.source[at]] }

// stringEnd takes a quote that is not closed on its line for punctuation, as an apostrophe in JSX is.
func (f *file) stringEnd(at int) int {
	quote, spansLines := f.source[at:at+1], f.longStrings
	if triple := strings.Repeat(quote, 3); f.tripleQuotes && strings.HasPrefix(f.source[at:], triple) {
		quote, spansLines = triple, true
	}
	if f.lifetimes && quote == "'" {
		r, size := utf8.DecodeRuneInString(f.source[at+1:])
		if r != '\\' && !strings.HasPrefix(f.source[at+1+size:], "'") {
			return at
		}
	}
	for i := at + len(quote); i < len(f.source); i++ {
		switch c := f.source[i]; {
		case c == '\\':
			i++
		case c == quote[0] && strings.HasPrefix(f.source[i:], quote):
			return i + len(quote)
		case c == '\n' && !spansLines:
			f.unclosedUntil[f.source[at]] = i
			return at
		}
	}
	return len(f.source)
}

// templateEnd returns the end of a template whose text starts at an offset.
func (f *file) templateEnd(at, depth int) int {
	for braces := 0; at < len(f.source); at++ {
		switch c := f.source[at]; {
		case c == '\\':
			at++
		case c == '`' && (braces == 0 || depth == maxDepth):
			return at + 1
		case c == '`':
			at = f.templateEnd(at+1, depth+1) - 1
		case c == '{' && (braces > 0 || f.source[at-1] == '$'):
			braces++
		case c == '}' && braces > 0:
			braces--
		}
	}
	return len(f.source)
}

// expectsValue reports whether a slash here starts a regular expression, and is no division and no part of a JSX tag.
func (f *file) expectsValue() bool {
	before := f.text(len(f.tokens) - 1)
	return before == "" || oneOf(before, "( [ { , ; : = == => ! & | ? return case typeof")
}

func (f *file) patternEnd(at int) int {
	i, inClass := at+1, false
	for ; i < len(f.source) && f.source[i] != '\n'; i++ {
		switch f.source[i] {
		case '\\':
			i++
		case '[':
			inClass = true
		case ']':
			inClass = false
		case '/':
			if !inClass {
				return i + 1
			}
		}
	}
	f.unclosedUntil['/'] = i
	return at
}
