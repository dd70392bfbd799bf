package document

import (
	"encoding/csv"
	"errors"
	"io"
	"strings"
)

func csvBlocks(text string) ([]block, error) {
	comma := delimiter(text)
	if hint, rest, _ := strings.Cut(text, "\n"); len(hint) == 5 && strings.HasPrefix(hint, "sep=") { // Excel's
		comma, text = rune(hint[4]), "\n"+rest
	}
	rows, err := csvRows(text, comma, false)
	if err != nil {
		// A quotation mark within a field is only a character, but one that is never closed would swallow the rows below.
		rows, err = csvRows(text, comma, true)
	}
	return tableBlocks(rows), err
}

func csvRows(text string, comma rune, lenient bool) ([]row, error) {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace = comma, -1, lenient, comma != '\t'
	var rows []row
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
			if _, err := csvRows(raw, comma, false); err != nil && !errors.Is(err, csv.ErrBareQuote) {
				return rows, lineError{line, errors.New("a quotation mark is not closed, so the rows from here on are left out")}
			}
		}
		rows = append(rows, row{cells: cells, place: line})
	}
}

// delimiter picks the character that gives the most rows the same number of fields. A comma loses a tie, as it is the
// likeliest to be part of the text or of a number.
func delimiter(text string) rune {
	const sampleSize = 64 << 10
	best, most := ',', 0
	for _, comma := range "\t;,|" {
		rows, _ := csvRows(text[:min(len(text), sampleSize)], comma, true) // the rows before a fault are enough
		widths := map[int]int{}
		for _, r := range rows {
			if n := len(r.cells); n > 1 {
				if widths[n]++; widths[n] > most {
					best, most = comma, widths[n]
				}
			}
		}
	}
	return best
}
