package projectmap

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/dustin/go-humanize/english"

	"plugdeck/plugins/internal/declarations"
)

const (
	// minFamily is the fewest folders that make a family.
	minFamily = 5
	// membersNamed is how many members its row names.
	membersNamed = 3
	// minShared is the fewest names that its members have in common. One, such as Config, is chance.
	minShared = 2
	// filesCompared is how many of a folder's files are read to see whether it is like its siblings.
	filesCompared = 3
)

// joinFamilies gives sibling folders that declare the same names, as the drivers of one interface do, a single row: their parent's.
func (d *describer) joinFamilies(nodes map[string]*node) {
	siblings := map[*node][]*node{}
	for _, n := range nodes {
		if n.parent != nil && n.parent.parent != nil && n.deservesRow() && !n.hasManifest() {
			siblings[n.parent] = append(siblings[n.parent], n)
		}
	}
	for parent, children := range siblings {
		if len(children) < minFamily {
			continue
		}
		members, shared := d.alike(children)
		if len(members) < minFamily {
			continue
		}
		parent.family = fmt.Sprintf("%d folders, such as %s, that each define %s.",
			len(members), enrol(members), english.WordSeries(shared, "and"))
	}
}

// enrol makes some folders the members of a family, and names the heaviest of them.
func enrol(members []*node) string {
	slices.SortFunc(members, func(a, b *node) int { return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.Path, b.Path)) })
	var names []string
	for _, member := range members {
		member.isMember = true
		names = append(names, path.Base(member.Path))
	}
	return english.WordSeries(names[:membersNamed], "and")
}

// alike returns the names that two thirds of some folders declare, the commonest first, and the folders that declare them.
func (d *describer) alike(folders []*node) (members []*node, shared []string) {
	declarers := map[string][]*node{}
	for _, n := range folders {
		for _, s := range n.heaviest(filesCompared, isWritten) {
			for _, c := range d.declared(s.file).candidates {
				isMain := c.Public && (c.Kind == declarations.Type || c.Kind == declarations.Function)
				if isMain && !slices.Contains(declarers[c.Name], n) {
					declarers[c.Name] = append(declarers[c.Name], n)
				}
			}
		}
	}
	maps.DeleteFunc(declarers, func(_ string, in []*node) bool { return 3*len(in) < 2*len(folders) })
	if len(declarers) < minShared {
		return nil, nil
	}
	shared = slices.SortedFunc(maps.Keys(declarers), func(a, b string) int {
		return cmp.Or(len(declarers[b])-len(declarers[a]), cmp.Compare(a, b))
	})[:minShared]
	return slices.DeleteFunc(declarers[shared[0]], func(n *node) bool { return !slices.Contains(declarers[shared[1]], n) }), shared
}
