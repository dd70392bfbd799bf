package document

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// maxCells bounds a workbook's cells, with the empty ones to the left of each. The library makes room for those too.
const maxCells = 8 << 20

var errTooManyCells = errors.New("more than the limit of 8 million cells, counting the empty ones to the left of a value; split it")

// xlsxBlocks makes a section of each visible sheet.
func xlsxBlocks(ctx context.Context, data []byte, ocr OCR) (blocks []block, err error) {
	file, err := openOffice(data, "Excel", ".xlsx")
	if err != nil {
		return nil, err
	}
	sheets, err := readLayouts(ctx, file)
	if err != nil {
		return nil, err
	}
	defer func() {
		if fault := recover(); fault != nil {
			blocks, err = nil, fmt.Errorf("damaged Excel file: %v", fault)
		}
	}()
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{
		UnzipSizeLimit: maxUnpackedBytes, UnzipXMLSizeLimit: maxUnpackedBytes, // so nothing goes to a temporary file
		// Excel shows these by the reader's locale, where 01-02-24 would be ambiguous.
		CultureInfo: excelize.CultureNameEnUS, ShortDatePattern: "yyyy-mm-dd", LongTimePattern: "hh:mm:ss",
	})
	if err != nil {
		return nil, fmt.Errorf("damaged Excel file: %w", err)
	}
	defer func() { _ = book.Close() }()
	r := sheetReader{book: book, canCalculate: canCalculate(sheets), bold: map[int]bool{}}
	for _, sheet := range sheets {
		if sheet.hidden {
			continue
		}
		rows, err := r.read(ctx, sheet)
		if err != nil {
			return blocks, fmt.Errorf("sheet %q: %w", sheet.name, err)
		}
		own := gridBlocks(rows)
		if len(own) == 0 {
			own, err = file.readPictures(ctx, file.part(file.related(sheet.part, "drawing")).pictures(), 1, ocr)
			if err != nil {
				r.fault = errors.Join(r.fault, fmt.Errorf("sheet %q: %w", sheet.name, err))
			}
		}
		if len(own) > 0 {
			blocks = append(append(blocks, block{kind: heading, level: 1, text: sheet.name, anchor: "#" + sheet.name + "!A", place: 1}), own...)
		}
	}
	if len(r.unknown) > 0 {
		r.fault = errors.Join(r.fault, fmt.Errorf("no result is saved for %d of its formulas, the first in %s; open it in Excel and save it again", len(r.unknown), r.unknown[0]))
	}
	return blocks, r.fault
}

// A sheetReader gets the text of cells as Excel shows it.
type sheetReader struct {
	book         *excelize.File
	canCalculate bool
	bold         map[int]bool // by style
	unknown      []string     // the formulas that have no result
	fault        error
}

func (r *sheetReader) read(ctx context.Context, sheet *sheetLayout) ([]row, error) {
	if sheet.cells == 0 { // or it is a chart
		return nil, nil
	}
	stream, err := r.book.Rows(sheet.name)
	if err != nil {
		return nil, err
	}
	var rows []row
	size := 0
	for number := 1; number <= sheet.lastRow && stream.Next(); number++ {
		cells, err := stream.Columns()
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		current := row{cells: cells, place: number}
		if current.filled() == 0 && sheet.formulas[number] == nil {
			continue
		}
		for _, f := range sheet.formulas[number] {
			current = current.padded(f.column)
			current.cells[f.column-1] = r.result(sheet, f, current.cells[f.column-1])
		}
		for _, cell := range current.cells { // any number of cells may share one long text
			if size += len(cell); size > maxTextBytes {
				return nil, errors.New("more than the limit of 64 MiB of text; split it")
			}
		}
		current.bold = r.isBold(sheet.styles[number])
		rows = append(rows, current)
	}
	if err := cmp.Or(stream.Close(), sheet.arrange(rows)); err != nil {
		return nil, err
	}
	return sheet.visible(rows), nil
}

func (r *sheetReader) isBold(style int) bool {
	if _, known := r.bold[style]; !known {
		s, err := r.book.GetStyle(style)
		r.bold[style] = err == nil && s.Font != nil && s.Font.Bold
	}
	return r.bold[style]
}

// arrange writes links into their cells, and repeats merged cells in the rows that they cover.
func (s *sheetLayout) arrange(rows []row) error {
	work := 0
	within := func(a area) []row {
		byPlace := func(r row, place int) int { return r.place - place }
		from, _ := slices.BinarySearchFunc(rows, a.top, byPlace)
		to, _ := slices.BinarySearchFunc(rows, a.bottom+1, byPlace)
		if work += (to - from) * a.right; work > 4*maxCells {
			return nil
		}
		return rows[from:to]
	}
	for _, l := range s.links {
		for _, r := range within(l.area) {
			for i := l.left - 1; i < min(l.right, len(r.cells)); i++ {
				if r.cells[i] = link(r.cells[i], l.address); r.cell(i) != "" {
					work += len(l.address)
				}
			}
		}
	}
	for _, a := range s.merged {
		a.right = min(a.right, a.left+maxSpan-1)
		covered := within(a)
		text := ""
		for i := range covered {
			r := &covered[i]
			if *r = r.padded(a.right); r.place == a.top {
				text = r.cells[a.left-1]
			}
			clear(r.cells[a.left-1 : a.right])
			if r.cells[a.left-1] = text; r.place > a.top {
				r.cells[a.left-1] = repeatable(text)
			}
			for column := a.left; column < a.right; column++ {
				r.covered = append(r.covered, column)
			}
		}
	}
	if work > 4*maxCells {
		return errTooManyCells
	}
	return nil
}

// visible removes what is hidden. It leaves one empty column of each run, as a value may be thousands away from the rest.
func (s *sheetLayout) visible(rows []row) []row {
	var columns []int
	for _, i := range slices.Sorted(maps.Keys(usedColumns(rows))) {
		if s.hiddenColumns[i+1] {
			continue
		}
		if last := len(columns) - 1; last >= 0 && columns[last] < i-1 && !s.hiddenColumns[i] {
			columns = append(columns, i-1)
		}
		columns = append(columns, i)
	}
	kept, next := rows[:0], 0
	for _, r := range rows {
		own := row{place: r.place, bold: r.bold, afterGap: r.place > next}
		if next = r.place + 1; s.isHidden(r.place) {
			continue
		}
		slices.Sort(r.covered)
		for _, i := range columns {
			if i >= len(r.cells) {
				break
			} else if r.isCovered(i) && len(own.cells) > 0 {
				own.covered = append(own.covered, len(own.cells))
			}
			own.cells = append(own.cells, strings.TrimSpace(r.cells[i]))
		}
		kept = append(kept, own)
	}
	return kept
}
