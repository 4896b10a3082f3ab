package drift

import (
	"slices"
	"strings"

	"plugdeck/plugins/internal/declarations"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

// declaredIn returns the names that a source file declares, each alone and after its owner's.
func declaredIn(file, source string) map[string]bool {
	names := map[string]bool{}
	for _, d := range declarations.Extract(file, []byte(source)) {
		names[d.Name], names[d.FullName()] = true, true
		for namespace := d.Owner; namespace != ""; namespace = namespace[:max(0, strings.LastIndexByte(namespace, '.'))] {
			names[namespace] = names[namespace] || strings.Contains(namespace, ".")
		}
	}
	return names
}

func (c *checker) readDeclarations(v version) map[string]bool {
	if !repo.IsCode(v.file) {
		return nil
	}
	return declaredIn(v.file, c.read(v))
}

// isDeclared reports whether the file of a hit declares the name.
func (c *checker) isDeclared(hit repo.Hit, name string) bool {
	return len(hit.Lines) > 0 && c.declarations(version{hit.File, hit.Content})[name]
}

// These match what stands before and after a name that a line brings in without declaring it.
var (
	beforeKey = lazy.Regexp(`^(?:- |[@:"']|self\.|this\.|(?:[\w<>\[\]*&,.?()]+\s+)*)$`)
	afterKey  = lazy.Regexp(`^(?:["']?\??\s*(?::[^:]|:$|=[^=])|[,;]?$|\s*\{)`)
	// afterField follows a field or a method at the start of a line.
	afterField  = lazy.Regexp(`^(?:\s+[\w*\[][^ ]*(?: +[\x60/=].*)?$|(?:<.*>)?\(.*[{(,:]$)`)
	beforeValue = lazy.Regexp(`(?:["'\x60]|\benv\.|\$\{?)$`)
	afterValue  = lazy.Regexp(`^(?:["'\x60]|\}|:-)`)
	importLine  = lazy.Regexp(`^(?:import|from|export|use|pub use|using|require|alias|include|#include)\b|\brequire\(`)
)

// isSet reports whether a hit has the name as a key, a field, a variable of the environment or a string of its own.
func isSet(hit repo.Hit, name string) bool {
	return slices.ContainsFunc(hit.Lines, func(line string) bool {
		at := repo.IndexWord(line, name)
		if at < 0 {
			return false
		}
		before, after := line[:at], line[at+len(name):]
		isKey := beforeKey().MatchString(before) && afterKey().MatchString(after) && (before == "" || len(after) > 1)
		isValue := beforeValue().MatchString(before) && (afterValue().MatchString(after) || strings.HasSuffix(before, "env."))
		return isKey || isValue || before == "" && afterField().MatchString(after)
	})
}

// isBorrowed reports whether a hit takes the name from somewhere else, such as a library.
func isBorrowed(hit repo.Hit, name string) bool {
	return !repo.IsTest(hit.File) && slices.ContainsFunc(hit.Lines, func(line string) bool {
		return importLine().MatchString(line) || strings.Contains(line, "."+name) || strings.Contains(line, "::"+name) ||
			strings.Contains(line, "->"+name)
	})
}

// maxDeclarers is the most files that are looked at for one name. A name in more files than that is alive.
const maxDeclarers = 12

// findDeclarer returns a file of the working tree that declares a name, sets it or takes it from elsewhere, or nothing.
func (c *checker) findDeclarer(name string) string {
	hits := slices.DeleteFunc(slices.Clone(c.now[name]), func(hit repo.Hit) bool { return len(hit.Lines) == 0 })
	// To parse a file costs more than to look at its lines, so those that look like the declaration go first.
	for _, hit := range hits[:min(len(hits), 100)] {
		if slices.ContainsFunc(hit.Lines, func(line string) bool { return looksDefined(line, name) }) && c.isDeclared(hit, name) {
			return hit.File
		}
	}
	if len(hits) > maxDeclarers {
		return hits[0].File
	}
	for _, test := range []func(repo.Hit, string) bool{isSet, isBorrowed, c.isDeclared} {
		if i := slices.IndexFunc(hits, func(hit repo.Hit) bool { return test(hit, name) }); i >= 0 {
			return hits[i].File
		}
	}
	return ""
}

var definingWord = lazy.Set("func fun def fn function class struct enum trait interface type const let var val module protocol object")

func looksDefined(line, name string) bool {
	words := strings.Fields(line[:max(0, repo.IndexWord(line, name))])
	return len(words) > 0 && (definingWord(words[len(words)-1]) || words[0] == "func")
}

// definition matches a declaration in a sample, which may be in any language.
var definition = lazy.Regexp(`\b(?:func|fun|def\w*|fn|function|class|struct|enum|trait|interface|type|const|let|var|val)\s+` +
	`(?:\([^)]*\)\s*)?([\w.]*\w)|(?m)^[ \t]*(\w+)\s*:?=[^=]`)

// sampleNames returns the names that a document's own samples define.
func sampleNames(file *instructions.File) map[string]bool {
	names := map[string]bool{}
	for _, block := range file.Blocks {
		if block.Fenced && !block.IsData() && !mention.IsShell(block.Language) {
			for _, match := range definition().FindAllStringSubmatch(markdown.ReplaceLoneCR(file.Source[block.Start:block.End]), -1) {
				names[match[1]+match[2]] = true
			}
		}
	}
	return names
}
