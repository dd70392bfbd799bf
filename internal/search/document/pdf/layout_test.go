package pdf

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func at(x, y float64, text string) string {
	return fmt.Sprintf("1 0 0 1 %g %g Tm (%s) Tj ", x, y, text)
}

// rowsAt draws rows of cells that are parted by bars, downwards from y.
func rowsAt(xs []float64, y, step float64, rows ...string) (content string) {
	for i, row := range rows {
		for column, cell := range strings.Split(row, "|") {
			if cell != "" {
				content += at(xs[column], y-step*float64(i), cell)
			}
		}
	}
	return content
}

// strokes draws lines, each given as x y x y.
func strokes(lines ...[4]float64) string {
	content := "ET "
	for _, l := range lines {
		content += fmt.Sprintf("%g %g m %g %g l S ", l[0], l[1], l[2], l[3])
	}
	return content + "BT "
}

func grid(xs, ys []float64) (content string) {
	for _, x := range xs {
		content += strokes([4]float64{x, ys[0], x, ys[len(ys)-1]})
	}
	for _, y := range ys {
		content += strokes([4]float64{xs[0], y, xs[len(xs)-1], y})
	}
	return content
}

// outline writes a paragraph on each line, and a table as rows parted by semicolons, after a ! if it has no header.
func outline(paragraphs []Paragraph) (lines []string) {
	for _, p := range paragraphs {
		var rows []string
		for _, row := range p.Table {
			rows = append(rows, strings.Join(row, "|"))
		}
		if p.Table != nil && !p.HasHeader {
			p.Text = "!"
		}
		lines = append(lines, p.Text+p.Markdown+strings.Join(rows, "; "))
	}
	return lines
}

func TestPagesAreReadAsTheyAreLaidOut(t *testing.T) {
	two, four := []float64{50, 250}, []float64{50, 120, 300, 380}
	const home, lab = "Staff may work from home on two days of each week if their manager has agreed.", "Visitors must never enter the lab without a badge and an escort from security."
	left := []string{"Staff may work from home on two days", "of each week if their manager has", "agreed."}
	right := []string{"Visitors must never enter the lab", "without a badge and an escort from", "security."}
	statement := []string{"Date|Entry|Paid out|Paid in", "3 May|Harbor Ltd|250.00|", "4 May|Maple Ltd||900.00"}
	widget := func(box, more string) string {
		return "<< /Type /Annot /Subtype /Widget /Rect [" + box + "] " + more + " >>"
	}
	link := func(box, address string) string {
		return "<< /Type /Annot /Subtype /Link /Rect [" + box + "] /A << /S /URI /URI (" + address + ") >> >>"
	}
	for _, c := range []struct {
		name        string
		pages, want []string
	}{
		{"columns drawn across", []string{rowsAt(two, 700, 12, left[0]+"|"+right[0], left[1]+"|"+right[1], left[2]+"|"+right[2])}, []string{home, lab}},
		{"columns drawn right first, off each other's baselines", []string{rowsAt(two[1:], 694, 12, right...) + rowsAt(two, 700, 12, left...)}, []string{home, lab}},
		{"a sentence that runs into the next column", []string{rowsAt(two, 700, 12, left[:2]...) + rowsAt(two[1:], 700, 12, "agreed to it in writing, and has told", "the rest of the team.")},
			[]string{"Staff may work from home on two days of each week if their manager has agreed to it in writing, and has told the rest of the team."}},
		{"a table above columns", []string{rowsAt(two, 760, 14, "Room|Seats", "Lab|12") + rowsAt(two, 700, 12, left...) + rowsAt(two[1:], 700, 12, right...)},
			[]string{"Room|Seats; Lab|12", home, lab}},
		{"empty cells", []string{rowsAt(four, 700, 16, statement...)}, []string{strings.Join(statement, "; ")}},
		{"a rotated page", []string{"ET 0 1 -1 0 800 0 cm BT " + rowsAt(four, 700, 16, statement...) + "\f/Rotate 90"}, []string{strings.Join(statement, "; ")}},
		{"a table drawn by columns", []string{rowsAt(two, 700, 14, "Name", "Ann", "Bob") + rowsAt(two[1:], 700, 14, "Room", "101", "102")}, []string{"Name|Room; Ann|101; Bob|102"}},
		{"a typed table", []string{"/Mono 10 Tf " + rowsAt(two, 700, 12, "ENTRY      OUT     IN", "Harbor  250.00", "Maple          900.00")}, []string{"ENTRY|OUT|IN; Harbor|250.00|; Maple||900.00"}},
		{"a header that misses its values", []string{rowsAt(two, 700, 14, "Item|Price") + rowsAt([]float64{50, 290}, 686, 14, "Tea|3.00", "Jam|4.00")}, []string{"Item|Price; Tea|3.00; Jam|4.00"}},
		{"no header", []string{rowsAt(two, 700, 14, "Green tea|3", "Black tea|4")}, []string{"!Green tea|3; Black tea|4"}},
		{"wrapped cells", []string{rowsAt(four, 700, 18, "No|Item|Price", "1|Walnut desk with drawers and|450.00") + at(120, 670, "Cable Tray") + rowsAt(four, 652, 18, "2|Chair|45.00", "||495.00")},
			[]string{"No|Item|Price; 1|Walnut desk with drawers and Cable Tray|450.00; 2|Chair|45.00; ||495.00"}},
		{"a grid with merged cells", []string{
			grid([]float64{45, 145, 345}, []float64{712, 696, 664}) + strokes([4]float64{245, 696, 245, 664}, [4]float64{145, 680, 345, 680}) +
				grid([]float64{45, 145, 245, 345}, []float64{664, 648}) +
				rowsAt([]float64{50, 150, 250}, 700, 16, "Shop|Hours", "|9:00|12:00", "|13:00|17:00", "York|10:00|16:00") + at(50, 676, "Leeds")},
			[]string{"Shop|Hours|Hours; Leeds|9:00|12:00; Leeds|13:00|17:00; York|10:00|16:00"}},
		{"rules only around the body", []string{grid([]float64{45, 115, 295, 375, 450}, []float64{712, 696, 600}) + rowsAt(four, 700, 16, statement...)}, []string{strings.Join(statement, "; ")}},
		{"groups above the header", []string{at(305, 714, "Amount in euros, with tax") + at(50, 714, "Date") + rowsAt(four, 700, 14, "||Paid out|Paid in", "3 May||250.00|1.00", "4 May||2.00|900.00")},
			[]string{"Date|Amount in euros, with tax Paid out|Amount in euros, with tax Paid in; 3 May|250.00|1.00; 4 May|2.00|900.00"}},
		{"groups centred between their columns", []string{at(335, 714, "2026") + rowsAt(four, 700, 14, "Shop|Town|H1|H2", "Acme|York|1|2")},
			[]string{"Shop|Town|2026 H1|2026 H2; Acme|York|1|2"}},
		{"labels centred beside long cells", []string{rowsAt(two[1:], 700, 12, "Monday to Friday, from nine until five,", "except on holidays.") + at(50, 694, "Hours") +
			rowsAt(two[1:], 668, 12, "Goods that are unused may be returned", "within thirty days.") + at(50, 662, "Returns")},
			[]string{"Hours|Monday to Friday, from nine until five, except on holidays.; Returns|Goods that are unused may be returned within thirty days."}},
		{"a header that stands on end", []string{grid([]float64{45, 145, 170, 195}, []float64{750, 696, 680, 664}) + rowsAt([]float64{50, 155, 180}, 700, 16, "Action", "Read|X|X", "Write||X") +
			"0 1 -1 0 160 700 Tm (Guest) Tj 0 1 -1 0 185 700 Tm (Owner) Tj"}, []string{"Action|Guest|Owner; Read|X|X; Write||X"}},
		{"a table that runs from right to left", []string{"/Mapped 10 Tf 1 0 0 1 300 700 Tm " + coded("םולש") + " Tj -200 0 Td " + coded("םנח") + " Tj /F 10 Tf " + rowsAt([]float64{100, 300}, 686, 14, "2|1", "4|3")},
			[]string{"שלום|חנם; 1|2; 3|4"}},
		{"a table that goes on over pages", []string{rowsAt(four, 100, 16, statement...), rowsAt(four, 700, 16, "5 May|Oak Co||7.00"), rowsAt(four, 700, 16, "Code|Name|Kind|Size", "1|Tea|Leaf|2")},
			[]string{strings.Join(statement, "; "), statement[0] + "; 5 May|Oak Co||7.00", "Code|Name|Kind|Size; 1|Tea|Leaf|2"}},
		{"a header that each page repeats, in widely spaced rows", slices.Repeat([]string{rowsAt(four, 760, 25, statement...) + at(50, 400, "End")}, 3),
			slices.Repeat([]string{strings.Join(statement, "; "), "End"}, 3)},
		{"labels beside an address", []string{rowsAt([]float64{50, 300, 400}, 700, 14, "Acme Ltd|Invoice:|INV-7", "Leeds|Date:|3 May")}, []string{"Acme Ltd\nLeeds\nInvoice: INV-7\nDate: 3 May"}},
		{"a list", []string{rowsAt([]float64{50, 70}, 700, 12, "1.|Pack the box", "2.|Send it")}, []string{"1. Pack the box\n2. Send it"}},
		{"a filled form", []string{rowsAt(two, 700, 30, "Name:", "Smoker", "Plan", "Code") + at(50, 560, "City") + "\f/Annots [" +
			widget("150 695 300 712", "/FT /Tx /T (a) /V (Mara Quill)") +
			widget("150 668 162 680", "/FT /Btn /T (b) /V /Yes /AS /Yes /AP << /N << /Yes 4 0 R >> >>") +
			widget("150 635 300 652", "/FT /Ch /Ff 131072 /T (c) /V (g) /Opt [[(s) (Silver)] [(g) (Gold)]]") +
			widget("150 605 300 622", "/FT /Tx /Ff 8192 /T (d) /V (secret)") +
			widget("50 538 300 555", "/FT /Tx /T (e) /V (Leeds)") + widget("50 300 300 317", "/FT /Tx /T (f) /TU (Notes) /V (None)") + "]"},
			[]string{"Name: Mara Quill", "Smoker ☑", "Plan Gold", "Code", "City: Leeds", "Notes: None"}},
		{"a printed form", []string{rowsAt([]float64{65}, 700, 14, "Yes", "No") + "ET 50 699 9 9 re S 50 685 9 9 re S 51 689 m 54 686 l 58 693 l S BT"}, []string{"☐ Yes\n☑ No"}},
		{"links", []string{at(50, 700, "See our terms.") + at(50, 600, "shop.example/faq") + "\f/Annots [" +
			link("69 697 112 710", `https://shop.example/terms \(2\)`) + link("49 597 150 610", "https://shop.example/faq") + "]"},
			[]string{"See [our terms](https://shop.example/terms%20%282%29).", "shop.example/faq"}},
	} {
		got, err := Read(t.Context(), book(c.pages...), nil)
		if diff := cmp.Diff(c.want, outline(got)); diff != "" || err != nil {
			t.Errorf("%s: error %v, paragraphs (-want +got):\n%s", c.name, err, diff)
		}
	}
}

// BenchmarkRead reads 1,000 pages, each with 40 lines of prose and a table of 10 rows.
func BenchmarkRead(b *testing.B) {
	pages := make([]string, 1000)
	for i := range pages {
		for n := range 40 {
			pages[i] += at(50, float64(750-12*n), fmt.Sprintf("goods of order %d that are unused may always be returned to us within thirty days of their delivery", i*40+n))
		}
		for n := range 10 {
			pages[i] += rowsAt([]float64{50, 200, 300}, float64(230-14*n), 0, fmt.Sprintf("Bracket B%d|%d.50|%d", i, n, i+n))
		}
	}
	data := book(pages...)
	if _, err := Read(b.Context(), book("(Compiled) Tj"), nil); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if got, err := Read(b.Context(), data, nil); err != nil || len(got) != 2*len(pages) {
			b.Fatalf("got %d paragraphs and %v", len(got), err)
		}
	}
}
