package pages

import (
	"context"
	"html/template"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/docs"
	"plugdeck/plugins/docs/internal/library"
	"plugdeck/plugins/docs/internal/markdown"
	"plugdeck/plugins/docs/internal/render"
	"plugdeck/plugins/docs/internal/source"
	"plugdeck/plugins/docs/internal/tools"
	"plugdeck/sdk"
	"plugdeck/sdk/project"
)

const (
	// maxShown is how many characters of a document are rendered.
	maxShown = 1_000_000
	// maxPictures is how many bytes of a page may be pictures.
	maxPictures = 24 << 20
)

// document is the open document.
type document struct {
	docs.GetResult
	HTML    template.HTML
	Outline []place
	// Cut says that HTML stops short, and Untitled that it does not start with the title.
	Cut, Untitled bool
}

// place is a heading with its anchor.
type place struct{ Heading, Anchor string }

func (d dashboard) open(ctx context.Context, call *sdk.Call, b *browser) error {
	read, err := d.tools.Get(ctx, call, docs.GetInput{Path: b.Path})
	if err != nil {
		return err
	}
	top, _, _ := strings.Cut(read.Path, "/")
	holder := docs.ListInput{Source: top}
	if id, _, ok := tools.SplitPackagePath(read.Path); ok && read.Note != "" {
		top, holder = id, docs.ListInput{Package: id}
	}
	_, files, err := d.tools.ListFiles(ctx, call, holder)
	if err != nil {
		return err
	}
	content := markdown.Shorten(read.Content, maxShown)
	sections, anchors := markdown.Sections(content)[1:], markdown.Anchors{}
	opened := &document{GetResult: read, Cut: content != read.Content}
	opened.Untitled = len(sections) == 0 || sections[0].Heading != read.Title && sections[0].Level > 1
	for _, section := range sections {
		if anchor := anchors.Next(section.Heading); section.Level == 2 {
			opened.Outline = append(opened.Outline, place{section.Heading, anchor})
		}
	}
	b.Path, b.Document = read.Path, opened

	resolve := func(target string) string {
		if path.IsAbs(target) {
			return path.Join(top, target)
		}
		return path.Join(path.Dir(read.Path), target)
	}
	pictures := openPictures(b.Sources, holder.Source)
	defer pictures.Close()
	opened.HTML, err = render.HTML(content, render.Resolver{
		Link: func(target string) string { return linkTo(b, files, resolve(target)) },
		Picture: func(target string) string {
			if name, isInside := strings.CutPrefix(resolve(target), top+"/"); isInside {
				return pictures.read(name)
			}
			return ""
		},
	})
	return err
}

// linkTo returns the address of a document, or nothing. Documentation sites link to a page without its extension, or to its folder.
func linkTo(b *browser, files []docs.File, name string) string {
	for _, ending := range []string{"", ".md", ".mdx", "/index.md", "/index.mdx", "/README.md", "/page.mdx"} {
		if wanted := name + ending; slices.ContainsFunc(files, func(f docs.File) bool { return f.Path == wanted && f.Reason == "" }) {
			return b.Link(wanted)
		}
	}
	return ""
}

// pictures reads those of one source. Only a folder has any.
type pictures struct {
	files   fs.FS
	ignored func(name string, isDir bool) bool
	io.Closer
	// total is how many bytes have been given out.
	total int
}

func openPictures(sources []library.Source, name string) *pictures {
	p := &pictures{Closer: io.NopCloser(nil)}
	i := slices.IndexFunc(sources, func(s library.Source) bool { return s.Name == name })
	if i < 0 {
		return p
	}
	if root, err := os.OpenRoot(sources[i].Path); err == nil {
		p.files, p.Closer = root.FS(), root
	}
	if sources[i].Kind == library.Project {
		p.ignored = project.NewIgnore(sources[i].Path).Ignored
	}
	return p
}

func (p *pictures) read(name string) string {
	if p.files == nil || p.total > maxPictures || p.ignored != nil && p.ignored(name, false) {
		return ""
	}
	data := source.Picture(p.files, name)
	p.total += len(data)
	return data
}
