package drift

import (
	"fmt"
	"go/scanner"
	"go/token"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

func (c *checker) symbol(r ref) {
	parts := mention.Parts(r.Name)
	last := parts[len(parts)-1]
	phrases := append([]string{r.Name}, parts...)
	if len(parts) > 1 {
		phrases = append(phrases, definitions(parts[len(parts)-2])...)
	}
	c.after(func() {
		if c.presence[r.Name] == repo.InCode || c.Tree.Listed(r.Name) || len(c.Tree.Stems(r.Name)) > 0 ||
			r.Setting == mention.InSample && c.examples(r.file)[last] {
			return
		}
		if c.goneModule(r) {
			return
		}
		v := vanishing{ref: r, check: "symbol"}
		if i := slices.IndexFunc(parts, func(part string) bool {
			return c.presence[part] != repo.InCode && mention.IsIdentifier(part) && len(c.Tree.Stems(part))+len(c.Tree.Ending(part)) == 0
		}); i >= 0 && (r.Setting != mention.InSample || !c.examples(r.file)[parts[i]] && (i > 0 || len(parts) == 1 || isExported(parts[i]))) {
			v.phrase = parts[i]
		}
		if owner := c.lacking(r, parts); owner != "" {
			v.otherwise = fmt.Sprintf("%s has no %s", owner, last)
			if v.phrase == "" {
				v.phrase = r.Name
			}
		}
		if v.phrase != "" {
			c.vanished = append(c.vanished, v)
		}
	}, phrases...)
}

// goneModule reports a source file that r names without its extension, and says whether it did.
func (c *checker) goneModule(r ref) bool {
	if r.Setting != mention.InCode || !r.file.DescribesProject() || r.disowned() || r.pattern() || len(c.Tree.Ending(r.Name)) > 0 {
		return false
	}
	files := c.removals().Stems(r.Name)
	i := slices.IndexFunc(files, func(file string) bool { return repo.IsCode(file) && c.outlived(r, file) })
	if i >= 0 {
		c.stale(r, "symbol", r.Text+" is no longer in the code", files[i]+" was "+in("removed", c.removals().Last[files[i]]), "")
	}
	return i >= 0
}

func definitions(name string) []string {
	return []string{"class " + name, "struct " + name, "enum " + name, "trait " + name, "interface " + name}
}

func isExported(name string) bool { return name[0] >= 'A' && name[0] <= 'Z' }

// declares precedes the name in a declaration, in most languages.
const declares = `\b(?:func|def|fn|function\*?|class|struct|enum|trait|interface|type|const|let|var|static|mod|macro_rules!)\s+(?:\([^)]*\)\s*)?`

var exampleDefinition = lazy.Regexp(declares + `(\w+)|(?m)^[ \t]*(\w+)\s*:?=[^=]`)

// exampleNames returns the names that a document's own examples define.
func exampleNames(file *instructions.File) map[string]bool {
	names := map[string]bool{}
	for _, block := range file.Blocks {
		if block.Fenced {
			for _, match := range exampleDefinition().FindAllStringSubmatch(markdown.ReplaceLoneCR(file.Source[block.Start:block.End]), -1) {
				names[match[1]+match[2]] = true
			}
		}
	}
	return names
}

// standardPackage are Go's own packages whose names projects often reuse.
var standardPackage = lazy.Set(`bytes context crypto debug driver embed errors exec filepath flag fmt format fs hash http io json log maps math net
	os parser path plugin rand reflect regexp runtime signal slices slog sort sql strings sync template testing time token types url user`)

// lacking names the project's package, module, type or file to which r plainly
// gives a member that it does not have.
func (c *checker) lacking(r ref, parts []string) string {
	last := parts[len(parts)-1]
	if !r.file.DescribesProject() || r.disowned() || placeholder(last) && r.supposed() {
		return ""
	}
	if len(parts) == 1 {
		return c.homeOf(r)
	}
	owner := parts[len(parts)-2]
	if r.Setting != mention.InSample && len(parts) == 2 && r.Name == owner+"."+last && isExported(last) && !standardPackage(owner) { // in a sample, owner may be a variable
		if dir := c.goPackageWithout(owner, last); dir != "" {
			return "the package " + dir
		}
	}
	if c.presence[last] != repo.Absent || !mention.IsIdentifier(last) || r.Setting != mention.InSample && r.supposed() || placeholder(last) {
		return ""
	}
	if isExported(owner) && slices.ContainsFunc(definitions(owner), func(phrase string) bool { return c.presence[phrase] == repo.InCode }) {
		return owner
	}
	for _, file := range append(c.Tree.Stems(owner), c.Tree.Stems(owner+"/mod")...) {
		if path.Ext(file) == ".rs" && strings.Contains(r.Name, "::") && parts[0] != "std" && !c.imports(parts[0]) {
			return file
		}
	}
	return ""
}

// homeOf returns the source file that r's sentence or list item puts it in, if no file holds r.
func (c *checker) homeOf(r ref) string {
	if c.presence[r.Name] != repo.Absent || r.Setting != mention.InCode || !r.claimed() {
		return ""
	}
	for _, m := range r.file.Mentions {
		if m.Kind != mention.Path || !repo.IsCode(m.Name) || m.Block != r.Block {
			continue
		}
		near := max(m.Start-r.Start-len(r.Text), r.Start-m.Start-len(m.Text)) < 40
		if files := c.Tree.Ending(suffix(ref{m, r.file})); (near || ref{m, r.file}.opens()) && len(files) == 1 {
			return files[0]
		}
	}
	return ""
}

// imports reports whether a dependency goes by this name.
func (c *checker) imports(name string) bool {
	for _, m := range c.Manifests {
		for dependency := range m.Dependencies {
			if slices.Contains(strings.Split(strings.ReplaceAll(dependency, "-", "_"), "/"), name) {
				return true
			}
		}
	}
	return false
}

// goPackageWithout returns a Go package called name, unless one of them uses the identifier or takes it from a namesake.
func (c *checker) goPackageWithout(name, identifier string) (lacking string) {
	for _, dir := range c.Tree.Ending(name) {
		for _, file := range c.Tree.Under(dir) {
			if path.Ext(file) != ".go" || path.Dir(file) != dir {
				continue
			}
			source, err := c.Tree.Read(file)
			borrowed := strings.Contains(source, "/"+name+`"`) && repo.IndexWord(source, "."+identifier) >= 0
			if lacking = dir; err != nil || borrowed || strings.Contains(source, identifier) && usesIdentifier(source, identifier) {
				return ""
			}
		}
	}
	return lacking
}

// usesIdentifier passes over comments, strings and other packages' names.
func usesIdentifier(source, identifier string) bool {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), nil, 0)
	for previous := token.ILLEGAL; previous != token.EOF; {
		_, kind, text := s.Scan()
		if kind == token.IDENT && text == identifier && previous != token.PERIOD {
			return true
		}
		previous = kind
	}
	return false
}

// test checks a test filter, which matches any name that holds it.
func (c *checker) test(r ref) {
	c.after(func() {
		if c.presence[r.Name] == repo.InCode || c.anyTestHolds(r.Name) {
			return
		}
		v := vanishing{ref: r, check: "test", phrase: r.Name}
		if r.claimed() && len(wordInName().FindAllString(r.Name, -1)) > 3 {
			v.otherwise = "no source file holds it"
		}
		c.vanished = append(c.vanished, v)
	}, r.Name)
}

func (c *checker) anyTestHolds(name string) bool {
	return slices.ContainsFunc(c.Tree.Files, func(file string) bool {
		if !strings.HasSuffix(file, "_test.go") && path.Ext(file) != ".rs" {
			return false
		}
		source, _ := c.Tree.Read(file) // an unreadable file holds no test
		return strings.Contains(source, name) || strings.Contains(file, name)
	})
}
