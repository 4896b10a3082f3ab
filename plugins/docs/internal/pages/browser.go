// Package pages is the Docs Browser.
package pages

import (
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"plugdeck/plugins/docs"
	"plugdeck/plugins/docs/internal/library"
	"plugdeck/plugins/docs/internal/markdown"
	"plugdeck/plugins/docs/internal/render"
	"plugdeck/plugins/docs/internal/tools"
	"plugdeck/sdk"
)

const (
	filesPerPage = 50
	hitsPerPage  = 20
	// maxQuery is the limit in SearchInput's tag, which the page does not pass through.
	maxQuery = 10_000
	// maxShown is how many characters of a document are rendered.
	maxShown = 1_000_000
	// indexingSlice is how long one request indexes before it shows the progress and asks again.
	indexingSlice = time.Second
)

//go:embed browser.html
var browserHTML string

// dashboard answers the page's requests with the tools.
type dashboard struct {
	tools    *tools.Tools
	template func() *template.Template
}

// All returns the plugin's pages.
func All(t *tools.Tools) []sdk.Page {
	d := dashboard{t, sync.OnceValue(parseBrowser)}
	return []sdk.Page{{
		Name: "browser", Title: "Docs Browser", Description: "Search and read the documentation that Claude can search.", Show: d.browse,
	}}
}

// browser is what the Docs Browser shows: hits if there is a query and files if
// not, with a document beside them if one is open.
type browser struct {
	Query, Source, Path string
	Sources             []library.Source
	Errors              []string

	// Indexing, if set, is shown in place of all that follows.
	Indexing *library.Progress

	Search *docs.SearchResult

	Listings []docs.Listing
	// Files is one page of Total, from the First to the Last, counting from 1.
	Files              []docs.File
	First, Last, Total int
	Previous, Next     string

	Document *docs.GetResult
	HTML     template.HTML
	Outline  []markdown.Section
	// Cut says that HTML stops short, and Untitled that it does not start with the title.
	Cut, Untitled bool
}

func (d dashboard) browse(ctx context.Context, call *sdk.Call, query url.Values) (template.HTML, error) {
	b := browser{Query: query.Get("q"), Source: query.Get("source"), Path: query.Get("path")}
	var err error
	if b.Sources, err = tools.ChooseSources(call, ""); err != nil {
		return "", err
	}
	if b.Indexing = d.tools.Library.Prepare(ctx, call, b.Sources, time.Now().Add(indexingSlice)); b.Indexing == nil {
		d.fill(ctx, call, &b, query.Get("page"))
	}
	return sdk.Render(d.template(), &b)
}

func (d dashboard) fill(ctx context.Context, call *sdk.Call, b *browser, page string) {
	if b.Path != "" {
		b.report(d.open(ctx, call, b))
	}
	if strings.TrimSpace(b.Query) != "" {
		b.report(d.typeahead(ctx, call, b))
		return
	}
	number, _ := strconv.Atoi(page) // anything else means the default
	b.report(d.turn(ctx, call, b, number))
}

func parseBrowser() *template.Template {
	return template.Must(template.New("browser").Funcs(template.FuncMap{
		"anchor": render.Anchor,
		"pieces": tools.Pieces,
		"count":  func(n int, noun string) string { return english.Plural(n, noun, "") },
	}).Parse(browserHTML))
}

func (b *browser) report(err error) {
	if err != nil && !slices.Contains(b.Errors, err.Error()) {
		b.Errors = append(b.Errors, err.Error())
	}
}

// Link returns the address of this view with a document open, or with none.
func (b *browser) Link(document string) string { return "?" + b.values(document).Encode() }

func (b *browser) values(document string) url.Values {
	values := url.Values{}
	for name, value := range map[string]string{"q": b.Query, "source": b.Source, "path": document} {
		if value != "" {
			values.Set(name, value)
		}
	}
	return values
}

var lastWord = regexp.MustCompile(`[\pL\d_]{2,}$`)

// typeahead searches. A last word that no document has is taken as unfinished.
func (d dashboard) typeahead(ctx context.Context, call *sdk.Call, b *browser) error {
	if utf8.RuneCountInString(b.Query) > maxQuery {
		return fmt.Errorf("a query has at most %d characters: shorten it", maxQuery)
	}
	input := docs.SearchInput{Query: b.Query, Source: b.Source, Limit: hitsPerPage}
	if word := lastWord.FindString(b.Query); word != "" {
		if alone, err := d.tools.Search(ctx, call, docs.SearchInput{Query: word, Source: b.Source, Limit: 1}); err == nil &&
			len(alone.Results) == 0 {
			input.Query += "*"
		}
	}
	result, err := d.tools.Search(ctx, call, input)
	if err != nil {
		return err
	}
	b.Search = &result
	for _, problem := range result.Problems {
		b.Errors = append(b.Errors, "Not searched: "+problem.Source+": "+problem.Error)
	}
	return nil
}

// turn shows a page of the files. The default is the page of the open document.
func (d dashboard) turn(ctx context.Context, call *sdk.Call, b *browser, page int) error {
	listings, files, err := d.tools.Survey(ctx, call, b.Source)
	if err != nil {
		return err
	}
	if page < 1 {
		page = 1 + max(0, slices.IndexFunc(files, func(f docs.File) bool { return f.Path == b.Path }))/filesPerPage
	}
	page = min(page, 1+max(0, len(files)-1)/filesPerPage)
	start := (page - 1) * filesPerPage
	b.Listings, b.First, b.Last, b.Total = listings, start+1, min(start+filesPerPage, len(files)), len(files)
	b.Files = files[start:b.Last]
	link := func(page int) string {
		values := b.values(b.Path)
		values.Set("page", strconv.Itoa(page))
		return "?" + values.Encode()
	}
	if page > 1 {
		b.Previous = link(page - 1)
	}
	if b.Last < b.Total {
		b.Next = link(page + 1)
	}
	return nil
}

func (d dashboard) open(ctx context.Context, call *sdk.Call, b *browser) error {
	document, err := d.tools.Get(ctx, call, docs.GetInput{Path: b.Path})
	if err != nil {
		return err
	}
	from, _, _ := strings.Cut(document.Path, "/")
	_, files, err := d.tools.Survey(ctx, call, from)
	if err != nil {
		return err
	}
	exists := map[string]bool{}
	for _, file := range files {
		exists[file.Path] = file.Reason == ""
	}
	content := markdown.Shorten(document.Content, maxShown)
	b.Path, b.Document, b.Cut = document.Path, &document, content != document.Content
	sections := markdown.Sections(content)[1:]
	if len(sections) == 0 || sections[0].Heading != document.Title && sections[0].Level > 1 {
		b.Untitled = true
	}
	b.Outline = slices.DeleteFunc(sections, func(s markdown.Section) bool { return s.Level != 2 })
	b.HTML, err = render.HTML(content, func(target string) string {
		base := path.Dir(document.Path)
		if path.IsAbs(target) {
			base = from
		}
		// Documentation sites link to a page without its extension, or to its folder.
		for _, ending := range []string{"", ".md", ".mdx", "/index.md", "/index.mdx", "/README.md", "/page.mdx"} {
			if name := path.Join(base, target) + ending; exists[name] {
				return b.Link(name)
			}
		}
		return ""
	})
	return err
}
