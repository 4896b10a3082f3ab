package reference

import (
	"bytes"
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
	// deprecatedFolders has what each deprecated Go package says of that, by its folder.
	deprecatedFolders map[string]string
}

func newParser(files *dependency.Files) parser {
	p := parser{files: files, comments: map[string]string{}, deprecatedFolders: map[string]string{}}
	for _, file := range files.List {
		if path.Ext(file.Path) != ".go" {
			continue
		}
		content, _ := files.Read(file.Path) // Parsing reports a file that cannot be read.
		if above, _, _ := bytes.Cut(content, []byte("\npackage ")); !bytes.Contains(above, []byte("Deprecated:")) {
			continue
		}
		for _, d := range publicDeclarations(file.Path, content) {
			if d.Kind == declarations.Module && d.Deprecated {
				p.deprecatedFolders[path.Dir(file.Path)] = "Deprecated with its package: " + markdown.Shorten(d.Deprecation, 200)
			}
		}
	}
	return p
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
		document, err = source.Parse(file.Path, "", []byte(markdownUnderlines(string(content))), path.Ext(file.Path) == ".mdx")
		parsed.title = document.Title
		parsed.frontMatter = document.FrontMatter
		parsed.entries = sectionsOf(file.Path, document)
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

// declarationsOf returns one entry for each public name of a file.
func (p parser) declarationsOf(file string, content []byte) (entries []entry) {
	places := map[string]int{}
	var keys []string
	for _, d := range publicDeclarations(file, content) {
		if d.Kind == declarations.Module && d.Comment == "" {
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
			e.add(d)
			if hasOwner && !strings.HasPrefix(d.Name, "__") {
				entries[owner].members += d.Name + " "
			}
			places[d.FullName()] = len(entries)
			entries = append(entries, e)
			keys = append(keys, commentKey(d))
		}
	}
	for i := range entries {
		e := &entries[i]
		if e.text == "" {
			e.text = withoutHeadings(p.comments[keys[i]])
		}
		e.markOverloads()
		e.deprecation = cmp.Or(e.deprecation, p.deprecatedFolders[path.Dir(file)])
		e.head = mask.Text(e.head)
		e.text = mask.Text(e.text)
		e.deprecation = mask.Text(e.deprecation)
	}
	return entries
}
