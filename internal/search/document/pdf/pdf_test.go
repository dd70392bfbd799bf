package pdf

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func stream(dict, data string) string {
	return fmt.Sprintf("<< %s /Length %d >>\nstream\n%s\nendstream", dict, len(data), data)
}

// assemble numbers the objects from 1.
func assemble(trailer string, objects ...string) []byte {
	data, table := []byte("%PDF-1.7\n"), ""
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(data))
		data = fmt.Appendf(data, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	const end = "xref\n0 %d\n0000000000 65535 f \n%strailer\n<< /Size %[1]d /Root 1 0 R %[3]s >>\nstartxref\n%d\n%%%%EOF\n"
	return fmt.Appendf(data, end, len(objects)+1, table, trailer, len(data))
}

func cidFont(encoding, ordering, more string) string {
	return "<< /Type /Font /Subtype /Type0 /BaseFont /Song /Encoding /" + encoding + more + " /DescendantFonts [<< /Type /Font /Subtype /CIDFontType0" +
		" /BaseFont /Song /FontDescriptor << /Flags 4 /Ascent 880 /Descent -120 >> /CIDSystemInfo << /Registry (Adobe) /Ordering (" + ordering + ") >> >>] >>"
}

// mapped has the characters of the font /Mapped, each an em wide.
const mapped = "退货⼀事二שלוםחנﻻﺳﻡ2024 ﬁ"

// coded returns a string of that font.
func coded(text string) string {
	var codes string
	for _, r := range text {
		codes += fmt.Sprintf("%04X", slices.Index([]rune(mapped), r)+1)
	}
	return "<" + codes + ">"
}

// book has a page for each content stream. The font /F is selected at 10 points, at the top of the page. What follows a
// form feed goes into the page's dictionary.
func book(pages ...string) []byte {
	var toUnicode string
	for i, r := range []rune(mapped) {
		toUnicode += fmt.Sprintf("1 beginbfchar <%04X> <%04X> endbfchar ", i+1, r)
	}
	objects := []string{
		"<< /Type /Catalog /Pages 2 0 R /AcroForm << /Fields [] >> >>", "",
		stream("", toUnicode),
		stream("/Subtype /Form /BBox [0 0 600 800]", "BT /F 10 Tf 50 100 Td (In a form) Tj ET"),
		stream("/Subtype /Form /BBox [0 0 600 800]", "/Loop Do"),
		stream("/Subtype /Image /Width 1 /Height 1 /ColorSpace /DeviceGray /BitsPerComponent 8", "x"),
		stream("", "500 0 0 0 500 700 d1 0 0 400 700 re f"),
	}
	var kids string
	for _, page := range pages {
		content, dict, _ := strings.Cut(page, "\f")
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects, fmt.Sprintf("<< /Type /Page /Parent 2 0 R /Contents %d 0 R %s >>", len(objects)+2, dict),
			stream("", "BT /F 10 Tf 12 TL 50 700 Td "+content+" ET"))
	}
	simple := func(name, more string) string {
		return "<< /Type /Font /Subtype /Type1 /BaseFont /" + name + " " + more + " >>"
	}
	objects[1] = "<< /Type /Pages /Kids [" + kids + fmt.Sprintf("] /Count %d", len(pages)) +
		" /MediaBox [0 0 600 800] /Resources << /XObject << /Form 4 0 R /Loop 5 0 R /Image 6 0 R >> /Font <<" +
		" /F " + simple("Helvetica", "/Encoding /WinAnsiEncoding") + " /B " + simple("Helvetica-Bold", "") + " /Mono " + simple("Courier", "") +
		" /Names " + simple("Helvetica", "/Encoding << /Differences [1 /fi /eacute /uni4E2D /quoteright /Zcaron /acute] >>") +
		" /TeX " + simple("CMSY10", "/FirstChar 54 /LastChar 54 /Widths [1] /Encoding << /Differences [54 /negationslash] >>") +
		" /Bitmap << /Type /Font /Subtype /Type3 /FontMatrix [.001 0 0 .001 0 0] /FontBBox [0 0 500 700] /CharProcs << /x1 7 0 R >> /FirstChar 97" +
		" /Widths [" + strings.Repeat("500 ", 26) + "] /Encoding << /Differences [97 " + strings.Repeat("/x1 ", 26) + "] >> >>" +
		" /Mapped " + cidFont("Identity-H", "Identity", " /ToUnicode 3 0 R") + " /Down " + cidFont("Identity-V", "Identity", " /ToUnicode 3 0 R") +
		" /Opaque " + cidFont("Identity-H", "Identity", "") + " /Adobe " + cidFont("Identity-H", "GB1", "") +
		" /GBK " + cidFont("GBK-EUC-H", "GB1", "") + " /UCS " + cidFont("UniGB-UCS2-H", "GB1", "") + " >> >> >>"
	return assemble("", objects...)
}

func TestGlyphsBecomeText(t *testing.T) {
	const wide = "(Goods that are unused may always be "
	for _, c := range []struct{ name, content, want string }{
		{"gaps are spaces, and kerning is not", "[(W) 80 (or) -20 (d) -250 (gap)] TJ", "Word gap"},
		{"a squeezed space is kerning", "-2.7 Tw (mes sage) Tj", "message"},
		{"letters may be spaced out", "2 Tc (WIDE TITLE) Tj", "WIDE TITLE"},
		{"escapes", `(caf\351 \(a\) (b) \\) Tj <2041 4> Tj % comment` + "\n", `café (a) (b) \ A@`},
		{"glyph names", `/Names 10 Tf (\1\2\3\4\5) Tj`, "fié中’Ž"},
		{"an accent drawn apart", `/Names 10 Tf (\6) Tj 0 0 Td (e) Tj`, "é"},
		{"ToUnicode, spread out and wrapped", "/Mapped 10 Tf [<0001> -400 <0002" + strings.Repeat("0003", 9) + ">] TJ <00040005> '", "退货一一一一一一一一一事二"},
		{"Chinese cells", "/Mapped 10 Tf [<00010002> -1200 <00040005>] TJ", "退货 事二"},
		{"a spread-out Chinese heading", "/Mapped 10 Tf [<0001> -1200 <0002> -1200 <0004>] TJ", "退货事"},
		{"vertical writing", "/Down 10 Tf <00010002> Tj", "退货"},
		{"Adobe's Chinese collection", "/Adobe 10 Tf <03AC11CF1257006200220106> Tj", "啊中亍。A！"},
		{"characters drawn one by one, in a font that is not in the file", "/UCS 10 Tf <4E2D> Tj <6587> Tj", "中文"},
		{"named encodings", "/GBK 10 Tf <41D6D0> Tj /UCS 10 Tf <6587> Tj", "A中文"},
		{"ActualText", "(o) Tj /Span << /ActualText (ffi) >> BDC (XY) Tj EMC (ce) Tj", "office"},
		{"faked bold", "(Bold) Tj 0.2 0 Td (Bold) Tj", "Bold"},
		{"a superscript", "(10) Tj /F 7 Tf 11.2 4 Td (12) Tj /F 10 Tf 7.8 -4 Td ( litres) Tj", "10^12 litres"},
		{"a superscript by text rise", "(10) Tj 4 Ts (-3) Tj 0 Ts ( m) Tj", "10^-3 m"},
		{"a note's mark before a number", "/F 7 Tf 4 Ts (1) Tj /F 10 Tf 0 Ts (30 days) Tj", "1 30 days"},
		{"ordinals and formulas", "(1) Tj 4 Ts (st) Tj 0 Ts ( H) Tj -2 Ts (2) Tj 0 Ts (O) Tj", "1st H2O"},
		{"rotation", "0 1 -1 0 300 100 Tm (Up the page) Tj", "Up the page"},
		{"forms", "ET /Form Do BT", "In a form"},
		{"inline images", "BI /W 5 /H 1 /BPC 8 /CS /G ID \x00(EI\xff EI (After) Tj", "After"},
		{"wrapped lines", wide + "re-) Tj " + strings.Replace(wide, "Goods", "turned", 1) + "sent) ' (back.) ' (Next line.) '",
			"Goods that are unused may always be returned that are unused may always be sent back.\nNext line."},
		{"a hyphen of the word's own", "(An e-mail is an e-) Tj (mail) '", "An e-mail is an e-mail"},
		{"TeX's crossed-out signs", "(x ) Tj /TeX 10 Tf (6) Tj /F 10 Tf (= y) Tj", "x ≠ y"},
		{"a bitmap font whose codes spell words", "/Bitmap 10 Tf [(codes) -400 (are) -400 (letters) -400 (here)] TJ", "codes are letters here"},
		{"a ligature", "/Mapped 10 Tf " + coded("ﬁ") + " Tj /F 10 Tf (ne) Tj", "fine"},
		{"one unknown symbol", "(The fee for each order is ) Tj /Opaque 10 Tf <0121> Tj /F 10 Tf (5) Tj", "The fee for each order is \ufffd5"},
		{"Hebrew with a number", "/Mapped 10 Tf " + coded("םנח 2024 םולש") + " Tj", "שלום 2024 חנם"},
		{"Hebrew within English", "(They say ) Tj /Mapped 10 Tf " + coded("םולש") + " Tj /F 10 Tf ( to us) Tj", "They say שלום to us"},
		{"Arabic presentation forms", "/Mapped 10 Tf " + coded("ﻡﻻﺳ") + " Tj", "سلام"},
		{"a line to write on", "(Name: ______________) Tj 40 1 Td (Mara) Tj", "Name: Mara"},
		{"the lines of an address", "(Harbor Trading Company Ltd) Tj (12 Long Harbor Road North) '", "Harbor Trading Company Ltd\n12 Long Harbor Road North"},
	} {
		got, err := Read(t.Context(), book(c.content), nil)
		if err != nil || len(got) != 1 || got[0].Text != c.want {
			t.Errorf("%s: got %+v and %v, want %q", c.name, got, err, c.want)
		}
	}
}

func TestHeadingsStayAndRunningHeadsGo(t *testing.T) {
	page := func(n int, body string) string {
		return fmt.Sprintf("(Shop manual) Tj 0 -600 Td (- %d -) Tj 0 550 Td %s", n, body)
	}
	got, err := Read(t.Context(), book(
		page(1, "/F 20 Tf (Returns) Tj /F 14 Tf 0 -30 Td (Time) Tj /F 10 Tf 0 -20 Td (Thirty days.) Tj 0 -20 Td (No more.) Tj"),
		page(2, "(Two.) Tj"), page(3, "(Three.) Tj")), nil)
	want := []Paragraph{{Text: "Shop manual", Page: 1}, {Text: "Returns", Page: 1, Level: 1}, {Text: "Time", Page: 1, Level: 2}, {Text: "Thirty days.", Page: 1}, {Text: "No more.", Page: 1}, {Text: "Two.", Page: 2}, {Text: "Three.", Page: 3}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("error %v, paragraphs (-want +got):\n%s", err, diff)
	}
}

func TestNumberedTitlesAndRepeatedTotalsStay(t *testing.T) {
	var pages []string
	var want []Paragraph
	for n := 1; n <= 4; n++ {
		pages = append(pages, fmt.Sprintf("(Invoice %d) Tj 0 -100 Td (Tea) Tj 0 -150 Td (Total: 1200) Tj 0 -400 Td (Acme %[1]d) Tj", n))
		want = append(want, Paragraph{Text: fmt.Sprint("Invoice ", n), Page: n}, Paragraph{Text: "Tea", Page: n}, Paragraph{Text: "Total: 1200", Page: n})
		if n == 1 {
			want = append(want, Paragraph{Text: "Acme 1", Page: 1})
		}
	}
	got, err := Read(t.Context(), book(pages...), nil)
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("error %v, paragraphs (-want +got):\n%s", err, diff)
	}
}

func TestContentsGoAndPriceListsStay(t *testing.T) {
	page := func(heading string) string {
		return "/F 20 Tf (" + heading + ") Tj /F 10 Tf 0 -30 Td (Green tea . . . . . . 2) Tj 0 -30 Td (All our teas are loose.) Tj"
	}
	got, err := Read(t.Context(), book(page("Contents"), page("Prices")), nil)
	const note = "All our teas are loose."
	want := []Paragraph{{Text: "Contents", Page: 1, Level: 1}, {Text: note, Page: 1}, {Text: "Prices", Page: 2, Level: 1}, {Text: "Green tea … 2", Page: 2}, {Text: note, Page: 2}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("error %v, paragraphs (-want +got):\n%s", err, diff)
	}
}
