package projectmap

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/repo"
)

// node is a folder of the project, with what decides whether it gets a row.
type node struct {
	*Folder
	parent   *node
	children []*node
	// weight is the bytes of source at and below it, and own those directly in it.
	weight, own int64
	// code and ownCode are the parts of those that are the project's own code, and no test, example or document.
	code, ownCode int64
	// packaged is the code of a package, less that of the packages in it.
	packaged int64
	// sources are the source files at and below it, with their sizes.
	sources []source
	// family describes the folders in it that are alike, and isMember says that it is one of its parent's.
	family   string
	isMember bool
}

type source struct {
	file string
	size int64
}

const (
	// maxWeight is the most that one file weighs. A larger one is as a rule generated, or data.
	maxWeight = 60 << 10
	// A test, an example or a document weighs this many times less than the source that it is about.
	asideDivisor = 8
)

var generatedName = lazy.Regexp(`(?i)[._-](pb|pb2|gen|generated|min|d)\.\w+$|(^|/)(gen|generated|dist|zz_generated[^/]*)(/|$)`)

var asideName = lazy.Regexp(`(?i)\.stor(y|ies)\.\w+$|(^|/)(\.storybook|benches|benchmarks?|demos?|samples)(/|$)`)

// isAside reports whether a file or folder only exercises the project: a test, an example, a demo, a benchmark or a component's story.
func isAside(name string) bool { return repo.IsTest(name) || asideName().MatchString(name) }

// A script of at least minBundle bytes whose lines average more than maxLine was built, and not written.
const (
	minBundle = 10 << 10
	maxLine   = 500
)

func isBundle(tree *repo.Tree, file string, size int64) bool {
	if size < minBundle || !slices.Contains([]string{".js", ".mjs", ".cjs"}, path.Ext(file)) {
		return false
	}
	content, _ := tree.Read(file) // What cannot be read is taken for source.
	return len(content) > maxLine*(strings.Count(content, "\n")+1)
}

func isLight(file string) bool {
	return repo.IsProse(file) || isAside(file) || generatedName().MatchString(file)
}

func weigh(tree *repo.Tree, file string) int64 {
	if !repo.IsCode(file) && !repo.IsProse(file) {
		return 0
	}
	info, err := tree.Stat(file)
	if err != nil || isBundle(tree, file, info.Size()) {
		return 0
	}
	size := min(info.Size(), maxWeight) + asideDivisor // An empty file still weighs something.
	if isLight(file) {
		return size / asideDivisor
	}
	return size
}

// folders returns every folder that holds a file of the project's own, by its path.
func folders(tree *repo.Tree, claudeDir string) map[string]*node {
	nodes := map[string]*node{".": {Folder: &Folder{Path: "."}}}
	var nodeOf func(dir string) *node
	nodeOf = func(dir string) *node {
		if nodes[dir] == nil {
			parent := nodeOf(path.Dir(dir))
			nodes[dir] = &node{Folder: &Folder{Path: dir}, parent: parent}
			parent.Dirs = append(parent.Dirs, path.Base(dir))
			parent.children = append(parent.children, nodes[dir])
		}
		return nodes[dir]
	}
	for _, file := range tree.Files {
		if !Mapped(file) || repo.Below(file, claudeDir) || repo.Sensitive(file) {
			continue
		}
		nodeOf(path.Dir(file)).add(tree, file)
	}
	for _, n := range nodes {
		n.nearestPackage().packaged += n.ownCode
	}
	joinSideProjects(nodes)
	return nodes
}

// add counts a file in its folder, and in those above.
func (n *node) add(tree *repo.Tree, file string) {
	weight := weigh(tree, file)
	code := weight
	if isLight(file) {
		code = 0
	}
	n.Files = append(n.Files, path.Base(file))
	n.own += weight
	n.ownCode += code
	for above := n; above != nil && weight > 0; above = above.parent {
		above.weight += weight
		above.code += code
		if tree.Shareable(file) {
			above.sources = append(above.sources, source{file, weight})
		}
	}
}

// deservesRow reports whether a folder says something that other rows do not. Tests, examples and documents
// get a row only at the top. A folder with hardly any source of its own is passed through,
// unless it is a package or a program starts in it.
func (n *node) deservesRow() bool {
	isAtTop := n.parent.parent == nil
	switch {
	case n.weight == 0, n.Path[0] == '.', repo.Within(n.Path+"/x", filler):
		return false
	case n.isInFamily():
		return false
	case isAside(n.Path) || generatedName().MatchString(n.Path) || n.isMostlyProse():
		return isAtTop
	case n.isInDocuments():
		return false
	case n.family != "":
		return true
	case sourceFolder(path.Base(n.Path)) && !isAtTop && n.isBulkOfPackage():
		return false // The package's row speaks for it.
	case slices.ContainsFunc(n.Files, entryFile):
		return true
	}
	return n.isPackage() || 20*n.own > n.weight || n.own > maxWeight/4
}

// sourceFolder is where a package keeps its source.
var sourceFolder = lazy.Set("src lib")

// isBulkOfPackage reports whether a folder of source holds most of what is in the nearest folder with a row, by way of src and lib.
func (n *node) isBulkOfPackage() bool {
	owner := n.parent
	for owner.parent != nil && sourceFolder(path.Base(owner.Path)) && !owner.deservesRow() {
		owner = owner.parent
	}
	return owner.parent != nil && 10*n.weight > 7*owner.weight && owner.deservesRow()
}

func (n *node) isInFamily() bool { return n.isMember || n.parent != nil && n.parent.isInFamily() }

// isInDocuments reports whether a folder lies below one of documents, as a site's theme does.
func (n *node) isInDocuments() bool {
	isBelowTop := n.parent.parent != nil
	return isBelowTop && (n.parent.isMostlyProse() || n.parent.isInDocuments() && !n.isPackage())
}

func (n *node) isPackage() bool {
	return n.hasManifest() || n.readme() != "" && path.Base(n.Path) != "src"
}

func (n *node) hasManifest() bool {
	return slices.ContainsFunc(n.Files, func(name string) bool { return manifest.KindOf(name) != "" && name != "CMakeLists.txt" })
}

// readme returns the name of the folder's README, or nothing.
func (f *Folder) readme() string {
	if i := slices.IndexFunc(f.Files, func(name string) bool { return strings.EqualFold(name, "README.md") }); i >= 0 {
		return f.Files[i]
	}
	return ""
}

// minPages is how many documents make a folder one of documents.
const minPages = 3

// isMostlyProse goes by size, as it was before documents were made to weigh less.
func (n *node) isMostlyProse() bool {
	var prose int64
	for _, s := range n.sources {
		if repo.IsProse(s.file) {
			prose += s.size
		}
	}
	if isAside(n.Path) {
		return prose > 2*(n.weight-prose) // The code here was made to weigh less too.
	}
	// The scripts of a site, below its pages, do not make it code.
	pages := slices.DeleteFunc(slices.Clone(n.Files), func(name string) bool { return !repo.IsProse(name) })
	if len(pages) >= minPages && n.ownCode == 0 && !n.hasManifest() {
		return prose*asideDivisor > n.weight-prose
	}
	return prose*asideDivisor > 2*(n.weight-prose)
}

// choose returns the folders that deserve a row, the heaviest first. depth, unless it is 0, is how deep they may lie.
func choose(nodes map[string]*node, depth int) (chosen []*node) {
	for _, n := range nodes {
		if n.parent != nil && n.deservesRow() && (depth == 0 || n.depth() <= depth) {
			chosen = append(chosen, n)
		}
	}
	// A newcomer wants to know of every folder at the top, however light.
	rank := func(n *node) int64 {
		if n.parent.parent == nil {
			return 10 * n.weight
		}
		return n.weight
	}
	slices.SortFunc(chosen, func(a, b *node) int { return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(a.Path, b.Path)) })
	return chosen
}

// depth counts the levels down to a folder, without those that hold only the next.
func (n *node) depth() (depth int) {
	for ; n.parent != nil; n = n.parent {
		if depth == 0 || len(n.Files) > 0 || len(n.Dirs) > 1 {
			depth++
		}
	}
	return depth
}
