package syntax

import (
	"slices"
	"strings"
)

// The line on which parsing fails is often not the one that is wrongly indented:
// the first key of a block sets its indentation, and the error comes at the second.
// So the failing line, and each line that opens a block around it, is tried at
// other indentations. The one reported is the one whose move makes the file most
// regular, measured by the file's usual step of indentation.

// A row is a line that starts an entry or an item.
type row struct {
	line   int
	indent int
	dashes int  // the width of any "- " before its key
	opens  bool // whether its value is on the lines below
}

func (s *source) outline() []row {
	var rows []row
	textBelow := -1 // the indentation of the key of an open block scalar
	for number := 1; number <= len(s.starts); number++ {
		line := s.line(number)
		r := row{line: number, indent: indentOf(line)}
		if isEmpty(line) || textBelow >= 0 && r.indent > textBelow {
			continue
		}
		rest := line[r.indent:]
		for startsWord(rest, "-") {
			rest = trimBlanks(rest[1:])
		}
		r.dashes, textBelow = len(line)-r.indent-len(rest), -1
		colon := keyColon(rest)
		if colon < 0 && r.dashes == 0 {
			continue
		}
		value, _ := cutComment(trimBlanks(rest[colon+1:]))
		r.opens = value == "" || value[0] == '&' && !strings.Contains(value, " ")
		if strings.HasPrefix(value, "|") || strings.HasPrefix(value, ">") {
			textBelow = r.indent + r.dashes
		}
		rows = append(rows, r)
	}
	return rows
}

// usualStep returns by how much most blocks are indented.
func usualStep(rows []row) int {
	var counts [9]int
	for i := 1; i < len(rows); i++ {
		if step := rows[i].indent - rows[i-1].indent - rows[i-1].dashes; rows[i-1].opens && step > 0 && step < len(counts) {
			counts[step]++
		}
	}
	if most := slices.Max(counts[:]); counts[2] < most {
		return slices.Index(counts[:], most)
	}
	return 2
}

// irregularity counts the rows whose indentation fits no block that is open above
// them.
func irregularity(rows []row, step int) int {
	count := 0
	levels := []int{0}
	for i, r := range rows {
		var fits bool
		if i > 0 && rows[i-1].opens {
			deeper := r.indent - rows[i-1].indent - rows[i-1].dashes
			fits = deeper == step || deeper == 0 && r.dashes > 0
		} else {
			fits = slices.Contains(levels, r.indent)
		}
		if !fits {
			count++
		}
		for len(levels) > 0 && levels[len(levels)-1] >= r.indent {
			levels = levels[:len(levels)-1]
		}
		levels = append(levels, r.indent, r.indent+r.dashes)
	}
	return count
}

// misindented returns the row whose indentation best explains a failure on a
// line, and the indentation that it should have.
func (s *source) misindented(failing int) (culprit row, indent int, ok bool) {
	rows := s.outline()
	last := slices.IndexFunc(rows, func(r row) bool { return r.line == failing })
	if last < 0 {
		return row{}, 0, false
	}
	step := usualStep(rows)
	least := irregularity(rows, step)
	for _, i := range suspects(rows[:last+1]) {
		original := rows[i]
		for _, shift := range []int{-1, 1, -2, 2, -3, 3, -4, 4} {
			rows[i].indent = max(original.indent+shift, 0)
			if count := irregularity(rows, step); count < least {
				least, culprit, indent, ok = count, original, rows[i].indent, true
			}
		}
		rows[i] = original
	}
	return culprit, indent, ok
}

// suspects returns the last row, then the one before it and the rows that enclose that.
func suspects(rows []row) []int {
	const most = 8
	found := []int{len(rows) - 1}
	for i := len(rows) - 2; i >= 0 && len(found) < most; i-- {
		if len(found) == 1 || rows[i].indent < rows[found[len(found)-1]].indent || rows[i].opens && rows[i].indent == rows[i+1].indent {
			found = append(found, i)
		}
	}
	return found
}
