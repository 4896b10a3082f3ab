// Package projectmap makes the project map: one sentence for each of the main folders.
package projectmap

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/repo"
)

// Folder is a line of the map.
type Folder struct {
	// Path is "." for the project itself.
	Path string
	// Entry is the name of the file at which a program starts here, if there is one.
	Entry string
	// Hint is what the folder says of itself.
	Hint string
	// Files and Dirs are the names of what it holds directly.
	Files, Dirs []string
	Annotation  string
}

// Key is the SHA-256 of all that a folder's annotation rests on.
func (f *Folder) Key() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", f.Path, f.Hint, f.Files, f.Dirs))
	return hex.EncodeToString(sum[:])
}

// Map is a project's folders, in order, with the root first.
type Map struct {
	Type        string
	Folders     []*Folder
	EntryPoints []string
	// Omitted is how many folders within the depth did not fit.
	Omitted int
}

var (
	entryFile = lazy.Set("main.go main.rs main.py __main__.py manage.py cli.py app.py main.ts main.tsx main.js cli.ts cli.js server.ts server.js")
	frontFile = lazy.Set("lib.rs mod.rs doc.go __init__.py index.ts index.tsx index.js index.mjs")
	aside     = lazy.Set("testdata fixtures __fixtures__ __snapshots__ examples example test tests __tests__")
	filler    = lazy.Set("testdata fixtures __fixtures__ __snapshots__")
)

// Mapped reports whether a file is the project's own, rather than vendored or a tool's.
func Mapped(file string) bool {
	return !repo.Within(file, func(folder string) bool {
		return repo.Vendored(folder) || len(folder) > 1 && folder[0] == '.' && folder != ".github"
	})
}

// Survey picks at most limit folders, down to depth. A folder that holds only
// one other is passed through, and those with the most code win a place.
func Survey(tree *repo.Tree, manifests []*manifest.Manifest, claudeDir string, depth, limit int) *Map {
	byPath, weight := map[string]*Folder{".": {Path: "."}}, map[string]int{}
	var folder func(dir string) *Folder
	folder = func(dir string) *Folder {
		if byPath[dir] == nil {
			byPath[dir] = &Folder{Path: dir}
			parent := folder(path.Dir(dir))
			parent.Dirs = append(parent.Dirs, path.Base(dir))
		}
		return byPath[dir]
	}
	for _, file := range tree.Files {
		if Mapped(file) && !repo.Below(file, claudeDir) && !repo.Sensitive(file) {
			f := folder(path.Dir(file))
			f.Files = append(f.Files, path.Base(file))
			for dir := f.Path; dir != "."; dir = path.Dir(dir) {
				if weight[dir]++; repo.IsCode(file) {
					weight[dir] += 4
				}
			}
		}
	}
	m := &Map{Type: projectType(manifests), Folders: []*Folder{byPath["."]}, EntryPoints: EntryPoints(tree)}
	for level := m.Folders; depth > 0; depth-- {
		var next []*Folder
		for _, parent := range level {
			for _, name := range parent.Dirs {
				f := byPath[path.Join(parent.Path, name)]
				for len(f.Files) == 0 && len(f.Dirs) == 1 {
					f = byPath[path.Join(f.Path, f.Dirs[0])]
				}
				if !repo.Within(f.Path, filler) {
					next = append(next, f)
				}
			}
		}
		slices.SortFunc(next, func(a, b *Folder) int { return cmp.Or(weight[b.Path]-weight[a.Path], cmp.Compare(a.Path, b.Path)) })
		room := min(len(next), limit+1-len(m.Folders))
		m.Folders, m.Omitted, level = append(m.Folders, next[:room]...), m.Omitted+len(next)-room, next
	}
	slices.SortFunc(m.Folders[1:], func(a, b *Folder) int { return slices.Compare(strings.Split(a.Path, "/"), strings.Split(b.Path, "/")) })
	for _, f := range m.Folders {
		if i := slices.IndexFunc(f.Files, entryFile); i >= 0 {
			f.Entry = f.Files[i]
		}
		f.Hint = hint(tree, manifests, f)
		f.Annotation = cmp.Or(f.Hint, inventory(f))
	}
	return m
}

func projectType(manifests []*manifest.Manifest) string {
	names := map[manifest.Kind]string{manifest.Go: "go-module", manifest.Node: "node-package", manifest.Python: "python-package", manifest.Rust: "rust-crate"}
	var types []string
	packages := 0
	for _, m := range manifests {
		if name := names[m.Kind]; name != "" && !repo.Within(m.File, aside) {
			if m.Name != "" {
				packages++
			}
			if !slices.Contains(types, name) && (m.Dir() == "." || types == nil) {
				types = append(types, name)
			}
		}
	}
	if packages > 3 {
		return "monorepo"
	}
	return cmp.Or(strings.Join(types, ", "), "project")
}

// EntryPoints returns at most twelve files at which the project's programs start, the shallowest first.
func EntryPoints(tree *repo.Tree) (files []string) {
	for _, file := range tree.Files {
		dir, name := path.Dir(file), path.Base(file)
		if (entryFile(name) || frontFile(name) && name != "doc.go" && (dir == "." || path.Base(dir) == "src")) && Mapped(file) && !repo.Within(file, aside) {
			files = append(files, file)
		}
	}
	slices.SortStableFunc(files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return files[:min(len(files), 12)]
}

// MainFile returns the source file that best stands for a folder, or nothing.
func MainFile(tree *repo.Tree, dir string) (main string) {
	for _, file := range tree.Under(dir) {
		if name := path.Base(file); path.Dir(file) == dir && repo.IsCode(file) {
			if entryFile(name) || repo.Stem(name) == path.Base(dir) {
				return file
			}
			main = cmp.Or(main, file)
		}
	}
	return main
}
