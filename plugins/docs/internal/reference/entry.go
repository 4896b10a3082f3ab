// Package reference indexes one installed package, and answers questions from it.
//
// The unit is an entry: a public declaration, or a section of a document. A
// long entry is scored by its passages. The index is an SQLite file that is
// written once. It holds posting lists and not an FTS5 table, because a score here
// weighs each word's synonyms and each entry's prior, over all the entries that match.
package reference

import (
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/docs/internal/markdown"
	"plugdeck/plugins/internal/declarations"
)

// section is the kind of an entry that is no declaration.
const section declarations.Kind = "section"

// entry is a declaration with its overloads, or a section. Its text is masked.
type entry struct {
	// id is set once the entry is stored.
	id            uint32
	file, heading string
	// anchor tells it from an earlier entry of the file with the same heading.
	anchor string
	kind   declarations.Kind
	// name is what code calls it. A section has one if its heading is a name.
	name string
	// head is a declaration's signatures, one on each line, or the lines of a section's heading.
	head string
	// text is Markdown.
	text string
	// deprecation is empty, or a sentence that starts with "Deprecated".
	deprecation string
	// members has the names of a type's members, with spaces between.
	members string
	// context is what it stands under: its owner, or the headings above it. It is indexed, and not stored.
	context string
	// deprecatedOverloads has the deprecation of each signature that has one, until [entry.markOverloads] has run.
	deprecatedOverloads map[string]string
}

// maxOverloads is how many signatures of one name are kept.
const maxOverloads = 6

// add takes in a declaration of the entry's name. The entry is deprecated only if every one of them is.
func (e *entry) add(d declarations.Declaration) {
	signature := d.Signature
	for _, noise := range []string{"export ", "default ", "declare "} {
		signature = strings.TrimPrefix(signature, noise)
	}
	switch isFirst := e.head == "" && e.text == ""; {
	case isFirst && d.Deprecated:
		e.deprecation = deprecationOf(d)
	case !d.Deprecated && d.Name == e.name:
		e.deprecation = ""
	}
	if strings.Count(e.head, "\n") >= maxOverloads-1 {
		return
	}
	if !slices.Contains(strings.Split(e.head, "\n"), signature) {
		e.head = strings.TrimPrefix(e.head+"\n"+signature, "\n")
		if d.Deprecated {
			if e.deprecatedOverloads == nil {
				e.deprecatedOverloads = map[string]string{}
			}
			e.deprecatedOverloads[signature] = deprecationOf(d)
		}
	}
	if comment := withoutHeadings(d.Comment); !strings.Contains(e.text, comment) {
		e.text = strings.TrimSpace(e.text + "\n\n" + comment)
	}
}

func deprecationOf(d declarations.Declaration) string {
	return strings.TrimSuffix("Deprecated: "+markdown.Shorten(d.Deprecation, 300), ": ")
}

// markOverloads puts a comment after each deprecated signature of an entry that is not deprecated as a whole.
func (e *entry) markOverloads() {
	if e.deprecation != "" || len(e.deprecatedOverloads) == 0 {
		return
	}
	mark := " // "
	if strings.HasPrefix(path.Ext(e.file), ".py") {
		mark = " # "
	}
	signatures := strings.Split(e.head, "\n")
	for i, signature := range signatures {
		if note := e.deprecatedOverloads[signature]; note != "" {
			signatures[i] += mark + markdown.Shorten(note, 120)
		}
	}
	e.head = strings.Join(signatures, "\n")
	// A snippet may show this comment without its signature.
	e.text = strings.ReplaceAll(e.text, "@deprecated ", "One overload is deprecated: ")
}

// identity is the same for the copies of a declaration: those in other module formats, and those for other systems.
func (e entry) identity() string {
	switch ext := path.Ext(e.file); ext {
	case ".go":
		return path.Dir(e.file) + "\x00" + string(e.kind) + e.heading
	case ".py", ".pyi":
		return strings.TrimSuffix(e.file, ext) + "\x00" + e.heading
	}
	return e.heading + "\x00" + e.head + "\x00" + e.text
}

// join returns the document that the entries of a file make. A member stands under its owner if it follows it.
func join(entries []entry) string {
	var text strings.Builder
	var owners []string
	for _, e := range entries {
		for len(owners) > 0 && !strings.HasPrefix(e.heading, owners[len(owners)-1]+".") {
			owners = owners[:len(owners)-1]
		}
		text.WriteString(e.markdown(min(2+len(owners), 6)))
		owners = append(owners, e.heading)
	}
	return text.String()
}

func (e entry) markdown(level int) string {
	if e.kind == section {
		return e.head + e.text
	}
	text := strings.Repeat("#", level) + " `" + e.heading + "`\n\n"
	if e.head != "" {
		fence := "```"
		for strings.Contains(e.head, fence) {
			fence += "`"
		}
		language := strings.NewReplacer(".mts", "ts", ".cts", "ts", ".", "").Replace(path.Ext(e.file))
		text += fence + language + "\n" + e.head + "\n" + fence + "\n\n"
	}
	for _, paragraph := range []string{e.deprecation, e.text} {
		if paragraph != "" {
			text += paragraph + "\n\n"
		}
	}
	return text
}
