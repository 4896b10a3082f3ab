package projectmap

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/dustin/go-humanize/english"

	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/sdk/fit"
)

// minCore is the least code that a core has. In a smaller project there is nothing to search for.
const minCore = 16 << 10

// markCore marks where a newcomer should start. That is the package in the root, which users import, if it has a quarter
// of the code. Otherwise it is the deepest folder that has most of the code. The root comes first in all.
func markCore(all []*node) {
	root := all[0]
	if root.hasManifest() && 4*root.ownCode > root.code && root.ownCode >= minCore {
		root.IsCore = true
		return
	}
	var core *node
	for _, n := range all[1:] {
		isDeeper := core == nil || repo.Below(n.Path, core.Path)
		if 2*n.code > root.code && n.code >= minCore && isDeeper {
			core = n
		}
	}
	if core != nil {
		core.IsCore = true
	}
}

// coreSentence says only what was measured, since the largest folder need not be the most important.
func coreSentence(core *Folder) string {
	sentence := "Most of the project's code"
	if core.Path == "." {
		sentence = "The project's main package"
	}
	if core.Entry != "" {
		sentence += ", with the entry point " + core.Entry
	}
	return sentence + "."
}

// describeParts names the largest folders in one that has hardly any code of its own, or else returns nothing.
// Their declarations are for their own rows.
func describeParts(n *node) string {
	parts := slices.DeleteFunc(slices.Clone(n.children), func(child *node) bool { return child.code == 0 })
	if len(parts) < 2 || n.hasManifest() || 20*n.ownCode > n.code {
		return ""
	}
	slices.SortStableFunc(parts, func(a, b *node) int { return cmp.Compare(b.code, a.code) })
	var names []string
	for _, part := range parts[:min(len(parts), namesShown)] {
		names = append(names, fit.Line(path.Base(part.Path), 60)+"/")
	}
	return "Its largest parts are " + english.WordSeries(names, "and") + "."
}

// nearestPackage returns the folder with a manifest that this one is or lies in, or else the root.
func (n *node) nearestPackage() *node {
	for n.parent != nil && !n.hasManifest() {
		n = n.parent
	}
	return n
}

// The least part of the source, in thousandths, for which a folder below another's row gets its own.
const (
	minShare     = 5
	minSideShare = 50
)

// withoutDetails leaves out the small folders that a row above them stands for, unless they are packages, parts of the core, or
// describe themselves. A side package, with under two thirds of the code of the largest, shows only its major folders.
// The root comes first in all.
func withoutDetails(all []*node, nodes map[string]*node) []*node {
	root := all[0]
	var largest int64
	for _, n := range nodes {
		largest = max(largest, n.packaged)
	}
	return slices.DeleteFunc(slices.Clone(all), func(n *node) bool {
		isCovered := slices.ContainsFunc(all[1:], func(other *node) bool { return other != n && repo.Below(n.Path, other.Path) })
		switch {
		case !isCovered, n.hasManifest(), n.parent.IsCore, n.code > 2*maxWeight:
			return false
		case n.nearestPackage() != root && 3*n.nearestPackage().packaged < 2*largest:
			return 1000*n.weight < minSideShare*root.weight
		}
		return n.Hint == "" && n.family == "" && 1000*n.weight < minShare*root.weight
	})
}

// joinSideProjects gives a collection of small projects, such as demos, a single row: their parent's. Each has a
// lock file of its own, which a member of a workspace lacks, and together they have less code than the root's package.
func joinSideProjects(nodes map[string]*node) {
	root := nodes["."]
	packages := map[*node][]*node{}
	for _, n := range nodes {
		if n.parent != nil && n.parent != root && n.hasManifest() {
			packages[n.parent] = append(packages[n.parent], n)
		}
	}
	for parent, members := range packages {
		locked := slices.DeleteFunc(slices.Clone(members), func(n *node) bool { return !slices.ContainsFunc(n.Files, repo.IsLock) })
		if len(locked) >= membersNamed && root.hasManifest() && parent.code < root.packaged {
			parent.family = fmt.Sprintf("%d projects that are built separately, such as %s.", len(members), enrol(members))
		}
	}
}
