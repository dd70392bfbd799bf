package pdf

import (
	"math"
	"slices"
	"strings"
	"unicode"
)

const (
	rowGap     = 3.2 // ems between the baselines of rows that no rule joins, at most
	recentRows = 6   // with which a line is compared
)

// A tableFinder replaces the lines of tables, region by region, in the order of reading.
type tableFinder struct {
	style    style
	rules    rules
	last     *table          // that may go on in the next column or on the next page
	since    int             // lines read after it
	headings map[string]bool // that were read
}

func (f *tableFinder) read(lines []line) (out []line) {
	const runningLines = 4 // at the foot of one page and the head of the next
	lines = joinStaggered(lines)
	for atTop := 0; len(lines) > 0; atTop++ {
		var earlier *table
		if f.since <= runningLines && atTop <= runningLines && (len(out) == 0 || out[len(out)-1].table != f.last) {
			earlier = f.last
		}
		n := f.tableLength(lines)
		var t *table
		if n > 0 {
			t = newTable(lines[:n], f.rules, earlier)
		}
		if t == nil || f.isCode(t, lines[:n]) {
			if f.since++; f.startsSection(lines[0]) {
				f.last = nil
			}
			out, lines = append(out, lines[:max(n, 1)]...), lines[max(n, 1):]
			continue
		}
		stand := line{span: span{base: lines[0].base, size: lines[0].size}, table: t}
		out, lines, f.last, f.since, atTop = append(out, stand), lines[n:], t, 0, runningLines
	}
	return out
}

// startsSection reports whether a line is a heading, and not one that is repeated on each page.
func (f *tableFinder) startsSection(l line) bool {
	if foot := 0 < l.elevation && l.elevation < 0.1; foot || !f.style.isHeading(l) {
		return false
	}
	words := strings.TrimRight(strings.ToLower(l.text), "0123456789 ")
	again := f.headings[words] || strings.Contains(words, "continued")
	f.headings[words] = true
	return !again
}

// isCode tells a listing with aligned comments from a table.
func (f *tableFinder) isCode(t *table, lines []line) bool {
	return !f.style.fixed && len(t.cuts) < 2 && !slices.ContainsFunc(lines, func(l line) bool { return !l.fixed })
}

// tableLength returns how many lines may be a table that starts with the first.
func (f *tableFinder) tableLength(lines []line) int {
	start := firstRow(lines)
	if len(lines) > 2 && !f.enclosed(lines[0]) && !slices.ContainsFunc(lines[1].spans, isAmount) && widenGroups(lines[0], lines[1], f.rules) {
		start = 1
	}
	if !hasCells(lines[start]) && !f.enclosed(lines[0]) {
		return 0
	}
	rows := []line{lines[start]} // those with several cells
	end, pitch := start+1, 0.0
	for i := end; i < len(lines); i++ {
		last, l := lines[i-1], lines[i]
		step := last.base - l.base
		if shared, ended := f.sharedWalls(last, l); shared {
			if end, pitch = i+1, max(pitch, step); len(l.spans) > 1 {
				rows = append(rows, l)
			}
			continue
		} else if ended && (len(l.spans) < 2 || step > bandGap*l.size) {
			break
		}
		recent := rows[max(0, len(rows)-recentRows):]
		clashes, matches := compare(l, recent)
		ruled := f.rules.crossing(l.base, last.base, rows[0].spans[0].right, rows[0].spans[len(rows[0].spans)-1].left) > 0
		apart := step > bandGap*l.size && pitch > 0 && step > 1.4*pitch
		switch {
		case len(rows) == 1 && len(l.spans) != len(last.spans) && f.enclosed(l) && !f.enclosed(last): // a caption
			return end
		case step > max(rowGap*l.size, 1.2*pitch) && (!ruled || step > 2*rowGap*l.size), strings.Contains(l.text, leader):
			return end
		case len(l.spans) == 1:
			if numbered := l.bold && strings.HasPrefix(strings.TrimLeft(l.text, "0123456789."), " "); f.style.isHeading(l) || numbered && step > bandGap*l.size || clashes > 0 && (i > end || apart) || i-end > 12 || i-end > 2 && len(rows) == 1 {
				return end
			}
			// The last row's cells may wrap, and a total may follow. Anything else is in the table only if a row follows.
			wrapped := step < 1.5*l.size && (l.left > rows[0].spans[0].right || startsLower(l.text) || step < 0.9*pitch)
			if total := isNumber(l.text) && step < 1.2*pitch; i == end && clashes == 0 && matches > 0 && (wrapped || total) {
				end++
			}
			continue
		case matches == 0, (apart || i > end) && (clashes > 0 || matches < len(l.spans)-1), clashes*2 >= len(l.spans) && (len(rows) > 1 || step > bandGap*l.size):
			return end
		case (apart || i > end) && len(rows) > 1 && headsTable(l, recent):
			return end
		}
		rows, end, pitch = append(rows, l), i+1, max(pitch, step)
	}
	return end
}

// firstRow passes over the upper lines of a wrapped cell, whose neighbours are set lower.
func firstRow(lines []line) int {
	for i := 1; i < min(len(lines), recentRows) && len(lines[i-1].spans) == 1 && lines[i-1].base-lines[i].base < 1.5*lines[i].size; i++ {
		at := slices.IndexFunc(lines[i].spans, func(s span) bool { return math.Abs(s.left-lines[0].left) < 0.5 })
		if at > 0 {
			return i
		}
		if at < 0 {
			break
		}
	}
	return 0
}

// joinStaggered puts a label on the line above it, if it is centred beside two lines and so on neither.
func joinStaggered(lines []line) (joined []line) {
	for _, l := range lines {
		if last := len(joined) - 1; last >= 0 && len(l.spans) == 1 && l.size == joined[last].size && joined[last].base-l.base < 0.9*l.size &&
			l.right < joined[last].left-cellGap*l.size && !strings.ContainsAny(l.text+joined[last].text, mathSigns) {
			l.spans[0].base = joined[last].base
			joined[last] = lineOf(slices.Concat(l.spans, joined[last].spans))
			continue
		}
		joined = append(joined, l)
	}
	return joined
}

// hasCells tells a row from a numbered heading or clause, and from a line of the contents.
func hasCells(l line) bool {
	if len(l.spans) == 2 && strings.Trim(l.spans[0].text, "0123456789.") == "" && !isNumber(l.spans[1].text) &&
		l.spans[1].left-l.spans[0].right < 2.5*l.size {
		return false
	}
	if len(l.spans) == 2 && !strings.ContainsFunc(l.spans[1].text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) && !l.spans[1].field {
		return false // the sign that ends a proof
	}
	return len(l.spans) > 1 && !strings.Contains(l.text, leader)
}

// wallsOf returns the rules that cut a line, from the nearest on its left to the nearest on its right, and those beyond
// them that the same rule above it reaches.
func (r rules) wallsOf(l line) []float64 {
	left, right := l.left, l.right
	for _, a := range between(r.across, l.base, math.Inf(1)) {
		if a.from <= l.left+ruleSlack && l.spans[0].right <= a.to+ruleSlack {
			left, right = min(left, a.from), max(right, a.to)
			break
		}
	}
	return r.walls(left-ruleSlack, right+ruleSlack, l.base, l.size)
}

// enclosed reports whether a line is in a grid, and not only in a frame.
func (f *tableFinder) enclosed(l line) bool {
	return len(f.rules.down) > 2 && len(f.rules.wallsOf(l)) > 2
}

// sharedWalls reports whether two lines are in one grid, or else whether the first was the last of its grid.
func (f *tableFinder) sharedWalls(last, l line) (shared, ended bool) {
	if !f.enclosed(last) && !f.enclosed(l) {
		return false, false
	}
	above, below, n := f.rules.wallsOf(last), f.rules.wallsOf(l), 0
	for _, w := range f.rules.down {
		n += count(w.from < l.base && w.to > last.base && slices.Contains(below, w.at) && slices.Contains(above, w.at))
	}
	fewer := min(len(above), len(below))
	return n > 2 && n*3 > fewer*2 || n == 2 && fewer == 2 && len(l.spans) == 1 && last.base-l.base < rowGap*l.size, len(above) > 2
}

// compare counts the spans of a line that clash with most rows, by covering two of their cells or sharing one, and those
// that stand under some cell.
func compare(l line, rows []line) (clashes, matches int) {
	under := func(s span, cells []span) (n int, cell span) {
		for _, c := range cells {
			if c.left < s.right && s.left < c.right {
				n, cell = n+1, c
			}
		}
		return n, cell
	}
	for _, s := range l.spans {
		against, hits := 0, 0
		for _, row := range rows {
			n, cell := under(s, row.spans)
			sharers, _ := under(cell, l.spans)
			hits += count(n > 0)
			against += count(n > 1 && !s.hasGapWithin(row.spans) || n == 1 && sharers > 1 && !cell.hasGapWithin(l.spans))
		}
		clashes, matches = clashes+count(against*2 > hits), matches+count(hits > 0)
	}
	return clashes, matches
}

// hasGapWithin reports whether the span is really cells that nearly touch: it has a wide space where one of the others begins or ends.
func (s span) hasGapWithin(others []span) bool {
	return !s.fixed && slices.ContainsFunc(s.gaps, func(g gap) bool {
		return slices.ContainsFunc(others, func(o span) bool { return math.Abs(o.left-g.right) < 0.5 || math.Abs(o.right-g.left) < 0.5 })
	})
}
