package declarations

import (
	"path"
	"slices"
	"strings"
)

// keywordLanguage describes a language that has no scanner of its own. Each list is separated by spaces.
type keywordLanguage struct {
	// types, functions and macros are the words that open a declaration of that kind.
	types, functions, macros string
	// lineComment starts a comment that ends with its line.
	lineComment string
	// blockComment and longStrings have pairs of the marks that open and close text of many lines.
	blockComment, longStrings string
	// hasModules says that a type owns what is indented below it, and is documented by its @moduledoc.
	hasModules bool
}

func keywordLanguageOf(name string) keywordLanguage {
	const tripleQuotes = `""" """ ''' '''`
	switch strings.ToLower(path.Ext(name)) {
	case ".ex", ".exs":
		return keywordLanguage{types: "defmodule defprotocol", functions: "def defp", macros: "defmacro",
			lineComment: "#", longStrings: tripleQuotes, hasModules: true}
	case ".lua":
		return keywordLanguage{functions: "function", lineComment: "--", blockComment: "--[[ ]]", longStrings: "[[ ]] [=[ ]=]"}
	case ".hs":
		return keywordLanguage{types: "class data newtype type", blockComment: "{- -}"}
	case ".jl":
		return keywordLanguage{types: "struct type", functions: "function", lineComment: "#", blockComment: "#= =#", longStrings: `""" """`}
	case ".gd":
		return keywordLanguage{types: "class enum", functions: "func", lineComment: "#", longStrings: tripleQuotes}
	case ".sh", ".bash":
		return keywordLanguage{functions: "function"}
	}
	return keywordLanguage{types: "class struct enum trait mixin object interface type contract", functions: "def fn function",
		lineComment: "//", blockComment: "/* */", longStrings: tripleQuotes}
}

// keywordReader reads a source line by line.
type keywordReader struct {
	keywordLanguage
	found []Declaration
	// modules are those around the line, the outermost first.
	modules []openModule
}

// openModule is the place of a module in what was found, and its indentation.
type openModule struct {
	index, indent int
}

// extractByKeyword finds the lines that begin with a declaring word, after any modifiers, and gives their names and lines.
// A dotted name, as Elixir and Lua have, gives the owner too. An example in a comment or a long string declares nothing.
func extractByKeyword(name, source string) []Declaration {
	r := keywordReader{keywordLanguage: keywordLanguageOf(name)}
	lines := strings.Split(source, "\n")
	for i := 0; i < len(lines); i++ {
		first := i
		r.declare(lines[first], first+1)
		if closer := r.closerAfter(lines[first]); closer != "" {
			i++
			for i < len(lines) && !strings.Contains(lines[i], closer) {
				i++
			}
		}
		r.document(lines[first], lines[first+1:max(i, first+1)])
	}
	return r.found
}

// closerAfter returns the mark that ends the comment or string that a line leaves open, or nothing.
// A comment counts only at the start of a line, since elsewhere its mark is as often a part of a glob.
func (l keywordLanguage) closerAfter(line string) string {
	line = strings.TrimSpace(line)
	if opener, closer, _ := strings.Cut(l.blockComment, " "); opener != "" && strings.HasPrefix(line, opener) {
		if strings.Contains(line[len(opener):], closer) {
			return ""
		}
		return closer
	}
	if l.lineComment != "" && strings.HasPrefix(line, l.lineComment) {
		return ""
	}
	for pair := range slices.Chunk(strings.Fields(l.longStrings), 2) {
		before, rest, isOpened := strings.Cut(line, pair[0])
		isInShortString := strings.Count(before, `"`)%2 == 1 || strings.Count(before, "'")%2 == 1
		if isOpened && !isInShortString && !strings.Contains(rest, pair[1]) {
			return pair[1]
		}
	}
	return ""
}

func (l keywordLanguage) kindOf(keyword string) Kind {
	switch {
	case keyword == "":
		return ""
	case oneOf(keyword, l.types):
		return Type
	case oneOf(keyword, l.functions):
		return Function
	case oneOf(keyword, l.macros):
		return Macro
	}
	return ""
}

func (r *keywordReader) declare(line string, number int) {
	const modifiers = "pub export local abstract final sealed case public private static async"
	keyword, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	isPrivate := oneOf(keyword, "local private defp")
	for oneOf(keyword, modifiers) {
		keyword, rest, _ = strings.Cut(rest, " ")
	}
	kind := r.kindOf(keyword)
	name := strings.TrimRight(rest[:len(rest)-len(strings.TrimLeftFunc(rest, isInDottedName))], ".")
	if kind == "" || name == "" {
		return
	}
	if module := r.moduleAround(line); module != nil {
		name = module.FullName() + "." + name
	}
	if r.hasModules && kind == Type && len(r.modules) < maxDepth {
		r.modules = append(r.modules, openModule{index: len(r.found), indent: indentOf(line)})
	}
	dot := strings.LastIndexByte(name, '.')
	r.found = append(r.found, Declaration{
		Name: name[dot+1:], Owner: name[:max(dot, 0)], Kind: kind, Line: number, Public: !isPrivate, Signature: oneLine(line),
	})
}

// moduleAround closes the modules that end before a line, and returns the one that it is in, or nil.
func (r *keywordReader) moduleAround(line string) *Declaration {
	r.modules = slices.DeleteFunc(r.modules, func(m openModule) bool { return m.indent >= indentOf(line) })
	if len(r.modules) == 0 {
		return nil
	}
	return &r.found[r.modules[len(r.modules)-1].index]
}

// document gives a module the text of its @moduledoc, which is on that line or in the long string below it.
func (r *keywordReader) document(line string, below []string) {
	value, isDoc := strings.CutPrefix(strings.TrimSpace(line), "@moduledoc ")
	if !isDoc {
		return
	}
	module := r.moduleAround(line)
	switch {
	case module == nil:
	case len(below) > 0:
		module.Comment = dedent("\n" + strings.Join(below, "\n"))
	case strings.HasPrefix(value, `"`):
		module.Comment = strings.Trim(value, `"`)
	}
}

func isInDottedName(r rune) bool {
	return r == '_' || r == '.' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}
