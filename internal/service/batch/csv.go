package batch

import (
	"errors"
	"fmt"
	"io"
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
	table, err := csvfile.ReadTable(text, columnNames(graph), "user", "thread")
	if quote, ok := errors.AsType[csvfile.QuoteError](err); ok {
		return fmt.Errorf("%s: %w", s.place(quote.Line), err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", s.Name, err)
	}
	columns, err := readHeader(table.Header, graph)
	if err != nil {
		return fmt.Errorf("%s: %w", s.place(table.Header.Line), err)
	}
	if table.HasTitle {
		s.Notes = append(s.Notes, s.place(table.Header.Line)+" is the header, so what is above it is not run")
	}
	rows := table.Rows
	learnConventions(columns, rows, table.OnlyCommas)
	if last := len(rows) - 1; endsInTotals(rows, columns) {
		s.Notes = append(s.Notes, s.place(rows[last].Line)+" adds up the rows above it, so it is not run")
		rows = rows[:last]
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
