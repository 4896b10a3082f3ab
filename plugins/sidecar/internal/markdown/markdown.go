// Package markdown splits a document into the pieces that can name something,
// each with its place in the file's own bytes, so that it can be replaced there.
package markdown

import (
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"plugdeck/internal/bom"
	"plugdeck/plugins/internal/frontmatter"
	"plugdeck/plugins/sidecar/internal/lazy"
)

// Kind is how a span is marked up.
type Kind int

// The kinds of span.
const (
	Prose Kind = iota
	Code       // between backticks
	Link       // the destination of a link or an image
	Line       // a line of a code block
)

// Span is a piece of the source: Text is Source[Start:Start+len(Text)].
type Span struct {
	Kind  Kind
	Text  string
	Start int
}

// Block is a paragraph, a heading or a code block.
type Block struct {
	// Start and End bound its lines.
	Start, End int
	Fenced     bool
	// Language is the first word after a fence, in lower case.
	Language string
	// Item says that the block opens a list item.
	Item bool
	// Headings are those that it stands under, outermost first.
	Headings []string
	// Lead introduces it: the paragraph before a list or a code block, and the
	// items that it is nested in.
	Lead  string
	Spans []Span
}

// IsData reports whether the block is a sample of configuration, whose keys are not its own to make up.
func (b *Block) IsData() bool {
	return slices.Contains([]string{"yaml", "yml", "json", "jsonc", "toml", "ini", "env", "dotenv", "properties"}, b.Language)
}

// Document is a parsed file.
type Document struct {
	Source string
	// Front is the YAML front matter, without its dashes.
	Front    string
	Headings []string
	Blocks   []*Block

	lineStarts []int
}

var comment = lazy.Regexp(`(?ms)^[ \t]*<!--.*?-->`)

// ReplaceLoneCR turns each carriage return that ends a line by itself into a line feed, which keeps every offset.
func ReplaceLoneCR(source string) string {
	return strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(source)
}

// NormalizeNewlines ends every line with a line feed.
func NormalizeNewlines(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
}

// LineEnd returns what ends the line that holds offset, or else the line before it, or else a line feed.
func LineEnd(source string, offset int) string {
	at := offset + strings.IndexAny(source[offset:], "\r\n")
	if at < offset {
		at = strings.LastIndexAny(source, "\r\n")
	}
	switch {
	case at < 0:
		return "\n"
	case strings.Contains(source[max(0, at-1):min(len(source), at+2)], "\r\n"):
		return "\r\n"
	}
	return source[at : at+1]
}

// Loaded returns source as Claude Code loads it: without front matter and block comments.
func Loaded(source string) string {
	source = NormalizeNewlines(source)
	return comment().ReplaceAllString(source[bodyStart(source):], "")
}

// bodyStart returns the offset after the byte-order mark and the front matter.
func bodyStart(source string) int {
	mark, _ := bom.Cut(source)
	return max(len(mark), frontmatter.Find(source).Body)
}

// Parse never fails: any text is Markdown.
func Parse(source string) *Document {
	d := &Document{Source: source, lineStarts: []int{0}}
	source = ReplaceLoneCR(source)
	front := frontmatter.Find(source)
	d.Front = source[front.Start:front.End]
	for i := range len(source) {
		if source[i] == '\n' {
			d.lineStarts = append(d.lineStarts, i+1)
		}
	}
	// What the client does not load becomes blank lines, which keeps every offset.
	visible := []byte(source)
	blank(visible[:bodyStart(source)])
	for _, m := range comment().FindAllIndex(visible, -1) {
		blank(visible[m[0]:m[1]])
	}
	w := walker{doc: d}
	w.children(markdownParser().Parse(text.NewReader(visible)), "")
	return d
}

func blank(text []byte) {
	for i := range text {
		text[i] = '\n'
	}
}

// markdownParser has no HTML blocks: instructions wrap Markdown in tags such as <rules>.
var markdownParser = sync.OnceValue(func() parser.Parser {
	html := parser.NewHTMLBlockParser()
	blocks := slices.DeleteFunc(parser.DefaultBlockParsers(), func(p util.PrioritizedValue) bool { return p.Value == html })
	return parser.NewParser(parser.WithBlockParsers(blocks...), parser.WithInlineParsers(parser.DefaultInlineParsers()...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...))
})

// HTMLBlocks returns the bounds of what Markdown reads as HTML, other than comments.
func (d *Document) HTMLBlocks() (blocks []Block) {
	source := []byte(ReplaceLoneCR(d.Source))
	blank(source[:bodyStart(d.Source)])
	root := goldmark.DefaultParser().Parse(text.NewReader(source))
	_ = ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // the callback returns no error
		if html, ok := n.(*ast.HTMLBlock); ok && entering && html.HTMLBlockType != ast.HTMLBlockType2 && n.Lines().Len() > 0 {
			blocks = append(blocks, Block{Start: n.Lines().At(0).Start, End: n.Lines().At(n.Lines().Len() - 1).Stop})
		}
		return ast.WalkContinue, nil
	})
	return blocks
}

// LineAt returns the number, from 1, of the line that holds offset.
func (d *Document) LineAt(offset int) int {
	return sort.SearchInts(d.lineStarts, offset+1)
}

// Line returns the text of a line, without its end.
func (d *Document) Line(number int) string {
	if number < 1 || number > len(d.lineStarts) {
		return ""
	}
	line := d.Source[d.lineStarts[number-1]:]
	if end := strings.IndexAny(line, "\r\n"); end >= 0 {
		line = line[:end]
	}
	_, line = bom.Cut(line)
	return line
}

type walker struct {
	doc    *Document
	levels [7]string
}

func (w *walker) children(parent ast.Node, lead string) {
	before := ""
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Heading:
			clear(w.levels[node.Level:])
			if b := w.block(node, lead); b != nil {
				w.levels[node.Level] = strings.TrimSpace(w.doc.Source[b.Start:b.End])
				w.doc.Headings = append(w.doc.Headings, w.levels[node.Level])
				w.inline(node, b)
			}
			before = ""
		case *ast.Paragraph, *ast.TextBlock:
			if b := w.block(node, lead); b != nil {
				b.Item = parent.Kind() == ast.KindListItem && node.PreviousSibling() == nil
				before = ReplaceLoneCR(w.doc.Source[b.Start:b.End]) + "\n"
				w.inline(node, b)
			}
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			w.code(node, lead+before)
		default:
			w.children(node, lead+before)
		}
	}
}

func (w *walker) block(node ast.Node, lead string) *Block {
	lines := node.Lines()
	if lines.Len() == 0 {
		return nil
	}
	b := &Block{Start: lines.At(0).Start, End: lines.At(lines.Len() - 1).Stop, Lead: lead}
	for _, heading := range w.levels {
		if heading != "" {
			b.Headings = append(b.Headings, heading)
		}
	}
	w.doc.Blocks = append(w.doc.Blocks, b)
	return b
}

func (w *walker) code(node ast.Node, lead string) {
	b := w.block(node, lead)
	if b == nil {
		return
	}
	b.Fenced = true
	if fence, ok := node.(*ast.FencedCodeBlock); ok && fence.Info != nil {
		if words := strings.Fields(w.doc.Source[fence.Info.Segment.Start:fence.Info.Segment.Stop]); len(words) > 0 {
			b.Language = strings.ToLower(words[0])
		}
	}
	for i := range node.Lines().Len() {
		line := node.Lines().At(i)
		text := strings.TrimRight(w.doc.Source[line.Start:line.Stop], " \t\r\n")
		if text != "" && !strings.HasPrefix(text, "<!--") && line.Stop-line.Start > 1 {
			b.Spans = append(b.Spans, Span{Line, text, line.Start})
		}
	}
}

// inline takes prose from the source rather than from the parser's text nodes,
// which lose the underscores of __init__.py.
func (w *walker) inline(node ast.Node, b *Block) {
	source, done := w.doc.Source, b.Start
	skip := func(start, end int) {
		if start > done {
			b.Spans = append(b.Spans, Span{Prose, source[done:start], done})
		}
		done = max(done, end)
	}
	_ = ast.Walk(node, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // the callback returns no error
		var destination string
		switch n := n.(type) {
		case *ast.CodeSpan:
			if start, end, ok := extent(n); ok && entering {
				skip(start, end)
				b.Spans = append(b.Spans, Span{Code, source[start:end], start})
			}
			return ast.WalkSkipChildren, nil
		case *ast.RawHTML:
			if start, end := n.Segments.At(0).Start, n.Segments.At(n.Segments.Len()-1).Stop; entering && strings.HasPrefix(source[start:], "<!--") {
				skip(start, end)
			}
			return ast.WalkContinue, nil
		case *ast.Link:
			destination = string(n.Destination)
		case *ast.Image:
			destination = string(n.Destination)
		}
		start, end, labelled := 0, 0, false
		if destination != "" {
			start, end, labelled = extent(n)
		}
		switch {
		case destination == "":
		case strings.Contains(destination, "://"):
			// The label of a link to another site names something there.
			if labelled && entering {
				skip(start, end)
			}
			return ast.WalkSkipChildren, nil
		case !entering:
			from := min(max(done, end), b.End)
			if i := strings.Index(source[from:b.End], destination); i >= 0 {
				skip(from+i, from+i+len(destination))
				b.Spans = append(b.Spans, Span{Link, destination, from + i})
			} else if i := strings.Index(source, "]: "+destination); i >= 0 {
				b.Spans = append(b.Spans, Span{Link, destination, i + len("]: ")})
			}
		}
		return ast.WalkContinue, nil
	})
	skip(b.End, b.End)
}

// extent returns the bounds of the text inside node.
func extent(node ast.Node) (start, end int, ok bool) {
	if t, isText := node.(*ast.Text); isText {
		return t.Segment.Start, t.Segment.Stop, true
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		if s, e, found := extent(child); found {
			if !ok {
				start = s
			}
			end, ok = e, true
		}
	}
	return start, end, ok && start < end
}
