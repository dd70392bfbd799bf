package document

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const sampleRows = 50 // that tell what a column holds

// findHeader returns the first row of a table that is no title, and whether that is a header. It is taken for one unless
// it looks like the rows below it.
func findHeader(rows []row) (first int, isHeader bool) {
	first = headerIndex(rows)
	if first == len(rows) {
		return first, false
	}
	evidence := func(i int) (names, values int) {
		return compareShapes(rows[i], rows[i+1:min(i+1+sampleRows, len(rows))])
	}
	// Notes such as "Exported by | Ann" may be nearly as wide as a narrow table.
	for i := first + 1; i < min(first+8, len(rows)-1); i++ {
		if rows[i].filled() <= rows[i-1].filled() {
			continue
		}
		names, _ := evidence(i)
		isNote := rows[first].filled() == 1 || rows[i].afterGap && !rows[first].holdsNames()
		if rows[i].holdsNames() && rows[i].filled() > rows[first].filled() && (names > 0 || rows[i].bold || isNote) {
			first = i
		}
		break
	}
	names, values := evidence(first)
	if first > 0 {
		above := rows[first-1]
		if above.filled() > 1 && !rows[first].afterGap && rows[first].holdsNames() && rows[first].repeatsNames() && above.covered == nil {
			rows[first-1], rows[first] = row{}, joinHeaders(above.spread(len(rows[first].cells)), rows[first])
			return first, true
		}
		halfEmpty := names == 0 && !rows[first].bold && above.holdsNames() && (above.filled() > 1 || above.cell(0) == "" && values > 0) &&
			(values > 0 || !rows[first].afterGap)
		if halfEmpty || groupsColumns(above, rows[first]) {
			return first - 1, true
		}
	}
	return first, names >= values || rows[first].bold && !rows[first+1].bold
}

// compareShapes counts the columns of the others that hold one kind of value, by whether r has something else there,
// as a header would, or one more such value.
func compareShapes(r row, others []row) (names, values int) {
	isSeries := r.isSeries() && (len(others) == 0 || !others[0].isSeries())
	for i := range min(len(r.cells), maxSpan) {
		own := r.cell(i)
		counts, total, repeated := map[shape]int{}, 0, 0
		sameUnit := false
		for _, other := range others {
			if cell := other.cell(i); !isPlaceholder(cell) && !slices.Equal(other.cells, r.cells) { // joined files repeat their header
				counts[shapeOf(cell)]++
				total, sameUnit = total+1, sameUnit || unitOf(cell) == unitOf(own)
				if cell == own {
					repeated++
				}
			}
		}
		switch ownShape := shapeOf(own); {
		case isPlaceholder(own) || total == 0:
		case ownShape == number && (isSeries || !sameUnit):
			names++
		case repeated > 1, ownShape != words && counts[ownShape]*2 >= total:
			values++
		case (counts[number]+counts[date]+counts[address])*2 > total && ownShape != number:
			names++
		}
	}
	return names, values
}

// holdsNames reports whether a row could be a header.
func (r row) holdsNames() bool {
	isSeries := r.isSeries()
	return !slices.ContainsFunc(r.cells, func(cell string) bool {
		cell = strings.TrimSpace(cell)
		s := shapeOf(cell)
		return s == number && !isSeries || s == date || s == address || strings.HasSuffix(cell, ":") || cell != "" && isPlaceholder(cell)
	})
}

// repeatsNames reports whether a header tells its columns apart only with the row above, as in Q1, Q2, Q1, Q2.
func (r row) repeatsNames() bool {
	names := slices.DeleteFunc(slices.Sorted(slices.Values(r.cells)), isBlank)
	return len(names) > len(slices.Compact(names))+1
}

// spread gives each cell's text to the empty ones after it. A CSV file does not say that they were merged.
func (r row) spread(width int) row {
	r = r.padded(width)
	for i := 1; i < len(r.cells); i++ {
		r.cells[i] = cmp.Or(r.cell(i), repeatable(r.cells[i-1]))
	}
	return r
}

// isPlaceholder reports whether a cell stands for no value.
func isPlaceholder(cell string) bool {
	return len(cell) < 5 && slices.Contains([]string{"", "-", "–", "—", "?", "n/a", "na", "nan", "null", "none", "tbd", "#n/a"}, strings.ToLower(cell))
}

func unitOf(cell string) string {
	return strings.TrimFunc(cell, func(r rune) bool { return !unicode.IsLetter(r) })
}

// isSeries reports whether the numbers in a row are years, or rise in equal steps, as those that name columns do.
func (r row) isSeries() bool {
	var numbers []int
	for _, cell := range r.cells {
		if cell = strings.TrimSpace(cell); shapeOf(cell) == number {
			n, err := strconv.Atoi(cell)
			if err != nil {
				return false
			}
			numbers = append(numbers, n)
		}
	}
	if len(numbers) > 0 && slices.Min(numbers) >= 1900 && slices.Max(numbers) <= 2100 {
		return true
	}
	for i := 2; i < len(numbers); i++ {
		if step := numbers[1] - numbers[0]; step <= 0 || numbers[i]-numbers[i-1] != step {
			return false
		}
	}
	return len(numbers) > 2
}

// A shape is the kind of value that a cell seems to hold. That of a code, such as B-134, is its pattern.
type shape string

const (
	words    shape = ""
	number   shape = "number" // perhaps with a currency or a short unit
	date     shape = "date"   // or a time, or a telephone number
	address  shape = "address"
	sentence shape = "sentence"
)

func shapeOf(cell string) shape {
	last, _ := utf8.DecodeLastRuneInString(cell)
	if strings.ContainsRune("。？！", last) || strings.ContainsRune(".?!", last) && strings.Count(cell, " ") > 1 {
		return sentence
	} else if !strings.Contains(cell, " ") && (strings.Contains(cell, "://") || strings.Index(cell, "@") > 0) {
		return address
	}
	start, end := strings.IndexFunc(cell, unicode.IsDigit), strings.LastIndexFunc(cell, unicode.IsDigit)
	if start < 0 || len(cell) > 40 {
		return words
	}
	letters := func(s string) (n int) {
		for _, r := range s {
			if unicode.IsLetter(r) {
				n++
			}
		}
		return n
	}
	switch inner := cell[start:end]; {
	case letters(cell[:start]) == 0 && letters(cell[end:]) <= 3 && strings.Trim(inner, "0123456789.,' \u00a0\u202f") == "":
		return number
	case letters(cell[:start]) == 0 && letters(cell) <= 3:
		return date
	case strings.Contains(cell, " "):
		return words
	}
	return shape(cell[:start] + "9")
}
