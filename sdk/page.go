package sdk

import (
	"context"
	"fmt"
	"html/template"
	"net/url"
	"strings"

	"plugdeck/proto"
)

// Page is one page of the dashboard. The host supplies the frame, the
// stylesheet, the script and the access checks; docs/dashboard.md lists the
// classes and attributes that a page can use.
type Page struct {
	// Name is the last part of the address: /PLUGIN/NAME.
	Name string
	// Title is the page's heading and its link in the navigation.
	Title string
	// Description is a sentence under the heading.
	Description string
	// Show renders the page for a query. It must change nothing.
	Show func(ctx context.Context, call *Call, query url.Values) (template.HTML, error)
	// Actions handle forms that are posted, by the form's `action` field. An
	// error is shown in the form, which keeps what the user typed.
	Actions map[string]Action
}

// Action handles a posted form. Line ends in its fields are \n.
type Action func(ctx context.Context, call *Call, form url.Values) (ActionResult, error)

// ActionResult says what the user sees after an action.
type ActionResult struct {
	// Notice says what was done.
	Notice string
	// Query, if not nil, is the query to show the page with. Otherwise the
	// page is shown again as it was.
	Query url.Values
	// HTML, if set, is shown in the form's target, and the page stays as it
	// is. It suits a preview.
	HTML template.HTML
}

// Render runs a template, which is what keeps the text in data from becoming markup.
func Render(t *template.Template, data any) (template.HTML, error) {
	var html strings.Builder
	if err := t.Execute(&html, data); err != nil {
		return "", err
	}
	return template.HTML(html.String()), nil
}

func (p *Page) invoke(ctx context.Context, call *Call, request *proto.PageCall) (*proto.PageResult, error) {
	form, err := url.ParseQuery(string(request.GetForm()))
	if err != nil {
		return nil, fmt.Errorf("read the form: %w", err)
	}
	if !request.GetPost() {
		html, err := p.Show(ctx, call, form)
		return &proto.PageResult{Html: []byte(html)}, err
	}
	action := p.Actions[form.Get("action")]
	if action == nil {
		return nil, fmt.Errorf("the page %s has no action %q", p.Title, form.Get("action"))
	}
	result, err := action(ctx, call, form)
	sent := &proto.PageResult{Html: []byte(result.HTML), Notice: []byte(result.Notice)}
	if result.Query != nil {
		sent.Redirect = []byte(result.Query.Encode())
	}
	return sent, err
}
