package document

import (
	"maps"
	"slices"
)

const nearRows = 10 // on each side of a gap, which tell whether a table ends there

// gridBlocks reads a sheet or a CSV file. Unlike a table in a document, it may hold several tables, or one with no header.
func gridBlocks(rows []row) []block {
	var blocks []block
	for _, band := range stacked(withoutEmptyRows(rows)) {
		for _, side := range sideBySide(band) {
			for _, table := range stacked(side) {
				first, isHeader := findHeader(table)
				blocks = append(append(blocks, titleBlocks(table[:first])...), writeTable(table[first:], isHeader)...)
			}
		}
	}
	return blocks
}

func withoutEmptyRows(rows []row) []row {
	kept, gap := rows[:0], false
	for _, r := range rows {
		r.afterGap = r.afterGap || gap
		if gap = r.filled() == 0; !gap {
			kept = append(kept, r)
		}
	}
	return kept
}

// stacked cuts rows where an empty row is followed by a new header, perhaps below a title. An empty row alone only
// groups the rows of one table.
func stacked(rows []row) [][]row {
	const maxTitles = 4
	var tables [][]row
	start, wide, widest := 0, 0, row{}
	for i, r := range rows {
		if wide > 1 && r.filled() > 1 && i+1 < len(rows) && sharesNoColumn(rows[i:i+2], widest, rows[i-1]) && r.holdsNames() {
			tables, start, wide = append(tables, rows[start:i]), i, 0
		} else if r.afterGap && wide > 1 {
			next := rows[i:min(i+maxTitles, len(rows))]
			if titles := slices.IndexFunc(next, func(r row) bool { return r.filled() > 1 }); titles >= 0 &&
				startsTable(rows[max(start+1, i-nearRows):i], rows[i+titles:]) {
				tables, start, wide = append(tables, rows[start:i]), i, 0
			}
		}
		if r.filled() > 1 {
			if wide++; wide == 1 || r.filled() > widest.filled() {
				widest = r
			}
		}
	}
	return append(tables, rows[start:])
}

// sharesNoColumn finds a table that touches the one before it only at a corner.
func sharesNoColumn(rows []row, others ...row) bool {
	for _, r := range rows {
		for i := range r.cells {
			if r.cell(i) != "" && slices.ContainsFunc(others, func(other row) bool { return other.cell(i) != "" }) {
				return false
			}
		}
	}
	return true
}

// startsTable reports whether the first of some rows is a header, rather than one more row like those above.
func startsTable(above, rows []row) bool {
	if len(rows) < 2 || rows[1].afterGap || !rows[0].holdsNames() {
		return false
	}
	above = slices.DeleteFunc(slices.Clone(above), func(r row) bool { return r.filled() < 2 })
	before, own := usedColumns(above), usedColumns(rows[:1])
	hasNewColumn := slices.ContainsFunc(slices.Collect(maps.Keys(own)), func(i int) bool { return !before[i] })
	below := rows[1:min(len(rows), nearRows)]
	if end := slices.IndexFunc(below, func(r row) bool { return r.afterGap }); end > 0 {
		below = below[:end]
	}
	names, _ := compareShapes(rows[0], below)
	misfits, fits := compareShapes(rows[0], above)
	return rows[0].bold && !rows[1].bold || fits == 0 && (misfits > 0 || names > 0 || hasNewColumn && len(own) > len(before))
}

// sideBySide cuts rows at an empty column, if the two sides do not hold the same rows.
func sideBySide(rows []row) [][]row {
	const maxTables = 16
	columns := slices.Sorted(maps.Keys(usedColumns(rows)))
	var tables [][]row
	from := 0
	for i := 2; i < min(len(columns)-1, maxSpan) && len(tables) < maxTables; i++ {
		at := columns[i]
		if at > columns[i-1]+1 && columns[i-2] >= from && standApart(rows, from, at) {
			tables, from = append(tables, columnsOf(rows, from, at)), at
		}
	}
	if from == 0 {
		return [][]row{rows}
	}
	return append(tables, columnsOf(rows, from, columns[len(columns)-1]+1))
}

// standApart reports whether the columns from at on are a table of their own: one that is beside rows where the left
// one has nothing, that ends before it, or that repeats the name of its first column.
func standApart(rows []row, from, at int) bool {
	var left, right []int
	for i, r := range rows {
		if r.isCovered(at) || r.isCovered(at-1) && r.filled() > 2 {
			return false
		}
		if r.slice(from, at).filled() > 1 {
			left = append(left, i)
		}
		if r.slice(at, len(r.cells)).filled() > 1 {
			right = append(right, i)
		}
	}
	if len(left) < 2 || len(right) < 2 {
		return false
	}
	last := right[len(right)-1]
	header := rows[right[0]]
	isSolid := last-right[0] == len(right)-1 && shapeOf(rows[last].cell(at)) != number
	return header.slice(at, len(header.cells)).holdsNames() && (right[0] != left[0] || last > left[len(left)-1] ||
		isSolid && last < left[len(left)-1]-1 || header.cell(at) != "" && slices.Contains(header.slice(from, at).cells, header.cell(at)))
}

func columnsOf(rows []row, from, to int) []row {
	part := make([]row, len(rows))
	for i, r := range rows {
		part[i] = r.slice(from, to)
	}
	return withoutEmptyRows(part)
}

func (r row) slice(from, to int) row {
	to = min(to, len(r.cells))
	from = min(from, to)
	covered := r.covered
	r.cells, r.covered = r.cells[from:to:to], nil
	for _, i := range covered {
		if from < i && i < to {
			r.covered = append(r.covered, i-from)
		}
	}
	return r
}
