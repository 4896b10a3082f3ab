package render

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"plugdeck/plugins/docs/internal/markdown"
)

// rewrite gives a document's places their ids, and resolves its links, pictures and alerts.
func rewrite(root *html.Node, resolver Resolver) {
	anchors := markdown.Anchors{}
	for _, node := range slices.Collect(root.Descendants()) {
		if name := cmp.Or(attribute(node, "id"), attribute(node, "name")); name != "" {
			set(node, "id", Anchor(name))
		}
		switch node.DataAtom {
		case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
			if own := attribute(node, "id"); own != "" { // Links to the id that the author gave it must work too.
				node.InsertBefore(&html.Node{Type: html.ElementNode, Data: "a", Attr: []html.Attribute{{Key: "id", Val: own}}}, node.FirstChild)
			}
			set(node, "id", Anchor(anchors.Next(cmp.Or(attribute(node, "data-heading"), textOf(node)))))
		case atom.A:
			set(node, "href", address(attribute(node, "href"), resolver))
		case atom.Img:
			picture(node, resolver)
		case atom.Blockquote:
			alert(node)
		case atom.Input:
			node.Attr = slices.DeleteFunc(node.Attr, func(a html.Attribute) bool { return a.Key != "checked" })
			node.Attr = append(node.Attr, html.Attribute{Key: "type", Val: "checkbox"}, html.Attribute{Key: "disabled"})
		}
	}
}

func attribute(node *html.Node, key string) string {
	if i := slices.IndexFunc(node.Attr, func(a html.Attribute) bool { return a.Key == key }); i >= 0 {
		return node.Attr[i].Val
	}
	return ""
}

// set replaces an attribute, or removes it if value is empty.
func set(node *html.Node, key, value string) {
	node.Attr = slices.DeleteFunc(node.Attr, func(a html.Attribute) bool { return a.Key == key })
	if value != "" {
		node.Attr = append(node.Attr, html.Attribute{Key: key, Val: value})
	}
}

func textOf(node *html.Node) string {
	var text strings.Builder
	for inner := range node.Descendants() {
		if inner.Type == html.TextNode {
			text.WriteString(inner.Data)
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

// address returns where a link leads, or nothing if that is nowhere safe.
func address(destination string, resolver Resolver) (result string) {
	target, err := url.Parse(strings.TrimSpace(destination))
	switch {
	case err != nil:
		return ""
	case target.Scheme == "mailto", (target.Scheme == "http" || target.Scheme == "https") && target.Host != "":
		return target.String()
	case target.Scheme != "" || target.Host != "":
		return ""
	case target.Path != "":
		if result = resolver.Link(target.Path); result == "" {
			return ""
		}
	}
	if target.Fragment != "" {
		result += "#" + Anchor(target.Fragment)
	}
	return result
}

// picture shows one from another site by its description, because loading it would tell that site who reads what.
func picture(node *html.Node, resolver Resolver) {
	data := ""
	if target, err := url.Parse(attribute(node, "src")); err == nil && target.Scheme == "" && target.Host == "" {
		data = resolver.Picture(target.Path)
	}
	set(node, "src", data)
	if data != "" {
		return
	}
	description := attribute(node, "alt")
	node.Data, node.DataAtom, node.Attr = "em", atom.Em, nil
	if description != "" {
		node.AppendChild(&html.Node{Type: html.TextNode, Data: "[" + description + "]"})
	}
}

// alert turns a quotation that starts with [!WARNING] or its like into a notice.
func alert(quote *html.Node) {
	paragraph := quote.FirstChild
	for paragraph != nil && paragraph.Type == html.TextNode {
		paragraph = paragraph.NextSibling
	}
	if paragraph == nil || paragraph.DataAtom != atom.P || paragraph.FirstChild == nil || paragraph.FirstChild.Type != html.TextNode {
		return
	}
	text := paragraph.FirstChild
	for title, class := range map[string]string{
		"Note": "notice", "Important": "notice", "Tip": "notice ok", "Warning": "notice warn", "Caution": "notice bad",
	} {
		if marker := "[!" + title + "]"; strings.EqualFold(text.Data[:min(len(text.Data), len(marker))], marker) {
			label := &html.Node{Type: html.ElementNode, Data: "strong"}
			label.AppendChild(&html.Node{Type: html.TextNode, Data: title})
			quote.InsertBefore(label, paragraph)
			quote.Data = "div"
			quote.DataAtom = atom.Div
			text.Data = text.Data[len(marker):]
			set(quote, "class", class)
			return
		}
	}
}
