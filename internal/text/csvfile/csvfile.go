// Package csvfile reads the rows of a CSV file as spreadsheets and people write it.
package csvfile

import (
	"encoding/csv"
	"errors"
	"io"
	"strings"
)

// A Row is one record. Rows may differ in their number of cells.
type Row struct {
	Cells []string
	Line  int // on which it starts, from 1
}

// A QuoteError is a quotation mark that is never closed.
type QuoteError struct{ Line int }

func (QuoteError) Error() string { return "a quotation mark is not closed" }

// Read returns the rows of text, whose cells are set apart by commas, semicolons,
// tabs or bars. With a QuoteError it returns the rows above the fault.
func Read(text string) ([]Row, error) {
	var comma rune
	if hint, rest, _ := strings.Cut(text, "\n"); len(hint) == 5 && strings.HasPrefix(hint, "sep=") { // Excel's
		comma, text = rune(hint[4]), "\n"+rest
	} else {
		comma = separator(text)
	}
	rows, err := readRows(text, comma, false)
	if err != nil {
		// A quotation mark within a field is only a character, but one that is never closed would swallow the rows below.
		rows, err = readRows(text, comma, true)
	}
	return rows, err
}

func readRows(text string, comma rune, lenient bool) ([]Row, error) {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace = comma, -1, lenient, comma != '\t'
	var rows []Row
	for {
		start := r.InputOffset()
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return rows, err
		}
		line, _ := r.FieldPos(0)
		if raw := strings.TrimSpace(text[start:r.InputOffset()]); lenient && strings.Contains(raw, "\n") {
			if _, err := readRows(raw, comma, false); err != nil && !errors.Is(err, csv.ErrBareQuote) {
				return rows, QuoteError{line}
			}
		}
		rows = append(rows, Row{cells, line})
	}
}

// separator picks the character that gives the most rows the same number of fields. A comma loses a tie, as it is the
// likeliest to be part of the text or of a number.
func separator(text string) rune {
	const sampleSize = 64 << 10
	sample := text[:min(len(text), sampleSize)]
	best, most := ',', 0
	for _, comma := range "\t;,|" {
		if !strings.ContainsRune(sample, comma) {
			continue
		}
		rows, _ := readRows(sample, comma, true) // the rows before a fault are enough
		widths := map[int]int{}
		for _, r := range rows {
			if n := len(r.Cells); n > 1 {
				if widths[n]++; widths[n] > most {
					best, most = comma, widths[n]
				}
			}
		}
	}
	return best
}
