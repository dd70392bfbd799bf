package document

import (
	"errors"
	"maps"
	"slices"
	"strings"
)

// arrange writes links into their cells, and repeats merged cells in the rows that they cover.
func (s *sheetLayout) arrange(rows []row) error {
	const maxWork = maxTextBytes // cells that are visited, and bytes that are repeated
	work := 0
	within := func(a area) []row {
		byPlace := func(r row, place int) int { return r.place - place }
		from, _ := slices.BinarySearchFunc(rows, a.top, byPlace)
		to, _ := slices.BinarySearchFunc(rows, a.bottom+1, byPlace)
		if work += (to - from) * a.right; work > maxWork {
			return nil
		}
		return rows[from:to]
	}
	for _, l := range s.links {
		for _, r := range within(l.area) {
			for i := l.left - 1; i < min(l.right, len(r.cells)) && work <= maxWork; i++ {
				if r.cells[i] = link(r.cells[i], l.address); r.cell(i) != "" {
					work += len(l.address)
				}
			}
		}
	}
	for _, a := range s.merged {
		a.right = min(a.right, a.left+maxSpan-1)
		covered := within(a)
		text := ""
		for i := range covered {
			r := &covered[i]
			if *r = r.padded(a.right); r.place == a.top {
				text = r.cells[a.left-1]
			}
			clear(r.cells[a.left-1 : a.right])
			if r.cells[a.left-1] = text; r.place > a.top {
				r.cells[a.left-1] = repeatable(text)
			}
			work += len(repeatable(text)) * (a.right - a.left + 1)
			for column := a.left; column < a.right; column++ {
				r.covered = append(r.covered, column)
			}
		}
	}
	if work > maxWork {
		return errors.New("its merged cells and links come to more than the limit of 64 MiB of text; split it")
	}
	return nil
}

// visible removes what is hidden. It leaves one empty column of each run, as a value may be thousands away from the rest.
func (s *sheetLayout) visible(rows []row) []row {
	var columns []int
	for _, i := range slices.Sorted(maps.Keys(usedColumns(rows))) {
		if s.hiddenColumns[i+1] {
			continue
		}
		if last := len(columns) - 1; last >= 0 && columns[last] < i-1 && !s.hiddenColumns[i] {
			columns = append(columns, i-1)
		}
		columns = append(columns, i)
	}
	kept, next := rows[:0], 0
	for _, r := range rows {
		own := row{place: r.place, bold: r.bold, afterGap: r.place > next}
		if next = r.place + 1; s.isHidden(r.place) {
			continue
		}
		slices.Sort(r.covered)
		for _, i := range columns {
			if i >= len(r.cells) {
				break
			} else if r.isCovered(i) && len(own.cells) > 0 {
				own.covered = append(own.covered, len(own.cells))
			}
			own.cells = append(own.cells, strings.TrimSpace(r.cells[i]))
		}
		kept = append(kept, own)
	}
	return kept
}
