package markdown

import (
	"html"
	"strings"
)

// maxInline is how far the end of a code span, a link or a tag is sought. It
// keeps the work linear on text that is full of unclosed ones.
const maxInline = 2048

// Plain returns the text that a reader sees: no link targets, HTML tags,
// comments, escapes, fence lines or stars of emphasis. Code stays as it is.
func Plain(source string) string {
	var out strings.Builder
	out.Grow(len(source))
	var fence Fence
	pending, end := 0, 0 // pending is the start of what is yet to be written
	for line := range strings.Lines(source) {
		start := end
		end += len(line)
		var opened bool
		if fence.Marker != "" {
			closed := fence.ClosedBy(line)
			if !closed || !strings.Contains(line, fence.Marker) {
				out.WriteString(line)
			}
			pending = end
			if closed {
				fence = Fence{}
			}
		} else if fence, opened = OpenFence(line); opened {
			writeProse(&out, source[pending:start])
			pending = end
		}
	}
	writeProse(&out, source[pending:])
	return out.String()
}

func writeProse(out *strings.Builder, text string) {
	p := prose{text: text, hasComments: strings.Contains(text, "-->")}
	copied := 0
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '\\', '`', '*', '!', '[', ']', '<', '&':
			if length, replacement := p.markupAt(at); length > 0 {
				out.WriteString(text[copied:at])
				out.WriteString(replacement)
				copied = at + length
				at = copied - 1
			}
		}
	}
	out.WriteString(text[copied:])
}

// prose is text outside blocks of code, as far as it has been read.
type prose struct {
	text      string
	openLinks int
	// hasComments is false once no comment can end any more.
	hasComments bool
}

// markupAt returns the length of the markup at an offset, or 0, and the text that a reader sees of it.
func (p *prose) markupAt(at int) (length int, replacement string) {
	switch rest := p.text[at:]; rest[0] {
	case '\\':
		if len(rest) > 1 && strings.IndexByte("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", rest[1]) >= 0 {
			return 2, rest[1:2]
		}
	case '`':
		length, ticks := CodeSpan(rest)
		if length == 0 {
			return ticks, rest[:ticks]
		}
		return length, rest[ticks : length-ticks]
	case '*':
		return p.starsAt(at)
	case '<':
		return p.tag(rest), " "
	case '&':
		if end := strings.IndexByte(rest[:min(len(rest), 10)], ';'); end > 0 && !strings.ContainsAny(rest[1:end], " &`[]<\\") {
			return end + 1, html.UnescapeString(rest[:end+1])
		}
	default:
		return p.linkMark(rest), ""
	}
	return 0, ""
}

// starsAt drops the stars of emphasis, and keeps those of arithmetic and a bullet.
func (p *prose) starsAt(at int) (length int, replacement string) {
	rest := p.text[at:]
	stars := len(rest) - len(strings.TrimLeft(rest, "*"))
	afterWord := at > 0 && wordByte(p.text[at-1])
	beforeWord := stars < len(rest) && wordByte(rest[stars])
	standsAlone := stars == 1 && !afterWord && !beforeWord
	if standsAlone || afterWord && beforeWord {
		return stars, rest[:stars]
	}
	return stars, ""
}

// tag returns the length of the comment or the HTML tag that text starts with, or 0.
func (p *prose) tag(text string) int {
	if !p.hasComments || !strings.HasPrefix(text, "<!--") {
		return htmlTag(text)
	}
	end := strings.Index(text, "-->")
	if p.hasComments = end >= 0; p.hasComments {
		return end + 3
	}
	return 0
}

// linkMark returns the length of what opens or closes a link or a picture at the start of text, or 0.
func (p *prose) linkMark(text string) int {
	switch {
	case strings.HasPrefix(text, "![") && startsLink(text[1:]):
		return 1
	case text[0] == '[' && startsLink(text):
		p.openLinks++
		return 1
	case p.openLinks > 0 && strings.HasPrefix(text, "]("):
		p.openLinks--
		return 1 + bracketed(text[1:], '(', ')')
	}
	return 0
}

func wordByte(c byte) bool {
	return c >= 0x80 || (c|0x20)-'a' < 26 || c-'0' < 10
}

// startsLink reports whether text starts with [label](target).
func startsLink(text string) bool {
	label := bracketed(text, '[', ']')
	return label > 0 && strings.HasPrefix(text[label:], "(") && bracketed(text[label:], '(', ')') > 0
}

// bracketed returns the length of the balanced brackets that text starts with, or 0.
func bracketed(text string, left, right byte) int {
	depth := 0
	for at := 0; at < min(len(text), maxInline); at++ {
		switch text[at] {
		case '\\':
			at++
		case left:
			depth++
			if depth > 16 {
				return 0
			}
		case right:
			depth--
			if depth == 0 {
				return at + 1
			}
		}
	}
	return 0
}

// htmlTag returns the length of the tag that text starts with, or 0. Only common
// elements count, so that List<String> and <your-name> stay searchable.
func htmlTag(text string) int {
	text = text[:min(len(text), maxInline)]
	name := strings.TrimPrefix(text[1:], "/")
	end := strings.IndexAny(name[:min(len(name), 12)], " \n/>")
	if end < 0 {
		return 0
	}
	switch name[:end] {
	case "a", "b", "blockquote", "br", "center", "code", "dd", "details", "div", "dl", "dt", "em", "figcaption", "figure", "font",
		"h1", "h2", "h3", "h4", "h5", "h6", "hr", "i", "iframe", "img", "kbd", "li", "ol", "p", "picture", "pre", "small", "span",
		"strong", "sub", "summary", "sup", "table", "tbody", "td", "th", "thead", "tr", "tt", "u", "ul":
		if at := strings.IndexAny(text[1:], "<>") + 1; text[at] == '>' {
			return at + 1
		}
	}
	return 0
}

// Shorten cuts text to at most n characters and an ellipsis.
func Shorten(text string, n int) string {
	for at := range text {
		n--
		if n < 0 {
			return text[:at] + "…"
		}
	}
	return text
}
