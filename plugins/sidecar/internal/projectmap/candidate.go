package projectmap

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"plugdeck/plugins/internal/declarations"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/repo"
)

// maxParsed is how many of a folder's files are read for their declarations, the heaviest first.
const maxParsed = 30

// candidate is a declaration that may describe its folder.
type candidate struct {
	declarations.Declaration
	file string
	// lines counts its own lines, and those of its members in any of the folder's files.
	lines int
}

// parsed is what a file declares.
type parsed struct {
	candidates []candidate
	// memberLines has, for the name of each type, the lines of its members in the file.
	memberLines map[string]int
}

var (
	// conventional are the names that every program has.
	conventional = lazy.Set("main Main New init default setup Props Options Result Error Meta Command Migration")
	// component is the extension of a file that is one component, named like the file.
	component = lazy.Set(".vue .svelte .astro")
)

// isWritten reports whether a file is the project's own source, in a language whose declarations can be read.
func isWritten(file string) bool {
	return (declarations.Supported(file) || component(path.Ext(file))) && !isLight(file)
}

func (d *describer) parse(file string) parsed {
	content, _ := d.tree.Read(file) // A file that cannot be read declares nothing.
	end := strings.Count(content, "\n") + 2
	all := declarations.Extract(file, []byte(content))
	if component(path.Ext(file)) {
		all = nil
		// A file in lower case is a page that is named for its route.
		if name := repo.Stem(path.Base(file)); unicode.IsUpper([]rune(name + " ")[0]) {
			all = []declarations.Declaration{{Name: name, Kind: declarations.Type, Line: 1, Public: true}}
		}
	}
	found := parsed{memberLines: map[string]int{}}
	seen := map[string]bool{}
	types := map[string]bool{}
	for i, declaration := range all {
		next := end
		if i+1 < len(all) {
			next = all[i+1].Line
		}
		lines := max(1, next-declaration.Line)
		found.memberLines[declaration.Owner[strings.LastIndexByte(declaration.Owner, '.')+1:]] += lines
		if declaration.Kind == declarations.Type {
			types[declaration.FullName()] = true
		}
		isMember := types[declaration.Owner] && declaration.Kind != declarations.Type
		if !isMember && isTelling(declaration, file) && !seen[declaration.Name] {
			found.candidates = append(found.candidates, candidate{Declaration: declaration, file: file, lines: lines})
			seen[declaration.Name] = true
			d.declarers[declaration.Name]++
		}
	}
	return found
}

// isTelling reports whether a declaration's kind and name can say what a folder is for.
func isTelling(d declarations.Declaration, file string) bool {
	if len(d.Name) < 3 || conventional(d.Name) {
		return false
	}
	switch d.Kind {
	case declarations.Type, declarations.Function:
		return true
	case declarations.Module:
		// Ruby's mixins stand where other languages have types, but every file opens the modules that its path spells.
		return path.Ext(file) == ".rb" && !strings.Contains(plain("/"+file), "/"+plain(d.Name)+"/")
	case declarations.Constant, declarations.Variable:
		return d.Public && d.Owner == "" && d.Name != strings.ToLower(d.Name)
	}
	return false
}

func (d *describer) candidates(n *node) (found []candidate) {
	if isTests(n) {
		return nil
	}
	sources := n.heaviest(maxParsed, isWritten)
	for _, s := range sources {
		found = append(found, d.declared(s.file).candidates...)
	}
	for i, c := range found {
		for _, s := range sources {
			// Members in another file are this type's only if that file declares none of the name.
			other := d.declared(s.file)
			if s.file == c.file || path.Dir(s.file) == path.Dir(c.file) && other.memberLines[c.Name] > 0 && !other.declares(c.Name) {
				found[i].lines += other.memberLines[c.Name]
			}
		}
	}
	return found
}

func (p parsed) declares(name string) bool {
	return slices.ContainsFunc(p.candidates, func(c candidate) bool { return c.Name == name })
}
