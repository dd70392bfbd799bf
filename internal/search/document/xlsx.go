package document

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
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
	if formats := book.Styles.NumFmts; formats != nil {
		for _, f := range formats.NumFmt {
			f.FormatCode = plainFormat(f.FormatCode)
		}
	}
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

// plainFormat mends the number formats that would give another number as text: those that show a negative one only by
// its colour, and those that group digits with a space, which the library puts in the wrong place.
func plainFormat(code string) string {
	sections := strings.Split(strings.NewReplacer(`#\ ###\ ##`, "#,##", "# ### ##", "#,##", `#\ ##`, "#,##", "# ##", "#,##").Replace(code), ";")
	if len(sections) > 1 && strings.HasPrefix(sections[1], "[") {
		colour, rest, _ := strings.Cut(sections[1], "]")
		if !strings.ContainsAny(rest, "-(−▲△") && strings.ContainsAny(rest, "0#") && !strings.ContainsAny(colour, "$<=>") {
			sections[1] = colour + "]-" + rest
		}
	}
	return strings.Join(sections, ";")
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
