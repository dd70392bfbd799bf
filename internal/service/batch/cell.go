package batch

import (
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/text/answer"
	"github.com/graphrun/graphrun/internal/text/csvfile"
)

// readCell reads a CSV cell that is not blank. A file's path stays text.
func readCell(t value.Type, text string, mark decimalMark) (any, error) {
	switch {
	case t.File, t.Kind == value.String && !t.Date && len(t.Enum) == 0:
		return text, nil
	case isNumeric(t):
		return readNumber(t, text, mark)
	case t.Kind == value.Map, t.Kind == value.Object, t.Kind == value.List && text[0] == '[':
		return syntax.ParseAs(t, text)
	default:
		return answer.Parse(t, text)
	}
}

func isNumeric(t value.Type) bool { return t.Kind == value.Int || t.Kind == value.Number }

// A decimalMark is what a column shows of how its numbers are written. It decides 1,234 and 1.234.
type decimalMark uint8

const (
	unknownMark decimalMark = iota
	likelyPoint             // nothing shows it, but the file is not of the kind that has decimal commas
	decimalPoint
	decimalComma
)

// numberPatterns match a number's digits within a cell, and those digits under each decimal mark.
var numberPatterns = sync.OnceValue(func() (p struct{ digits, point, comma *regexp.Regexp }) {
	const gap = `'’ \x{A0}\x{202F}` // groups thousands under either mark
	p.digits = regexp.MustCompile(`[.,]?[0-9]+(?:[.,` + gap + `][0-9]+)*`)
	p.point = regexp.MustCompile(`^([0-9]*|[1-9][0-9]{0,2}(?:[,` + gap + `][0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})(\.[0-9]+)?$`) // the last is India's
	p.comma = regexp.MustCompile(`^([0-9]+|[1-9][0-9]{0,2}(?:[.` + gap + `][0-9]{3})+)(,[0-9]+)?$`)
	return p
})

// readings returns digits in plain form, as read with a decimal point and with a decimal comma. One that does not fit is "".
func readings(digits string) (point, comma string) {
	plain := func(pattern *regexp.Regexp) string {
		match := pattern.FindStringSubmatch(digits)
		if match == nil {
			return ""
		}
		whole := strings.Join(strings.FieldsFunc(match[1], func(r rune) bool { return r < '0' || r > '9' }), "")
		if match[2] == "" {
			return whole
		}
		return whole + "." + match[2][1:] + "000" // answer.Parse would doubt a fraction of three digits
	}
	return plain(numberPatterns().point), plain(numberPatterns().comma)
}

// findDecimalMark goes by the cells that can be read in only one way. Spreadsheets
// write semicolons between cells where the comma is the decimal mark.
func findDecimalMark(rows []csvfile.Row, column int, hasSemicolons bool) decimalMark {
	var points, commas bool
	for _, row := range rows {
		if column < len(row.Cells) {
			point, comma := readings(numberPatterns().digits.FindString(row.Cells[column]))
			points, commas = points || point != "" && comma == "", commas || comma != "" && point == ""
		}
	}
	switch {
	case points && !commas:
		return decimalPoint
	case commas && !points:
		return decimalComma
	case points || hasSemicolons:
		return unknownMark
	default:
		return likelyPoint
	}
}

func readNumber(t value.Type, text string, mark decimalMark) (any, error) {
	digits := numberPatterns().digits.FindString(text)
	point, comma := readings(digits)
	plain := point
	switch hasComma := strings.Contains(digits, ","); {
	case point == "" && comma == "":
		plain = digits
	case point == comma, comma == "", mark == decimalPoint && point != "":
	case point == "", mark == decimalComma:
		plain = comma
	case mark == likelyPoint && hasComma == (t.Kind == value.Int): // 1,234 as a whole number, and 1.234 as a fraction
	default:
		return nil, errors.New("the mark could group thousands or begin a fraction; write the number without it, or with another number of decimals")
	}
	return answer.Parse(t, strings.Replace(text, digits, plain, 1))
}
