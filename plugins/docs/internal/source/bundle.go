package source

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
)

type bundle struct {
	listed
	files fs.FS
}

// Bundle lists the documents that are embedded in the executable.
func Bundle(files fs.FS) (Listing, error) {
	b := &bundle{files: files}
	return b, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !IsDocument(name) {
			return err
		}
		data, err := fs.ReadFile(files, name)
		b.listed = append(b.listed, File{Path: name, Stamp: fmt.Sprintf("%x", sha256.Sum256(data))})
		return err
	})
}

func (b *bundle) Read(_ context.Context, name string) (Document, error) {
	data, err := fs.ReadFile(b.files, name)
	if err != nil {
		return Document{}, err
	}
	return Parse(name, "", data, extension(name) == ".mdx")
}

func (*bundle) Close() error { return nil }
