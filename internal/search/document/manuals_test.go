package document

import (
	"os"
	"os/exec"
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

// Terms are words and pairs of Han characters, so that a stray or missing space shows.
func TestManualsAgreeWithPdftotext(t *testing.T) {
	files := manuals(t, "**/*.pdf")
	if _, err := exec.LookPath("pdftotext"); err != nil {
		t.Skip("pdftotext is not installed")
	}
	term := regexp.MustCompile(`[A-Za-z]+|\p{Han}+`)
	terms := func(text string) map[string]bool {
		set := map[string]bool{}
		for _, word := range term.FindAllString(text, -1) {
			if word[0] < 0x80 {
				set[word] = true
				continue
			}
			for runes := []rune(word); len(runes) > 1; runes = runes[1:] {
				set[string(runes[:2])] = true
			}
		}
		return set
	}
	for _, f := range files {
		reference, err := exec.CommandContext(t.Context(), "pdftotext", f.Path, "-").Output()
		if err != nil {
			t.Fatal(err)
		}
		var text strings.Builder
		chunks, _ := collect(f, 1000, 150)
		for _, c := range chunks {
			text.WriteString(c.Title + "\n" + c.Text + "\n")
		}
		got, want, shared := terms(text.String()), terms(string(reference)), 0.0
		for word := range want {
			if got[word] {
				shared++
			}
		}
		recall, precision := shared/float64(len(want)), shared/float64(len(got))
		t.Logf("%s: %.1f%% of pdftotext's terms found, %.1f%% of ours confirmed", f.Source, 100*recall, 100*precision)
		if recall < 0.98 || precision < 0.97 {
			t.Errorf("%s differs too much", f.Source)
		}
	}
}
