package pages

import (
	"html/template"
	"reflect"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"plugdeck/sdk/fit"
)

// without returns goldmark's parsers, less the one of the same type as unwanted.
func without(parsers []util.PrioritizedValue, unwanted any) []util.PrioritizedValue {
	return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool { return reflect.TypeOf(p.Value) == reflect.TypeOf(unwanted) })
}

// newMarkdown returns a function that renders a model's answer. HTML in it stays text, and a picture becomes a link.
func newMarkdown() func(answer string) (template.HTML, error) {
	converter := goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
			parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		)),
		goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignNone)), extension.Strikethrough),
		goldmark.WithRendererOptions(html.WithHardWraps()),
	)
	return func(answer string) (template.HTML, error) {
		source := []byte(fit.Text(answer, maxShown)) // This masks it too, as the host cannot once markup has split a secret.
		document := converter.Parser().Parse(text.NewReader(source))
		fitIntoPage(document)
		var rendered strings.Builder
		err := converter.Renderer().Render(&rendered, source, document)
		return template.HTML(rendered.String()), err
	}
}

// fitIntoPage puts the headings of an answer below those of the page, and turns its pictures into links.
func fitIntoPage(parent ast.Node) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		fitIntoPage(node)
		switch n := node.(type) {
		case *ast.Heading:
			n.Level = max(n.Level, 3)
		case *ast.Image:
			link := ast.NewLink()
			link.Destination = n.Destination
			for n.HasChildren() {
				link.AppendChild(link, n.FirstChild())
			}
			parent.ReplaceChild(parent, n, link)
			node = link
		}
	}
}
