package declarations

import (
	"cmp"
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"strings"
)

// goFile collects the declarations of a parsed Go file.
type goFile struct {
	source    string
	positions *gotoken.File
	found     []Declaration
}

func extractGo(name, source string) []Declaration {
	files := gotoken.NewFileSet()
	// After a syntax error the tree still has what could be parsed.
	tree, _ := parser.ParseFile(files, name, source, parser.ParseComments|parser.SkipObjectResolution)
	if tree == nil || !tree.Package.IsValid() {
		return nil
	}
	g := goFile{source: source, positions: files.File(tree.Package)}
	if tree.Doc != nil {
		g.add(scope{}, tree.Name, Module, "package "+tree.Name.Name, tree.Doc)
	}
	for _, declaration := range tree.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			g.function(d)
		case *ast.GenDecl:
			g.group(d)
		}
	}
	return g.found
}

func (g *goFile) text(from, to gotoken.Pos) string {
	start := g.positions.Offset(from)
	return g.source[start:max(start, g.positions.Offset(to))]
}

// add records a declaration with the first of the comments that has any text.
func (g *goFile) add(in scope, name *ast.Ident, kind Kind, signature string, comments ...*ast.CommentGroup) Declaration {
	if strings.Contains(signature, "//") || strings.Contains(signature, "/*") {
		f := scan(dialect{script: true}, signature[:min(len(signature), 8*maxSignature)]) // A template is scanned as a raw string is.
		signature = f.signature(0, len(f.tokens))
	}
	d := Declaration{
		Name: name.Name, Kind: kind, Line: g.positions.PositionFor(name.Pos(), false).Line,
		Public: name.IsExported() || kind == Module, Signature: oneLine(signature),
	}
	for _, comment := range comments {
		if d.Comment == "" {
			d.Comment = strings.TrimSpace(comment.Text())
		}
	}
	d = in.adopt(d)
	if name.Name != "_" && name.Name != "" {
		g.found = append(g.found, d)
	}
	return d
}

func (g *goFile) function(d *ast.FuncDecl) {
	var in scope
	if d.Recv != nil && len(d.Recv.List) > 0 {
		if receiver := typeName(d.Recv.List[0].Type); receiver != nil {
			in = scope{owner: receiver.Name, inType: true, private: !receiver.IsExported()}
		}
	}
	g.add(in, d.Name, Function, g.text(d.Pos(), d.Type.End()), d.Doc)
}

// typeName returns the name in *pkg.Name[T], or nil.
func typeName(expression ast.Expr) *ast.Ident {
	switch e := expression.(type) {
	case *ast.Ident:
		return e
	case *ast.SelectorExpr:
		return e.Sel
	case *ast.StarExpr:
		return typeName(e.X)
	case *ast.ParenExpr:
		return typeName(e.X)
	case *ast.IndexExpr:
		return typeName(e.X)
	case *ast.IndexListExpr:
		return typeName(e.X)
	}
	return nil
}

func (g *goFile) group(d *ast.GenDecl) {
	kind := Variable
	if d.Tok == gotoken.CONST {
		kind = Constant
	}
	var repeatedType string // A constant without a value has the type of the one before.
	for _, spec := range d.Specs {
		switch s := spec.(type) {
		case *ast.TypeSpec:
			g.typeSpec(s, cmp.Or(s.Doc, s.Comment, d.Doc))
		case *ast.ValueSpec:
			signature := d.Tok.String() + " " + g.valueText(s)
			switch {
			case s.Type != nil:
				repeatedType = " " + g.text(s.Type.Pos(), s.Type.End())
			case len(s.Values) > 0:
				repeatedType = ""
			default:
				signature += repeatedType
			}
			for _, name := range s.Names {
				g.add(scope{}, name, kind, signature, s.Doc, s.Comment, d.Doc)
			}
		}
	}
}

// valueText leaves out a long value, such as a table.
func (g *goFile) valueText(s *ast.ValueSpec) string {
	if len(s.Values) > 0 && s.End()-s.Values[0].Pos() > maxBlock {
		return g.text(s.Pos(), s.Values[0].Pos()) + "…"
	}
	return g.text(s.Pos(), s.End())
}

// membersOf returns the fields of a struct or the methods of an interface, and nil for other types.
func membersOf(expression ast.Expr) *ast.FieldList {
	switch t := expression.(type) {
	case *ast.StructType:
		return t.Fields
	case *ast.InterfaceType:
		return t.Methods
	}
	return nil
}

// head returns the source from a position to the end of a type, or to the start of its members.
func (g *goFile) head(from gotoken.Pos, of ast.Expr) string {
	if members := membersOf(of); members != nil && len(members.List) > 0 {
		return g.text(from, members.Opening)
	}
	return g.text(from, of.End())
}

func (g *goFile) typeSpec(s *ast.TypeSpec, comment *ast.CommentGroup) {
	d := g.add(scope{}, s.Name, Type, "type "+g.head(s.Pos(), s.Type), comment)
	g.members(scope{}.inside(d), s.Type)
}

func (g *goFile) members(in scope, of ast.Expr) {
	members := membersOf(of)
	if members == nil || in.depth > maxDepth {
		return
	}
	_, isInterface := of.(*ast.InterfaceType)
	for _, field := range members.List {
		kind, names := Variable, field.Names
		if isInterface {
			kind = Function
		} else if embedded := typeName(field.Type); len(names) == 0 && embedded != nil {
			names = []*ast.Ident{embedded}
		}
		for i, name := range names {
			d := g.add(in, name, kind, g.head(field.Pos(), field.Type), field.Doc, field.Comment)
			if i == 0 { // Several names share one type, whose members are listed once.
				g.members(in.inside(d), field.Type)
			}
		}
	}
}
