package document

import (
	"fmt"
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
	return "%PDF-1.4\n1 0 obj\n<< /Type /Catalog /Pages 2 0 R >>\nendobj\n2 0 obj\n<< /Type /Pages /Kids [" + kids + "] >>\nendobj\n" +
		objects + "trailer\n<< /Root 1 0 R /Size 99 >>\nstartxref\n0\n%%EOF\n"
}

func TestPDFChunksCiteTheirPage(t *testing.T) {
	checkReadings(t, "a.pdf", []reading{{
		name: "only an unfinished sentence overlaps", overlap: 100,
		content: pdfFile("/F 20 Tf (Returns) Tj /F 10 Tf 0 -30 Td (Keep the box. Send it) Tj", "(back to us.) Tj", `(\1\2\3) Tj`, "(We pay.) Tj"),
		want:    []string{"#page=1 [Returns] Keep the box. Send it", "#page=2 [Returns] Send it\n\nback to us.", "#page=4 [Returns] We pay."},
		faults:  []string{"page 3: text is left out"},
	}})
}
