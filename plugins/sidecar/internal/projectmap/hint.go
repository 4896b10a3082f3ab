package projectmap

import (
	"cmp"
	"fmt"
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
)

// The most characters of a row's sentence, and of what a folder says of itself.
const (
	maxSentence = 160
	maxHint     = 400
)

var (
	legal         = lazy.Regexp(`(?i)copyright|licen[cs]e|spdx|code generated`)
	firstSentence = lazy.Regexp(`^.*?[^.\s]{2}[.!?](\s|$)`)
)

// Sentence returns the first sentence of text, masked and on one line.
func Sentence(text string) string { return shorten(wholeSentence(text), maxSentence) }

func wholeSentence(text string) string {
	text = fit.Line(text, 1000)
	return shorten(cmp.Or(firstSentence().FindString(text), text), maxHint)
}

// shorten is [fit.Line], but cuts between words where the text has any.
func shorten(text string, size int) string {
	line := fit.Line(text, size)
	if end := strings.LastIndexByte(line, ' '); end > len(line)/2 && line != fit.Line(text, size+1) {
		return strings.TrimRight(line[:end], ",;:") + "…"
	}
	return line
}

// giveHints finds what each folder says of itself. A sentence that unrelated folders share describes none of them,
// and one that a folder shares with those in it is that folder's alone, as the project's is the root's. The root comes first in all.
func giveHints(tree *repo.Tree, manifests []*manifest.Manifest, all []*node) {
	root := all[0]
	title := titleOf(readText(tree, root.readme()))
	names := []string{path.Base(tree.Root), title}
	said, sayers := map[*node][]string{}, map[string][]*node{}
	for _, n := range all[1:] {
		said[n] = hints(tree, manifests, n.Folder, path.Base(n.Path))
		for _, sentence := range said[n] {
			sayers[sentence] = append(sayers[sentence], n)
		}
	}
	own := hints(tree, manifests, root.Folder, names...)
	// A project that says nothing at its top is described by the package that has its name.
	for _, m := range manifests {
		isNamesake := slices.ContainsFunc(names, func(name string) bool { return plain(name) == plain(path.Base(m.Dir())) })
		if isNamesake && !isAside(m.File) {
			own = append(own, wholeSentence(m.Description))
		}
	}
	root.Hint = cmp.Or(own...)
	for n, sentences := range said {
		isOwn := func(sentence string) bool {
			isShared := slices.ContainsFunc(sayers[sentence], func(other *node) bool { return !repo.Below(other.Path, n.Path) })
			return !isShared && !repeats(sentence, root.Hint)
		}
		if i := slices.IndexFunc(sentences, isOwn); i >= 0 {
			n.Hint = sentences[i]
		}
	}
}

// repeats reports whether a sentence has the whole of another in it.
func repeats(sentence, other string) bool {
	return other != "" && strings.Contains(strings.ToLower(sentence), strings.ToLower(strings.TrimRight(other, ".!")))
}

// readText returns nothing for a file that cannot be read, or may not be shown.
func readText(tree *repo.Tree, file string) string {
	if !tree.Shareable(file) {
		return ""
	}
	source, _ := tree.Read(file)
	return markdown.NormalizeNewlines(bom.Decode(source))
}

// hints returns what a folder's manifests, package comment and README say of it, the best first. It goes by the names given.
func hints(tree *repo.Tree, manifests []*manifest.Manifest, f *Folder, names ...string) (sentences []string) {
	var texts []string
	for _, m := range manifests {
		if m.Dir() == f.Path {
			texts = append(texts, m.Description)
			names = append(slices.Clone(names), m.Name[strings.LastIndexByte(m.Name, '/')+1:])
		}
	}
	texts = slices.Compact(slices.DeleteFunc(texts, func(text string) bool { return text == "" }))
	read := func(name string) string { return readText(tree, path.Join(f.Path, name)) }
	switch {
	case isAside(f.Path): // The README of tests is as a rule about how to run them.
	case f.Path == "." && len(texts) > 1: // Each manifest speaks only for the part in its own language.
		texts = slices.Insert(texts, 0, opening(read(f.readme()), names))
	case f.Path == ".":
		texts = append(texts, opening(read(f.readme()), names), packageComment(f, read))
	default:
		texts = append(texts, packageComment(f, read), opening(read(f.readme()), names), commentBeside(f, read))
	}
	for _, text := range texts {
		if sentence := wholeSentence(text); isInWords(sentence) && !aboutItself().MatchString(sentence) {
			sentences = append(sentences, sentence)
		}
	}
	return sentences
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

// commentBeside returns the documentation of the module whose parts a folder holds, in the languages
// that keep that module in a file beside the folder: server.ex for server/.
func commentBeside(f *Folder, read func(name string) string) string {
	name := path.Base(f.Path)
	for _, extension := range []string{".ex", ".rb", ".rs"} {
		file := name + extension
		for _, d := range declarations.Extract(file, []byte(read("../"+file))) {
			isModule := d.Kind == declarations.Module || d.Kind == declarations.Type && extension != ".rs"
			if isModule && plain(d.Name) == plain(name) && !legal().MatchString(Sentence(d.Comment)) {
				return firstParagraph(d.Comment)
			}
		}
	}
	return ""
}

func firstParagraph(comment string) string {
	paragraph, _, _ := strings.Cut(strings.TrimLeft(comment, "# "), "\n\n")
	return paragraph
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
	// Rust's `mod x;` is a part of the file's module, and its comment is that part's.
	if path.Ext(name) == ".rs" && found[0].Signature != "" {
		return ""
	}
	return firstParagraph(found[0].Comment)
}

const noSource = "Holds no source files."

// inventory describes a folder that says nothing of itself.
func inventory(f *Folder) string {
	names := slices.DeleteFunc(slices.Clone(f.Files), func(name string) bool { return name[0] == '.' || name == "__init__.py" })
	code := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !repo.IsCode(name) || isAside(name) })
	if len(code) > 0 {
		names = code
	}
	for _, dir := range f.Dirs {
		names = append(names, dir+"/")
	}
	switch {
	case len(names) == 0:
		return noSource
	case len(names) > 5:
		return shorten(fmt.Sprintf("Holds %s and more.", strings.Join(names[:5], ", ")), maxSentence)
	}
	return shorten("Holds "+strings.Join(names, ", ")+".", maxSentence)
}
