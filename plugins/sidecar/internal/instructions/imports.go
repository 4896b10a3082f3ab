package instructions

import (
	"path"
	"slices"
	"strings"

	"plugdeck/internal/bom"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/repo"
)

// Import is an @ before what may be a path, as the client reads it.
type Import struct {
	// Text starts with the @, at the offset Start.
	Text  string
	Start int
	// Name is the path.
	Name string
	// Dropped is why the client does not follow it even if the file is there, or is empty.
	Dropped string
}

var (
	importText  = lazy.Regexp(`\B@(?:\\ |[^\s<])+|_@(?:\\ |[^\s<])+`)
	importStart = lazy.Regexp(`^[\w./~-]`)
	// The client imports files by a list of extensions. These were seen not to be on it.
	notImported = lazy.Set(`.markdown .mdown .mdc .mdx .mmd .jsonc .json5 .jsonl .tsv .prisma .mk .tf .hcl .nix .zig .mod .sum
		.example .svg .ipynb .feature`)
)

// findImports returns the imports outside code and comments.
func findImports(d *markdown.Document) (imports []Import) {
	for _, block := range d.Blocks {
		for _, span := range block.Spans {
			if span.Kind != markdown.Prose || !strings.Contains(span.Text, "@") {
				continue
			}
			for _, at := range importText().FindAllStringIndex(span.Text, -1) {
				text := strings.TrimPrefix(span.Text[at[0]:at[1]], "_")
				imports = append(imports, readImport(d.Source, span.Start+at[1]-len(text), text))
			}
		}
	}
	if len(imports) == 0 {
		return nil
	}
	html := d.HTMLBlocks()
	for i, imp := range imports {
		if slices.ContainsFunc(html, func(b markdown.Block) bool { return b.Start <= imp.Start && imp.Start < b.End }) {
			imports[i].Dropped = "Claude Code follows no import in a block of HTML: put a blank line after the tag"
		}
	}
	return imports
}

func readImport(source string, start int, text string) Import {
	text, _, _ = strings.Cut(text, "](")
	imp := Import{Text: strings.TrimRight(text, ".,;:!?)]*_"), Start: start}
	imp.Name, _, _ = strings.Cut(strings.ReplaceAll(imp.Text[1:], `\ `, " "), "#")
	_, before := bom.Cut(source[:start])
	switch extension := strings.ToLower(path.Ext(imp.Name)); {
	case before != "" && !strings.ContainsAny(before[len(before)-1:], " \t\r\n*_[>`"):
		imp.Dropped = "Claude Code follows an import only at the start of a line or after a space"
	case !importStart().MatchString(imp.Name):
		imp.Dropped = "Claude Code follows no path that starts with that character: write it as @./PATH, without quotes"
	case notImported(extension) || repo.IsBinary(imp.Name):
		imp.Dropped = "Claude Code imports no " + extension + " files"
	}
	return imp
}

// follows reports whether the client loads what an import of f names, if that is there.
func (f *File) follows(imp Import) bool {
	return imp.Dropped == "" && f.DescribesProject() && f.Hops < MaxHops
}

// ImportTarget returns the file that an import's path names, and whether that is in the project.
func (f *File) ImportTarget(tree *repo.Tree, name string) (string, bool) {
	switch {
	case strings.HasPrefix(name, "~"):
		return name, false
	case path.IsAbs(name):
		return tree.Real(name)
	}
	target := path.Join(path.Dir(f.Path), name)
	_, inside := tree.Real(target)
	return target, inside
}

func (f *finder) follow(file *File) {
	for _, imp := range file.Written {
		target, inside := file.ImportTarget(f.tree, imp.Name)
		if !inside || !file.follows(imp) {
			continue
		}
		if !repo.IsProse(target) {
			f.attach(file, target)
			continue
		}
		known := len(f.files)
		if imported := f.add(target, Imported, file.Base); imported != nil {
			file.Imports = append(file.Imports, imported)
			if len(f.files) > known {
				imported.Hops = file.Hops + 1
			}
		}
	}
}

// attach notes an imported file that is no document, such as package.json. It costs
// context, but is not among the instruction files: nothing in it is checked, mended or sent.
func (f *finder) attach(file *File, name string) {
	place, _ := f.tree.Real(name)
	if f.attached[place] == nil {
		source, err := f.tree.Read(place)
		if err != nil {
			return
		}
		f.attached[place] = &File{
			Document: &markdown.Document{Source: source}, Path: place, Names: []string{name}, Kind: Imported, Base: file.Base,
			Excluded: excludedBy(f.layout.ClientExcludes, f.tree.Root, place),
		}
	}
	file.Imports = append(file.Imports, f.attached[place])
}

// WithAttachments returns files, followed by what they import that is no document.
func WithAttachments(files []*File) []*File {
	all := slices.Clone(files)
	for _, file := range files {
		for _, imported := range file.Imports {
			if !slices.Contains(all, imported) {
				all = append(all, imported)
			}
		}
	}
	return all
}
