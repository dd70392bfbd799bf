package batch

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/text/csvfile"
	"github.com/graphrun/graphrun/internal/text/textfile"
)

// maxCSV is the most bytes in a CSV batch, which is read whole.
const maxCSV = 64 << 20

// A column is one of a CSV batch. Its name is "" if its heading is blank.
type column struct {
	name       string
	field      *value.Field // nil unless the state has one of that name
	convention convention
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
		learnConventions(columns, rows, !strings.ContainsAny(lineOf(text, header.Line), ";\t|"))
		if last := len(rows) - 1; endsInTotals(rows, columns) {
			s.Notes = append(s.Notes, s.place(rows[last].Line)+" adds up the rows above it, so it is not run")
			rows = rows[:last]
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

// isBlank is also true of the fence around a table that was copied from a chat.
func isBlank(row csvfile.Row) bool {
	fence := cellAt(row, 0)
	return countFilled(row) == 0 || countFilled(row) == 1 && (fence == "```" || fence == "```csv")
}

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
		if l.writes[c.name], err = c.read(cell); err != nil {
			faults = append(faults, fmt.Sprintf("column %s has %.40q: %v", c.name, cell, err))
		}
	}
	if faults != nil {
		return errors.New(strings.Join(faults, "; "))
	}
	return nil
}
