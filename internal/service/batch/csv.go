package batch

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/csvfile"
	"github.com/graphrun/graphrun/internal/text/spell"
	"github.com/graphrun/graphrun/internal/text/textfile"
)

const (
	maxCSV       = 64 << 20
	maxTitleRows = 50 // how far down a header is looked for
)

// A column is one of a CSV batch. Its name is "" if its heading is blank.
type column struct {
	name    string
	field   *value.Field // nil unless the state has one of that name
	decimal decimalMark
}

func (s *Source) readCSV(r io.Reader, graph *engine.Graph) error {
	text, err := readText(r)
	if err != nil {
		return fmt.Errorf("%s: %w", s.Name, err)
	}
	rows, at, err := splitRows(text, graph)
	if quote, ok := errors.AsType[csvfile.QuoteError](err); ok {
		return fmt.Errorf("%s: %w", s.place(quote.Line), err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", s.Name, err)
	}
	var columns []column
	if len(rows) > 0 {
		header := rows[at]
		if columns, err = readHeader(header, graph); err != nil {
			return fmt.Errorf("%s: %w", s.place(header.Line), err)
		}
		if at > 0 {
			s.Notes = append(s.Notes, s.place(header.Line)+" is the header, so what is above it is not run")
		}
		// Files that were joined repeat their header. In one column, the same word may be a value.
		rows = slices.DeleteFunc(rows[at+1:], func(row csvfile.Row) bool {
			return len(columns) > 1 && slices.EqualFunc(row.Cells, header.Cells, sameName)
		})
		headerText := lineOf(text, header.Line)
		for i := range columns {
			if f := columns[i].field; f != nil && isNumeric(f.Type) {
				columns[i].decimal = findDecimalMark(rows, i, strings.Contains(headerText, ";"))
			}
		}
	}
	s.count = func() int { return len(rows) }
	s.lines = func(yield func(line) bool) {
		for _, row := range rows {
			l := line{number: row.Line, source: s.place(row.Line), writes: map[string]any{}}
			if l.err = l.fill(row, columns); !yield(l) {
				return
			}
		}
	}
	return nil
}

func readText(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxCSV+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxCSV {
		return "", fmt.Errorf("a CSV batch may have %d MiB; split it, or use JSON lines", maxCSV>>20)
	}
	return textfile.Decode(data)
}

// splitRows returns the rows that are not blank, and which of them is the header.
func splitRows(text string, graph *engine.Graph) (rows []csvfile.Row, header int, err error) {
	rows, err = csvfile.Read(text)
	rows = slices.DeleteFunc(rows, isBlank)
	if len(rows) == 0 {
		return nil, 0, err
	}
	if header = findHeader(rows, graph); len(rows[header].Cells) > 1 {
		return rows, header, err
	}
	// One column has no separator, so the commas and semicolons in it are text. The hint takes up a line.
	rows, err = csvfile.Read("sep=\x1f\n" + text)
	if quote, ok := errors.AsType[csvfile.QuoteError](err); ok {
		return nil, 0, csvfile.QuoteError{Line: quote.Line - 1}
	}
	for i := range rows {
		rows[i].Line--
	}
	rows = slices.DeleteFunc(rows, isBlank)
	return rows, findHeader(rows, graph), err
}

func isBlank(row csvfile.Row) bool { return countFilled(row) == 0 }

func countFilled(row csvfile.Row) (n int) {
	for _, cell := range row.Cells {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}

func lineOf(text string, number int) string {
	for line := range strings.Lines(text) {
		if number--; number == 0 {
			return line
		}
	}
	return ""
}

// findHeader returns the first row that names the most columns. If none names any, it returns the first of the fullest.
func findHeader(rows []csvfile.Row, graph *engine.Graph) int {
	rows = rows[:min(len(rows), maxTitleRows)]
	scores := lists.Map(rows, func(row csvfile.Row) int { return countColumns(row, graph) })
	if len(rows) == 0 {
		return 0
	} else if slices.Max(scores) == 0 {
		scores = lists.Map(rows, countFilled)
	}
	return slices.Index(scores, slices.Max(scores))
}

func countColumns(row csvfile.Row, graph *engine.Graph) int {
	names, found := columnNames(graph), map[string]bool{}
	for _, cell := range row.Cells {
		if name, ok := findName(cell, names); ok {
			found[name] = true
		}
	}
	return len(found)
}

func columnNames(graph *engine.Graph) []string {
	return append([]string{"thread", "user", "message"}, fieldNames(graph)...)
}

func fieldNames(graph *engine.Graph) []string {
	return lists.Map(graph.Fields, func(f engine.Field) string { return f.Name })
}

// findName prefers the exact spelling, since two fields may differ only in case.
func findName(heading string, names []string) (string, bool) {
	if exact := strings.TrimSpace(heading); slices.Contains(names, exact) {
		return exact, true
	}
	if at := slices.IndexFunc(names, func(name string) bool { return sameName(heading, name) }); at >= 0 {
		return names[at], true
	}
	return "", false
}

// sameName takes "Due date" for due_date.
func sameName(a, b string) bool {
	bare := func(s string) string {
		return strings.Join(strings.FieldsFunc(width.Fold.String(s), func(r rune) bool { return strings.ContainsRune("_- \t\n\u00A0\uFEFF", r) }), "")
	}
	return strings.EqualFold(bare(a), bare(b))
}

func readHeader(header csvfile.Row, graph *engine.Graph) ([]column, error) {
	names, columns := columnNames(graph), make([]column, len(header.Cells))
	var faults []string
	for i, heading := range header.Cells {
		name, known := findName(heading, names)
		heading = strings.TrimSpace(heading)
		switch {
		case heading == "":
		case !known:
			faults = append(faults, fmt.Sprintf("unknown column %.60q%s", heading, spell.Hint(heading, names)))
		case slices.ContainsFunc(columns, func(c column) bool { return c.name == name }):
			return nil, fmt.Errorf("two columns are named %q", name)
		}
		columns[i].name = name
		if field, ok := graph.Field(name); ok {
			columns[i].field = &field.Field
		}
	}
	if faults != nil {
		const mostShown = 10
		return nil, fmt.Errorf("%s\nthe header may name %s; rename or remove the other columns",
			strings.Join(faults[:min(len(faults), mostShown)], "\n  "), strings.Join(names, ", "))
	}
	return columns, nil
}

// fill reads every cell that it can, so that a row that fails still shows its thread.
func (l *line) fill(row csvfile.Row, columns []column) error {
	var faults []string
	for i, cell := range row.Cells {
		if cell = strings.TrimSpace(cell); cell == "" {
			continue
		}
		if i >= len(columns) || columns[i].name == "" {
			return fmt.Errorf("cell %d, %.40q, is under no heading; name its column, or put a text that holds the separator in double quotes", i+1, cell)
		}
		c := columns[i]
		switch c.name {
		case "thread":
			l.thread = cell
		case "user":
			l.user = cell
		case "message":
			l.message = cell
		}
		if c.field == nil {
			continue
		}
		var err error
		if l.writes[c.name], err = readCell(c.field.Type, cell, c.decimal); err != nil {
			faults = append(faults, fmt.Sprintf("column %s has %.40q: %v", c.name, cell, err))
		}
	}
	if faults != nil {
		return errors.New(strings.Join(faults, "; "))
	}
	return nil
}
