package projectmap

import (
	"cmp"
	"fmt"
	"html"
	"path"
	"slices"
	"strings"
	"unicode"

	"plugdeck/internal/bom"
	"plugdeck/plugins/internal/declarations"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/mask"
)

const maxSentence = 160

var (
	legal         = lazy.Regexp(`(?i)copyright|licen[cs]e|spdx|code generated`)
	decoration    = lazy.Regexp(`!\[[^\]]*\]\([^)]*\)|<[^>]*>|\*\*|\]\([^)]*\)|\]\[[^\]]*\]|\[`)
	paragraphTag  = lazy.Regexp(`(?i)</?(p|div|h\d)\b[^>]*>`)
	link          = lazy.Regexp(`(?is)<a\s.*?</a>|\[[^\]]*\]\([^)]*\)`)
	introduction  = lazy.Regexp(`(?i)overview|about|introduction|what is|purpose`)
	firstSentence = lazy.Regexp(`^.*?[^.\s]{2}[.!?](\s|$)`)
)

// Sentence returns the first sentence of text, masked and on one line.
func Sentence(text string) string {
	text = fit.Line(text, 1000)
	return fit.Line(cmp.Or(firstSentence().FindString(text), text), maxSentence)
}

// hint returns what a folder's manifest, package comment or README says of it.
func hint(tree *repo.Tree, manifests []*manifest.Manifest, f *Folder) string {
	described := ""
	for _, m := range manifests {
		if m.Dir() == f.Path && m.Description != "" && described == "" {
			described = m.Description
		}
	}
	read := func(name string) string {
		if name = path.Join(f.Path, name); !tree.Shareable(name) {
			return ""
		}
		source, _ := tree.Read(name) // An unreadable file says nothing.
		return markdown.NormalizeNewlines(bom.Decode(source))
	}
	readme := ""
	if i := slices.IndexFunc(f.Files, func(name string) bool { return strings.EqualFold(name, "README.md") }); i >= 0 {
		readme = opening(read(f.Files[i]))
	}
	if repo.IsTest(f.Path) {
		return Sentence(described) // The README of tests is as a rule about how to run them.
	} else if f.Path == "." {
		return Sentence(cmp.Or(described, readme, packageComment(f, read)))
	}
	return Sentence(cmp.Or(described, packageComment(f, read), readme))
}

// packageComment returns the documentation of the package that a folder is. A comment on any one of its files is not that.
func packageComment(f *Folder, read func(name string) string) string {
	for _, name := range f.Files[:min(len(f.Files), 200)] {
		isGo := path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go")
		// Ruby documents a module, and not the file that it is in.
		isAlone := len(f.Files)+len(f.Dirs) == 1 && repo.IsCode(name) && path.Ext(name) != ".rb"
		speaksForAll := isAlone || slices.Contains([]string{"__init__.py", "lib.rs", "mod.rs"}, name)
		if !isGo && !speaksForAll {
			continue
		}
		comment := moduleComment(name, read(name))
		isGoDoc := strings.HasPrefix(comment, "Package ") || strings.HasPrefix(comment, "Command ") || name == "doc.go" || name == "main.go"
		if isInWords(comment) && (!isGo || isGoDoc) && !legal().MatchString(Sentence(comment)) {
			return comment
		}
	}
	return ""
}

// isInWords reports whether a comment says something, as a bare title or a banner drawn in signs does not.
func isInWords(comment string) bool {
	signs := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsSpace(r) {
			return -1
		}
		return r
	}, comment)
	isOneWord := !strings.ContainsFunc(comment, func(r rune) bool { return r == ' ' || r > unicode.MaxASCII })
	return !isOneWord && 3*len(signs) < len(comment)
}

// moduleComment returns the first paragraph of a file's own documentation.
func moduleComment(name, source string) string {
	if path.Ext(name) == ".go" { // Only the package clause is wanted, and the rest would take long to parse.
		head, rest, _ := strings.Cut("\n"+source, "\npackage ")
		clause, _, _ := strings.Cut(rest, "\n")
		source = head + "\npackage " + clause
	}
	found := declarations.Extract(name, []byte(source))
	if len(found) == 0 || found[0].Kind != declarations.Module {
		return ""
	}
	paragraph, _, _ := strings.Cut(strings.TrimLeft(found[0].Comment, "# "), "\n\n")
	return paragraph
}

// opening returns the paragraph with which a README introduces its subject: the first that is a
// sentence rather than a title, badges or links. What stands under a later heading is about something else.
func opening(source string) string {
	doc := markdown.Parse(mask.Text(source))
	for _, block := range doc.Blocks[:min(len(doc.Blocks), 20)] {
		raw := strings.TrimSpace(doc.Source[block.Start:block.End])
		if len(block.Headings) > 1 && !introduction().MatchString(block.Headings[len(block.Headings)-1]) {
			break
		} else if block.Fenced || block.Item || slices.Contains(doc.Headings, raw) {
			continue
		}
		for _, paragraph := range paragraphTag().Split(raw, -1) {
			text := plainText(paragraph)
			isMostlyLinks := len(strings.Fields(plainText(link().ReplaceAllString(paragraph, "")))) < 3
			if len(strings.Fields(text)) >= 4 && !isMostlyLinks && !strings.ContainsAny(text, "|•·") && !strings.HasPrefix(text, "!") {
				return strings.TrimSuffix(text, ":")
			}
		}
	}
	return ""
}

func plainText(marked string) string {
	return strings.TrimSpace(html.UnescapeString(decoration().ReplaceAllString(strings.ReplaceAll(marked, "<br", " <br"), "")))
}

// inventory describes a folder that says nothing of itself.
func inventory(f *Folder) string {
	names := slices.DeleteFunc(slices.Clone(f.Files), func(name string) bool { return name[0] == '.' || name == "__init__.py" })
	code := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !repo.IsCode(name) || repo.IsTest(name) })
	if len(code) > 0 {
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
