// Package mdx turns MDX into plain Markdown.
//
// Imports, exports, expressions, comments, heading ids and tags go. Code,
// children and the props that hold text stay. What does not parse is kept as
// text, so a broken page loses nothing.
package mdx

import (
	"bytes"
	"slices"
	"strings"

	"plugdeck/plugins/docs/internal/markdown"
)

// maxNesting bounds the open elements that are remembered.
const maxNesting = 64

// Convert converts a document that has \n line ends and no front matter.
func Convert(source string) string {
	c := converter{rest: source, scanBudget: 8*len(source) + 1<<20}
	for c.rest != "" {
		c.block()
	}
	text := strings.TrimRight(c.out.String(), "\n")
	if text == "" {
		return ""
	}
	return text + "\n"
}

type converter struct {
	rest string
	out  bytes.Buffer
	// line is the output line so far, without its indentation.
	line   []byte
	indent int
	open   []element
	// live holds the mdx-code-block fences around this place.
	live []markdown.Fence
	// paragraph says that the last line was prose, which an import cannot interrupt.
	paragraph bool
	// scanBudget is how many more bytes may be scanned in vain for a closer. It
	// keeps the work linear.
	scanBudget int
}

// element is a tag whose children are being read.
type element struct {
	name string
	// after is written in place of the closing tag.
	after string
	// block says that the tag had its line to itself. Its children are then
	// moved left to its own indent, or Markdown would take them for code.
	block         bool
	indent, shift int
	measured      bool
}

// block converts from the start of a line to the start of another.
func (c *converter) block() {
	line, after, _ := strings.Cut(c.rest, "\n")
	text := strings.TrimLeft(line, " \t")
	if n := len(c.live); n > 0 && c.live[n-1].ClosedBy(line) {
		c.live, text = c.live[:n-1], ""
	}
	fence, fenced := markdown.OpenFence(line)
	if fenced && text != "" && strings.HasPrefix(fence.Info, "mdx-code-block") {
		c.live, text = append(c.live, fence), ""
	}
	if text == "" {
		c.rest = after
		c.blank()
		return
	}
	indent := len(line) - len(text)
	shift := c.shift(indent, strings.HasPrefix(text, "</"))
	switch {
	case fenced:
		c.verbatim(shift, fence.ClosedBy)
	case strings.TrimSpace(text) == "$$" && strings.Contains(after, "$$"):
		c.verbatim(shift, func(line string) bool { return strings.Contains(line, "$$") })
	case c.skipStatement(indent):
	default:
		c.rest, c.indent = c.rest[indent:], indent-shift+3*strings.Count(line[shift:indent], "\t")
		c.inline()
	}
}

// shift returns how many of a line's leading blanks belong to the tags around it.
func (c *converter) shift(indent int, closing bool) int {
	for i := range slices.Backward(c.open) {
		if e := &c.open[i]; e.block {
			if closing || !e.measured || indent < e.shift {
				e.shift, e.measured = max(0, indent-e.indent), true
			}
			return e.shift
		}
	}
	return 0
}

// verbatim copies the current line and those up to the one that closes it.
func (c *converter) verbatim(shift int, closes func(line string) bool) {
	for first := true; c.rest != ""; first = false {
		var line string
		line, c.rest, _ = strings.Cut(c.rest, "\n")
		c.out.WriteString(line[min(shift, len(line)-len(strings.TrimLeft(line, " \t"))):])
		c.out.WriteByte('\n')
		if !first && closes(line) {
			break
		}
	}
	c.paragraph = false
}

// skipStatement passes over the import or the export that starts the line, if one does.
func (c *converter) skipStatement(indent int) bool {
	mayStartHere := !c.paragraph && (indent == 0 || len(c.live) > 0)
	if !mayStartHere || !moduleStart.MatchString(c.rest[indent:min(len(c.rest), indent+200)]) {
		return false
	}
	length := c.attempt(statementLength, c.rest[indent:])
	if length > 0 {
		c.rest = strings.TrimPrefix(c.rest[indent+length:], "\n")
	}
	return length > 0
}

// attempt runs a scan that reads all of text when it fails.
func (c *converter) attempt(scan func(string) int, text string) int {
	if c.scanBudget <= 0 {
		return 0
	}
	length := scan(text)
	if length == 0 {
		c.scanBudget -= len(text)
	}
	return length
}

// inline converts the rest of a line, and further lines where a tag or an expression spans them.
func (c *converter) inline() {
	for c.rest != "" && c.rest[0] != '\n' {
		size := 1
		switch c.rest[0] {
		case '\\':
			if len(c.rest) > 1 && c.rest[1] != '\n' {
				size = 2
			}
		case '`':
			length, ticks := markdown.CodeSpan(c.rest)
			size = max(length, ticks)
		case '$':
			size = max(1, mathLength(c.rest))
		case '{':
			if c.expression() {
				continue
			}
		case '<':
			if c.comment() || c.tag() {
				continue
			}
		}
		c.line, c.rest = append(c.line, c.rest[:size]...), c.rest[size:]
	}
	c.rest = strings.TrimPrefix(c.rest, "\n")
	c.flush()
}

// mathLength returns the length of the $formula$ that text starts with, or 0.
func mathLength(text string) int {
	text = text[:min(len(text), 400)]
	end := strings.IndexAny(text[1:], "$\n<`") + 1
	isClosed := end >= 2 && text[end] == '$'
	if !isClosed || text[1] == ' ' || text[1] == '{' || text[end-1] == ' ' {
		return 0
	}
	return end + 1
}

func (c *converter) expression() bool {
	length := c.attempt(expressionLength, c.rest)
	if length == 0 {
		return false
	}
	// An expression inside a sentence ends with its paragraph. This is two stray braces.
	isInSentence := bytes.HasSuffix(c.line, []byte(" "))
	isCommentOrTemplate := c.rest[1] == '/' || c.rest[1] == '`'
	if isInSentence && !isCommentOrTemplate && strings.Contains(c.rest[:length], "\n\n") {
		c.scanBudget -= length
		return false
	}
	if text, ok := literal(c.rest[1 : length-1]); ok {
		c.line = append(c.line, text...)
	}
	c.rest = c.rest[length:]
	c.trimAfterRemoval()
	return true
}

func (c *converter) comment() bool {
	if !strings.HasPrefix(c.rest, "<!--") {
		return false
	}
	length := c.attempt(func(text string) int { return strings.Index(text, "-->") + 1 }, c.rest)
	if length > 0 {
		c.rest = c.rest[length+2:]
		c.trimAfterRemoval()
	}
	return length > 0
}

// trimAfterRemoval drops the blanks that would be left at an end of the line.
func (c *converter) trimAfterRemoval() {
	if len(c.line) == 0 {
		c.rest = strings.TrimLeft(c.rest, " \t")
	} else if c.lineEnds() {
		c.line, c.rest = bytes.TrimRight(c.line, " \t"), strings.TrimLeft(c.rest, " \t")
	}
}

func (c *converter) lineEnds() bool {
	rest := strings.TrimLeft(c.rest, " \t")
	return rest == "" || rest[0] == '\n'
}

func (c *converter) tag() bool {
	if c.scanBudget <= 0 {
		return false
	}
	t, length, ok := parseTag(c.rest)
	if !ok {
		c.scanBudget -= length
		return false
	}
	c.rest = c.rest[length:]
	if t.closing {
		c.close(t.name)
	} else {
		c.enter(t)
	}
	c.trimAfterRemoval()
	return true
}

func (c *converter) enter(t tag) {
	leads := len(c.line) == 0
	e := element{name: t.name, indent: c.indent, block: leads && c.lineEnds()}
	switch code := t.props["code"]; {
	case t.name == "style" || t.name == "script":
		if length := c.attempt(func(text string) int { return strings.Index(text, "</"+t.name) + 1 }, c.rest); length > 0 && !t.selfClosing {
			c.rest = c.rest[length-1:]
		}
	case code.text != "" && !code.code:
		c.flush()
		marker := "```"
		for strings.Contains(code.text, marker) {
			marker += marker
		}
		c.line = append(c.line, marker+t.text("lang", "language")+"\n"+strings.Trim(code.text, "\n")+"\n"+marker...)
		c.flush()
	case t.component():
		if caption := t.caption(); caption != "" {
			if leads {
				c.blank()
			}
			c.line = append(c.line, caption...)
			if e.block {
				c.flush()
			} else if !t.void() {
				c.line = append(c.line, ' ')
			}
		}
	case !e.block || t.void():
		var before string
		before, e.after = t.markup()
		c.line = append(c.line, before...)
	}
	if !t.void() && len(c.open) < maxNesting {
		c.open = append(c.open, e)
	}
}

func (c *converter) close(name string) {
	for i, e := range slices.Backward(c.open) {
		if e.name == name {
			c.line, c.open = append(c.line, e.after...), c.open[:i]
			return
		}
	}
}

// flush ends the output line. One that held only tags leaves a blank line.
func (c *converter) flush() {
	text := string(c.line)
	c.line = c.line[:0]
	if strings.TrimSpace(text) == "" {
		c.blank()
		return
	}
	if c.paragraph = text[0] != '#'; !c.paragraph {
		text = markdown.TrimID(strings.TrimRight(text, " "))
	}
	c.out.WriteString(strings.Repeat(" ", min(c.indent, maxNesting)) + text + "\n")
}

func (c *converter) blank() {
	c.paragraph = false
	if c.out.Len() > 0 && !bytes.HasSuffix(c.out.Bytes(), []byte("\n\n")) {
		c.out.WriteByte('\n')
	}
}
