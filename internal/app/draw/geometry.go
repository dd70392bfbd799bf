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

// x/image/vector only fills, so what follows turns lines into polygons.

// The lengths of a dash and of the gap after it.
const dashLength, dashGap = 6.0, 4.0

func between(a, b layout.Point, share float64) layout.Point {
	return layout.Point{X: a.X + (b.X-a.X)*share, Y: a.Y + (b.Y-a.Y)*share}
}

func distance(a, b layout.Point) float64 { return math.Hypot(b.X-a.X, b.Y-a.Y) }

// flatten returns the points of each subpath, with curves cut into short lines.
func (p path) flatten() (subpaths [][]layout.Point) {
	const steps = 32
	for _, c := range p {
		if c.verb == 'M' {
			subpaths = append(subpaths, nil)
		}
		points := subpaths[len(subpaths)-1]
		at := func(i int) layout.Point { return layout.Point{X: c.xy[2*i], Y: c.xy[2*i+1]} }
		switch c.verb {
		case 'Z':
			points = append(points, points[0])
		case 'C':
			from := points[len(points)-1]
			for i := 1.0; i <= steps; i++ {
				t := i / steps
				first, second, third := between(from, at(0), t), between(at(0), at(1), t), between(at(1), at(2), t)
				points = append(points, between(between(first, second, t), between(second, third, t), t))
			}
		default:
			points = append(points, at(0))
		}
		subpaths[len(subpaths)-1] = points
	}
	return subpaths
}

// pieces returns the parts of a line that are length long and start every period.
func pieces(points []layout.Point, length, period float64) (all [][]layout.Point) {
	points = slices.Compact(points)
	along := make([]float64, len(points)) // each point's distance from the start
	for i := 1; i < len(points); i++ {
		along[i] = along[i-1] + distance(points[i-1], points[i])
	}
	pointAt := func(d float64) (p layout.Point, next int) {
		next, _ = slices.BinarySearch(along, d)
		next = max(next, 1)
		return between(points[next-1], points[next], (d-along[next-1])/(along[next]-along[next-1])), next
	}
	for start, total := 0.0, along[len(along)-1]; start < total; start += period {
		from, i := pointAt(start)
		to, j := pointAt(min(start+length, total))
		all = append(all, slices.Concat([]layout.Point{from}, points[i:j], []layout.Point{to}))
	}
	return all
}

// outline returns the polygon that a line of some width covers: forward along one side, and back along the other.
func outline(points []layout.Point, width float64) []layout.Point {
	var left, right []layout.Point
	for i, to := range points[1:] {
		from := points[i]
		if length := distance(from, to); length > 1e-6 {
			dx, dy := (from.Y-to.Y)/length*width/2, (to.X-from.X)/length*width/2
			left = append(left, layout.Point{X: from.X + dx, Y: from.Y + dy}, layout.Point{X: to.X + dx, Y: to.Y + dy})
			right = append(right, layout.Point{X: from.X - dx, Y: from.Y - dy}, layout.Point{X: to.X - dx, Y: to.Y - dy})
		}
	}
	if len(left) > 0 && points[0] == points[len(points)-1] { // closed, so its ends are joined too
		left, right = append(left, left[0]), append(right, right[0])
	}
	slices.Reverse(right)
	return append(left, right...)
}
