// Package reference indexes one installed package, and answers questions from it.
//
// The unit is an entry: a public declaration, or a section of a document. A
// long entry is scored by its passages. The index is an SQLite file that is
// written once. It holds posting lists and not an FTS5 table, because a score here
// weighs each word's synonyms and each entry's standing, over all the entries that match.
package reference

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"plugdeck/plugins/docs/internal/dependency"
	"plugdeck/plugins/docs/internal/markdown"
	"plugdeck/plugins/docs/internal/source"
	"plugdeck/plugins/internal/declarations"
	"plugdeck/sdk/mask"
)

// section is the kind of an entry that is no declaration.
const section declarations.Kind = "section"

// entry is a declaration with its overloads, or a section. Its text is masked.
type entry struct {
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
}

// parsedFile is a file's entries, or the reason why it has none.
type parsedFile struct {
	path, title, frontMatter, skipped string
	entries                           []entry
}

// parser reads the files of one package, in the order of their list.
type parser struct {
	files *dependency.Files
	// comments has those of the package's code, by [commentKey]. A name that has several different ones has none.
	comments map[string]string
}

// commentKey leaves out the namespaces, which a .d.ts file has and code does not.
func commentKey(d declarations.Declaration) string {
	if d.Kind != declarations.Method && d.Kind != declarations.Field {
		return d.Name
	}
	return d.Owner[strings.LastIndexByte(d.Owner, '.')+1:] + "." + d.Name
}

func (p parser) parse(file dependency.File) parsedFile {
	content, err := p.files.Read(file.Path)
	parsed := parsedFile{path: file.Path, title: "API of " + file.Path}
	switch {
	case file.Role == dependency.Comments:
		p.noteComments(declarations.Extract(file.Path, content))
		return parsed
	case err != nil:
	case file.Role == dependency.Document:
		var document source.Document
		document, err = source.Parse(file.Path, "", content, path.Ext(file.Path) == ".mdx")
		parsed.title, parsed.frontMatter, parsed.entries = document.Title, document.FrontMatter, sectionsOf(file.Path, document)
	default:
		parsed.entries = p.declarationsOf(file.Path, content)
	}
	if err != nil {
		return parsedFile{path: file.Path, skipped: source.Cause(err)}
	}
	return parsed
}

// noteComments keeps the first comment that each name has in a file.
func (p parser) noteComments(found []declarations.Declaration) {
	inFile := map[string]bool{}
	for _, d := range found {
		key := commentKey(d)
		if d.Comment == "" || inFile[key] {
			continue
		}
		if known, isKnown := p.comments[key]; isKnown && known != d.Comment {
			d.Comment = ""
		}
		inFile[key], p.comments[strings.Clone(key)] = true, strings.Clone(d.Comment)
	}
}

// nameHeading matches a heading that is a name in code, such as options.timeout or queue.add(task).
var nameHeading = regexp.MustCompile(`^(?:new |class:? |Class:? )?[\w$.#:-]*?([\w$]+)\??(?:<.*>)?(?: ?\(.*|:? [<(\[].*|: .*)?$`)

func sectionsOf(file string, document source.Document) (entries []entry) {
	above := [7]string{document.Title}
	for _, s := range markdown.Sections(document.Content) {
		if s.Start == s.End {
			continue
		}
		e := entry{
			file: file, kind: section, heading: cmp.Or(s.Heading, document.Title),
			head: document.Content[s.Start:s.Body], text: document.Content[s.Body:s.End],
			context: strings.Join(slices.Compact(slices.Clone(above[:s.Level])), " "),
		}
		if s.Level == 0 {
			e.context = markdown.FrontText(document.FrontMatter)
		} else {
			above[s.Level] = s.Heading
			clear(above[s.Level+1:])
		}
		if match := nameHeading.FindStringSubmatch(e.heading); match != nil {
			e.name = match[1]
		}
		entries = append(entries, e)
	}
	return entries
}

// maxOverloads is how many signatures of one name are kept.
const maxOverloads = 6

// declarationsOf returns one entry for each public name of a file.
func (p parser) declarationsOf(file string, content []byte) (entries []entry) {
	isGo := path.Ext(file) == ".go"
	if isGo && strings.Contains("\n"+string(content), "\npackage main\n") {
		return nil
	}
	places := map[string]int{}
	var keys []string
	for _, d := range declarations.Extract(file, content) {
		if !d.Public || d.Kind == declarations.Module && d.Comment == "" {
			continue
		}
		owner, hasOwner := places[d.Owner]
		i, isOverload := places[d.FullName()]
		switch {
		case d.Name == "__init__" && hasOwner: // A Python class is called with the parameters of its __init__.
			entries[owner].add(d)
		case isOverload:
			entries[i].add(d)
		default:
			e := entry{file: file, heading: d.FullName(), kind: d.Kind, name: d.Name, context: d.Owner}
			if e.add(d); hasOwner && !strings.HasPrefix(d.Name, "__") {
				entries[owner].members += d.Name + " "
			}
			places[d.FullName()], entries, keys = len(entries), append(entries, e), append(keys, commentKey(d))
		}
	}
	for i := range entries {
		e := &entries[i]
		if e.text == "" {
			e.text = withoutHeadings(p.comments[keys[i]])
		}
		e.head, e.text, e.deprecation = mask.Text(e.head), mask.Text(e.text), mask.Text(e.deprecation)
	}
	return entries
}

// add takes in a declaration of the entry's name. The entry is deprecated only if every one of them is.
func (e *entry) add(d declarations.Declaration) {
	signature := d.Signature
	for _, noise := range []string{"export ", "default ", "declare "} {
		signature = strings.TrimPrefix(signature, noise)
	}
	switch isFirst := e.head == "" && e.text == ""; {
	case isFirst && d.Deprecated:
		e.deprecation = strings.TrimSuffix("Deprecated: "+markdown.Shorten(d.Deprecation, 300), ": ")
	case !d.Deprecated && d.Name == e.name:
		e.deprecation = ""
	}
	if strings.Count(e.head, "\n") >= maxOverloads-1 {
		return
	}
	if !slices.Contains(strings.Split(e.head, "\n"), signature) {
		e.head = strings.TrimPrefix(e.head+"\n"+signature, "\n")
	}
	if comment := withoutHeadings(d.Comment); !strings.Contains(e.text, comment) {
		e.text = strings.TrimSpace(e.text + "\n\n" + comment)
	}
}

// withoutHeadings makes a comment safe to stand under a heading: its own headings
// become bold text, and a block of code that it leaves open is closed.
func withoutHeadings(comment string) string {
	comment = strings.ReplaceAll(strings.ReplaceAll(strings.ToValidUTF8(comment, "\ufffd"), "\x00", ""), "<!--", "<\\!--")
	var text strings.Builder
	for _, s := range markdown.Sections(comment) {
		if s.Level > 0 {
			text.WriteString("**" + s.Heading + "**\n")
		}
		text.WriteString(comment[s.Body:s.End])
	}
	if open := fenceAfter(markdown.Fence{}, comment); open.Marker != "" {
		text.WriteString("\n" + open.Marker)
	}
	return text.String()
}

// fenceAfter returns the block of code that is open at the end of text, given the one that was open before it.
func fenceAfter(fence markdown.Fence, text string) markdown.Fence {
	for line := range strings.Lines(text) {
		if fence.Marker == "" {
			fence, _ = markdown.OpenFence(line)
		} else if fence.ClosedBy(line) {
			fence = markdown.Fence{}
		}
	}
	return fence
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
