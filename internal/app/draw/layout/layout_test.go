package layout

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func randomGraph(random *rand.Rand, nodes int) (sizes []Size, edges []Edge) {
	for range nodes {
		sizes = append(sizes, Size{10 + random.Float64()*200, 10 + random.Float64()*60})
	}
	for range nodes * 3 / 2 {
		from := random.IntN(nodes)
		e := Edge{From: from, To: min(max(from+random.IntN(9)-2, 0), nodes-1)}
		if random.IntN(2) == 0 {
			e.Label = Size{20 + random.Float64()*200, 20}
		}
		edges = append(edges, e)
	}
	return sizes, edges
}

type area struct {
	Point
	Size
}

// reach is how far apart two areas are; less than zero if they overlap.
func (a area) reach(b area) float64 {
	return max(math.Abs(a.X-b.X)-(a.Width+b.Width)/2, math.Abs(a.Y-b.Y)-(a.Height+b.Height)/2)
}

func TestNothingOverlapsAndEdgesMeetTheirNodes(t *testing.T) {
	const tolerance = 1e-6
	for seed := range 200 {
		sizes, edges := randomGraph(rand.New(rand.NewPCG(uint64(seed), 0)), 1+seed%40)
		d, err := Layered(sizes, edges)
		if err != nil {
			t.Fatal(err)
		}
		var areas []area
		for i, centre := range d.Centres {
			areas = append(areas, area{centre, sizes[i]})
		}
		for i, r := range d.Routes {
			first, last := area{Point: r.Points[0]}, area{Point: r.Points[len(r.Points)-1]}
			if math.Abs(first.reach(areas[edges[i].From])) > tolerance || math.Abs(last.reach(areas[edges[i].To])) > tolerance {
				t.Fatalf("seed %d: edge %d misses the border of a node", seed, i)
			}
			if edges[i].Label.Width > 0 {
				areas = append(areas, area{r.Label, edges[i].Label})
			}
		}
		for i, a := range areas {
			if a.X < a.Width/2 || a.X+a.Width/2 > d.Size.Width || a.Y < a.Height/2 || a.Y+a.Height/2 > d.Size.Height {
				t.Fatalf("seed %d: %v is outside %v", seed, a, d.Size)
			}
			for _, b := range areas[:i] {
				if a.reach(b) < 0 {
					t.Fatalf("seed %d: %v overlaps %v", seed, a, b)
				}
			}
		}
		if again, _ := Layered(sizes, edges); !cmp.Equal(d, again) {
			t.Fatalf("seed %d: a second layout differs", seed)
		}
	}
}

func TestCrossingsAreUndone(t *testing.T) {
	// As written, 1 and 3 share a child and have 2 between them.
	g, err := newGrid(make([]Size, 6), []Edge{{From: 0, To: 1}, {From: 0, To: 2}, {From: 0, To: 3}, {From: 1, To: 4}, {From: 2, To: 5}, {From: 3, To: 4}})
	if err != nil {
		t.Fatal(err)
	}
	g.order()
	if n := g.crossings(); n != 0 {
		t.Errorf("%d crossings", n)
	}
}

func TestTooManyLongEdgesAreRefused(t *testing.T) {
	const nodes = 1000
	var edges []Edge
	for i := 1; i < nodes; i++ {
		edges = append(edges, Edge{From: i - 1, To: i}, Edge{From: 0, To: i})
	}
	if _, err := Layered(make([]Size, nodes), edges); err == nil {
		t.Error("no error")
	}
}

func BenchmarkLayered5000Nodes(b *testing.B) {
	sizes, edges := randomGraph(rand.New(rand.NewPCG(1, 0)), 5000)
	for b.Loop() {
		if _, err := Layered(sizes, edges); err != nil {
			b.Fatal(err)
		}
	}
}
