package projectmap

import (
	"cmp"
	"fmt"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/sdk/bom"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/mask"
)

const maxSentence = 160

var (
	moduleComment = lazy.Regexp(`(?s)\A\s*(?:#[^\n]*\n\s*)*(?:r?"""(.*?)"""|((?://![^\n]*\n)+)|/\*\*(.*?)\*/\s*\n\s*\n)`)
	commentMarks  = lazy.Regexp(`(?m)^\s*(//!|\*)`)
	legal         = lazy.Regexp(`(?i)copyright|licen[cs]e|spdx|code generated`)
	decoration    = lazy.Regexp(`!\[[^\]]*\]\([^)]*\)|<[^>]*>|\*\*|\]\([^)]*\)|\]\[[^\]]*\]|\[`)
	firstSentence = lazy.Regexp(`^.*?[^.\s]{2}[.!?](\s|$)`)
)

// Sentence returns the first sentence of text, masked and on one line.
func Sentence(text string) string {
	text = fit.Line(text, 1000)
	return fit.Line(cmp.Or(firstSentence().FindString(text), text), maxSentence)
}

// hint returns what a folder's manifest, package comment or README says of it.
func hint(tree *repo.Tree, manifests []*manifest.Manifest, f *Folder) string {
	for _, m := range manifests {
		if m.Dir() == f.Path && m.Description != "" {
			return Sentence(m.Description)
		}
	}
	read := func(name string) string {
		if name = path.Join(f.Path, name); !tree.Shareable(name) {
			return ""
		}
		source, _ := tree.Read(name) // an unreadable file says nothing
		return markdown.NormalizeNewlines(bom.Decode(source))
	}
	comment, readme := "", ""
	for _, name := range f.Files[:min(len(f.Files), 200)] {
		switch {
		case strings.EqualFold(name, "README.md"):
			readme = opening(read(name))
		case comment != "":
		case path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go"):
			if file, _ := parser.ParseFile(token.NewFileSet(), name, read(name), parser.PackageClauseOnly|parser.ParseComments); file != nil { // a broken file has no comment
				comment = file.Doc.Text()
			}
		case frontFile(name) || entryFile(name):
			if match := moduleComment().FindStringSubmatch(read(name)); match != nil {
				comment, _, _ = strings.Cut(strings.TrimSpace(commentMarks().ReplaceAllString(match[1]+match[2]+match[3], "")), "\n\n")
			}
		}
		if legal().MatchString(Sentence(comment)) {
			comment = ""
		}
	}
	if f.Path == "." {
		return Sentence(cmp.Or(readme, comment))
	}
	return Sentence(cmp.Or(comment, readme))
}

// opening returns the first paragraph of a README that is words rather than a title or badges.
func opening(source string) string {
	doc := markdown.Parse(mask.Text(source))
	for _, block := range doc.Blocks[:min(len(doc.Blocks), 20)] {
		raw := strings.TrimSpace(doc.Source[block.Start:block.End])
		text := decoration().ReplaceAllString(strings.ReplaceAll(raw, "<br", " <br"), "")
		if !block.Fenced && !block.Item && !slices.Contains(doc.Headings, raw) && len(strings.Fields(text)) >= 4 && !strings.Contains(text, "|") && !strings.HasPrefix(text, "!") {
			return text
		}
	}
	return ""
}

// inventory describes a folder that says nothing of itself.
func inventory(f *Folder) string {
	names := slices.DeleteFunc(slices.Clone(f.Files), func(name string) bool { return name[0] == '.' || name == "__init__.py" })
	if code := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !repo.IsCode(name) || strings.Contains(name, "test") }); len(code) > 0 {
		names = code
	}
	for _, dir := range f.Dirs {
		names = append(names, dir+"/")
	}
	switch {
	case len(names) == 0:
		return "Holds no source files."
	case len(names) > 5:
		return fit.Line(fmt.Sprintf("Holds %s and more.", strings.Join(names[:5], ", ")), maxSentence)
	}
	return fit.Line("Holds "+strings.Join(names, ", ")+".", maxSentence)
}
