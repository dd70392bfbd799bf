package document

import (
	"slices"
	"strings"

	"github.com/xuri/efp"
	"github.com/xuri/excelize/v2"
)

// Excel saves the result of each formula, but programs that write workbooks do not. The library can calculate, though
// nothing can stop it once it has begun. So it is asked only if all of a workbook's formulas are plainly cheap.
const (
	maxFormulas    = 10_000
	maxFormulaWork = 2 << 20 // cells that all formulas read, and cells that the library makes room for
)

// None of these builds long text or a range of its own, or gives another result tomorrow.
const plainFunctions = " ABS AND AVERAGE AVERAGEIF AVERAGEIFS CEILING COUNT COUNTA COUNTBLANK COUNTIF COUNTIFS DATE DAY FLOOR HLOOKUP " +
	"HYPERLINK IF IFERROR INDEX INT ISBLANK LEFT LEN LOWER MATCH MAX MEDIAN MID MIN MOD MONTH NOT OR POWER PRODUCT RIGHT ROUND " +
	"ROUNDDOWN ROUNDUP SQRT SUM SUMIF SUMIFS SUMPRODUCT TRIM UPPER VLOOKUP YEAR "

type formula struct {
	column, row int
	text        string
	unsaved     bool
}

// address returns where a formula such as HYPERLINK("address", "text") leads.
func (f formula) address() string {
	rest, isLink := strings.CutPrefix(f.text, `HYPERLINK("`)
	if address, rest, _ := strings.Cut(rest, `"`); isLink && strings.HasPrefix(rest, ",") {
		return address
	}
	return ""
}

// result returns what a cell with a formula shows, or else the formula.
func (r *sheetReader) result(sheet *sheetLayout, f formula, saved string) string {
	if !f.unsaved {
		return link(saved, f.address())
	}
	cell, _ := excelize.CoordinatesToCellName(f.column, f.row)
	if r.canCalculate {
		if text, err := r.book.CalcCellValue(sheet.name, cell); err == nil {
			return link(text, f.address())
		}
	}
	if !sheet.isHidden(f.row) && !sheet.hiddenColumns[f.column] {
		r.unknown = append(r.unknown, sheet.name+"!"+cell)
	}
	return "=" + f.text
}

func canCalculate(sheets []*sheetLayout) bool {
	var texts []string
	room, rows, wanted := 0, 0, false
	for _, s := range sheets {
		texts, room, rows = append(texts, s.allFormulas...), room+s.room, max(rows, s.lastRow)
		wanted = wanted || len(s.formulas) > 0
	}
	if !wanted || len(texts) > maxFormulas || room > maxFormulaWork {
		return false
	}
	work, most := 0, 0
	for _, text := range texts {
		cost := most // a cell with no text of its own shares an earlier formula
		if text != "" {
			cost = costOf(text, rows)
		}
		if work, most = work+cost, max(most, cost); work > maxFormulaWork {
			return false
		}
	}
	return true
}

// costOf returns about how many cells a formula reads, or more than the limit if that cannot be told.
func costOf(text string, rows int) (cost int) {
	const unknown = maxFormulaWork + 1
	parser := efp.ExcelParser()
	for _, token := range parser.Parse(text) {
		switch {
		case token.TType == efp.TokenTypeFunction && token.TSubType == efp.TokenSubTypeStart:
			if !slices.Contains(strings.Fields(plainFunctions), strings.ToUpper(token.TValue)) {
				return unknown
			}
		case token.TSubType == efp.TokenSubTypeConcatenation: // thirty of them can make a gigabyte
			return unknown
		case token.TSubType == efp.TokenSubTypeRange:
			ref := token.TValue[strings.LastIndex(token.TValue, "!")+1:]
			a, ok := parseArea(ref)
			if from, to, isRange := strings.Cut(ref, ":"); !ok && isRange { // whole columns
				a, ok = parseArea(from + "1:" + to + "1")
				a.bottom = rows
			}
			if !ok {
				return unknown
			}
			cost += (a.right - a.left + 1) * (a.bottom - a.top + 1)
		}
		cost++
	}
	return cost
}
