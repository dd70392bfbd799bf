package document

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// manuals lists files of the Debian packages that docs/measurements.md names, unpacked into one folder.
func manuals(t *testing.T, patterns ...string) []File {
	t.Helper()
	dir := os.Getenv("GRAPHRUN_TEST_MANUALS")
	if dir == "" {
		t.Skip("GRAPHRUN_TEST_MANUALS does not name a folder of unpacked manuals")
	}
	files, err := Find(dir, paths(patterns...))
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestManualsAreReadWithoutFault(t *testing.T) {
	for _, f := range manuals(t, "**/*.pdf", "**/*.html") {
		chunks, faults := collect(f, 1000, 150)
		if checkChunks(t, chunks, 1000); faults != nil {
			t.Error(faults)
		}
	}
}

func TestManualsHaveTheirPassagesUnderTheirHeadings(t *testing.T) {
	for _, c := range []struct{ pattern, title, text string }{
		{"**/debian-reference.en.pdf", "sudo configuration", "typical single user workstation"},
		{"**/ch01.en.html", "sudo configuration", "typical single user workstation"},
		{"**/debian-reference.zh-cn.pdf", "sudo 配置", "来使为非特权用户"}, // wrapped in the PDF
		{"**/ch01.zh-cn.html", "sudo 配置", "来使为非特权用户"},
	} {
		found := false
		chunks, _ := collect(manuals(t, c.pattern)[0], 1000, 150)
		for _, chunk := range chunks {
			found = found || strings.HasSuffix(chunk.Title, c.title) && strings.Contains(chunk.Text, c.text)
		}
		if !found {
			t.Errorf("%s: no %q under %q", c.pattern, c.text, c.title)
		}
	}
}

func TestManualsAgreeWithPdftotext(t *testing.T) {
	number := regexp.MustCompile(`\b\d+\b`)
	for _, f := range manuals(t, "**/*.pdf") {
		reference := pdftotext(t, f.Path)
		text, _ := Text(t.Context(), f, nil)
		reference, text = number.ReplaceAllString(reference, " "), number.ReplaceAllString(text, " ") // we drop those of pages
		missing, theirs := missingTerms(reference, text)
		extra, ours := missingTerms(text, reference)
		recall, precision := 1-float64(len(missing))/float64(theirs), 1-float64(len(extra))/float64(ours)
		t.Logf("%s: %.1f%% of pdftotext's terms found, %.1f%% of ours confirmed", f.Source, 100*recall, 100*precision)
		if recall < 0.98 || precision < 0.97 {
			t.Errorf("%s lacks %q and adds %q", f.Source, missing, extra)
		}
	}
}
