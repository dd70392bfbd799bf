package document

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/phrase"
)

// A row is the cells of one line of a table, and where it is.
type row struct {
	cells   []string
	place   int
	covered []int // the empty cells that the one before them spans

	afterGap bool // an empty row is above it
	bold     bool // so it may be a header, whatever it holds
}

// add appends a cell that spans some columns.
func (r *row) add(text string, span int) {
	r.cells = append(r.cells, text)
	for i := 1; i < min(span, maxSpan); i++ {
		r.covered, r.cells = append(r.covered, len(r.cells)), append(r.cells, "")
	}
}

func (r row) cell(i int) string {
	if i >= len(r.cells) {
		return ""
	}
	return strings.TrimSpace(r.cells[i])
}

func (r row) isCovered(i int) bool {
	_, found := slices.BinarySearch(r.covered, i)
	return found
}

func (r row) padded(width int) row {
	r.cells = append(r.cells, make([]string, max(width-len(r.cells), 0))...)
	return r
}

func (r row) filled() int {
	n := 0
	for _, cell := range r.cells {
		if !isBlank(cell) {
			n++
		}
	}
	return n
}

func (r row) String() string {
	cells := make([]string, len(r.cells))
	for i, cell := range r.cells {
		cells[i] = strings.ReplaceAll(phrase.OneLine(cell), "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |"
}

// tableBlocks writes rows as a Markdown table, without empty rows and columns. The header is the first row that is
// about as wide as the rest; titles and notes above it become paragraphs, and so does a table of one column.
func tableBlocks(rows []row) []block {
	rows = slices.DeleteFunc(rows, func(r row) bool { return r.filled() == 0 })
	header := headerIndex(rows)
	if 0 < header && header < len(rows) && groupsColumns(rows[header-1], rows[header]) {
		header--
	}
	return append(titleBlocks(rows[:header]), writeTable(rows[header:], true)...)
}

func titleBlocks(rows []row) []block {
	return lists.Map(rows, func(r row) block { return block{text: phrase.OneLine(strings.Join(r.cells, " ")), place: r.place} })
}

// writeTable leaves the header empty if the first row is none, since each chunk would repeat that row above the others.
func writeTable(rows []row, hasHeader bool) []block {
	if len(rows) == 0 {
		return nil
	}
	twoTiers := hasHeader && len(rows) > 2 && groupsColumns(rows[0], rows[1])
	repeatWideCells(rows)
	if twoTiers {
		rows[1], rows = joinHeaders(rows[0], rows[1]), rows[1:]
	} else if !hasHeader {
		rows = slices.Insert(rows, 0, row{place: rows[0].place})
	}
	rows = dropEmptyColumns(rows)
	width := len(slices.MaxFunc(rows, func(a, b row) int { return len(a.cells) - len(b.cells) }).cells)
	table := block{kind: preformatted, place: rows[0].place}
	table.head = rows[0].padded(width).String() + "\n|" + strings.Repeat("---|", width)
	table.entries = faqEntries(rows[0], rows[1:])
	var text strings.Builder
	for _, r := range rows[1:] {
		text.WriteString("\n" + r.padded(min(width, maxSpan)).String()) // one very long row must not lengthen all
		table.rowPlaces = append(table.rowPlaces, r.place)
	}
	if text.Len() > 0 {
		table.head, table.text = table.head+"\n", text.String()[1:]
	}
	return []block{table}
}

// groupsColumns reports whether a header's merged cells name groups of the columns that the next row names. The next
// row then has nothing of its own under the other cells.
func groupsColumns(upper, lower row) bool {
	plain := 0
	if upper.filled() == 1 && upper.cell(0) != "" { // a title
		return false
	}
	for i := range max(len(upper.cells), len(lower.cells)) {
		switch {
		case upper.isCovered(i) || upper.isCovered(i+1), upper.cell(i) == "" && i > 0:
		case upper.cell(i) == "" && lower.holdsNames(), lower.cell(i) == "" || lower.cell(i) == upper.cell(i):
			plain++
		default:
			return false
		}
	}
	return plain > 0 && slices.ContainsFunc(upper.covered, func(i int) bool { return lower.cell(i) != "" })
}

func joinHeaders(upper, lower row) row {
	lower = lower.padded(len(upper.cells))
	for i := range lower.cells {
		if lower.cell(i) != upper.cell(i) {
			lower.cells[i] = upper.cell(i) + " " + lower.cell(i)
		}
	}
	lower.place = upper.place
	return lower
}

func headerIndex(rows []row) int {
	widths := make([]int, len(rows))
	for i, r := range rows {
		widths[i] = r.filled()
	}
	if len(rows) == 0 || slices.Max(widths) == 1 {
		return len(rows)
	}
	usual := slices.Sorted(slices.Values(widths))[len(widths)*3/4]
	return slices.IndexFunc(widths, func(n int) bool { return n*2 > usual || n == 1 && usual == 1 })
}

// repeatWideCells gives a cell's text to each column that it spans, unless it is a title with a row of its own.
func repeatWideCells(rows []row) {
	used := usedColumns(rows)
	for _, r := range rows {
		if r.filled() < 2 && r.cell(0) != "" {
			continue
		}
		var text string
		for n, i := range r.covered {
			if n == 0 || r.covered[n-1] != i-1 {
				text = repeatable(r.cells[i-1])
			}
			if used[i] {
				r.cells[i] = text
			}
		}
	}
}

func usedColumns(rows []row) map[int]bool {
	used := map[int]bool{}
	for _, r := range rows {
		for i, cell := range r.cells {
			if !isBlank(cell) {
				used[i] = true
			}
		}
	}
	return used
}

func dropEmptyColumns(rows []row) []row {
	used := usedColumns(rows)
	for i, r := range rows {
		rows[i].cells = r.cells[:0]
		for column, cell := range r.cells {
			if used[column] {
				rows[i].cells = append(rows[i].cells, cell)
			}
		}
	}
	return rows
}

// codeBlock fences text with more backticks than it has in a row.
func codeBlock(text string, place int) block {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	text = strings.TrimRight(strings.TrimLeft(text, "\n"), " \t\n")
	return block{kind: preformatted, head: fence + "\n", text: text, foot: "\n" + fence, place: place}
}

// repeatable returns the text of a merged cell for the rows or columns after its first: nothing, if it is more than a label.
func repeatable(text string) string {
	if len(text) > maxHeading {
		return ""
	}
	return text
}
