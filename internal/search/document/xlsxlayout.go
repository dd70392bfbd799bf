package document

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

const maxSheetBytes = 256 << 20 // of XML, which is streamed

// A sheetLayout is all that a sheet holds but its values. The library tells these things only after it has made room
// for every cell up to the farthest, and its stream of rows ends without a word at damage.
type sheetLayout struct {
	name, part string
	hidden     bool

	cells, room   int // up to the last value of each row, and up to the last cell that has even a style
	lastRow       int
	styles        map[int]int // of each row's first value
	hiddenRows    map[int]bool
	hiddenColumns map[int]bool
	filters       []area
	merged        []area
	links         []cellLink
	formulas      map[int][]formula // by row: those that need more than their saved result
	allFormulas   []string          // up to one more than can be calculated
}

// An area is a range of cells, counted from 1.
type area struct{ left, top, right, bottom int }

type cellLink struct {
	area
	address string
}

func parseArea(ref string) (a area, ok bool) {
	from, to, _ := strings.Cut(strings.ReplaceAll(ref, "$", ""), ":")
	left, top, err := excelize.CellNameToCoordinates(from)
	right, bottom, otherErr := excelize.CellNameToCoordinates(cmp.Or(to, from))
	return area{min(left, right), min(top, bottom), max(left, right), max(top, bottom)}, err == nil && otherErr == nil
}

// isHidden keeps the rows that only a filter hides: that is someone's last search, and no part of the data.
func (s *sheetLayout) isHidden(row int) bool {
	return s.hiddenRows[row] && !slices.ContainsFunc(s.filters, func(a area) bool { return a.top < row && row <= a.bottom })
}

func readLayouts(ctx context.Context, file *officeFile) ([]*sheetLayout, error) {
	main := cmp.Or(file.related("", "officeDocument"), "xl/workbook.xml")
	book := file.part(main)
	if book.child("sheets") == nil {
		return nil, cmp.Or(file.err, errors.New("not an Excel file: it has no sheets"))
	}
	var total uint64
	for name, part := range file.parts { // the library unpacks them all
		size := min(part.UncompressedSize64, maxUnpackedBytes+1)
		if total += size; total > maxUnpackedBytes || size > maxPartBytes && path.Ext(name) == ".xml" && !strings.Contains(name, "sheets/") {
			return nil, errTooLarge
		}
	}
	var sheets []*sheetLayout
	cells := 0
	for _, e := range book.child("sheets").all("sheet") {
		s := &sheetLayout{
			name: e.attr("name"), part: e.target, hidden: cmp.Or(e.attr("state"), "visible") != "visible",
			styles: map[int]int{}, hiddenRows: map[int]bool{}, hiddenColumns: map[int]bool{}, formulas: map[int][]formula{},
		}
		if file.parts[strings.ToLower(s.part)] == nil && !s.hidden {
			return nil, errors.New("damaged Excel file: the sheet " + strconv.Quote(s.name) + " is missing")
		}
		scan := sheetScanner{sheetLayout: s, targets: file.targets(s.part), isStale: isOn(book.child("calcPr").attr("fullCalcOnLoad"))}
		file.read(s.part, maxSheetBytes, func(content io.Reader) error { return scan.read(ctx, content) })
		for _, name := range scan.tables {
			if filter := file.xml(name).child("autoFilter"); filter.child("filterColumn") != nil {
				s.filters = appendArea(s.filters, filter.attr("ref"))
			}
		}
		if !s.hidden {
			cells += s.cells
		}
		if err := cmp.Or(ctx.Err(), file.err); err != nil {
			return nil, err
		} else if cells > maxCells {
			return nil, errTooManyCells
		}
		sheets = append(sheets, s)
	}
	return sheets, nil
}

func appendArea(areas []area, ref string) []area {
	if a, ok := parseArea(ref); ok {
		return append(areas, a)
	}
	return areas
}

// A sheetScanner fills a layout from the XML of its sheet.
type sheetScanner struct {
	*sheetLayout
	targets map[string]string
	isStale bool // the program that wrote the file did not calculate, so a result of 0 is only a placeholder
	tables  []string

	row, column, width int
	filter             string  // the range of the last one
	cell               element // that is open
	formula, value     []byte
	hasFormula         bool
}

func (s *sheetScanner) read(ctx context.Context, content io.Reader) error {
	d := xml.NewDecoder(content)
	var open string
	for s.cells <= maxCells && ctx.Err() == nil {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			open = token.Name.Local
			s.start(element{name: open, attrs: token.Attr})
		case xml.CharData:
			switch open {
			case "f":
				s.formula = append(s.formula, token...)
			case "v", "t":
				s.value = append(s.value, token...)
			}
		case xml.EndElement:
			if open = ""; token.Name.Local == "c" {
				s.endCell()
			}
		}
	}
	return nil
}

func (s *sheetScanner) start(e element) {
	number := func(name string) int {
		n, _ := strconv.Atoi(e.attr(name))
		return n
	}
	isHidden := func() bool { return isOn(e.attr("hidden")) && number("outlineLevel") == 0 } // a folded group is there to be opened
	switch e.name {
	case "col":
		for i := max(number("min"), 1); isHidden() && i <= min(number("max"), excelize.MaxColumns) && !s.hiddenColumns[i]; i++ {
			s.hiddenColumns[i] = true
		}
	case "row":
		if s.row, s.column, s.width = cmp.Or(number("r"), s.row+1), 0, 0; isHidden() {
			s.hiddenRows[s.row] = true
		}
		s.room = max(s.room, s.row)
	case "c":
		s.cell, s.formula, s.value, s.hasFormula = e, s.formula[:0], s.value[:0], false
		column, _, _ := excelize.CellNameToCoordinates(e.attr("r"))
		column = max(column, s.column+1)
		s.column, s.room = column, s.room+column-s.column
	case "f":
		s.hasFormula = true
	case "mergeCell":
		s.merged = appendArea(s.merged, e.attr("ref"))
	case "autoFilter":
		s.filter = e.attr("ref")
	case "filterColumn":
		s.filters, s.filter = appendArea(s.filters, s.filter), ""
	case "tablePart":
		s.tables = append(s.tables, s.targets[e.attr("id")])
	case "hyperlink":
		if a, ok := parseArea(e.attr("ref")); ok {
			s.links = append(s.links, cellLink{a, withFragment(s.targets[e.attr("id")], e.attr("location"))})
		}
	}
}

func (s *sheetScanner) endCell() {
	if len(s.value) == 0 && !s.hasFormula {
		return
	}
	if s.width == 0 {
		s.styles[s.row], _ = strconv.Atoi(s.cell.attr("s"))
	}
	s.cells, s.width, s.lastRow = s.cells+s.column-s.width, s.column, max(s.lastRow, s.row)
	if !s.hasFormula {
		return
	}
	f := formula{column: s.column, row: s.row, text: string(s.formula)}
	f.unsaved = len(s.value) == 0 && s.cell.attr("t") != "str" || s.isStale && string(s.value) == "0"
	if len(s.allFormulas) <= maxFormulas {
		s.allFormulas = append(s.allFormulas, f.text)
	}
	if f.unsaved || f.address() != "" {
		s.formulas[s.row] = append(s.formulas[s.row], f)
	}
}
