// Package source lists and reads the documents of a folder, a project, the
// bundled manual or a cmdop-claude database.
package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"plugdeck/internal/bom"
	"plugdeck/plugins/docs/internal/markdown"
	"plugdeck/plugins/docs/internal/mdx"
	"plugdeck/plugins/internal/frontmatter"
	"plugdeck/sdk/mask"
)

const (
	// MaxFile is the largest document, in bytes.
	MaxFile = 8 << 20
	// MaxFiles is the most documents that one source may have.
	MaxFiles = 200_000
	// maxTitle is in characters.
	maxTitle = 300
)

// Document is a page as it is served: Markdown with \n line ends and secrets masked.
type Document struct {
	Title, FrontMatter, Content string
}

// File is an entry of a [Listing].
type File struct {
	// Path is relative to the source, with slashes.
	Path string
	// Stamp changes whenever the file may have.
	Stamp string
	// Skipped is why the file is not to be read, if it is not.
	Skipped string
}

// Listing is a source at one moment.
type Listing interface {
	// Fingerprint changes whenever any file's stamp does.
	Fingerprint() string
	Files(context.Context) ([]File, error)
	// Read returns a listed document. Its error is a reason to skip that file alone.
	Read(ctx context.Context, path string) (Document, error)
	Close() error
}

var errTooLarge = fmt.Errorf("larger than %d MB: split it", MaxFile>>20)

func extension(name string) string { return strings.ToLower(path.Ext(name)) }

// IsDocument reports whether a file of this name is Markdown or MDX.
func IsDocument(name string) bool {
	ext := extension(name)
	return ext == ".md" || ext == ".mdx"
}

// Parse makes a document of a file's bytes. title, if set, is one that the source already has.
func Parse(name, title string, data []byte, isMDX bool) (Document, error) {
	if len(data) > MaxFile {
		return Document{}, errTooLarge
	}
	data = bytes.ToValidUTF8(bom.Decode(data), []byte("\ufffd"))
	if bytes.IndexByte(data, 0) >= 0 {
		return Document{}, errors.New("not text, since it holds a NUL byte: save it as UTF-8")
	}
	text := strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
	front, content := frontmatter.Cut(text)
	if isMDX {
		content = mdx.Convert(content)
	}
	// Masking comes before indexing, so that no snippet can cut a secret from
	// what marks it as one, and no index that is shipped holds it.
	d := Document{FrontMatter: mask.Text(front), Content: mask.Text(content)}
	if d.Title = cmp.Or(mask.Text(title), markdown.FrontTitle(d.FrontMatter)); d.Title == "" {
		d.Title = cmp.Or(firstHeading(d.Content), strings.TrimSuffix(path.Base(name), path.Ext(name)), name)
	}
	d.Title = markdown.Shorten(d.Title, maxTitle)
	return d, nil
}

func firstHeading(content string) string {
	for _, section := range markdown.Sections(content) {
		if section.Heading != "" {
			return section.Heading
		}
	}
	return ""
}
