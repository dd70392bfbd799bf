package classify

import (
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/graphrun/graphrun/internal/text/csvfile"
)

// A Line is what one line of a file of examples gave.
type Line struct {
	Example
	Number int // from 1
}

// A MissingError is a column or key that a file of examples lacks.
type MissingError struct{ error }

// ReadFile yields the examples in the text of a CSV or JSON lines file, as written. A line
// with a mistake yields its Number and an error.
func ReadFile(name, text string) iter.Seq2[Line, error] {
	isJSON := slices.Contains([]string{".jsonl", ".ndjson", ".json"}, strings.ToLower(filepath.Ext(name)))
	return func(yield func(Line, error) bool) {
		if isJSON || strings.HasPrefix(strings.TrimSpace(text), `{"`) {
			readJSONLines(text, yield)
		} else {
			readCSV(text, yield)
		}
	}
}

func isName(written, name string) bool { return strings.EqualFold(strings.TrimSpace(written), name) }

const jsonLine = `{"text": "Hello", "label": "greeting"}`

func readJSONLines(text string, yield func(Line, error) bool) {
	number := 0
	for line := range strings.Lines(text) {
		number++
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if line[0] == '[' || line == "{" { // every later line would be a mistake too
			yield(Line{Number: number}, errors.New("this is not JSON lines; write one object on each line, such as "+jsonLine))
			return
		}
		example, err := parseJSONLine(line)
		if !yield(Line{example, number}, err) {
			return
		}
	}
}

func parseJSONLine(line string) (e Example, err error) {
	const maxBrackets = 10_000 // gjson recurses once for each that is nested
	if line[0] != '{' || strings.Count(line, "[")+strings.Count(line, "{") > maxBrackets || !gjson.Valid(line) {
		return e, errors.New("invalid JSON; each line must be one object, such as " + jsonLine)
	}
	var text, label []gjson.Result
	for key, v := range gjson.Parse(line).ForEach {
		if isName(key.Str, "text") {
			text = append(text, v)
		} else if isName(key.Str, "label") {
			label = append(label, v)
		}
	}
	if e.Text, err = onlyScalar("text", text); err == nil {
		e.Label, err = onlyScalar("label", label)
	}
	return e, err
}

func onlyScalar(key string, values []gjson.Result) (string, error) {
	switch {
	case len(values) == 0:
		return "", MissingError{fmt.Errorf("the example has no key %q", key)}
	case len(values) > 1:
		return "", fmt.Errorf("the example has the key %q twice", key)
	case values[0].Type == gjson.JSON:
		return "", fmt.Errorf("%q must be one string or number", key)
	}
	return values[0].String(), nil
}

func readCSV(text string, yield func(Line, error) bool) {
	rows, err := csvfile.Read(text)
	if err != nil {
		quote, _ := errors.AsType[csvfile.QuoteError](err)
		yield(Line{Number: max(quote.Line, 1)}, err)
		return
	}
	if rows = slices.DeleteFunc(rows, func(row csvfile.Row) bool { return width(row) == 0 }); len(rows) == 0 {
		return
	}
	at, err := findHeader(rows)
	if err != nil {
		yield(Line{Number: rows[at].Line}, err)
		return
	}
	header := rows[at]
	textAt, labelAt := columnsNamed(header, "text")[0], columnsNamed(header, "label")[0]
	for _, row := range rows[at+1:] {
		line := Line{Example{cell(row, textAt), cell(row, labelAt)}, row.Line}
		if isName(line.Text, "text") && isName(line.Label, "label") { // files were joined
			continue
		}
		var err error
		if width(row) > len(header.Cells) {
			err = fmt.Errorf("the row has %d cells and the header %d; put a text that holds the separator in double quotes", width(row), len(header.Cells))
		}
		if !yield(line, err) {
			return
		}
	}
}

// findHeader skips any titles. With an error it returns the row that is most like a header.
func findHeader(rows []csvfile.Row) (at int, err error) {
	most := 0
	for i, row := range rows {
		texts, labels := len(columnsNamed(row, "text")), len(columnsNamed(row, "label"))
		switch {
		case texts == 1 && labels == 1:
			return i, nil
		case texts > 0 && labels > 0:
			return i, errors.New("the header has more than one column `text` or `label`")
		case texts+labels > most:
			at, most = i, texts+labels
		}
	}
	return at, MissingError{fmt.Errorf("the file needs a header with the columns `text` and `label`; this row has %.40q", rows[at].Cells[:min(width(rows[at]), 8)])}
}

func columnsNamed(row csvfile.Row, name string) (columns []int) {
	for i, written := range row.Cells {
		if isName(written, name) {
			columns = append(columns, i)
		}
	}
	return columns
}

// width leaves out the blank cells at a row's end.
func width(row csvfile.Row) int {
	n := len(row.Cells)
	for n > 0 && strings.TrimSpace(row.Cells[n-1]) == "" {
		n--
	}
	return n
}

func cell(row csvfile.Row, column int) string {
	if column >= len(row.Cells) {
		return ""
	}
	return row.Cells[column]
}
