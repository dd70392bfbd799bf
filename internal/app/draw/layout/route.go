package layout

import (
	"cmp"
	"math"
	"slices"
)

const (
	margin    = 16
	loopWidth = 20
)

// A band is the height that a layer takes. Edges cross it vertically, and bend
// only between bands.
type band struct{ top, bottom float64 }

func (b band) middle() float64 { return (b.top + b.bottom) / 2 }

func (g *grid) drawing(nodes int) *Drawing {
	xs := make([]float64, len(g.cells))
	for i, c := range g.cells {
		xs[i] = c.x
	}
	left, right := g.extent(xs)
	for _, c := range g.cells {
		c.x += margin - left
	}
	bands := g.bands()
	d := &Drawing{Size: Size{math.Ceil(right-left) + 2*margin, math.Ceil(bands[len(bands)-1].bottom) + margin}}
	for _, c := range g.cells[:nodes] {
		d.Centres = append(d.Centres, Point{c.x, bands[c.layer].middle()})
	}
	ports := g.ports(nodes)
	for i, c := range g.chains {
		d.Routes = append(d.Routes, c.route(ports[i], bands))
	}
	return d
}

// bands leaves more room between two layers the further their edges go sideways.
func (g *grid) bands() (bands []band) {
	y := float64(margin)
	for _, layer := range g.layers {
		height, sideways := 0.0, 0.0
		for _, c := range layer {
			height = max(height, c.Height)
			for _, lower := range c.down {
				sideways = max(sideways, math.Abs(lower.x-c.x))
			}
		}
		bands = append(bands, band{y, y + height})
		if y += height; slices.ContainsFunc(layer, func(c *cell) bool { return len(c.down) > 0 }) {
			y += Stub + min(10+sideways/6, 90)
		}
	}
	return bands
}

// ports returns the x at which each chain meets its upper and its lower node.
// The chains on one side of a node are spread out in the order they come from.
func (g *grid) ports(nodes int) [][2]float64 {
	type end struct {
		port    *float64
		towards float64
	}
	ports := make([][2]float64, len(g.chains))
	sides := make([][]end, 2*nodes) // each node's bottom, then its top
	for i, c := range g.chains {
		last := len(c.cells) - 1
		upper, lower, beforeLower := 2*c.cells[0].id, 2*c.cells[last].id+1, c.cells[last-1]
		if c.loop {
			lower, beforeLower = upper, c.label
		}
		sides[upper] = append(sides[upper], end{&ports[i][0], c.cells[1].x})
		sides[lower] = append(sides[lower], end{&ports[i][1], beforeLower.x})
	}
	for i, ends := range sides {
		node := g.cells[i/2]
		slices.SortStableFunc(ends, func(a, b end) int { return cmp.Compare(a.towards, b.towards) })
		gaps := float64(len(ends) - 1)
		pitch := min(loopWidth, max(node.Width-28, 0)/max(gaps, 1))
		for n, e := range ends {
			*e.port = node.x + (float64(n)-gaps/2)*pitch
		}
	}
	return ports
}

func (c chain) route(ports [2]float64, bands []band) Route {
	r := Route{Label: Point{c.label.x, bands[c.label.layer].middle()}}
	top, last := c.cells[0], len(c.cells)-1
	points := top.exit(ports[0], bands, 1)
	if c.loop {
		r.Label.Y -= loopWidth / 4
		turn, entry := r.Label.Y+c.label.Height/2-loopWidth/2, bands[c.label.layer].top
		left, right := c.label.x-loopWidth/2, c.label.x+loopWidth/2
		points = append(points, Point{left, entry}, Point{left, turn + 2}, Point{right, turn + 2}, Point{right, entry})
		r.Points = slices.Concat(points, backwards(top.exit(ports[1], bands, 1)))
		return r
	}
	for _, between := range c.cells[1:last] {
		points = append(points, Point{between.x, bands[between.layer].top}, Point{between.x, bands[between.layer].bottom})
	}
	r.Points = slices.Compact(append(points, backwards(c.cells[last].exit(ports[1], bands, -1))...))
	if c.reversed {
		slices.Reverse(r.Points)
	}
	return r
}

// exit returns the way from a node's border out of its band: down if sign is 1, up if -1.
func (c *cell) exit(x float64, bands []band, sign float64) []Point {
	b := bands[c.layer]
	return []Point{{x, b.middle() + sign*c.Height/2}, {x, b.middle() + sign*((b.bottom-b.top)/2+Stub)}}
}

func backwards(points []Point) []Point {
	slices.Reverse(points)
	return points
}
