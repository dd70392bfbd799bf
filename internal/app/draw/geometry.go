package draw

import (
	"math"
	"slices"

	"github.com/graphrun/graphrun/internal/app/draw/layout"
)

// A path is a list of SVG's commands M, L, C and Z.
type path []command

type command struct {
	verb byte
	xy   []float64
}

func (p *path) add(verb byte, xy ...float64) { *p = append(*p, command{verb, xy}) }

func line(xy ...float64) (p path) {
	p.add('M', xy[:2]...)
	for point := range slices.Chunk(xy[2:], 2) {
		p.add('L', point...)
	}
	return p
}

func polygon(xy ...float64) path { return append(line(xy...), command{verb: 'Z'}) }

type rectangle struct{ left, top, right, bottom float64 }

func centred(at layout.Point, size layout.Size) rectangle {
	return rectangle{at.X - size.Width/2, at.Y - size.Height/2, at.X + size.Width/2, at.Y + size.Height/2}
}

func (r rectangle) rounded(radius float64) (p path) {
	k := radius * 0.448 // from a corner to the control points that make a quarter circle
	p.add('M', r.left+radius, r.top)
	p.add('L', r.right-radius, r.top)
	p.add('C', r.right-k, r.top, r.right, r.top+k, r.right, r.top+radius)
	p.add('L', r.right, r.bottom-radius)
	p.add('C', r.right, r.bottom-k, r.right-k, r.bottom, r.right-radius, r.bottom)
	p.add('L', r.left+radius, r.bottom)
	p.add('C', r.left+k, r.bottom, r.left, r.bottom-k, r.left, r.bottom-radius)
	p.add('L', r.left, r.top+radius)
	p.add('C', r.left, r.top+k, r.left+k, r.top, r.left+radius, r.top)
	p.add('Z')
	return p
}

// curve joins points by bends that are vertical at both ends. Two points at one
// height are where a loop turns back.
func curve(points []layout.Point) (p path) {
	p.add('M', points[0].X, points[0].Y)
	for i, to := range points[1:] {
		from := points[i]
		middle := (from.Y + to.Y) / 2
		if from.Y == to.Y {
			middle += math.Abs(to.X-from.X) * 2 / 3
		}
		switch last := p[len(p)-1]; {
		case from.X != to.X:
			p.add('C', from.X, middle, to.X, middle, to.X, to.Y)
		case last.verb == 'L':
			last.xy[1] = to.Y
		default:
			p.add('L', to.X, to.Y)
		}
	}
	return p
}

// arrow returns a curve through the points, and the head that takes it to the last one.
func arrow(points []layout.Point) (shaft, head path) {
	const length, halfWidth = layout.Stub, 4.5
	last := len(points) - 1
	tip := points[last]
	base := tip.Y - math.Copysign(length, tip.Y-points[last-1].Y)
	return curve(append(points[:last:last], layout.Point{X: tip.X, Y: base})),
		polygon(tip.X, tip.Y, tip.X-halfWidth, base, tip.X+halfWidth, base)
}
