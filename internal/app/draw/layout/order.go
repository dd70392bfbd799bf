package layout

import (
	"cmp"
	"slices"
)

// order starts from the order of a depth-first walk, which draws a tree without
// crossings and keeps choices as they were written. Sweeps down and up then move
// each cell towards its neighbours, and the order with the fewest crossings stays.
func (g *grid) order() {
	const sweeps = 24
	g.fillLayers()
	best, fewest := g.copyLayers(), g.crossings()
	for sweep := 0; sweep < sweeps && fewest > 0; sweep++ {
		g.sweep(sweep%2 == 0, sweep%4 >= 2)
		g.swapNeighbours()
		if n := g.crossings(); n < fewest {
			best, fewest = g.copyLayers(), n
		}
	}
	g.layers = best
	for _, layer := range g.layers {
		renumber(layer)
	}
}

func (g *grid) fillLayers() {
	seen := make([]bool, len(g.cells))
	var visit func(c *cell)
	visit = func(c *cell) {
		if seen[c.id] {
			return
		}
		seen[c.id], c.position = true, len(g.layers[c.layer])
		g.layers[c.layer] = append(g.layers[c.layer], c)
		for _, lower := range c.down {
			visit(lower)
		}
	}
	for _, c := range g.cells {
		visit(c)
	}
}

func (g *grid) copyLayers() [][]*cell {
	layers := make([][]*cell, len(g.layers))
	for i, layer := range g.layers {
		layers[i] = slices.Clone(layer)
	}
	return layers
}

func renumber(layer []*cell) {
	for i, c := range layer {
		c.position = i
	}
}

// behind returns the neighbours in the layer that a sweep has just left.
func (c *cell) behind(downwards bool) []*cell {
	if downwards {
		return c.up
	}
	return c.down
}

func (g *grid) inSweepOrder(downwards bool) [][]*cell {
	layers := slices.Clone(g.layers)
	if !downwards {
		slices.Reverse(layers)
	}
	return layers
}

// sweep sorts each layer by the mean position of its cells' neighbours. A cell
// that has none keeps its place.
func (g *grid) sweep(downwards, reverseTies bool) {
	mean := make([]float64, len(g.cells))
	for _, layer := range g.inSweepOrder(downwards) {
		movable := slices.DeleteFunc(slices.Clone(layer), func(c *cell) bool { return len(c.behind(downwards)) == 0 })
		for _, c := range movable {
			for _, neighbour := range c.behind(downwards) {
				mean[c.id] += float64(neighbour.position) / float64(len(c.behind(downwards)))
			}
		}
		if reverseTies {
			slices.Reverse(movable)
		}
		slices.SortStableFunc(movable, func(a, b *cell) int { return cmp.Compare(mean[a.id], mean[b.id]) })
		for i, c := range layer {
			if len(c.behind(downwards)) > 0 {
				layer[i], movable = movable[0], movable[1:]
			}
		}
		renumber(layer)
	}
}

// swapNeighbours exchanges cells that stand side by side wherever that saves a crossing.
func (g *grid) swapNeighbours() {
	for _, layer := range g.layers {
		for i := 1; i < len(layer); i++ {
			left, right := layer[i-1], layer[i]
			if swapGain(left.up, right.up)+swapGain(left.down, right.down) > 0 {
				layer[i-1], layer[i] = right, left
				left.position, right.position = i, i-1
			}
		}
	}
}

// swapGain returns how many more pairs are the wrong way round than the right way.
func swapGain(left, right []*cell) (n int) {
	for _, a := range left {
		for _, b := range right {
			n += cmp.Compare(a.position, b.position)
		}
	}
	return n
}

// crossings counts, for each edge, the earlier edges that end further right.
// A Fenwick tree holds how many have ended at each position.
func (g *grid) crossings() (n int) {
	for i, layer := range g.layers[:len(g.layers)-1] {
		ended, total := make([]int, len(g.layers[i+1])+1), 0
		for _, c := range layer {
			for _, lower := range c.down {
				n += total
				for at := lower.position + 1; at > 0; at -= at & -at {
					n -= ended[at]
				}
			}
			for _, lower := range c.down {
				total++
				for at := lower.position + 1; at < len(ended); at += at & -at {
					ended[at]++
				}
			}
		}
	}
	return n
}
