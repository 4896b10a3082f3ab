package manifest

import (
	"fmt"
	"strings"
	"testing"

	"plugdeck/internal/bom"
)

var cases = []struct{ file, text, want string }{
	{"Makefile", "A := b:c\nB = x\n.PHONY: all\nall test: dep\n\techo a: b\nclean::\n# no: rule\n", "[all clean test] map[] []"},
	{"Makefile", "%.o: %.c\n", "[] map[] [] open"},
	{"justfile", "set shell := ['a']\nalias t := test\nmod web\n@test arg=\"a:b\" *rest: dep\n    a: b\nx := 1\n", "[t test web] map[] []"},
	{"Taskfile.yaml", "tasks:\n  a:b: echo\n  c:\n    aliases: [d]\n", "[a:b c d] map[] []"},
	{"package.json", `{"name": "@a/b", "bin": "x.js", "scripts": {"t": ""}, "peerDependencies": {"p": "*"}}`, "[t] map[p:*] [b]"},
	{"package.json", `{"name": `, "[] map[] [] broken"},
	{"go.mod", "module a\nfuture 1\nrequire b.c/d v1.0.0\n", "[] map[b.c/d:v1.0.0] []"},
	{"Cargo.toml", "[package]\nname = 'a'\ndescription.workspace = true\n[dependencies]\nb.workspace = true\n[target.x.dev-dependencies]\nc = {version = '2'}\n", "[] map[b: c:2] [a]"},
	{"pyproject.toml", "[project.scripts]\nx = 'y'\n[dependency-groups]\ndev = ['a[b] >=1; c', {include-group = 'd'}]\n[tool.poetry.dependencies]\npython = '3'\ne = '^2'\n", "[] map[a:>=1 e:^2] [x]"},
	{"requirements/dev.txt", "-r base.txt\n# a\nb==1.0  # c\n", "[] map[b:==1.0] []"},
}

func describe(m *Manifest) string {
	text := fmt.Sprint(m.Targets, m.Dependencies, m.Executables)
	if m.Open {
		text += " open"
	}
	if m.Broken {
		text += " broken"
	}
	return text
}

func TestParse(t *testing.T) {
	for _, c := range cases {
		if got := describe(Parse(c.file, c.text)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.file, got, c.want)
		}
	}
}

// FuzzParse holds that a manifest saved on Windows says the same.
func FuzzParse(f *testing.F) {
	for _, c := range cases {
		f.Add(c.file, c.text)
	}
	f.Fuzz(func(t *testing.T, file, text string) {
		if strings.ContainsAny(text, "\r\ufeff") {
			return
		}
		if clean, saved := describe(Parse(file, text)), describe(Parse(file, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))); clean != saved {
			t.Errorf("%s, and from Windows %s", clean, saved)
		}
	})
}

func FuzzPinsAreInTheText(f *testing.F) {
	f.Add("a = \"^1.2\", b = '>=3,<4'\n<version>5.6</version>\nv7\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, pin := range Pins("pom.xml", text) {
			if pin.Key == "" || pin.Version == "" || !strings.Contains(bom.Decode(text), pin.Version) {
				t.Errorf("%q gives %+v", text, pin)
			}
		}
	})
}
