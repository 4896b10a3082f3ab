// Package render turns a document into HTML that is safe to show: it runs
// nothing, fetches nothing from another site, and has no inline style.
//
// goldmark writes the HTML, with the document's own. It is then parsed, so that its
// tags balance and its links and pictures can be resolved. bluemonday has the last word.
package render

import (
	"bytes"
	"fmt"
	"html/template"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	markup "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"plugdeck/plugins/docs/internal/markdown"
)

// maxHighlighted is how much of a page's code is coloured.
const maxHighlighted = 400 << 10

// elements are those that a document may use.
const elements = "a abbr b blockquote br caption cite code dd del details div dl dt em figcaption figure h1 h2 h3 h4 h5 h6 hr i img " +
	"input ins kbd li mark ol p pre q s samp small span strike strong sub summary sup table tbody td tfoot th thead tr tt u ul var wbr"

var policy = sync.OnceValue(func() *bluemonday.Policy {
	p := bluemonday.NewPolicy()
	p.AllowElements(strings.Fields(elements)...)
	p.AllowNoAttrs().OnElements("a", "span")
	p.AllowURLSchemes("http", "https", "mailto").AllowRelativeURLs(true).RequireNoReferrerOnFullyQualifiedLinks(true)
	p.AddTargetBlankToFullyQualifiedLinks(true).AllowDataURIImages()
	p.AllowAttrs("id").Matching(regexp.MustCompile(`^doc-`)).Globally()
	p.AllowAttrs("href", "title").OnElements("a")
	p.AllowAttrs("src").Matching(regexp.MustCompile(`^data:image/`)).OnElements("img")
	p.AllowAttrs("alt", "title").OnElements("img", "abbr")
	p.AllowAttrs("width", "height").Matching(bluemonday.NumberOrPercent).OnElements("img")
	p.AllowAttrs("align").Matching(bluemonday.CellAlign).OnElements("td", "th", "p", "div", "h1", "h2", "h3")
	p.AllowAttrs("colspan", "rowspan", "start").Matching(bluemonday.Integer).OnElements("td", "th", "ol")
	p.AllowAttrs("open").OnElements("details")
	p.AllowAttrs("type", "checked", "disabled").Matching(regexp.MustCompile(`^(checkbox)?$`)).OnElements("input")
	p.AllowAttrs("tabindex").Matching(regexp.MustCompile(`^0$`)).OnElements("pre")
	p.AllowAttrs("class").Matching(regexp.MustCompile(`^(chroma|[cksm]|nf|g[idu]|notice( ok| warn| bad)?)$`)).OnElements("pre", "span", "div")
	return p
})

// Anchor returns the id of a heading, or of any other place in a document. The prefix keeps it apart from the frame's ids.
func Anchor(name string) string { return "doc-" + markdown.Slug(name) }

// Resolver finds what a document's relative paths lead to.
type Resolver struct {
	// Link gives the address of a document, or nothing, which leaves the link as text.
	Link func(path string) string
	// Picture gives a picture as a data URI, or nothing, which leaves its description.
	Picture func(path string) string
}

// HTML renders Markdown as GitHub does.
func HTML(content string, resolver Resolver) (template.HTML, error) {
	converter := goldmark.New(
		goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
			extension.Strikethrough, extension.TaskList, extension.Linkify, extension.Footnote),
		goldmark.WithRendererOptions(markup.WithUnsafe(), renderer.WithNodeRenderers(util.Prioritized(&nodes{}, 0))),
	)
	var raw, out bytes.Buffer
	if err := converter.Convert([]byte(content), &raw); err != nil {
		return "", err
	}
	root := &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div}
	children, err := html.ParseFragment(&raw, root)
	if err != nil {
		return "", fmt.Errorf("the document's HTML cannot be shown: %w", err)
	}
	for _, child := range children {
		root.AppendChild(child)
	}
	rewrite(root, resolver)
	for child := range root.ChildNodes() {
		if err := html.Render(&out, child); err != nil {
			return "", err
		}
	}
	return template.HTML(policy().SanitizeBytes(out.Bytes())), nil
}

// nodes renders headings with their ids, and code in colour. Write errors are not checked, since the writer is a buffer.
type nodes struct{ highlighted int }

// RegisterFuncs implements renderer.NodeRenderer.
func (n *nodes) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	for kind, render := range map[ast.NodeKind]func(w util.BufWriter, source []byte, node ast.Node, entering bool){
		ast.KindHeading: heading, ast.KindFencedCodeBlock: n.code, ast.KindRawHTML: inlineHTML,
	} {
		r.Register(kind, func(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
			render(w, source, node, entering)
			return ast.WalkContinue, nil
		})
	}
}

// heading takes its id from the source, as a hit's anchor does.
func heading(w util.BufWriter, source []byte, node ast.Node, entering bool) {
	if level := node.(*ast.Heading).Level; entering {
		fmt.Fprintf(w, `<h%d data-heading="%s">`, level, html.EscapeString(markdown.HeadingText(string(node.Lines().Value(source)))))
	} else {
		fmt.Fprintf(w, "</h%d>\n", level)
	}
}

func (n *nodes) code(w util.BufWriter, source []byte, node ast.Node, entering bool) {
	if !entering {
		return
	}
	code := string(node.Lines().Value(source))
	language := string(node.(*ast.FencedCodeBlock).Language(source))
	n.highlighted += len(code)
	if n.highlighted > maxHighlighted {
		language = ""
	}
	fmt.Fprint(w, `<pre class="chroma" tabindex="0"><code>`, highlight(language, code), "</code></pre>\n")
}

// inlineHTML shows a tag that is no element of ours as text, since it is mostly List<T> or <your-name>.
func inlineHTML(w util.BufWriter, source []byte, node ast.Node, entering bool) {
	if !entering {
		return
	}
	tag := string(node.(*ast.RawHTML).Segments.Value(source))
	name := strings.TrimLeft(tag, "</")
	name = name[:max(strings.IndexAny(name, " \t\n/>"), 0)]
	isDropped := strings.HasPrefix(tag, "<!") || slices.Contains([]string{"picture", "source", "font", "center"}, name)
	if !isDropped && !slices.Contains(strings.Fields(elements), name) {
		tag = html.EscapeString(tag)
	}
	fmt.Fprint(w, tag)
}
