package pdf

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var yearPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:\pL\w* ?)?20\d\d(?:[/-]\d\d)?$`) })

// widenGroups stretches each span of a line over the names of columns that it stands for in the next: those that a rule
// under it covers, or those around the gap above which it is centred. It reports whether there were any.
func widenGroups(groups, names line, r rules) (found bool) {
	if len(groups.spans) >= len(names.spans) || len(names.spans) < 3 || groups.base-names.base > rowGap*names.size {
		return false
	}
	for i := range groups.spans {
		s := &groups.spans[i]
		first, last := groupOf(*s, names.spans, between(r.across, names.base, s.base))
		left, right := min(s.left, names.spans[first].left), max(s.right, names.spans[last].right)
		free := (i == 0 || groups.spans[i-1].right < left) && (i+1 == len(groups.spans) || right < groups.spans[i+1].left)
		if first < last && last-first+1 < len(names.spans) && free {
			s.left, s.right, s.gaps, found = left, right, nil, true
		}
	}
	return found
}

func groupOf(s span, names []span, underlines []rule) (first, last int) {
	within := func(left, right float64) (first, last int) {
		first = slices.IndexFunc(names, func(n span) bool { return n.right > left })
		last = slices.IndexFunc(names, func(n span) bool { return n.left > right })
		if last < 0 {
			last = len(names)
		}
		return first, last - 1
	}
	for _, u := range underlines {
		if first, last = within(u.from, u.to); u.from < s.left+ruleSlack && s.right-ruleSlack < u.to && first > 0 && first < last {
			return first, last
		}
	}
	if first, last = within(s.left, s.right); first > 1 && last == first-1 && math.Abs(names[last].left+names[first].right-s.left-s.right) < 2*s.size {
		return last, first
	}
	return 0, 0
}

// hasGroups reports whether a cell of the row stands over several of the next.
func (r tableRow) hasGroups(next tableRow) bool {
	for i := 1; i < len(r.cells); i++ {
		if r.wide[i] && r.cells[i] == nil && next.cells[i] != nil && next.cells[i-1] != nil {
			return true
		}
	}
	return false
}

// joinHeader makes one row of a header that has groups above the names of its columns.
func (t *table) joinHeader() {
	if len(t.rows) < 3 {
		return
	}
	groups, names := t.rows[0], t.rows[1]
	if !groups.hasGroups(names) || names.hasNumbers() || groups.filled() == 1 && groups.cells[0] != nil {
		return
	}
	for i := range groups.cells {
		if groups.wide[i] && groups.cells[i] == nil {
			groups.cells[i] = slices.Clone(groups.cells[i-1])
		}
	}
	groups.absorb(names)
	t.rows = slices.Replace(t.rows, 0, 2, groups)
}

// lacksHeader reports whether the first row is like the others: it is not set off, and has numbers or a label in bold.
func (t *table) lacksHeader(r rules) bool {
	first, second := t.rows[0], t.rows[1]
	ruled := func(row tableRow) bool {
		return r.crossing(row.bottom.base-row.bottom.size, row.bottom.base, t.cuts[0].at-1, t.cuts[0].at+1) > 0
	}
	if first.cells[0] == nil || first.top.bold && !second.top.bold || ruled(first) && !ruled(second) {
		return false
	}
	return first.hasNumbers() || first.cells[0][0].bold && !first.top.bold && len(t.cuts) == 1
}

// isAmount reports whether a span is a number and not a year, which may head a column.
func isAmount(s span) bool {
	return isNumber(s.text) && (!strings.Contains(s.text, "20") || !yearPattern().MatchString(s.text))
}

// hasNumbers reports whether a row has numbers other than a series of years, as a header seldom does.
func (r tableRow) hasNumbers() bool {
	numbers, years := 0, 0
	for _, cell := range r.cells {
		if len(cell) == 1 && isNumber(cell[0].text) {
			numbers, years = numbers+1, years+count(!isAmount(cell[0]))
		}
	}
	return numbers > years || years == 1 && r.filled() > 2
}

// headsTable reports whether a line is the header of another table: it has only words, where the rows above have numbers.
func headsTable(l line, rows []line) bool {
	number := func(s span) bool { return isNumber(s.text) }
	last := rows[len(rows)-1]
	return !slices.ContainsFunc(l.spans, number) && (l.bold && !last.bold || len(l.spans) > 2 && slices.ContainsFunc(last.spans, number))
}
