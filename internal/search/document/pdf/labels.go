package pdf

import (
	"slices"
	"strings"
)

// labelled returns a table of labels and their values as lines, one pair after another, or "" for any other table.
func labelled(rows [][]string) string {
	isLabel := func(cell string) bool { return endsWithAny(cell, ":：") }
	var starts []int // the columns of labels
	for column := range len(rows[0]) - 1 {
		labels, filled := 0, 0
		for _, row := range rows {
			filled += count(row[column] != "")
			labels += count(isLabel(row[column]) && !isLabel(row[column+1]))
		}
		if labels*2 > filled {
			starts = append(starts, column)
		}
	}
	if len(starts) == 0 {
		return ""
	}
	var lines []string
	bounds := slices.Compact(slices.Concat([]int{0}, starts, []int{len(rows[0])}))
	for i, end := range bounds[1:] {
		for _, row := range rows {
			cells := slices.DeleteFunc(slices.Clone(row[bounds[i]:end]), func(cell string) bool { return cell == "" })
			if len(cells) > 2 { // several values, which need their header
				return ""
			}
			if len(cells) > 0 {
				lines = append(lines, strings.Join(cells, " "))
			}
		}
	}
	return strings.Join(lines, "\n")
}

// isLabelled reports whether text begins with a few words and a colon.
func isLabelled(text string) bool {
	label, _, found := strings.Cut(text, ": ")
	return found && strings.Count(label, " ") < 3
}
