// Package declarations lists what a source file declares.
//
// It reads one file at a time, runs nothing and resolves no import. Go is
// parsed with go/parser. The other languages are scanned, so a file with a
// syntax error still gives the declarations that can be made out. What is
// declared inside a function's body is left out.
//
// The package has no initialisation, because every hook starts a plugin that imports it.
package declarations

import (
	"path"
	"strings"

	"plugdeck/internal/bom"
)

// Kind is what a declaration declares.
type Kind string

// The kinds.
const (
	// Module is a namespace, or a file's own documentation: a Go package's, a Python or a Rust module's.
	Module Kind = "module"
	// Type is a class, struct, interface, trait, enum or alias.
	Type     Kind = "type"
	Function Kind = "function"
	Method   Kind = "method"
	// Field is a field or a property of a type.
	Field Kind = "field"
	// Constant includes the members of an enum.
	Constant Kind = "constant"
	Variable Kind = "variable"
	Macro    Kind = "macro"
)

// Declaration is one named thing. Each overload is a declaration of its own.
type Declaration struct {
	Name string
	// Owner is the types and namespaces around it, joined by dots. A Go method's is its receiver's type.
	Owner string
	Kind  Kind
	// Line is that of the name, from 1.
	Line int
	// Public says that code outside the file's package can use it. The members of a private type are not public.
	Public bool
	// Signature is the declaration on one line, without its body and comments. A long one is cut.
	Signature string
	// Comment is its documentation, without comment marks.
	Comment    string
	Deprecated bool
	// Deprecation is what the source says of that, which usually names the replacement.
	Deprecation string
}

// FullName returns the name after its owner's, such as Context.Next.
func (d Declaration) FullName() string {
	if d.Owner == "" {
		return d.Name
	}
	return d.Owner + "." + d.Name
}

const (
	// maxSignature is in bytes.
	maxSignature = 1000
	// maxDepth bounds the nesting of owners, and with it the recursion on hostile input.
	maxDepth = 16
)

// Supported reports whether [Extract] knows the language of a file of this name.
func Supported(name string) bool { return extractorOf(name) != nil }

// Extract returns a file's declarations, in the order of the source. The
// language goes by the extension of name, which is a path with slashes.
func Extract(name string, content []byte) []Declaration {
	extract := extractorOf(name)
	if extract == nil {
		return nil
	}
	found := extract(name, strings.ReplaceAll(string(bom.Decode(content)), "\r\n", "\n"))
	for i := range found {
		if note, isDeprecated := deprecationIn(found[i].Comment); isDeprecated && found[i].Deprecation == "" {
			found[i].Deprecated, found[i].Deprecation = true, note
		}
	}
	return found
}

func extractorOf(name string) func(name, source string) []Declaration {
	switch strings.ToLower(path.Ext(name)) {
	case ".go":
		return extractGo
	case ".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs":
		return extractScript
	case ".py", ".pyi":
		return extractPython
	case ".rs":
		return extractRust
	case ".rb", ".rake":
		return extractRuby
	case ".java":
		return dialect{typeFirst: true, tripleQuotes: true}.extract
	case ".cs":
		return dialect{typeFirst: true, tripleQuotes: true, directives: true, verbatimStrings: true}.extract
	case ".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx":
		return dialect{typeFirst: true, directives: true, publicByDefault: true}.extract
	case ".kt", ".kts":
		return dialect{endsAtNewline: true, tripleQuotes: true, nestedComments: true, publicByDefault: true}.extract
	case ".swift":
		return dialect{endsAtNewline: true, tripleQuotes: true, nestedComments: true}.extract
	case ".php":
		return dialect{hashComments: true, longStrings: true, publicByDefault: true}.extract
	case ".ex", ".exs", ".dart", ".scala", ".groovy", ".lua", ".zig", ".hs", ".jl", ".gd", ".sol", ".sh", ".bash", ".vue", ".svelte":
		return extractByKeyword
	}
	return nil
}

// scope is where a declaration stands.
type scope struct {
	owner string
	// inType says that the owner is a type, so a function is a method and a variable a field.
	inType bool
	// private says that the owner is not public.
	private bool
	depth   int
}

// inside returns the scope of d's members.
func (s scope) inside(d Declaration) scope {
	return scope{owner: d.FullName(), inType: d.Kind != Module, private: !d.Public, depth: s.depth + 1}
}

// adopt fills in what follows from the scope.
func (s scope) adopt(d Declaration) Declaration {
	d.Owner, d.Public = s.owner, d.Public && !s.private
	if s.inType && d.Kind == Function {
		d.Kind = Method
	} else if s.inType && d.Kind == Variable {
		d.Kind = Field
	}
	return d
}

// moduleName returns the name of the module that a file is: its own, or its folder's if it is one of indexes.
func moduleName(name string, indexes ...string) string {
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	for _, index := range indexes {
		if folder := path.Base(path.Dir(name)); stem == index && folder != "." {
			return folder
		}
	}
	if stem == "" {
		return name
	}
	return stem
}

// oneOf reports whether word is in a list that is separated by spaces.
func oneOf(word, list string) bool {
	for candidate := range strings.SplitSeq(list, " ") {
		if candidate == word {
			return true
		}
	}
	return false
}

// oneLine collapses white space, and cuts a signature that is too long.
func oneLine(text string) string {
	text = strings.Join(strings.Fields(text[:min(len(text), 4*maxSignature)]), " ")
	text = strings.ReplaceAll(strings.ReplaceAll(strings.ReplaceAll(text, "( ", "("), " )", ")"), ",)", ")")
	if len(text) > maxSignature {
		return strings.ToValidUTF8(text[:maxSignature], "") + "…"
	}
	return text
}
