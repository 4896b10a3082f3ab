package index

import (
	"context"
	"fmt"

	"plugdeck/plugins/docs/internal/source"
	"plugdeck/sdk/mask"
	"plugdeck/sdk/sqlite"
)

// outdated lists the documents of a shipped index of an earlier format. Its terms
// are not those that a query has today, so its text is indexed again in a cache.
type outdated struct {
	path, stamp string
	index       *Index
}

// ListOutdated lists the documents of a file for which [OpenShipped] returned
// [ErrOutdated]. It never changes the file.
func ListOutdated(path string) (source.Listing, error) {
	stamp, err := source.Stamp(path)
	return &outdated{path: path, stamp: stamp}, err
}

func (o *outdated) Fingerprint() string { return o.stamp }

func (o *outdated) Files(ctx context.Context) ([]source.File, error) {
	entries, err := o.entries(ctx)
	if err != nil {
		// The cause is not wrapped: the damage is not the cache's, which must not be rebuilt for it.
		return nil, fmt.Errorf("read %s: %s", o.path, err.Error())
	}
	files := make([]source.File, len(entries))
	for i, entry := range entries {
		files[i] = source.File{Path: entry.Path, Stamp: o.stamp, Skipped: entry.Skipped}
	}
	return files, nil
}

func (o *outdated) entries(ctx context.Context) ([]Entry, error) {
	db, err := sqlite.OpenReadOnly(ctx, o.path)
	if err != nil {
		return nil, err
	}
	if o.index, err = newIndex(db, o.path); err != nil {
		return nil, err
	}
	return o.index.Entries(ctx)
}

func (o *outdated) Read(ctx context.Context, path string) (source.Document, error) {
	document, found, err := o.index.Document(ctx, path)
	if err == nil && !found {
		err = fmt.Errorf("%s lacks its text: build that index again", o.path)
	}
	// The build that wrote the file may have recognised fewer secrets.
	return source.Document{
		Title: mask.Text(document.Title), FrontMatter: mask.Text(document.FrontMatter), Content: mask.Text(document.Content),
	}, err
}

func (o *outdated) Close() error {
	if o.index == nil {
		return nil
	}
	return o.index.Close()
}
