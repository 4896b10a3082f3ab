package tools

import (
	"context"
	"slices"
	"strings"

	"plugdeck/plugins/docs"
	"plugdeck/plugins/docs/internal/markdown"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
)

// List lists the sources and their files.
func (t *Tools) List(ctx context.Context, call *sdk.Call, in docs.ListInput) (docs.ListResult, error) {
	listings, files, err := t.Survey(ctx, call, in.Source)
	if err != nil {
		return docs.ListResult{}, err
	}
	if !call.Paged(in.Cursor) {
		distribute(listings, files)
		return docs.ListResult{Sources: listings}, nil
	}
	page, _, err := sdk.Paginate(files, in.Cursor, 0)
	if err != nil {
		return docs.ListResult{}, err
	}
	page, next, err := sdk.Paginate(files, in.Cursor, len(fit.Rows(page, fit.Page-fit.Size(listings))))
	distribute(listings, page)
	return docs.ListResult{Sources: listings, Next: next}, err
}

// Survey returns the chosen sources without their files, and all the files in order.
func (t *Tools) Survey(ctx context.Context, call *sdk.Call, name string) (listings []docs.Listing, files []docs.File, err error) {
	sources, err := ChooseSources(call, name)
	if err != nil {
		return nil, nil, err
	}
	for _, from := range sources {
		status, entries, err := t.Library.Contents(ctx, call, from)
		listing := docs.Listing{
			Name: from.Name, Description: markdown.Shorten(from.Description, maxLabel), Location: from.Path,
			LastIndexed: status.Indexed, FileCount: status.Documents, SkippedCount: status.SkippedCount,
		}
		if err != nil && name != "" {
			return nil, nil, sourceError(from, err)
		} else if err != nil {
			listing.Error = err.Error()
		}
		listings = append(listings, listing)
		for _, entry := range entries {
			files = append(files, docs.File{Path: from.Name + "/" + entry.Path, Title: entry.Title, Reason: entry.Skipped})
		}
	}
	return listings, files, ctx.Err()
}

func distribute(listings []docs.Listing, files []docs.File) {
	for _, file := range files {
		i := slices.IndexFunc(listings, func(l docs.Listing) bool { return l.Error == "" && strings.HasPrefix(file.Path, l.Name+"/") })
		if i < 0 { // A source that cannot be read still lists what it last skipped.
			i = slices.IndexFunc(listings, func(l docs.Listing) bool { return strings.HasPrefix(file.Path, l.Name+"/") })
		}
		if l := &listings[i]; file.Reason != "" {
			l.Skipped = append(l.Skipped, file)
		} else {
			l.Files = append(l.Files, file)
		}
	}
}
