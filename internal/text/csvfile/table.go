package csvfile

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"github.com/graphrun/graphrun/internal/lists"
)

// MaxTitleRows is how far down a header is looked for.
const MaxTitleRows = 50

// A Table is the rows under a header, without those that are blank or repeat the header.
type Table struct {
	Header     Row // with no cells if the file is empty
	Rows       []Row
	HasTitle   bool // something above the header was passed over
	OnlyCommas bool // the header has no other separator
}

// ReadTable takes the first row that has the most of names as the header, or else the first
// of the fullest. Below the first row, one of alsoValues is not enough to make a header.
func ReadTable(text string, names []string, alsoValues ...string) (Table, error) {
	rows, err := Read(text)
	if rows = slices.DeleteFunc(rows, Row.isBlank); len(rows) == 0 {
		return Table{}, err
	}
	at := findHeader(rows, names, alsoValues)
	if len(rows[at].Cells) == 1 {
		if rows, err = readColumn(text); err == nil {
			at = findHeader(rows, names, alsoValues)
		}
	}
	if err != nil {
		return Table{}, err
	}
	t := Table{Header: rows[at], HasTitle: at > 0, OnlyCommas: !strings.ContainsAny(lineOf(text, rows[at].Line), ";\t|")}
	// Files that were joined repeat their header. In one column, the same word may be a value.
	t.Rows = slices.DeleteFunc(rows[at+1:], func(row Row) bool {
		return len(row.Cells) > 1 && slices.EqualFunc(row.Cells, t.Header.Cells, SameName)
	})
	return t, nil
}

// readColumn reads a file of one column. That has no separator, so its commas and semicolons are text.
func readColumn(text string) ([]Row, error) {
	rows, err := Read("sep=\x1f\n" + text) // the hint takes up a line
	if quote, ok := errors.AsType[QuoteError](err); ok {
		return nil, QuoteError{Line: quote.Line - 1}
	}
	for i := range rows {
		rows[i].Line--
	}
	return slices.DeleteFunc(rows, Row.isBlank), err
}

func findHeader(rows []Row, names, alsoValues []string) int {
	rows = rows[:min(len(rows), MaxTitleRows)]
	scores := lists.Map(rows, func(row Row) int { return row.CountNames(names) })
	for i, row := range rows {
		if _, isValue := FindName(strings.Join(row.Cells, ""), alsoValues); isValue && i > 0 {
			scores[i] = 0
		}
	}
	if slices.Max(scores) == 0 {
		scores = lists.Map(rows, Row.countFilled)
	}
	return slices.Index(scores, slices.Max(scores))
}

// Cell returns a cell without the space around it, or "" past the row's end.
func (r Row) Cell(i int) string {
	if i >= len(r.Cells) {
		return ""
	}
	return strings.TrimSpace(r.Cells[i])
}

// CountNames returns how many of names stand in the row.
func (r Row) CountNames(names []string) int {
	found := map[string]bool{}
	for _, cell := range r.Cells {
		if name, ok := FindName(cell, names); ok {
			found[name] = true
		}
	}
	return len(found)
}

// isBlank is also true of the fence around a table that was copied from a chat.
func (r Row) isBlank() bool {
	fence := r.Cell(0)
	return r.countFilled() == 0 || r.countFilled() == 1 && (fence == "```" || fence == "```csv")
}

func (r Row) countFilled() (n int) {
	for i := range r.Cells {
		if r.Cell(i) != "" {
			n++
		}
	}
	return n
}

// FindName returns the name that a heading means. It prefers the exact spelling, since two names may differ only in case.
func FindName(heading string, names []string) (string, bool) {
	if exact := strings.TrimSpace(heading); slices.Contains(names, exact) {
		return exact, true
	}
	if at := slices.IndexFunc(names, func(name string) bool { return SameName(heading, name) }); at >= 0 {
		return names[at], true
	}
	return "", false
}

// SameName takes "Due date" for due_date.
func SameName(a, b string) bool {
	bare := func(s string) string {
		return strings.Join(strings.FieldsFunc(width.Fold.String(s), func(r rune) bool { return strings.ContainsRune("_- \t\n\u00A0\uFEFF", r) }), "")
	}
	return strings.EqualFold(bare(a), bare(b))
}

func lineOf(text string, number int) string {
	for line := range strings.Lines(text) {
		if number--; number == 0 {
			return line
		}
	}
	return ""
}

// RefuseWorkbook returns an error for the path of a spreadsheet that was not saved as CSV.
func RefuseWorkbook(path string) error {
	if slices.Contains([]string{".xlsx", ".xlsm", ".xls", ".ods", ".numbers"}, strings.ToLower(filepath.Ext(path))) {
		return fmt.Errorf(`%s is a workbook; save its sheet as "CSV UTF-8", and give that file`, path)
	}
	return nil
}
