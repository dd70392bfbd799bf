package pdf

import (
	"bytes"
	"compress/zlib"
	"fmt"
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
	return "<< /Subtype /Type0 /Encoding /" + encoding + more +
		" /DescendantFonts [<< /CIDSystemInfo << /Ordering (" + ordering + ") >> /W [1 [1000] 2 9 1000] >>] >>"
}

// book has a page for each content stream. The font /F is selected at 10 points, at the top of the page.
func book(pages ...string) []byte {
	objects := []string{
		"<< /Type /Catalog /Pages 2 0 R >>", "",
		stream("", "1 beginbfchar <0001> <9000> endbfchar 2 beginbfrange <0002> <0003> [<8D27> <2F00>] <0004> <0005> <4E8B> endbfrange"),
		stream("/Subtype /Form", "BT /F 10 Tf 50 100 Td (In a form) Tj ET"),
		stream("/Subtype /Form", "/Loop Do"),
		stream("/Subtype /Image /Width 1 /Height 1", "x"),
	}
	var kids string
	for _, content := range pages {
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects, fmt.Sprintf("<< /Type /Page /Contents %d 0 R >>", len(objects)+2), stream("", "BT /F 10 Tf 12 TL 50 700 Td "+content+" ET"))
	}
	objects[1] = "<< /Type /Pages /Kids [" + kids + "] /MediaBox [0 0 600 800] /Resources << /XObject << /Form 4 0 R /Loop 5 0 R /Image 6 0 R >> /Font <<" +
		" /F << /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>" +
		" /Names << /Subtype /Type1 /Encoding << /Differences [1 /f_i /eacute /uni4E2D /quoteright /Zcaron /acute] >> >>" +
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
		{"named encodings", "/GBK 10 Tf <41D6D0> Tj /UCS 10 Tf <6587> Tj", "A中文"},
		{"ActualText", "(o) Tj /Span << /ActualText (ffi) >> BDC (XY) Tj EMC (ce) Tj", "office"},
		{"faked bold", "(Bold) Tj 0.2 0 Td (Bold) Tj", "Bold"},
		{"a superscript", "(10) Tj /F 7 Tf 11.2 4 Td (12) Tj /F 10 Tf 7.8 -4 Td ( litres) Tj", "10^12 litres"},
		{"a superscript by text rise", "(10) Tj 4 Ts (-3) Tj 0 Ts ( m) Tj", "10^-3 m"},
		{"a note's mark before a number", "/F 7 Tf 4 Ts (1) Tj /F 10 Tf 0 Ts (30 days) Tj", "1 30 days"},
		{"ordinals and formulas", "(1) Tj 4 Ts (st) Tj 0 Ts ( H) Tj -2 Ts (2) Tj 0 Ts (O) Tj", "1st H2O"},
		{"rotation", "0 1 -1 0 300 100 Tm (Up the page) Tj", "Up the page"},
		{"forms", "ET /Form Do BT", "In a form"},
		{"inline images", "BI /W 1 ID \x00(EI\xff EI (After) Tj", "After"},
		{"wrapped lines", wide + "re-) Tj " + strings.Replace(wide, "Goods", "turned", 1) + "sent) ' (back.) ' (Next line.) '",
			"Goods that are unused may always be returned that are unused may always be sent back.\nNext line."},
		{"a hyphen of the word's own", "(An e-mail is an e-) Tj (mail) '", "An e-mail is an e-mail"},
		{"table rows", "[(Green tea) -20000 (3)] TJ T* [(Black tea) -20000 (4)] TJ", "Green tea 3\nBlack tea 4"},
	} {
		got, err := Read(book(c.content))
		if err != nil || len(got) != 1 || got[0].Text != c.want {
			t.Errorf("%s: got %+v and %v, want %q", c.name, got, err, c.want)
		}
	}
}

func TestHeadingsStayAndRunningHeadsGo(t *testing.T) {
	page := func(n int, body string) string {
		return fmt.Sprintf("(Shop manual) Tj 0 -600 Td (- %d -) Tj 0 550 Td %s", n, body)
	}
	got, err := Read(book(
		page(1, "/F 20 Tf (Returns) Tj /F 14 Tf 0 -30 Td (Time) Tj /F 10 Tf 0 -20 Td (Thirty days.) Tj 0 -20 Td (No more.) Tj"),
		page(2, "(Two.) Tj"), page(3, "(Three.) Tj")))
	want := []Paragraph{{"Shop manual", 1, 0}, {"Returns", 1, 1}, {"Time", 1, 2}, {"Thirty days.", 1, 0}, {"No more.", 1, 0}, {"Two.", 2, 0}, {"Three.", 3, 0}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("error %v, paragraphs (-want +got):\n%s", err, diff)
	}
}

func TestNumberedTitlesAndRepeatedTotalsStay(t *testing.T) {
	var pages []string
	var want []Paragraph
	for n := 1; n <= 4; n++ {
		pages = append(pages, fmt.Sprintf("(Invoice %d) Tj 0 -100 Td (Tea) Tj 0 -150 Td (Total: 1200) Tj 0 -400 Td (Acme %[1]d) Tj", n))
		want = append(want, Paragraph{fmt.Sprint("Invoice ", n), n, 0}, Paragraph{"Tea", n, 0}, Paragraph{"Total: 1200", n, 0})
		if n == 1 {
			want = append(want, Paragraph{"Acme 1", 1, 0})
		}
	}
	got, err := Read(book(pages...))
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("error %v, paragraphs (-want +got):\n%s", err, diff)
	}
}

func TestContentsGoAndPriceListsStay(t *testing.T) {
	page := func(heading string) string {
		return "/F 20 Tf (" + heading + ") Tj /F 10 Tf 0 -30 Td (Green tea . . . . . . 2) Tj 0 -30 Td (All our teas are loose.) Tj"
	}
	got, err := Read(book(page("Contents"), page("Prices")))
	const note = "All our teas are loose."
	want := []Paragraph{{"Contents", 1, 1}, {note, 1, 0}, {"Prices", 2, 1}, {"Green tea … 2", 2, 0}, {note, 2, 0}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("error %v, paragraphs (-want +got):\n%s", err, diff)
	}
}

func TestFaultsAreReported(t *testing.T) {
	const good, scan = "(Good) Tj", "ET 600 0 0 800 0 0 cm /Image Do BT"
	var bomb bytes.Buffer
	w, _ := zlib.NewWriterLevel(&bomb, zlib.BestSpeed)
	if _, err := w.Write(make([]byte, maxStreamBytes+1)); err != nil || w.Close() != nil {
		t.Fatal("cannot compress")
	}
	const catalog, tree = "<< /Type /Catalog /Pages 2 0 R >>", "<< /Type /Page /Contents 3 0 R >>"
	key := strings.Repeat("ab", 32)
	for _, c := range []struct {
		name  string
		data  []byte
		kept  int
		fault string
	}{
		{"a scan", book(scan, scan, good, scan), 1, "pages 1-2, 4: an image and no text"},
		{"nothing", book(""), 0, "no text"},
		{"unknown glyphs", book(good, "/Opaque 10 Tf <002100220023> Tj"), 1, "page 2: text is left out"},
		{"a form within itself", book(good + " /Loop Do"), 1, "page 1: damaged: a form draws itself"},
		{"a page tree within itself", assemble("", catalog, "<< /Type /Pages /Kids [2 0 R] >>"), 0, "damaged"},
		{"a missing stream", assemble("", catalog, tree), 0, "page 1: damaged"},
		{"a broken stream", assemble("", catalog, tree, stream("/Filter /FlateDecode", "nonsense")), 0, "damaged"},
		{"a bomb", assemble("", catalog, tree, stream("/Filter /FlateDecode", bomb.String())), 0, "more than the limit"},
		{"cut short", book(good)[:200], 0, "damaged"},
		{"a password", assemble("/Encrypt 3 0 R /ID [<01> <01>]", catalog, tree,
			"<< /Filter /Standard /V 1 /R 2 /P -4 /O <"+key+"> /U <"+key+"> >>"), 0, "encrypted"},
	} {
		if got, err := Read(c.data); len(got) != c.kept || err == nil || !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%s: got %+v and %v, want %d paragraphs and %q", c.name, got, err, c.kept, c.fault)
		}
	}
}

func FuzzContent(f *testing.F) {
	f.Add(`[(a-) 9 (b\1)] TJ T* /Mapped 20 Tf <0001> ' q 1 0 0 1 2 3 cm /Form Do Q /Span << /ActualText (x) >> BDC /GBK 9 Tf 1 2 (a) " EMC`)
	f.Fuzz(func(t *testing.T, content string) {
		if _, err := Read(book(content)); err != nil && strings.Contains(err.Error(), "runtime error") {
			t.Error(err)
		}
	})
}
