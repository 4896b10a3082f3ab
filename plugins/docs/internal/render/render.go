// Package render turns a document into HTML that is safe to show: it runs
// nothing, fetches nothing, and has no inline style.
package render

import (
	"bytes"
	"fmt"
	"html"
	"html/template"
	"net/url"
	"strings"

	"github.com/alecthomas/chroma/v2"
	chromahtml "github.com/alecthomas/chroma/v2/formatters/html"
	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"

	"plugdeck/plugins/docs/internal/markdown"
)

// maxHighlighted is how much of a page's code is coloured, since that is slow.
const maxHighlighted = 200 << 10

// Anchor returns the id of a heading. The prefix keeps it apart from the frame's ids.
func Anchor(heading string) string { return "doc-" + markdown.Slug(heading) }

// HTML renders Markdown. link gives the address of a relative link's path, or
// nothing, which leaves the link as text.
func HTML(content string, link func(path string) string) (template.HTML, error) {
	nodes := &nodes{link: link, anchors: map[string]int{}}
	converter := goldmark.New(
		goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignNone)), extension.Strikethrough,
			extension.TaskList),
		goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(nodes, 0))),
	)
	var out bytes.Buffer
	err := converter.Convert([]byte(content), &out)
	return template.HTML(out.String()), err
}

// nodes renders what goldmark's own renderer would drop, fetch or leave plain.
// Write errors are not checked, since the writer is a buffer.
type nodes struct {
	link        func(path string) string
	anchors     map[string]int
	highlighted int
}

// RegisterFuncs implements renderer.NodeRenderer.
func (n *nodes) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	for kind, render := range map[ast.NodeKind]func(w util.BufWriter, source []byte, node ast.Node, entering bool){
		ast.KindHeading: n.heading, ast.KindFencedCodeBlock: n.code, ast.KindLink: n.anchor, ast.KindImage: image,
		ast.KindAutoLink: n.autoLink, ast.KindHTMLBlock: htmlBlock, ast.KindRawHTML: rawHTML,
	} {
		r.Register(kind, func(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
			render(w, source, node, entering)
			return ast.WalkContinue, nil
		})
	}
}

func (n *nodes) heading(w util.BufWriter, source []byte, node ast.Node, entering bool) {
	level := node.(*ast.Heading).Level
	if !entering {
		fmt.Fprintf(w, "</h%d>\n", level)
		return
	}
	id := Anchor(markdown.HeadingText(string(node.Lines().Value(source))))
	if n.anchors[id]++; n.anchors[id] > 1 {
		id = fmt.Sprintf("%s-%d", id, n.anchors[id]-1)
	}
	fmt.Fprintf(w, `<h%d id="%s">`, level, html.EscapeString(id))
}

func (n *nodes) code(w util.BufWriter, source []byte, node ast.Node, entering bool) {
	if !entering {
		return
	}
	code := string(node.Lines().Value(source))
	tokens := chroma.Literator(chroma.Token{Type: chroma.Text, Value: code})
	if language := node.(*ast.FencedCodeBlock).Language(source); len(language) > 0 && n.highlighted+len(code) < maxHighlighted {
		n.highlighted += len(code) + 256
		if lexer := lexers.Get(string(language)); lexer != nil {
			if coloured, err := chroma.Coalesce(lexer).Tokenise(nil, code); err == nil {
				tokens = coloured
			}
		}
	}
	fmt.Fprint(w, `<pre class="chroma" tabindex="0"><code>`)
	_ = chromahtml.New(chromahtml.WithClasses(true), chromahtml.PreventSurroundingPre(true)).Format(w, chroma.MustNewStyle("classes", nil),
		tokens)
	fmt.Fprint(w, "</code></pre>\n")
}

// opening returns the tag that starts a link, or nothing if it leads nowhere safe.
func (n *nodes) opening(destination string) string {
	target, err := url.Parse(destination)
	if err != nil {
		return ""
	}
	switch target.Scheme {
	case "http", "https", "mailto":
		return `<a href="` + html.EscapeString(target.String()) + `" rel="noreferrer" target="_blank">`
	case "":
		address := ""
		if target.Path != "" || target.Host != "" {
			if address = n.link(target.Path); address == "" || target.Host != "" {
				return ""
			}
		}
		if target.Fragment != "" {
			address += "#" + Anchor(target.Fragment)
		}
		return `<a href="` + html.EscapeString(address) + `">`
	}
	return ""
}

func (n *nodes) anchor(w util.BufWriter, _ []byte, node ast.Node, entering bool) {
	tag := n.opening(string(util.ResolveEntityNames(util.UnescapePunctuations(node.(*ast.Link).Destination))))
	if tag != "" && !entering {
		tag = "</a>"
	}
	fmt.Fprint(w, tag)
}

func (n *nodes) autoLink(w util.BufWriter, source []byte, node ast.Node, entering bool) {
	if !entering {
		return
	}
	address := string(node.(*ast.AutoLink).URL(source))
	if tag := n.opening(address); tag != "" {
		fmt.Fprint(w, tag, html.EscapeString(address), "</a>")
	} else {
		fmt.Fprint(w, html.EscapeString(address))
	}
}

// image shows the description alone: loading the picture would tell its server who reads what.
func image(w util.BufWriter, _ []byte, node ast.Node, entering bool) {
	switch {
	case !node.HasChildren():
	case entering:
		fmt.Fprint(w, "<em>[")
	default:
		fmt.Fprint(w, "]</em>")
	}
}

func htmlBlock(w util.BufWriter, source []byte, node ast.Node, entering bool) {
	if !entering {
		return
	}
	raw := node.Lines().Value(source)
	if block := node.(*ast.HTMLBlock); block.HasClosure() {
		raw = append(bytes.Clone(raw), block.ClosureLine.Value(source)...)
	}
	if text := strings.TrimSpace(markdown.Plain(string(raw))); text != "" {
		fmt.Fprint(w, "<p>", html.EscapeString(text), "</p>\n")
	}
}

func rawHTML(w util.BufWriter, source []byte, node ast.Node, entering bool) {
	if entering {
		fmt.Fprint(w, html.EscapeString(markdown.Plain(string(node.(*ast.RawHTML).Segments.Value(source)))))
	}
}
