package layout

import (
	"fmt"
	"slices"
)

// maxCells bounds time and memory.
const maxCells = 100_000

// rank returns each node's depth, and which edges lead back up.
func rank(nodes int, edges []Edge) (depth []int, reversed []bool) {
	order, reversed := sortNodes(nodes, edges)
	below, above := make([][]int, nodes), make([]int, nodes)
	for i, e := range edges {
		if reversed[i] {
			e.From, e.To = e.To, e.From
		}
		if e.From != e.To {
			below[e.From] = append(below[e.From], e.To)
			above[e.To]++
		}
	}
	depth = make([]int, nodes)
	for _, node := range order {
		for _, next := range below[node] {
			depth[next] = max(depth[next], depth[node]+1)
		}
	}
	// A node with more edges below than above shortens them by moving down. So does
	// one that node 0 does not lead to, and those come first in the order.
	first := slices.Index(order, 0)
	for i, node := range slices.Backward(order) {
		if i > first && len(below[node]) > above[node] || i < first && len(below[node]) > 0 {
			highest := slices.MinFunc(below[node], func(a, b int) int { return depth[a] - depth[b] })
			depth[node] = depth[highest] - 1
		}
	}
	return depth, reversed
}

// sortNodes orders the nodes so that all edges lead forward, but for those that close a loop.
func sortNodes(nodes int, edges []Edge) (order []int, reversed []bool) {
	leaving := make([][]int, nodes)
	for i, e := range edges {
		leaving[e.From] = append(leaving[e.From], i)
	}
	reversed = make([]bool, len(edges))
	seen, open := make([]bool, nodes), make([]bool, nodes)
	var visit func(node int)
	visit = func(node int) {
		if seen[node] {
			return
		}
		seen[node], open[node] = true, true
		for _, i := range leaving[node] {
			reversed[i] = open[edges[i].To] && edges[i].To != node
			visit(edges[i].To)
		}
		open[node] = false
		order = append(order, node)
	}
	for node := range nodes {
		visit(node)
	}
	slices.Reverse(order)
	return order, reversed
}

func newGrid(nodes []Size, edges []Edge) (*grid, error) {
	depth, reversed := rank(len(nodes), edges)
	g := &grid{layers: make([][]*cell, 2*slices.Max(depth)+2)}
	for i, size := range nodes {
		g.add(&cell{Size: size, isNode: true, layer: 2 * depth[i]})
	}
	for i, e := range edges {
		g.addChain(e, reversed[i])
		if len(g.cells) > maxCells {
			return nil, fmt.Errorf("its edges cross more than %d rows in all", maxCells/2)
		}
	}
	return g, nil
}

func (g *grid) add(c *cell) *cell {
	c.id = len(g.cells)
	g.cells = append(g.cells, c)
	return c
}

// addChain puts an edge's label next to where the edge begins.
func (g *grid) addChain(e Edge, reversed bool) {
	top, bottom := g.cells[e.From], g.cells[e.To]
	labelLayer := top.layer + 1
	if reversed {
		top, bottom, labelLayer = bottom, top, top.layer-1
	}
	c := chain{cells: []*cell{top}, reversed: reversed, loop: top == bottom}
	for layer := top.layer + 1; layer < max(bottom.layer, top.layer+2); layer++ {
		c.cells = append(c.cells, g.add(&cell{layer: layer}))
	}
	c.label = c.cells[labelLayer-top.layer]
	c.label.Size = e.Label
	if c.loop {
		c.label.Size = Size{max(e.Label.Width, loopWidth), e.Label.Height + loopWidth/2}
	} else {
		c.cells = append(c.cells, bottom)
	}
	for i, lower := range c.cells[1:] {
		upper := c.cells[i]
		upper.down, lower.up = append(upper.down, lower), append(lower.up, upper)
	}
	g.chains = append(g.chains, c)
}
