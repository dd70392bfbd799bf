// Package layout places a directed graph in layers, from top to bottom.
//
// It follows Sugiyama's method: turn loops round, give each node a layer, cut
// edges into a cell a layer, order the layers to avoid crossings, then choose
// coordinates. Nodes take the even layers, and a label is a cell in an odd one,
// so nothing overlaps.
package layout

// A Size is in pixels.
type Size struct{ Width, Height float64 }

// A Point is in pixels from the top left corner.
type Point struct{ X, Y float64 }

// An Edge joins two nodes, by their indexes.
type Edge struct {
	From, To int
	Label    Size
}

// A Route leads from the border of one node to that of another. It meets both
// vertically, and its first and last Stub pixels are straight.
type Route struct {
	Points []Point
	Label  Point // the centre
}

// Stub is the room that a route leaves for an arrow's head.
const Stub = 9

// A Drawing holds the places of the nodes and edges, in the order they were given.
type Drawing struct {
	Size    Size
	Centres []Point
	Routes  []Route
}

// A cell is a node, or the piece of an edge that crosses one layer.
type cell struct {
	Size
	isNode   bool
	layer    int
	position int // in its layer
	up, down []*cell
	x        float64
	id       int
}

type grid struct {
	cells  []*cell // the nodes first
	layers [][]*cell
	chains []chain // by edge
}

// A chain is the cells of an edge, from top to bottom.
type chain struct {
	cells    []*cell
	label    *cell
	reversed bool
	loop     bool // from a node to itself: it ends at its label
}

// Layered lays a graph out with node 0 at the top. The result depends on the
// arguments alone. It fails if the edges are too many and too long.
func Layered(nodes []Size, edges []Edge) (*Drawing, error) {
	g, err := newGrid(nodes, edges)
	if err != nil {
		return nil, err
	}
	g.order()
	g.place()
	return g.drawing(len(nodes)), nil
}
