package tests

import (
	"go/ast"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"plugdeck/host/internal/rig"
)

// TestImportsRunOneWay holds the rest of the layout: plugins share code only through plugins/internal and the sdk.
func TestEveryPluginHasTheSameLayout(t *testing.T) {
	t.Parallel()
	tree := os.DirFS(rig.Source())
	folders, err := fs.Glob(tree, "plugins/*")
	if err != nil || len(folders) < 2 {
		t.Fatalf("the plugins' folders are %v (%v)", folders, err)
	}
	packages := map[string][]*ast.File{}
	sources(t, func(name string, file *ast.File) {
		if !strings.HasSuffix(name, "_test.go") {
			packages[path.Dir(name)] = append(packages[path.Dir(name)], file)
		}
	})
	for _, folder := range slices.DeleteFunc(folders, func(folder string) bool { return folder == "plugins/internal" }) {
		t.Run(path.Base(folder), func(t *testing.T) {
			command := folder + "/cmd/plugdeck-" + path.Base(folder)
			for _, required := range []string{folder, command, folder + "/internal/plugin", folder + "/internal/tools", folder + "/internal/pages"} {
				if len(packages[required]) == 0 {
					t.Errorf("there is no package in %s", required)
				}
			}
			for _, file := range packages[folder] {
				checkTypesOnly(t, file)
			}
			if files := packages[command]; len(files) != 1 || !isOneCall(files[0]) {
				t.Errorf("%s must be one file, whose main is one call", command)
			}
			checkTemplates(t, tree, folder)
		})
	}
}

func checkTypesOnly(t *testing.T, file *ast.File) {
	t.Helper()
	for _, spec := range file.Imports {
		if first, _, _ := strings.Cut(strings.Trim(spec.Path.Value, `"`), "/"); first == "plugdeck" || strings.Contains(first, ".") {
			t.Errorf("the root package imports %s, which is not in the standard library", spec.Path.Value)
		}
	}
	for _, declaration := range file.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			if d.Recv == nil {
				t.Errorf("the root package has the function %s", d.Name)
			}
		case *ast.GenDecl:
			if d.Tok == token.VAR {
				t.Errorf("the root package has the variable %s", d.Specs[0].(*ast.ValueSpec).Names[0])
			}
		}
	}
}

// isOneCall reports whether the file has only its imports and a function whose body is one call.
func isOneCall(file *ast.File) bool {
	if len(file.Decls) != 2 {
		return false
	}
	main, isFunction := file.Decls[1].(*ast.FuncDecl)
	if !isFunction || len(main.Body.List) != 1 {
		return false
	}
	statement, isExpression := main.Body.List[0].(*ast.ExprStmt)
	if !isExpression {
		return false
	}
	_, isCall := statement.X.(*ast.CallExpr)
	return isCall
}

func checkTemplates(t *testing.T, tree fs.FS, folder string) {
	t.Helper()
	err := fs.WalkDir(tree, folder, func(name string, _ fs.DirEntry, err error) error {
		switch {
		case name == folder+"/internal/pages", path.Base(name) == "testdata":
			return fs.SkipDir
		case slices.Contains([]string{".html", ".gohtml", ".tmpl"}, path.Ext(name)):
			t.Errorf("the template %s is outside internal/pages", name)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}
