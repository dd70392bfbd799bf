package layout

import (
	"math"
	"slices"
)

// place chooses x by the method of Brandes and Köpf. From each of the four
// corners in turn, cells are lined up under a median neighbour, and the columns
// that form are packed towards that corner. Each cell then takes the mean of its
// two middle results, which centres a node over its children and keeps long
// edges straight.
func (g *grid) place() {
	for _, c := range g.cells {
		byPosition := func(a, b *cell) int { return a.position - b.position }
		slices.SortFunc(c.up, byPosition)
		slices.SortFunc(c.down, byPosition)
	}
	conflicts := g.conflicts()
	var results [4][]float64
	narrowest, least := 0, math.Inf(1)
	for i := range results {
		corner := corner{grid: g, downwards: i < 2, rightwards: i%2 == 0}
		results[i] = corner.pack(corner.align(conflicts))
		if left, right := g.extent(results[i]); right-left < least {
			narrowest, least = i, right-left
		}
	}
	wantLeft, wantRight := g.extent(results[narrowest])
	var shifts [4]float64
	for i, xs := range results {
		left, right := g.extent(xs)
		if shifts[i] = wantLeft - left; i%2 == 1 {
			shifts[i] = wantRight - right
		}
	}
	for _, c := range g.cells {
		var xs [4]float64
		for i := range xs {
			xs[i] = results[i][c.id] + shifts[i]
		}
		slices.Sort(xs[:])
		c.x = (xs[1] + xs[2]) / 2
	}
}

func (g *grid) extent(xs []float64) (left, right float64) {
	left, right = math.Inf(1), math.Inf(-1)
	for _, c := range g.cells {
		left, right = min(left, xs[c.id]-c.Width/2), max(right, xs[c.id]+c.Width/2)
	}
	return left, right
}

// A pair is the two cells of a piece of an edge, the upper first.
type pair [2]*cell

// conflicts returns the pieces that cross the middle of a long edge. They are
// never aligned, so that the long edge stays straight.
func (g *grid) conflicts() map[pair]bool {
	conflicts := map[pair]bool{}
	for _, layer := range g.layers {
		start, low := 0, 0
		for i, c := range layer {
			high := math.MaxInt
			if !c.isNode && !c.up[0].isNode {
				high = c.up[0].position
			} else if i < len(layer)-1 {
				continue
			}
			for _, lower := range layer[start : i+1] {
				for _, upper := range lower.up {
					if (upper.position < low || upper.position > high) && (upper.isNode || lower.isNode) {
						conflicts[pair{upper, lower}] = true
					}
				}
			}
			start, low = i+1, high
		}
	}
	return conflicts
}

// A corner is where one of the four passes begins.
type corner struct {
	*grid
	downwards, rightwards bool
}

func (k corner) sign() int {
	if k.rightwards {
		return 1
	}
	return -1
}

func (k corner) across(cells []*cell) []*cell {
	if !k.rightwards {
		cells = slices.Clone(cells)
		slices.Reverse(cells)
	}
	return cells
}

// align returns, for each cell, the first cell of its column.
func (k corner) align(conflicts map[pair]bool) []*cell {
	column := slices.Clone(k.cells)
	for _, layer := range k.inSweepOrder(k.downwards) {
		reached := math.MinInt
		for _, c := range k.across(layer) {
			neighbours := k.across(c.behind(k.downwards))
			if len(neighbours) == 0 {
				continue
			}
			for _, median := range neighbours[(len(neighbours)-1)/2 : len(neighbours)/2+1] {
				if at := median.position * k.sign(); at > reached && !conflicts[pair{median, c}] && !conflicts[pair{c, median}] {
					column[c.id], reached = column[median.id], at
					break
				}
			}
		}
	}
	return column
}

// pack pushes the columns towards the corner, then draws each back up to the
// next one. It returns every cell's x.
func (k corner) pack(column []*cell) []float64 {
	type gap struct {
		to    int
		width float64
	}
	after, waitsFor := make([][]gap, len(k.cells)), make([]int, len(k.cells))
	for _, layer := range k.layers {
		layer = k.across(layer)
		for i := 1; i < len(layer); i++ {
			from, to := column[layer[i-1].id].id, column[layer[i].id].id
			after[from] = append(after[from], gap{to, distance(layer[i-1], layer[i])})
			waitsFor[to]++
		}
	}
	var order []int
	for id, n := range waitsFor {
		if n == 0 {
			order = append(order, id)
		}
	}
	packed := make([]float64, len(k.cells))
	for i := 0; i < len(order); i++ {
		for _, g := range after[order[i]] {
			packed[g.to] = max(packed[g.to], packed[order[i]]+g.width)
			if waitsFor[g.to]--; waitsFor[g.to] == 0 {
				order = append(order, g.to)
			}
		}
	}
	for _, id := range slices.Backward(order) {
		for i, g := range after[id] {
			if x := packed[g.to] - g.width; i == 0 || x < packed[id] {
				packed[id] = x
			}
		}
	}
	xs := make([]float64, len(k.cells))
	for id := range xs {
		xs[id] = packed[column[id].id] * float64(k.sign())
	}
	return xs
}

// distance is the minimum between the centres of two cells of a layer.
func distance(a, b *cell) float64 {
	room := 18.0
	if a.isNode && b.isNode {
		room = 30
	}
	return (a.Width+b.Width)/2 + room
}
