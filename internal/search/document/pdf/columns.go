package pdf

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	bandGap    = 2.0 // ems between baselines, which leave a blank line
	proseWidth = 9   // ems
	maxNesting = 8   // of columns within columns
	sentences  = ".!?:。！？：؟"
)

// regions cuts lines into the parts that are read one after another: what is above columns, each column, and what is below.
func (s sheet) regions(lines []line, depth int) [][]line {
	var found []gutter
	if depth < maxNesting {
		found = s.columnGutters(lines)
	}
	var parts [][]line
	done := 0
	for _, g := range found {
		left, right := g.sides(lines[g.first:g.end])
		parts = slices.Concat(parts, [][]line{lines[done:g.first]}, s.regions(linesOf(left), depth+1), s.regions(linesOf(right), depth+1))
		done = g.end
	}
	return append(parts, lines[done:])
}

// setMargin tells the lines of a region how far they could have run.
func (s sheet) setMargin(region []line) {
	margin := math.Inf(-1)
	if len(region) == len(s.lines) { // on a page of short lines, none shows the margin
		margin = s.box.Left + 0.75*(s.box.Right-s.box.Left)
	}
	for _, l := range region {
		margin = max(margin, l.right)
	}
	for i := range region {
		region[i].margin = margin
	}
}

// columnGutters returns the gutters between columns of text, from the top down. Of those that share lines, the tallest wins.
func (s sheet) columnGutters(lines []line) (chosen []gutter) {
	var found []gutter
	for _, g := range guttersOf(lines) {
		found = append(found, s.columnsAlong(g, lines)...)
	}
	slices.SortStableFunc(found, func(a, b gutter) int { return cmp.Compare(b.end-b.first, a.end-a.first) })
	for _, g := range found {
		if !slices.ContainsFunc(chosen, func(c gutter) bool { return c.first < g.end && g.first < c.end }) {
			chosen = append(chosen, g)
		}
	}
	slices.SortFunc(chosen, func(a, b gutter) int { return cmp.Compare(a.first, b.first) })
	return chosen
}

// columnsAlong returns the parts of a gutter that run between columns of text, and not between the cells of a table.
func (s sheet) columnsAlong(g gutter, lines []line) (found []gutter) {
	var bands []gutter // parted by blank lines
	for i := g.first; i < g.end; i++ {
		if i == g.first || lines[i-1].base-lines[i].base > bandGap*min(lines[i].size, lines[i-1].size) {
			bands = append(bands, gutter{g.left, g.right, i, i})
		}
		bands[len(bands)-1].end++
	}
	// A title or table above or below the columns may have a gap in the same place.
	rest := bands
	for len(rest) > 1 && rest[0].standsApart(lines, lines[rest[0].end:g.end]) {
		g.first, rest = rest[0].end, rest[1:]
	}
	for n := len(rest) - 1; n > 0 && rest[n].standsApart(lines, lines[g.first:rest[n].first]); n-- {
		g.end = rest[n].first
	}
	if s.partsColumns(g, lines[g.first:g.end]) {
		return []gutter{g}
	}
	for _, band := range bands {
		if len(bands) > 1 && s.partsColumns(band, lines[band.first:band.end]) {
			found = append(found, band)
		}
	}
	return found
}

// standsApart reports whether a band holds no prose, and was drawn wholly before or after the other lines.
func (g gutter) standsApart(lines, others []line) bool {
	own := lines[g.first:g.end]
	first, last := orders(own)
	for _, l := range others {
		if low, high := orders([]line{l}); high > first && low < last {
			return false
		}
	}
	low, high := orders(others)
	left, right := g.edges(own)
	return (last < low || first > high) && !isProse(left) && !isProse(right)
}

func orders(lines []line) (first, last int) {
	first = math.MaxInt
	for _, l := range lines {
		for _, s := range l.spans {
			first, last = min(first, s.order), max(last, s.order)
		}
	}
	return first, last
}

// partsColumns reports whether the two sides are read one after the other. They are not if they make rows.
func (s sheet) partsColumns(g gutter, lines []line) bool {
	left, right := g.edges(lines)
	if len(left) == 0 || len(right) == 0 || len(lines) < 2 {
		return false
	}
	top, bottom := lines[0], lines[len(lines)-1]
	crossing := s.rules.crossing(bottom.base, top.base, g.left-top.size, g.right+top.size)
	separate := drawnSeparately(left, right)
	if crossing > 1 && !separate || s.rules.inGrid(g.left, g.right, (top.base+bottom.base)/2) {
		return false
	}
	level, single := 0, 0 // lines with text on both sides at one height, and with no other gap
	for _, l := range lines {
		if n := g.split(l); 0 < n && n < len(l.spans) {
			level += count(math.Abs(l.spans[n-1].base-l.spans[n].base) < l.size/4)
		}
		single += count(len(l.spans) <= 2)
	}
	few, many := min(len(left), len(right)), max(len(left), len(right))
	inRows := level*5 >= few*4
	switch leftProse, rightProse := isProse(left), isProse(right); {
	case leftProse && rightProse:
		return separate || !inRows || (hasSentence(left) || hasSentence(right)) && !startTogether(left, right)
	case !separate:
		return false
	case leftProse || rightProse: // unless the other side labels its paragraphs
		return !inRows || few*2 > many || leftProse && len(left) == few || rightProse && len(right) == few
	case !inRows:
		return few > 1 && level*2 < few
	}
	// An index or a list of names, set in the halves of the page.
	values := 0
	for i, t := range right {
		values += count(isNumber(t.text) || i < len(left) && endsWithAny(left[i].text, ":："))
	}
	return few >= 8 && single*5 >= len(lines)*4 && values*4 < few && math.Abs(g.right-(s.box.Left+s.box.Right)/2) < 4*top.size
}

// drawnSeparately reports whether the writer finished one side before it began the other. Tables are mostly drawn row by row.
func drawnSeparately(left, right []span) bool {
	type mark struct{ order, side int }
	var marks []mark
	for side, spans := range [][]span{left, right} {
		for _, s := range spans {
			marks = append(marks, mark{s.order, side})
		}
	}
	slices.SortFunc(marks, func(a, b mark) int { return cmp.Or(a.order-b.order, a.side-b.side) })
	switches := 0
	for i := 1; i < len(marks); i++ {
		switches += count(marks[i].side != marks[i-1].side)
	}
	return switches <= max(1, min(len(left), len(right))/5)
}

// isProse reports whether many of the spans fill their column and run on into the next.
func isProse(spans []span) bool {
	if len(spans) < 2 {
		return false
	}
	widths := make([]float64, len(spans))
	for i, s := range spans {
		widths[i] = s.right - s.left
	}
	slices.Sort(widths)
	full, flowing := widths[len(widths)*4/5], 0
	for i, next := range spans[1:] {
		s := spans[i]
		first, _ := utf8.DecodeRuneInString(next.text)
		width, caseless := s.right-s.left, unicode.Is(unicode.Lo, first)
		flowing += count(width > proseWidth*s.size && s.base-next.base < bandGap*s.size && !endsWithAny(s.text, sentences) &&
			(unicode.IsLower(first) && width > 0.7*full && strings.Count(s.text, " ") > 1 || caseless && width > 0.9*full))
	}
	return flowing*4 >= len(spans)
}

func hasSentence(spans []span) bool {
	return slices.ContainsFunc(spans, func(s span) bool { return strings.ContainsAny(s.text, ".,!?。，、،") })
}

// startTogether reports whether the two sides have several paragraphs, which all begin at the same heights, as the cells of rows do.
func startTogether(left, right []span) bool {
	starts := func(spans []span) (heights []float64) {
		for i, s := range spans[1:] {
			if spans[i].base-s.base > 1.6*s.size && !startsLower(s.text) {
				heights = append(heights, s.base)
			}
		}
		return heights
	}
	a := starts(left)
	return len(a) > 1 && slices.EqualFunc(a, starts(right), func(x, y float64) bool { return math.Abs(x-y) < 1 })
}
