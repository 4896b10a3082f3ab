package starter_test

import (
	"strings"
	"testing"

	"plugdeck/plugins/sidecar/internal/checks"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/plugins/sidecar/internal/sample"
	"plugdeck/plugins/sidecar/internal/starter"
)

func TestALayoutOpensWithTheCoreAndListsNoFiles(t *testing.T) {
	code := strings.Repeat("// More of the code.\n", 1000)
	for name, c := range map[string]struct {
		files []string
		want  string
	}{
		"the root's package": {
			[]string{
				"go.mod", "module wire\n", "link.go", "package wire\n\ntype Link struct{}\n" + code,
				"queue/a.go", "// Package queue keeps messages for later.\npackage queue\n",
			},
			"- `./`: The project's main package. Defines Link.\n- `queue/`: Package queue keeps messages for later.\n",
		},
		"a folder that sorts last": {
			[]string{
				"package.json", "{}", "src/pool.ts", "export class Pool {}\n" + code,
				"admin/package.json", `{"description": "The back office"}`, "admin/a.ts", "",
				"data/load.sql", strings.Repeat("select 1;\n", 1000),
			},
			"- `src/`: Most of the project's code. Defines Pool.\n- `admin/`: The back office\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			project := sample.New(t)
			project.Write(c.files...)
			tree, err := repo.Open(t.Context(), project.Root)
			if err != nil {
				t.Fatal(err)
			}
			defer tree.Close()
			files, err := starter.Minimal(t.Context(), checks.Load(tree, instructions.Layout{ClaudeDir: ".claude"}))
			if err != nil || len(files) != 1 {
				t.Fatal(files, err)
			}
			if _, layout, _ := strings.Cut(files[0].Content, "## Layout\n\n"); layout != c.want {
				t.Errorf("the draft is:\n%s", files[0].Content)
			}
		})
	}
}
