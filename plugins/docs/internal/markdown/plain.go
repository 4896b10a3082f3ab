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
	prose, end := 0, 0 // prose is the start of what is yet to be written
	for line := range strings.Lines(source) {
		start := end
		end += len(line)
		var opened bool
		if fence.Marker != "" {
			closed := fence.ClosedBy(line)
			if !closed || !strings.Contains(line, fence.Marker) {
				out.WriteString(line)
			}
			if prose = end; closed {
				fence = Fence{}
			}
		} else if fence, opened = OpenFence(line); opened {
			writeProse(&out, source[prose:start])
			prose = end
		}
	}
	writeProse(&out, source[prose:])
	return out.String()
}

func writeProse(out *strings.Builder, text string) {
	links, copied := 0, 0
	comments := strings.Contains(text, "-->")
	for at := 0; at < len(text); at++ {
		skip, replacement := 0, ""
		switch rest := text[at:]; text[at] {
		case '\\':
			if len(rest) > 1 && strings.IndexByte("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", rest[1]) >= 0 {
				skip, replacement = 2, rest[1:2]
			}
		case '`':
			length, ticks := CodeSpan(rest)
			if length == 0 {
				at += ticks - 1
				continue
			}
			skip, replacement = length, rest[ticks:length-ticks]
		case '*':
			stars := len(rest) - len(strings.TrimLeft(rest, "*"))
			before, after := at > 0 && wordByte(text[at-1]), stars < len(rest) && wordByte(rest[stars])
			if skip = stars; before && after || stars == 1 && !before && !after {
				replacement = rest[:stars] // arithmetic, or a bullet
			}
		case '!':
			if strings.HasPrefix(rest, "![") && startsLink(rest[1:]) {
				skip = 1
			}
		case '[':
			if startsLink(rest) {
				skip, links = 1, links+1
			}
		case ']':
			if links > 0 && strings.HasPrefix(rest, "](") {
				skip, links = 1+bracketed(rest[1:], '(', ')'), links-1
			}
		case '<':
			if comments && strings.HasPrefix(rest, "<!--") {
				end := strings.Index(rest, "-->")
				if comments = end >= 0; comments {
					skip, replacement = end+3, " "
				}
			} else {
				skip, replacement = htmlTag(rest), " "
			}
		case '&':
			if end := strings.IndexByte(rest[:min(len(rest), 10)], ';'); end > 0 && !strings.ContainsAny(rest[1:end], " &`[]<\\") {
				skip, replacement = end+1, html.UnescapeString(rest[:end+1])
			}
		default:
			continue
		}
		if skip > 0 {
			out.WriteString(text[copied:at])
			out.WriteString(replacement)
			copied = at + skip
			at = copied - 1
		}
	}
	out.WriteString(text[copied:])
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
			if depth++; depth > 16 {
				return 0
			}
		case right:
			if depth--; depth == 0 {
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
		if n--; n < 0 {
			return text[:at] + "…"
		}
	}
	return text
}
