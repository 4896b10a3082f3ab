package pages

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"
)

// The measures of a drawing, in the units of its viewBox.
const (
	nodeHeight, rowPitch, treeGap, headroom = 26, 32, 10, 24
	// letterWidth is that of the template's monospaced font.
	letterWidth = 7
	// maxRoutes is the most that one drawing shows.
	maxRoutes = 150
)

// node is a box. Note stands at its right, and Title shows under the pointer.
type node struct {
	Label, Note, Title, Tone, Link string
	X, Y, Width                    int
}

// route leads from a trigger, through a condition, to what it sets off.
type route [3]node

type drawing struct {
	Title   string
	Height  int
	Columns []node
	Nodes   []node
	Edges   []string
	Omitted int
}

// draw lays routes out as trees: those that begin alike share their boxes.
func draw(title string, columns [3]string, routes []route) drawing {
	d := drawing{Title: title, Height: headroom, Omitted: max(0, len(routes)-maxRoutes)}
	for i, box := range []node{{X: 1, Width: 158}, {X: 199, Width: 164}, {X: 403, Width: 296}} {
		box.Label = columns[i]
		d.Columns = append(d.Columns, box)
	}
	for _, tree := range branches(routes[:len(routes)-d.Omitted], 0) {
		d.place(tree, 0)
		d.Height += treeGap
	}
	d.Height -= treeGap
	fitLabels(d.Nodes)
	return d
}

// fitLabels cuts each label to its box. One that would then read like another keeps the part that tells them apart.
func fitLabels(nodes []node) {
	whole := make([][]rune, len(nodes))
	for i, n := range nodes {
		whole[i] = []rune(n.Label)
	}
	for i, n := range nodes {
		room, label := (n.Width-18)/letterWidth-utf8.RuneCountInString(n.Note), whole[i]
		shared := 0
		for j, other := range whole {
			if nodes[j].X == n.X && !slices.Equal(label, other) {
				shared = max(shared, commonStart(label, other))
			}
		}
		// Some of the start is kept, and some of what leads up to the difference.
		if head := room / 4; len(label) > room && shared > room-head {
			label = slices.Concat(label[:head], []rune("…"), label[min(shared-head, len(label)-(room-head-1)):])
		}
		nodes[i].Label = clip(room, string(label))
	}
}

func commonStart(a, b []rune) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

// branches groups routes by their label at a depth, in the order met. Leaves are never shared.
func branches(routes []route, depth int) (groups [][]route) {
	index := map[string]int{}
	for _, r := range routes {
		i, known := index[r[depth].Label]
		if !known || depth == len(r)-1 {
			i = len(groups)
			index[r[depth].Label] = len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], r)
	}
	return groups
}

// place draws the box that routes share at a depth, level with its first child, and all that follows it.
func (d *drawing) place(routes []route, depth int) node {
	n := routes[0][depth]
	n.X = d.Columns[depth].X
	n.Y = d.Height
	n.Width = d.Columns[depth].Width
	n.Title = clip(1000, cmp.Or(n.Title, n.Label))
	n.Label = clip(1000, n.Label)
	d.Nodes = append(d.Nodes, n)
	if depth == len(d.Columns)-1 {
		d.Height += rowPitch
		return n
	}
	for _, branch := range branches(routes, depth+1) {
		child := d.place(branch, depth+1)
		from, to := n.Y+nodeHeight/2, child.Y+nodeHeight/2
		if fork := (n.X + n.Width + child.X) / 2; from == to {
			d.Edges = append(d.Edges, fmt.Sprintf("M%d %dH%d", n.X+n.Width, from, child.X))
		} else {
			d.Edges = append(d.Edges, fmt.Sprintf("M%d %dq8 0 8 8V%dq0 8 8 8H%d", fork-8, from, to-8, child.X))
		}
	}
	return n
}
