// Package projectmap makes the project map: one sentence for each of the main folders.
package projectmap

import (
	"cmp"
	"context"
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
	// Share is its part of the project's source, from 0 to 1.
	Share float64
	// HasManifest says that it is a package that is built by itself.
	HasManifest bool
	// IsCore says that it is the main package, or else the deepest folder of the map with most of the code.
	IsCore bool
	// IsList says that nothing could be said of it but the names of its files.
	IsList bool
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
	// Top is the row of the package that lies in the root itself, or nil.
	Top *Folder
	// Omitted is how many folders with source have no row, if a higher limit could give some of them one.
	Omitted int
}

var (
	entryFile = lazy.Set("main.go main.rs main.py __main__.py manage.py cli.py app.py main.ts main.tsx main.js cli.ts cli.js " +
		"server.ts server.js Program.cs main.swift main.dart")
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

// Survey describes at most limit folders, those with the most source. depth, unless it is 0, is how deep they may lie.
func Survey(ctx context.Context, tree *repo.Tree, manifests []*manifest.Manifest, claudeDir string, depth, limit int) *Map {
	manifests = withoutSideManifests(tree, manifests)
	nodes := folders(tree, claudeDir)
	root := nodes["."]
	d := newDescriber(tree)
	d.joinFamilies(nodes)
	ranked := choose(nodes, depth)
	// Some spare folders are described too, to take the place of those of which nothing can be said.
	described := append([]*node{root}, ranked[:min(len(ranked), 2*limit)]...)
	giveHints(tree, manifests, described)
	markCore(described)
	beyond := len(ranked) - (len(described) - 1)
	described = withoutDetails(described, nodes)
	for _, n := range described {
		if i := slices.IndexFunc(n.Files, entryFile); i >= 0 {
			n.Entry = n.Files[i]
		}
		n.Share = float64(n.weight) / float64(max(1, root.weight))
		n.HasManifest = n.hasManifest()
		n.Annotation = Sentence(n.Hint)
		if n.family != "" && n.Hint != "" {
			n.Annotation = strings.TrimSuffix(n.Annotation, ".") + ". It has " + n.family
		} else if n.family != "" {
			n.Annotation = n.family
		}
	}
	m := &Map{Type: projectType(tree, manifests), EntryPoints: entryPoints(tree, nodes)}
	m.describeTop(root, d.describeByContent(ctx, described))
	if m.Top != nil {
		limit--
	}
	m.Folders = append([]*Folder{root.Folder}, rows(described[1:], limit)...)
	for _, f := range m.Rows() {
		if f.IsCore {
			f.Annotation = joinSentences(coreSentence(f), f.Annotation)
		}
	}
	if len(described)-1+beyond > limit {
		m.Omitted = len(ranked) - (len(m.Folders) - 1)
	}
	slices.SortFunc(m.Folders[1:], func(a, b *Folder) int { return slices.Compare(strings.Split(a.Path, "/"), strings.Split(b.Path, "/")) })
	return m
}

// describeTop gives the code in the root a row if it is a package. Loose files there are named in the project's own line.
func (m *Map) describeTop(root *node, defined string) {
	if defined != "" && root.hasManifest() {
		share := float64(root.own) / float64(root.weight)
		m.Top = &Folder{Path: ".", Entry: root.Entry, Annotation: defined, Share: share, HasManifest: true, IsCore: root.IsCore}
	} else if defined != "" {
		root.Annotation = joinSentences(root.Annotation, "The top folder defines"+strings.TrimPrefix(defined, "Defines"))
	}
	root.Annotation = cmp.Or(root.Annotation, inventory(root.Folder))
}

// Rows returns the folders that have a row, in order.
func (m *Map) Rows() []*Folder {
	if m.Top == nil {
		return m.Folders[1:]
	}
	return append([]*Folder{m.Top}, m.Folders[1:]...)
}

// rowsPerList is how many rows a map has for each that only lists its files.
const rowsPerList = 5

// rows returns at most limit of the folders, in their order. Those that can only list their files
// are left out once they are more than one row in five, unless there is nothing else.
func rows(ranked []*node, limit int) (rows []*Folder) {
	described := len(slices.DeleteFunc(slices.Clone(ranked), func(n *node) bool { return n.Annotation == "" }))
	lists := min(limit/rowsPerList, described/(rowsPerList-1))
	if described == 0 {
		lists = limit
	}
	for _, n := range ranked {
		if n.Annotation == "" && lists > 0 && inventory(n.Folder) != noSource {
			n.Annotation = inventory(n.Folder)
			n.IsList = true
			lists--
		}
		if n.Annotation != "" && len(rows) < limit {
			rows = append(rows, n.Folder)
		}
	}
	return rows
}

func projectType(tree *repo.Tree, manifests []*manifest.Manifest) string {
	isUsed := lazy.Memo(func(kind manifest.Kind) bool { return IsUsed(tree, kind) })
	names := map[manifest.Kind]string{
		manifest.Go: "go-module", manifest.Node: "node-package", manifest.Python: "python-package", manifest.Rust: "rust-crate",
		manifest.Ruby: "ruby-project", manifest.Mix: "elixir-project", manifest.Composer: "php-package", manifest.Gradle: "gradle-project",
		manifest.Maven: "maven-project", manifest.Swift: "swift-package", manifest.DotNet: "dotnet-project", manifest.Dart: "dart-package",
	}
	var types []string
	packages := 0
	for _, m := range manifests {
		if name := names[m.Kind]; name != "" && !repo.Within(m.File, aside) {
			if m.Name != "" {
				packages++
			}
			if !slices.Contains(types, name) && (m.Dir() == "." || types == nil) && isUsed(m.Kind) {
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
func EntryPoints(tree *repo.Tree) []string { return entryPoints(tree, folders(tree, "")) }

func entryPoints(tree *repo.Tree, nodes map[string]*node) (files []string) {
	for _, file := range tree.Files {
		dir, name := path.Dir(file), path.Base(file)
		opensLibrary := frontFile(name) && name != "doc.go" && (dir == "." || path.Base(dir) == "src")
		isOwn := nodes[dir] != nil && !nodes[dir].isInFamily()
		if (entryFile(name) || opensLibrary) && isOwn && !isAside(file) {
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
