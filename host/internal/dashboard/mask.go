package dashboard

import (
	"bytes"
	"html/template"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"plugdeck/sdk/mask"
)

// maskPage masks the secrets in a page's text and visible values. All else passes
// as it is: the content security policy is what stops scripts and outside loads.
func maskPage(page []byte) template.HTML {
	var masked strings.Builder
	tokens := html.NewTokenizer(bytes.NewReader(page))
	for tokens.Next() != html.ErrorToken {
		raw := string(tokens.Raw())
		if token := tokens.Token(); maskToken(&token) {
			raw = token.String()
		}
		masked.WriteString(raw)
	}
	return template.HTML(strings.ToValidUTF8(masked.String(), "\uFFFD"))
}

// maskToken leaves hidden fields alone, since they come back to the plugin unseen and unedited.
func maskToken(token *html.Token) (changed bool) {
	hide := func(text *string) {
		if masked := mask.Text(*text); masked != *text {
			*text, changed = masked, true
		}
	}
	if token.Type == html.TextToken {
		hide(&token.Data)
	}
	typed := token.Data == "input" && !slices.ContainsFunc(token.Attr, func(a html.Attribute) bool {
		return a.Key == "type" && slices.Contains([]string{"hidden", "checkbox", "radio"}, a.Val)
	})
	for i, attribute := range token.Attr {
		if attribute.Key == "title" || attribute.Key == "placeholder" || attribute.Key == "value" && typed {
			hide(&token.Attr[i].Val)
		}
	}
	return changed
}
