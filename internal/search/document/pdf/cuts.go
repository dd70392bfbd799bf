package pdf

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// A cut is the border between two columns of a table.
type cut struct {
	at      float64
	ruled   bool
	crossed bool // by the text of some row
}

type cuts []cut

func (c cuts) column(x float64) int {
	return sort.Search(len(c), func(i int) bool { return c[i].at > x })
}

// columns returns the first and last column that a span reaches into.
func (c cuts) columns(s span) (first, last int) {
	slack := min(s.size/2, (s.right-s.left)/2)
	return c.column(s.left + slack), c.column(s.right - slack)
}

// cutsOf finds the columns of a table from its rules, and from the gaps that most of its rows leave.
func cutsOf(lines []line, r rules) cuts {
	var ruled cuts
	left, right := math.Inf(1), math.Inf(-1)
	for _, l := range lines {
		left, right = min(left, l.left), max(right, l.right)
	}
	for _, w := range between(r.down, left, right) {
		crosses := slices.ContainsFunc(lines, func(l line) bool { return w.from < l.base && w.to > l.base+l.size*0.6 })
		tall := w.to-w.from > (lines[0].base-lines[len(lines)-1].base)/3 || w.to > lines[0].base && w.from < lines[0].base
		if crosses && tall && (len(ruled) == 0 || w.at > ruled[len(ruled)-1].at) {
			ruled = append(ruled, cut{at: w.at, ruled: true})
		}
	}
	all := ruled
	for _, b := range blankStrips(lines) {
		if !slices.ContainsFunc(ruled, func(c cut) bool { return b.left-ruleSlack <= c.at && c.at <= b.right+ruleSlack }) {
			all = append(all, cut{at: (b.left + b.right) / 2, crossed: b.crossed})
		}
	}
	slices.SortFunc(all, func(a, b cut) int { return cmp.Compare(a.at, b.at) })
	return all.prune(lines, len(ruled) > 0)
}

type strip struct {
	left, right float64
	crossed     bool
}

// blankStrips returns the strips where fewer rows have text than on either side, and more rows have a gap than text.
func blankStrips(lines []line) (strips []strip) {
	type edge struct {
		at         float64
		text, rows int
	}
	var edges []edge
	for _, l := range lines {
		if len(l.spans) < 2 {
			continue
		}
		edges = append(edges, edge{l.left, 0, 1}, edge{l.right, 0, -1})
		for _, s := range l.spans {
			edges = append(edges, edge{s.left, 1, 0}, edge{s.right, -1, 0})
		}
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Or(cmp.Compare(a.at, b.at), a.rows-b.rows) })
	text, rows, start := 0, 0, math.NaN()
	for _, e := range edges {
		switch {
		case e.text < 0:
			start = e.at
		case e.text > 0:
			if e.at-start > 0.5 && (text == 0 || rows-text >= text) {
				strips = append(strips, strip{start, e.at, text > 0})
			}
			start = math.NaN()
		}
		text, rows = text+e.text, rows+e.rows
	}
	return strips
}

// prune removes the cuts that only part a header from its values, or differently aligned cells of one column.
func (c cuts) prune(lines []line, grid bool) cuts {
	header := 1 // lines
	if len(lines) > 2 && len(lines[0].spans) < len(lines[1].spans) && !slices.ContainsFunc(lines[1].spans, isAmount) && lines[1].bold {
		header++
	}
	for {
		type usage struct {
			header, body, shared int // shared counts the lines that also fill the next column
			left, right          float64
		}
		use := slices.Repeat([]usage{{left: math.Inf(1), right: math.Inf(-1)}}, len(c)+1)
		for i, l := range lines {
			previous := -2
			for _, s := range l.spans {
				first, last := c.columns(s)
				if first != last || first == previous {
					continue
				}
				if first == previous+1 {
					use[previous].shared++
				}
				u := &use[first]
				u.header, u.body, u.left, u.right = u.header+count(i < header), u.body+count(i >= header), min(u.left, s.left), max(u.right, s.right)
				previous = first
			}
		}
		var weak []int
		for i, border := range c {
			a, b := use[i], use[i+1]
			switch {
			case a.header+a.body == 0, b.header+b.body == 0:
				weak = append(weak, i)
			case border.ruled:
			case grid && a.shared*2 < max(a.body, b.body, 1) && a.header+b.header < 2,
				a.shared == 0 && (border.crossed || a.body == 0 && b.header == 0 || b.body == 0 && a.header == 0),
				a.header == 0 && b.header > 0 && b.body <= a.shared && b.body*4 <= a.body,    // but for a stray line
				a.shared == 0 && i == 0 && b.header == 0 && b.left-a.right < 2*lines[0].size: // an indent
				weak = append(weak, i)
			}
		}
		if len(weak) == 0 {
			return c
		}
		// The narrowest goes first, so that a header joins the values nearest to it.
		width := func(i int) float64 { return use[i+1].left - use[i].right }
		i := slices.MinFunc(weak, func(a, b int) int { return cmp.Compare(width(a), width(b)) })
		c = slices.Delete(c, i, i+1)
	}
}
