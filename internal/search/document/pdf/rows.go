package pdf

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

func (r tableRow) filled() (n int) {
	for _, cell := range r.cells {
		n += count(cell != nil)
	}
	return n
}

func (r *tableRow) absorb(next tableRow) {
	for i, cell := range next.cells {
		r.cells[i], r.wide[i] = append(r.cells[i], cell...), r.wide[i] || next.wide[i]
	}
	r.bottom, r.merged = next.bottom, r.merged || next.merged
}

// A rowJoiner decides which lines of a table are the wrapped cells of the row above. In doubt it leaves a line a row of
// its own, since two rows taken for one would put values beside the wrong name.
type rowJoiner struct {
	rules       rules
	left, right []float64 // of each column's text
	walls       []float64 // on the right of each column, or where its text ends
	widestStep  float64
	wideStep    float64 // between the baselines of rows, where that is more than within them
}

// fill puts the lines in the table's rows.
func (t *table) fill(lines []line, r rules) {
	n := len(t.cuts) + 1
	j := rowJoiner{rules: r, left: slices.Repeat([]float64{math.Inf(1)}, n), right: slices.Repeat([]float64{math.Inf(-1)}, n)}
	rows := make([]tableRow, len(lines))
	for i, l := range lines {
		rows[i] = t.rowOf(l, r)
		for column, cell := range rows[i].cells {
			if cell != nil && (column+1 == n || !rows[i].wide[column+1]) {
				j.left[column], j.right[column] = min(j.left[column], cell[0].left), max(j.right[column], cell[0].right)
			}
		}
	}
	j.walls = slices.Clone(j.right)
	for i, c := range t.cuts {
		if c.ruled {
			j.walls[i] = max(j.right[i], c.at-lines[0].size/2)
		}
	}
	var bands [][]tableRow // between rules
	var steps []float64
	for i, row := range rows {
		if i == 0 || j.borders(lines[i-1], lines[i]) != nil {
			bands = append(bands, nil)
		} else {
			steps = append(steps, lines[i-1].base-lines[i].base)
		}
		bands[len(bands)-1] = append(bands[len(bands)-1], row)
	}
	if slices.Sort(steps); len(steps) > 1 {
		j.wideStep, j.widestStep = steps[len(steps)*4/5], steps[len(steps)-1]
	}
	walled := slices.ContainsFunc(t.cuts, func(c cut) bool { return c.ruled })
	grid := walled && len(bands) > 2 && !slices.ContainsFunc(bands, holdsRows)
	for i, band := range bands {
		if i > 0 && grid {
			for column, border := range j.borders(t.rows[len(t.rows)-1].bottom, band[0].top) {
				band[0].tall[column] = !border
			}
		}
		t.rows = append(t.rows, band[0])
		oneRow := len(band) > 1 && !holdsRows(band) && (len(bands) > 2 || len(bands) == 2 && (i == 0 && len(band) < 4 || walled && len(band) < 3))
		for _, row := range band[1:] {
			if above := &t.rows[len(t.rows)-1]; j.continues(*above, row, len(t.rows) == 1 && t.header == nil, oneRow) {
				above.absorb(row)
			} else {
				t.rows = append(t.rows, row)
			}
		}
	}
	t.raiseTallCells()
}

// borders says in which columns a rule runs between two lines, or returns nil if it does in too few to part rows.
func (j rowJoiner) borders(above, below line) []bool {
	if len(between(j.rules.across, below.base+below.size/3, above.base)) == 0 {
		return nil
	}
	borders, n := make([]bool, len(j.left)), 0
	for i := range borders {
		// It reaches beyond the text, which an underline does not.
		borders[i] = j.left[i] < j.right[i] && j.rules.crossing(below.base+below.size/3, above.base, j.left[i]+1, j.right[i]-1) > 0
		n += count(borders[i] && j.rules.crossing(below.base+below.size/3, above.base-above.size/6, j.left[i]+1, j.right[i]-1) > 0)
	}
	if n < 2 && n*2 < len(borders) || n == 0 {
		return nil
	}
	return borders
}

// holdsRows reports whether the lines between two rules are several rows: a column has a number on more than one of them.
func holdsRows(band []tableRow) bool {
	for column := range band[0].cells {
		numbers := 0
		for _, row := range band {
			numbers += count(row.cells[column] != nil && row.filled() > 1 && isNumber(row.cells[column][0].text))
		}
		if numbers > 1 {
			return true
		}
	}
	return false
}

// continues judges the next line. ruled means that rules enclose it with the row above, and seem to mark one row.
func (j rowJoiner) continues(above, next tableRow, header, ruled bool) bool {
	step, size := above.bottom.base-next.top.base, next.top.size
	stacked, wrapped, lower := 0, 0, 0 // the next line's cells under text, under a full line, and beginning in lower case
	firstWraps, flowing := true, 0
	for i, cell := range next.cells {
		if cell == nil || above.cells[i] == nil {
			continue
		}
		last, s := above.cells[i][len(above.cells[i])-1], cell[0]
		if isNumber(last.text) && isNumber(s.text) && !endsWithAny(last.text, "-–/") && (next.filled() > 1 || !ruled) || last.field || s.field || endsWithAny(last.text, ":：") && i == 0 && !ruled {
			return false
		}
		wraps := last.right-last.left+s.firstWord+size/2 > j.walls[i]-j.left[i] &&
			(j.walls[i] > j.right[i] || ruled || strings.Contains(last.text, " ") || utf8.RuneCountInString(last.text)*2 < len(last.text))
		stacked, wrapped, lower = stacked+1, wrapped+count(wraps), lower+count(startsLower(s.text) && !startsLower(above.cells[i][0].text) || strings.HasPrefix(s.text, "(") || ruled && listMarker().MatchString(s.text))
		flowing += count(wraps && len(last.text) > wrappedLine*3/4 && !endsWithAny(last.text, sentences))
		firstWraps = firstWraps && (i > 0 || wraps)
	}
	sparse := next.filled() < above.filled() || !header && above.filled()*2 <= next.filled() && !above.hasNumbers() // or set at the foot of its cells
	switch {
	case step < 0.9*size: // a cell that is centred beside taller ones
		return true
	case header && step < 1.5*size && !next.hasNumbers() && !above.hasGroups(next) && (ruled && (sparse || firstWraps) || above.top.bold && next.top.bold || lower == stacked && stacked > 0):
		return true
	case header && above.hasGroups(next), next.cells[0] != nil && next.wide[1] && !above.wide[1] && lower == 0:
		return false
	case ruled:
		return next.filled() == 1 || next.cells[0] == nil || lower > 0 || flowing*2 > stacked || firstWraps && (sparse || step < 1.3*size && !next.hasNumbers())
	case step > 1.7*size || header && (above.top.bold || !above.hasNumbers() && next.hasNumbers()):
		return false
	case step < 0.85*j.wideStep && (sparse || lower > 0 || stacked == 0):
		return firstWraps || next.filled() == 1 && !next.top.bold
	}
	if step < 0.8*j.widestStep && step < 1.5*size && wrapped == stacked && lower > 0 && !next.hasNumbers() && next.filled() > stacked {
		return true // a label that is centred beside a long cell
	}
	return stacked == next.filled() && wrapped == stacked && (lower == stacked || sparse && next.cells[0] == nil && !next.hasNumbers())
}

// raiseTallCells moves the text of a cell that covers several rows to the first of them.
func (t *table) raiseTallCells() {
	for i := len(t.rows) - 1; i > 0; i-- {
		above, row := t.rows[i-1], t.rows[i]
		for column, cell := range row.cells {
			if row.tall[column] && cell != nil && above.cells[column] != nil && (isNumber(cell[0].text) || i == 1 && !startsLower(cell[0].text)) {
				row.tall[column] = false
			} else if row.tall[column] {
				above.cells[column], row.cells[column] = append(above.cells[column], cell...), nil
			}
		}
	}
	// A tall cell's text may have stood on a line of its own.
	t.rows = slices.DeleteFunc(t.rows, func(r tableRow) bool { return r.filled() == 0 })
}
