package pdf

import (
	"cmp"
	"slices"
)

const minGutter = 0.7 // ems

// A gutter is a blank strip down some lines.
type gutter struct {
	left, right float64
	first, end  int
}

// guttersOf follows each gap up and down as far as it stays open. It looks at two lines at a time, because those of
// neighbouring columns need not share a baseline.
func guttersOf(lines []line) (all []gutter) {
	var open []gutter
	var pair []span
	for i := 0; i+1 < len(lines); i++ {
		pair = append(append(pair[:0], lines[i].spans...), lines[i+1].spans...)
		slices.SortFunc(pair, func(a, b span) int { return cmp.Compare(a.left, b.left) })
		open = slices.DeleteFunc(open, func(g gutter) bool { return g.end <= i+1 })
		edge, least := pair[0].right, minGutter*min(lines[i].size, lines[i+1].size)
		for _, next := range pair[1:] {
			g := gutter{edge, next.left, i, i + 2}
			edge = max(edge, next.right)
			if g.right-g.left < least || slices.ContainsFunc(open, func(o gutter) bool { return o.left < g.right && g.left < o.right }) {
				continue
			}
			for g.end < len(lines) && g.narrow(lines[g.end], least) {
				g.end++
			}
			for g.first > 0 && g.narrow(lines[g.first-1], least) {
				g.first--
			}
			open, all = append(open, g), append(all, g)
		}
	}
	return all
}

// narrow makes room for a line, and reports whether enough is left. Of two parts it keeps the right one, since a
// column's left edge is the straight one.
func (g *gutter) narrow(l line, least float64) bool {
	left, right := g.left, g.right
	for _, s := range slices.Backward(l.spans) {
		switch {
		case s.left >= right || s.right <= left:
		case right-s.right >= least:
			left = s.right
		default:
			right = s.left
		}
	}
	if right-left >= least {
		g.left, g.right = left, right
	}
	return right-left >= least
}

func (g gutter) sides(lines []line) (left, right []span) {
	for _, l := range lines {
		n := g.split(l)
		left, right = append(left, l.spans[:n]...), append(right, l.spans[n:]...)
	}
	return left, right
}

// split returns how many of a line's spans are on the left.
func (g gutter) split(l line) int {
	n, _ := slices.BinarySearchFunc(l.spans, (g.left+g.right)/2, func(s span, x float64) int { return cmp.Compare(s.left, x) })
	return n
}

// edges returns the spans next to the gutter.
func (g gutter) edges(lines []line) (left, right []span) {
	for _, l := range lines {
		n := g.split(l)
		left, right = append(left, l.spans[max(n-1, 0):n]...), append(right, l.spans[n:min(n+1, len(l.spans))]...)
	}
	return left, right
}
