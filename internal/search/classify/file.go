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
		if csvfile.SameName(key.Str, "text") {
			text = append(text, v)
		} else if csvfile.SameName(key.Str, "label") {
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
	table, err := csvfile.ReadTable(text, []string{"text", "label"})
	if err != nil {
		quote, _ := errors.AsType[csvfile.QuoteError](err)
		yield(Line{Number: max(quote.Line, 1)}, err)
		return
	}
	header := table.Header
	texts, labels := columnsNamed(header, "text"), columnsNamed(header, "label")
	switch {
	case header.Cells == nil:
		return
	case len(texts) == 0 || len(labels) == 0:
		err = MissingError{fmt.Errorf("the file needs a header with the columns `text` and `label`; this row has %.40q", header.Cells[:min(width(header), 8)])}
	case len(texts) > 1 || len(labels) > 1:
		err = errors.New("the header has more than one column `text` or `label`")
	}
	if err != nil {
		yield(Line{Number: header.Line}, err)
		return
	}
	for _, row := range table.Rows {
		line := Line{Example{row.Cell(texts[0]), row.Cell(labels[0])}, row.Line}
		var err error
		if width(row) > len(header.Cells) {
			err = fmt.Errorf("the row has %d cells and the header %d; put a text that holds the separator in double quotes", width(row), len(header.Cells))
		}
		if !yield(line, err) {
			return
		}
	}
}

func columnsNamed(row csvfile.Row, name string) (columns []int) {
	for i, written := range row.Cells {
		if csvfile.SameName(written, name) {
			columns = append(columns, i)
		}
	}
	return columns
}

// width leaves out the blank cells at a row's end.
func width(row csvfile.Row) int {
	n := len(row.Cells)
	for n > 0 && row.Cell(n-1) == "" {
		n--
	}
	return n
}
