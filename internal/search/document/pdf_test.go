package document

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// pdfFile has a page for each content stream, and leaves its cross-reference table to be rebuilt.
func pdfFile(pages ...string) string {
	var kids, objects string
	for i, content := range pages {
		content = "BT /F 10 Tf 50 700 Td " + content + " ET"
		kids += fmt.Sprintf("%d 0 R ", 3+2*i)
		objects += fmt.Sprintf("%d 0 obj\n<< /Type /Page /Contents %d 0 R >>\nendobj\n%[2]d 0 obj\n<< /Length %d >>\nstream\n%s\nendstream\nendobj\n",
			3+2*i, 4+2*i, len(content), content)
	}
	return "%PDF-1.4\n1 0 obj\n<< /Type /Catalog /Pages 2 0 R >>\nendobj\n2 0 obj\n<< /Type /Pages /Kids [" + kids + "] /Count " + strconv.Itoa(len(pages)) + " >>\nendobj\n" +
		objects + "trailer\n<< /Root 1 0 R /Size 99 >>\nstartxref\n0\n%%EOF\n"
}

func TestPDFChunksCiteTheirPage(t *testing.T) {
	checkReadings(t, "a.pdf", []reading{{
		name: "only an unfinished sentence overlaps", overlap: 100,
		content: pdfFile("/F 20 Tf (Returns) Tj /F 10 Tf 0 -30 Td (Keep the box. Send it) Tj", "(back to us.) Tj", `(\1\2\3\4\5) Tj`, "(We pay.) Tj"),
		want:    []string{"#page=1 [Returns] Keep the box. Send it", "#page=2 [Returns] Send it\n\nback to us.", "#page=4 [Returns] We pay."},
		faults:  []string{"page 3: text is left out"},
	}})
}

func TestEachChunkOfAPDFTableHasItsHeader(t *testing.T) {
	row := func(cells ...string) string {
		return "(" + strings.Join(cells, ") Tj 100 0 Td (") + ") Tj -200 -14 Td "
	}
	const header = "| Item | Out | In |\n|---|---|---|\n"
	checkReadings(t, "a.pdf", []reading{{
		name: "within a page and on the next", size: 60,
		content: pdfFile(row("Item", "Out", "In")+row("Tea", "2.50", "")+row("Jam", "", "9.00"), row("Oil", "", "4.00")),
		want:    []string{"#page=1 [] " + header + "| Tea | 2.50 |  |", "#page=1~2 [] " + header + "| Jam |  | 9.00 |", "#page=2 [] " + header + "| Oil |  | 4.00 |"},
	}})
}

func TestAScannedPDFPageIsReadByTheOCR(t *testing.T) {
	const scan = "ET 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI BT"
	f := File{Path: "a.pdf", Source: "a.pdf", Data: []byte(pdfFile("(Typed) Tj", scan))}
	var got []string
	ocr := func(_ context.Context, mediaType string, _ []byte) (string, error) {
		return "# Note\n\nFrom " + mediaType, nil
	}
	for chunk, err := range Chunks(t.Context(), f, Options{Size: 100, OCR: ocr}) {
		got = append(got, fmt.Sprint(chunk, err))
	}
	if want := "[{a.pdf#page=1 a.pdf  Typed map[]} <nil> {a.pdf#page=2 a.pdf Note From image/png map[]} <nil>]"; fmt.Sprint(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
	_, err := Text(t.Context(), f, func(context.Context, string, []byte) (string, error) { return "", errors.New("busy") })
	if _, ok := errors.AsType[OCRError](err); !ok || err.Error() != "a.pdf: page 2: busy" {
		t.Errorf("got %v, want an OCRError that names the page", err)
	}
}
