package pdf

import (
	"math"
	"slices"
	"strings"
)

const (
	maxColumns = 100
	mathSigns  = "=∑∫∂"
)

// A table has the text of each cell, as the lines that it is wrapped into.
type table struct {
	cuts     cuts
	rows     []tableRow
	header   []tableRow // from an earlier page, if the table goes on without one
	headless bool
}

type tableRow struct {
	cells       [][]span
	wide        []bool // the cell before it reaches into this column
	merged      bool   // rules show that its wide cells cover their columns, and do not only overflow
	tall        []bool // the cell above it reaches into this row
	top, bottom line
}

// newTable returns nil if the lines are not a table after all. earlier is one that they may continue.
func newTable(lines []line, r rules, earlier *table) *table {
	rows := 0
	for _, l := range lines {
		if rows += count(len(l.spans) > 1); len(l.spans) > maxColumns {
			return nil
		}
	}
	if earlier != nil && rows > 0 && earlier.continuesIn(lines) {
		t := &table{cuts: earlier.cuts, header: earlier.header}
		if t.header == nil {
			t.header = earlier.rows[:1]
		}
		t.fill(lines, r)
		return t
	}
	if rows < 2 || isLooseProse(lines) || isFormula(lines) || slices.ContainsFunc(lines[0].spans, func(s span) bool { return s.field }) {
		return nil
	}
	t := &table{cuts: cutsOf(lines, r)}
	if len(t.cuts) == 0 || len(t.cuts) >= maxColumns {
		return nil
	}
	if t.fill(lines, r); len(t.rows) > 1 && !t.isAligned() {
		return nil
	}
	t.joinHeader()
	t.headless = len(t.rows) == 1 || t.lacksHeader(r)
	return t
}

// isLooseProse reports whether the lines are justified text, whose stretched spaces happen to line up.
func isLooseProse(lines []line) bool {
	whole := make([]span, len(lines))
	narrow, flush, lower, words := true, true, 0, 0
	for i, l := range lines {
		whole[i] = l.span
		flush = flush && math.Abs(l.left-lines[0].left)+math.Abs(l.right-lines[0].right) < l.size/4 && !strings.ContainsAny(l.text, "0123456789")
		for _, g := range l.gaps {
			narrow = narrow && g.right-g.left < 2*l.size
			flush = flush && math.Abs(g.right-g.left-l.gaps[0].right+l.gaps[0].left) < l.size/4
		}
		for _, s := range l.spans {
			lower, words = lower+count(startsLower(s.text)), words+1
		}
	}
	return narrow && isProse(whole) || flush && lower*2 > words
}

// isFormula reports whether the lines are the levels of fractions, sums or matrices, which are closer than rows.
func isFormula(lines []line) bool {
	tight, signs := 0, false
	for i, l := range lines {
		tight += count(i > 0 && lines[i-1].base-l.base < 0.9*max(l.size, lines[i-1].size))
		signs = signs || strings.ContainsAny(l.text, mathSigns)
	}
	return signs && tight*3 >= len(lines)
}

// continuesIn reports whether lines have the table's columns, and no header of their own.
func (t *table) continuesIn(lines []line) bool {
	header, last := t.rows[0], t.rows[len(t.rows)-1]
	if t.header != nil {
		header = t.header[0]
	}
	misfits, spans := 0, 0
	for _, l := range lines {
		previous := -1
		for _, s := range l.spans {
			first, end := t.cuts.columns(s)
			misfits, spans, previous = misfits+count(first != end || first == previous), spans+1, end
		}
	}
	repeated, aligned := 0, 0
	for _, s := range lines[0].spans {
		column, _ := t.cuts.columns(s)
		repeated += count(len(header.cells[column]) > 0 && header.cells[column][0].text == s.text)
		aligned += count(slices.ContainsFunc(t.rows, func(r tableRow) bool { return len(r.cells[column]) > 0 && r.cells[column][0].alignedWith(s) }))
	}
	ownHeader := repeated*2 > len(lines[0].spans) || headsTable(lines[0], []line{last.top})
	return misfits*10 <= spans && aligned*3 >= len(lines[0].spans)*2 && !ownHeader && !t.headless && lines[0].base > last.bottom.base
}

func (s span) alignedWith(o span) bool {
	return min(math.Abs(s.left-o.left), math.Abs(s.right-o.right), math.Abs(s.left+s.right-o.left-o.right)/2) < s.size/5
}

// isAligned tells a table from a formula or the labels of a figure, whose parts do not line up.
func (t *table) isAligned() bool {
	if slices.ContainsFunc(t.cuts, func(c cut) bool { return c.ruled }) {
		return true
	}
	aligned, pairs := 0, 0
	above := make([][]span, len(t.cuts)+1)
	for _, r := range t.rows {
		for i, cell := range r.cells {
			if len(cell) > 0 {
				pairs += count(above[i] != nil)
				aligned += count(slices.ContainsFunc(above[i][max(0, len(above[i])-recentRows):], cell[0].alignedWith))
				above[i] = append(above[i], cell[0])
			}
		}
	}
	return pairs > 1 && (aligned*2 >= pairs || pairs == len(above) && aligned > 0)
}

// rowOf puts the spans of a line in their columns.
func (t *table) rowOf(l line, r rules) tableRow {
	n := len(t.cuts) + 1
	row := tableRow{cells: make([][]span, n), wide: make([]bool, n), tall: make([]bool, n), top: l, bottom: l}
	spans, walls := t.cuts.splitAtGaps(l.spans), r.wallsOf(l)
	for i, s := range spans {
		first, last := t.cuts.columns(s)
		// Text that is alone between two walls covers the ruled columns between them, if it is centred or stands at the left.
		if at, _ := slices.BinarySearch(walls, (s.left+s.right)/2); 0 < at && at < len(walls) &&
			(i == 0 || spans[i-1].right < walls[at-1]+ruleSlack) && (i+1 == len(spans) || spans[i+1].left > walls[at]-ruleSlack) {
			from, to := t.cuts.column(walls[at-1]+ruleSlack), t.cuts.column(walls[at]-ruleSlack)
			centred := math.Abs(s.left+s.right-walls[at-1]-walls[at]) < s.size
			if from < to && (centred || from == first && !isNumber(s.text)) && !slices.ContainsFunc(t.cuts[from:to], func(c cut) bool { return !c.ruled }) {
				first, last, row.merged = from, to, true
			}
		}
		if cell := row.cells[first]; cell != nil {
			cell[0] = cell[0].join(s)
		} else {
			row.cells[first] = []span{s}
		}
		for column := first + 1; column <= last; column++ {
			row.wide[column] = true
		}
	}
	return row
}

// splitAtGaps parts cells that nearly touch.
func (c cuts) splitAtGaps(spans []span) (parts []span) {
	for _, s := range spans {
		offset, rest := 0, s
		for _, g := range s.gaps {
			before := rest
			before.text, before.right, before.gaps = s.text[offset:g.offset], g.left, nil
			// The gap must be the one nearest to the cut.
			if column := c.column(rest.left); column < len(c) && (len(spans) > 1 || g.right-g.left > cellGap*s.size) && math.Abs(c[column].at-(g.left+g.right)/2) < (g.right-g.left)/2+s.size && c.column(s.right) > column {
				parts, offset = append(parts, before), g.offset+1
				rest.text, rest.left, rest.gaps = s.text[offset:], max(g.right, c[column].at+0.1), nil
			}
		}
		parts = append(parts, rest)
	}
	return parts
}

// text returns the cells, with a merged one in each row and column that it covers.
func (t *table) text(s style) [][]string {
	var rows [][]string
	for _, r := range slices.Concat(t.header, t.rows) {
		cells := make([]string, len(r.cells))
		for i, cell := range r.cells {
			switch {
			case cell != nil:
				cells[i] = s.joinCell(cell)
			case r.tall[i] && len(rows) > 0:
				cells[i] = rows[len(rows)-1][i]
			case r.wide[i] && (r.merged || len(rows) == 0) && (r.filled() > 1 || r.cells[0] == nil):
				cells[i] = cells[i-1]
			}
		}
		rows = append(rows, cells)
	}
	return rows
}
