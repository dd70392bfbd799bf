package batch

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/answer"
	"github.com/graphrun/graphrun/internal/text/csvfile"
)

// A convention is how a column writes what can be read in two ways, such as 1,234 and 03/04/2027.
// It is learnt from the cells that can be read in only one.
type convention uint8

const (
	american convention = 1 << iota // a decimal point, or the month first
	european                        // a decimal comma, or the day first
	// assumed is for numbers that show neither, in a file that has no other separator than commas.
	// Spreadsheets write another where the comma is the decimal mark.
	assumed
)

// learnConventions lets a column of numbers that shows none follow the other columns of numbers.
func learnConventions(columns []column, rows []csvfile.Row, partedByCommas bool) {
	var ofNumbers convention
	for i := range columns {
		c := &columns[i]
		if !c.isNumeric() && (c.field == nil || !c.field.Type.Date) {
			continue
		}
		for _, row := range rows {
			switch us, eu := c.readings(row.Cell(i)); {
			case us != "" && eu == "":
				c.convention |= american
			case us == "" && eu != "":
				c.convention |= european
			}
		}
		if c.isNumeric() {
			ofNumbers |= c.convention
		}
	}
	if ofNumbers == 0 && partedByCommas {
		ofNumbers = assumed
	}
	for i, c := range columns {
		if c.isNumeric() {
			columns[i].convention = cmp.Or(c.convention, ofNumbers)
		}
	}
}

// CellReaders returns how a batch would read the cells of each column of a table, if its fields had these types.
func CellReaders(table csvfile.Table, types []value.Type) []func(cell string) (any, error) {
	columns := lists.Map(types, func(t value.Type) column { return column{field: &value.Field{Type: t}} })
	learnConventions(columns, table.Rows, table.OnlyCommas)
	return lists.Map(columns, func(c column) func(string) (any, error) { return c.read })
}

func (c column) isNumeric() bool {
	return c.field != nil && (c.field.Type.Kind == value.Int || c.field.Type.Kind == value.Number)
}

// read returns the value of a cell that is not blank. A file's path stays text.
func (c column) read(text string) (any, error) {
	switch t := c.field.Type; {
	case c.isNumeric(), t.Date:
		return c.readByConvention(text)
	case t.File, t.Kind == value.String && len(t.Enum) == 0:
		return text, nil
	case t.Kind == value.Map, t.Kind == value.Object, t.Kind == value.List && text[0] == '[' && !t.IsFiles():
		return syntax.ParseAs(t, text)
	case t.IsFiles():
		return lists.Map(splitCell(text), func(path string) any { return path }), nil
	case t.Kind == value.List && strings.ContainsAny(text, ";；"):
		return c.readElements(text)
	default:
		return answer.Parse(t, text)
	}
}

func splitCell(text string) []string {
	parts := lists.Map(strings.FieldsFunc(text, func(r rune) bool { return r == ';' || r == '；' || r == '\n' }), strings.TrimSpace)
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}

// readElements reads a list with semicolons, in which a comma belongs to its element.
func (c column) readElements(text string) (any, error) {
	element, list := column{field: &value.Field{Type: *c.field.Type.Elem}}, []any{}
	for i, part := range splitCell(text) {
		v, err := element.read(part)
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
		list = append(list, v)
	}
	return list, nil
}

func (c column) readByConvention(text string) (any, error) {
	t := c.field.Type
	switch us, eu := c.readings(text); {
	case us == "" || eu == "" || us == eu:
		text = cmp.Or(us, eu, text)
	case c.convention == american:
		text = us
	case c.convention == european:
		text = eu
	case c.convention == assumed && strings.Contains(text, ",") == (t.Kind == value.Int):
		text = us // 1,234 as a whole number, and 1.234 as a fraction
	case !t.Date: // a date's own error says it
		return nil, errors.New("the mark could group thousands or begin a fraction; write the number without it, or with another number of decimals")
	}
	return answer.Parse(t, text)
}

var patterns = sync.OnceValue(func() (p struct{ date, digits, point, comma *regexp.Regexp }) {
	const gap = `'’ \x{A0}\x{202F}` // groups thousands under either convention
	p.date = regexp.MustCompile(`^([0-9]{1,2})[-/.] ?([0-9]{1,2})[-/.] ?([0-9]{4})$`)
	p.digits = regexp.MustCompile(`[.,]?[0-9]+(?:[.,` + gap + `][0-9]+)*`)
	p.point = regexp.MustCompile(`^([0-9]*|[1-9][0-9]{0,2}(?:[,` + gap + `][0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})(\.[0-9]+)?$`) // the last is India's
	p.comma = regexp.MustCompile(`^([0-9]+|[1-9][0-9]{0,2}(?:[.` + gap + `][0-9]{3})+)(,[0-9]+)?$`)
	return p
})

// readings returns a cell in plain form under each convention, or "" where it does not fit one.
func (c column) readings(text string) (us, eu string) {
	if !c.field.Type.Date {
		return plainNumber(text, patterns().point), plainNumber(text, patterns().comma)
	}
	if parts := patterns().date.FindStringSubmatch(text); parts != nil {
		return c.plainDate(parts[3], parts[1], parts[2]), c.plainDate(parts[3], parts[2], parts[1])
	}
	return "", ""
}

func (c column) plainDate(year, month, day string) string {
	date, err := c.field.Type.Coerce(year + "-" + month + "-" + day)
	if err != nil {
		return ""
	}
	return value.Text(date)
}

// plainNumber rewrites the digits, and keeps what stands around them, such as a currency.
func plainNumber(text string, pattern *regexp.Regexp) string {
	if strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")") { // an accountant's minus
		text = "-" + text[1:len(text)-1]
	}
	digits := patterns().digits.FindString(text)
	parts := pattern.FindStringSubmatch(digits)
	if digits == "" || parts == nil {
		return ""
	}
	plain := strings.Join(strings.FieldsFunc(parts[1], func(r rune) bool { return r < '0' || r > '9' }), "")
	if parts[2] != "" {
		plain += "." + parts[2][1:] + "000" // answer.Parse would doubt a fraction of three digits
	}
	return strings.Replace(text, digits, plain, 1)
}

// endsInTotals reports a last row that is labelled as a total, and holds the sum of a column.
func endsInTotals(rows []csvfile.Row, columns []column) bool {
	labels := []string{"total", "totals", "grandtotal", "sum", "summe", "gesamt", "totale", "合计", "总计", "合計", "總計"}
	if len(rows) < 2 || !slices.ContainsFunc(rows[len(rows)-1].Cells, func(cell string) bool {
		_, isLabel := csvfile.FindName(strings.TrimRight(cell, ":： "), labels)
		return isLabel
	}) {
		return false
	}
	for i, c := range columns {
		if !c.isNumeric() {
			continue
		}
		var sum, last float64
		for _, row := range rows {
			sum += last
			v, _ := c.read(row.Cell(i))
			v, _ = value.Type{Kind: value.Number}.Coerce(v)
			last, _ = v.(float64)
		}
		if last != 0 && math.Abs(sum-last) < 0.01 {
			return true
		}
	}
	return false
}
