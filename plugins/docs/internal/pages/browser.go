// Package pages is the Docs Browser.
package pages

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"net/url"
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
	"plugdeck/plugins/docs/internal/render"
	"plugdeck/plugins/docs/internal/tools"
	"plugdeck/sdk"
)

const (
	filesPerPage = 50
	hitsPerPage  = 20
	// maxQuery is the limit in SearchInput's tag, which the page does not pass through.
	maxQuery = 10_000
	// maxHits is how far the list of results can be extended.
	maxHits = 1000
	// packagePrefix marks a package among the choices of source, whose names have no slash.
	packagePrefix = "package/"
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
	Packages            []docs.Package
	Errors              []string

	// Indexing, if set, is shown in place of all that follows.
	Indexing *library.Progress

	Search *docs.SearchResult
	// Hits is how many results are asked for, and More the address that asks for more, if there are any.
	Hits int
	More string

	Listings []docs.Listing
	// Files is one page of Total, from the First to the Last, counting from 1.
	Files              []docs.File
	First, Last, Total int
	Previous, Next     string

	Document *document
	// Missing is the path that was asked for, if it names no document.
	Missing string
}

func (d dashboard) browse(ctx context.Context, call *sdk.Call, query url.Values) (template.HTML, error) {
	b := browser{Query: query.Get("q"), Source: query.Get("source"), Path: query.Get("path")}
	var err error
	if b.Sources, err = tools.ChooseSources(call, ""); err != nil {
		return "", err
	}
	var problems []docs.Problem
	b.Packages, problems = d.tools.Packages(ctx, call)
	for _, problem := range problems {
		b.Errors = append(b.Errors, problem.Source+": "+problem.Error)
	}
	b.Hits, _ = strconv.Atoi(query.Get("hits")) // Anything else means the default.
	b.Hits = min(max(b.Hits, hitsPerPage), maxHits)
	if b.Package() == "" {
		b.Indexing = d.tools.Library.Prepare(ctx, call, b.Sources, time.Now().Add(indexingSlice))
	}
	if b.Indexing == nil {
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
	b.report(d.listPage(ctx, call, b, number))
}

func parseBrowser() *template.Template {
	return template.Must(template.New("browser").Funcs(template.FuncMap{
		"anchor": render.Anchor,
		"pieces": tools.Pieces,
		"count":  func(n int, noun string) string { return english.Plural(n, noun, "") },
	}).Parse(browserHTML))
}

func (b *browser) report(err error) {
	if missing, ok := errors.AsType[tools.NoDocumentError](err); ok {
		b.Missing = missing.Path
	} else if err != nil && !slices.Contains(b.Errors, err.Error()) {
		b.Errors = append(b.Errors, err.Error())
	}
}

// Package returns the package that is chosen, or "".
func (b *browser) Package() string { return b.scope().Package }

// Unlisted reports whether the chosen package is not among the direct dependencies, and so needs a choice of its own.
func (b *browser) Unlisted() bool {
	return b.Package() != "" && !slices.ContainsFunc(b.Packages, func(p docs.Package) bool { return p.Name+"@"+p.Version == b.Package() })
}

// scope returns the source or the package that is chosen.
func (b *browser) scope() docs.ListInput {
	if name, isPackage := strings.CutPrefix(b.Source, packagePrefix); isPackage {
		return docs.ListInput{Package: name}
	}
	return docs.ListInput{Source: b.Source}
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
	if b.Hits > hitsPerPage {
		values.Set("hits", strconv.Itoa(b.Hits))
	}
	return values
}

var lastWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\d_]{2,}$`) })

// typeahead searches. A last word that no document has is taken as unfinished.
func (d dashboard) typeahead(ctx context.Context, call *sdk.Call, b *browser) error {
	if utf8.RuneCountInString(b.Query) > maxQuery {
		return fmt.Errorf("a query has at most %d characters: shorten it", maxQuery)
	}
	// One more than is shown tells whether there are more.
	input := docs.SearchInput{Query: b.Query, Source: b.scope().Source, Package: b.Package(), Limit: b.Hits + 1}
	if word := lastWord().FindString(b.Query); word != "" {
		probe := input
		probe.Query, probe.Limit = word, 1
		if alone, err := d.tools.Search(ctx, call, probe); err == nil && len(alone.Results) == 0 {
			input.Query += "*"
		}
	}
	result, err := d.tools.Search(ctx, call, input)
	if err != nil {
		return err
	}
	if len(result.Results) > b.Hits && b.Hits < maxHits {
		values := b.values(b.Path)
		values.Set("hits", strconv.Itoa(b.Hits+hitsPerPage))
		b.More = fmt.Sprintf("?%s#hit-%d", values.Encode(), b.Hits)
	}
	result.Results, b.Search = result.Results[:min(len(result.Results), b.Hits)], &result
	for _, problem := range result.Problems {
		b.Errors = append(b.Errors, "Not searched: "+problem.Source+": "+problem.Error)
	}
	return nil
}

// listPage shows a page of the files. The default is the page of the open document.
func (d dashboard) listPage(ctx context.Context, call *sdk.Call, b *browser, page int) error {
	listings, files, err := d.tools.ListFiles(ctx, call, b.scope())
	if err != nil {
		return err
	}
	if page < 1 {
		page = 1 + max(0, slices.IndexFunc(files, func(f docs.File) bool { return f.Path == b.Path }))/filesPerPage
	}
	page = min(page, 1+max(0, len(files)-1)/filesPerPage)
	start := (page - 1) * filesPerPage
	b.Listings = listings
	b.First = start + 1
	b.Last = min(start+filesPerPage, len(files))
	b.Total = len(files)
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
