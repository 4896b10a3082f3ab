package tests

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"plugdeck/host/internal/config"
	"plugdeck/host/internal/rig"
)

// sources visits each Go file, by its path from the root.
func sources(t *testing.T, visit func(name string, file *ast.File)) {
	tree := os.DirFS(rig.Source())
	for _, top := range []string{"host", "plugins", "sdk", "proto", "internal"} {
		err := fs.WalkDir(tree, top, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(name, ".go") || strings.Contains(name, "/testdata/") {
				return err
			}
			content, _ := fs.ReadFile(tree, name)
			file, err := parser.ParseFile(token.NewFileSet(), name, content, 0)
			if err == nil {
				visit(name, file)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestImportsRunOneWay(t *testing.T) {
	t.Parallel()
	sources(t, func(name string, file *ast.File) {
		parts := strings.Split(name, "/")
		allowed := map[string][]string{
			"proto":    {"proto"},
			"internal": {"internal", "sdk/mask"},
			"sdk":      {"sdk", "proto", "internal"},
			"host":     {"host", "sdk", "proto", "internal", "configs"},
			"plugins":  {"sdk", "internal", "docs", "plugins/internal", "plugins/" + parts[1]},
		}[parts[0]]
		if parts[0] != "plugins" && parts[0] != "proto" && strings.HasSuffix(name, "_test.go") {
			allowed = append(allowed, "plugins") // for the types of their tools
		}
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "plugdeck/")
			if ours && !slices.ContainsFunc(allowed, func(dir string) bool { return strings.HasPrefix(imported+"/", dir+"/") }) {
				t.Errorf("%s imports %s", name, imported)
			}
		}
	})
}

func TestTheHostKnowsNoPluginByName(t *testing.T) {
	t.Parallel()
	defaults, err := config.Parse(config.Files{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	sources(t, func(name string, file *ast.File) {
		if !strings.HasPrefix(name, "host/") || strings.HasSuffix(name, "_test.go") {
			return
		}
		for node := range ast.Preorder(file) {
			if literal, ok := node.(*ast.BasicLit); ok && slices.Contains(defaults.Names(), strings.Trim(literal.Value, "\"`")) {
				t.Errorf("%s names the plugin %s", name, literal.Value)
			}
		}
	})
}

func TestTheSDKsAPIHasNoWireType(t *testing.T) {
	t.Parallel()
	sources(t, func(name string, file *ast.File) {
		if !strings.HasPrefix(name, "sdk/") || strings.Contains(name, "/internal/") || strings.HasSuffix(name, "_test.go") {
			return
		}
		var inspect func(node ast.Node) bool
		inspect = func(node ast.Node) bool {
			switch n := node.(type) {
			case *ast.FuncDecl:
				if n.Name.IsExported() && (n.Recv == nil || ast.IsExported(receiver(n.Recv.List[0].Type))) {
					ast.Inspect(n.Type, inspect)
				}
				return false
			case *ast.TypeSpec:
				return n.Name.IsExported()
			case *ast.StructType:
				for _, field := range n.Fields.List {
					if len(field.Names) == 0 || field.Names[0].IsExported() {
						ast.Inspect(field.Type, inspect)
					}
				}
				return false
			case *ast.ValueSpec:
				return false
			case *ast.SelectorExpr:
				if from, ok := n.X.(*ast.Ident); ok && slices.Contains([]string{"proto", "grpc", "plugin", "mcp", "hclog"}, from.Name) {
					t.Errorf("the API of %s has %s.%s", path.Dir(name), from.Name, n.Sel.Name)
				}
			}
			return true
		}
		ast.Inspect(file, inspect)
	})
}

func receiver(expression ast.Expr) string {
	for node := range ast.Preorder(expression) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}
