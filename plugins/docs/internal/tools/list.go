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

// row is a package or a file, so that the two are paged as one list.
type row struct {
	*docs.Package
	*docs.File
}

// List lists the sources and their files, and the project's dependencies. Given a package, it lists that one's files.
func (t *Tools) List(ctx context.Context, call *sdk.Call, in docs.ListInput) (result docs.ListResult, err error) {
	var files []docs.File
	if result.Sources, files, err = t.ListFiles(ctx, call, in); err != nil {
		return result, err
	}
	var packages []docs.Package
	if in.Source+in.Package == "" {
		packages, result.Problems = t.Packages(ctx, call)
	}
	var rows []row
	for i := range packages {
		rows = append(rows, row{Package: &packages[i]})
	}
	for i := range files {
		rows = append(rows, row{File: &files[i]})
	}
	if call.Paged(in.Cursor) {
		page, _, _ := sdk.Paginate(rows, in.Cursor, 0) // The second call reports a bad cursor.
		rows, result.Next, err = sdk.Paginate(rows, in.Cursor, len(fit.Rows(page, fit.Page-fit.Size(result))))
	}
	for _, r := range rows {
		if r.Package != nil {
			result.Packages = append(result.Packages, *r.Package)
		} else {
			addFile(result.Sources, *r.File)
		}
	}
	return result, err
}

// ListFiles returns the chosen sources without their files, and all the files in order.
func (t *Tools) ListFiles(ctx context.Context, call *sdk.Call, in docs.ListInput) (listings []docs.Listing, files []docs.File, err error) {
	if in.Package != "" && in.Source != "" {
		return nil, nil, errSourceAndPackage
	} else if in.Package != "" {
		return t.listPackageFiles(ctx, call, in.Package)
	}
	sources, err := ChooseSources(call, in.Source)
	if err != nil {
		return nil, nil, err
	}
	for _, from := range sources {
		status, entries, err := t.Library.Contents(ctx, call, from)
		listing := docs.Listing{
			Name: from.Name, Description: markdown.Shorten(from.Description, maxLabel), Location: from.Path,
			LastIndexed: status.Indexed, FileCount: status.Documents, SkippedCount: status.SkippedCount,
		}
		if err != nil && in.Source != "" {
			return nil, nil, sourceError(from, err)
		} else if err != nil {
			listing.Error = err.Error()
		}
		listings, files = append(listings, listing), append(files, under(from.Name, entries)...)
	}
	return listings, files, ctx.Err()
}

// under puts the name of a source or a package before each file's path.
func under(name string, files []docs.File) []docs.File {
	for i := range files {
		files[i].Path = name + "/" + files[i].Path
	}
	return files
}

func skippedOf(files []docs.File) []docs.File {
	return slices.DeleteFunc(slices.Clone(files), func(f docs.File) bool { return f.Reason == "" })
}

// addFile adds a file to the first listing whose name starts its path. A second source of one name has no files.
func addFile(listings []docs.Listing, file docs.File) {
	l := &listings[slices.IndexFunc(listings, func(l docs.Listing) bool { return strings.HasPrefix(file.Path, l.Name+"/") })]
	if file.Reason != "" {
		l.Skipped = append(l.Skipped, file)
	} else {
		l.Files = append(l.Files, file)
	}
}
