package tools

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"plugdeck/plugins/docs"
	"plugdeck/plugins/docs/internal/index"
	"plugdeck/plugins/docs/internal/library"
	"plugdeck/plugins/docs/internal/markdown"
	"plugdeck/plugins/docs/internal/source"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

// NoDocumentError says that a path names nothing. Its advice is for a model, so a page gives its own.
type NoDocumentError struct{ Path, Advice string }

func (e NoDocumentError) Error() string { return "there is no document " + e.Path + ": " + e.Advice }

// Get returns a document, or one section of it.
func (t *Tools) Get(ctx context.Context, call *sdk.Call, in docs.GetInput) (docs.GetResult, error) {
	name, document, err := t.find(ctx, call, in.Path)
	// A link from another document may end in an anchor.
	if file, anchor, linked := strings.Cut(in.Path, "#"); err != nil && linked && in.Section == "" {
		in.Section = anchor
		name, document, err = t.find(ctx, call, file)
	}
	if err != nil {
		return docs.GetResult{}, err
	}
	result, content := docs.GetResult{Path: name, Title: document.Title}, document.Content
	if sources, _ := allSources(call); !slices.ContainsFunc(sources, named(strings.Split(name, "/")[0])) { // find has read them.
		result.Note = untrusted
	}
	switch {
	case in.Section != "":
		if content, err = section(name, document, in.Section); err != nil {
			return docs.GetResult{}, err
		}
	case !call.Paged(in.Cursor):
		result.FrontMatter = document.FrontMatter
	case in.Cursor == "":
		result.FrontMatter = fit.Text(document.FrontMatter, 3000)
	}
	result.Content = content
	if call.Paged(in.Cursor) {
		result.Content, result.Next, err = sdk.PaginateText(content, in.Cursor)
	}
	return result, err
}

func section(name string, document *source.Document, heading string) (string, error) {
	// docs_search shortens a long heading, and what it gave must work here.
	var headings []string
	for _, s := range markdown.Sections(document.Content)[1:] {
		short := markdown.Shorten(s.Heading, maxLabel)
		headings = append(headings, short)
		if short == heading {
			heading = s.Heading
		}
	}
	if text, found := markdown.Extract(document.Content, heading); found {
		return text, nil
	} else if strings.EqualFold(norm.NFC.String(heading), norm.NFC.String(document.Title)) {
		return document.Content, nil
	} else if len(headings) == 0 {
		return "", fmt.Errorf("%s has no headings: leave section out", name)
	}
	return "", fmt.Errorf("%s has no section %q: choose from %s", name, heading, markdown.Shorten(strings.Join(headings, " | "), 3000))
}

// find returns a document with its full path. It reads only indexes, so no
// path can lead outside a source. As in cmdop-claude, a path without a source
// is sought in each.
func (t *Tools) find(ctx context.Context, call *sdk.Call, wanted string) (string, *source.Document, error) {
	if path.IsAbs(wanted) || slices.Contains(strings.Split(wanted, "/"), "..") {
		return "", nil, NoDocumentError{wanted, "it is not inside a source. Pass SOURCE/file.md, as docs_search gives it"}
	}
	sources, err := allSources(call)
	if err != nil {
		return "", nil, err
	}
	wanted = path.Clean(wanted)
	first, rest, _ := strings.Cut(wanted, "/")
	if i := slices.IndexFunc(sources, named(first)); i >= 0 {
		return t.read(ctx, call, sources[i], rest)
	}
	if id, file, isPackage := SplitPackagePath(wanted); isPackage {
		return t.readPackage(ctx, call, id, file)
	}
	for _, from := range sources {
		if name, document, err := t.read(ctx, call, from, wanted); err == nil {
			return name, document, nil
		}
	}
	return "", nil, NoDocumentError{
		wanted, "a path starts with a package's NAME@VERSION or with one of " + sourceNames(sources) + ", and docs_list shows them all",
	}
}

func (t *Tools) read(
	ctx context.Context, call *sdk.Call, from library.Source, file string,
) (name string, document *source.Document, err error) {
	var entries []docs.File
	if err := t.Library.Use(ctx, call, from, func(x *index.Index) (err error) {
		if document, err = x.Document(ctx, file); document != nil || err != nil {
			return err
		}
		if entries, err = x.Entries(ctx); err != nil {
			return err
		}
		// Nobody can see whether an accent in a file's name is one character or two.
		if i := slices.IndexFunc(entries, func(e docs.File) bool { return norm.NFC.String(e.Path) == norm.NFC.String(file) }); i >= 0 {
			file = entries[i].Path
			document, err = x.Document(ctx, file)
		}
		return err
	}); err != nil {
		return "", document, sourceError(from, err)
	}
	name = from.Name + "/" + file
	if document == nil {
		return "", document, missing(from.Name, file, entries)
	}
	return name, document, nil
}

// missing says why a source has no such document, or what it has instead.
func missing(from, file string, entries []docs.File) error {
	stem := func(name string) string { return norm.NFC.String(strings.TrimSuffix(path.Base(name), path.Ext(name))) }
	var alike []string
	for _, entry := range entries {
		if entry.Reason != "" && (entry.Path == file || strings.HasPrefix(file, entry.Path+"/")) {
			return fmt.Errorf("%s/%s was skipped: %s", from, entry.Path, entry.Reason)
		}
		if entry.Reason == "" && len(alike) < 5 && strings.EqualFold(stem(entry.Path), stem(file)) {
			alike = append(alike, from+"/"+entry.Path)
		}
	}
	if len(alike) > 0 {
		return fmt.Errorf("there is no document %s/%s: try %s", from, file, strings.Join(alike, " or "))
	}
	return NoDocumentError{from + "/" + file, "find it with docs_search or docs_list"}
}
