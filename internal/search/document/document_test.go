package document

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func writeFile(t testing.TB, name, content string) File {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return File{Path: path, Source: name}
}

func collect(f File, size, overlap int) (chunks []Chunk, faults []string) {
	for c, err := range Chunks(context.Background(), f, Options{Size: size, Overlap: overlap}) {
		if err != nil {
			faults = append(faults, err.Error())
		} else {
			chunks = append(chunks, c)
		}
	}
	return chunks, faults
}

// A reading is a file with its chunks, each as "id [title] text", and a part of each error.
type reading struct {
	name, content string
	size, overlap int
	want, faults  []string
}

func checkReadings(t *testing.T, file string, readings []reading) {
	t.Helper()
	for _, r := range readings {
		t.Run(r.name, func(t *testing.T) {
			if r.size == 0 {
				r.size = 1000
			}
			chunks, faults := collect(writeFile(t, file, r.content), r.size, r.overlap)
			var got []string
			for _, c := range chunks {
				got = append(got, fmt.Sprintf("%s [%s] %s", strings.TrimPrefix(c.ID, file), c.Title, c.Text))
			}
			if diff := cmp.Diff(r.want, got); diff != "" {
				t.Errorf("chunks (-want +got):\n%s", diff)
			}
			if len(faults) != len(r.faults) {
				t.Fatalf("errors %q, want %q", faults, r.faults)
			}
			for i, fault := range faults {
				if !strings.HasPrefix(fault, file+":") || !strings.Contains(fault, r.faults[i]) {
					t.Errorf("error %q, want the file and %q", fault, r.faults[i])
				}
			}
		})
	}
}

func TestUnreadableFilesAreNamedWithTheirCause(t *testing.T) {
	huge := writeFile(t, "huge.txt", "")
	if err := os.Truncate(huge.Path, maxTextBytes+1); err != nil {
		t.Fatal(err)
	}
	for want, f := range map[string]File{
		"huge.txt: larger than the limit of 64 MiB":     huge,
		"a.xls: an old Office format; save it as .xlsx": writeFile(t, "a.xls", "x"),
		"a.log: not a format that can be read":          writeFile(t, "a.log", "x"),
		"gone.md: ":                                     {Path: filepath.Join(t.TempDir(), "gone.md"), Source: "gone.md"},
		"a.txt:3: a zero byte: this is binary data":     writeFile(t, "a.txt", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x01"),
		"a.pdf: not a PDF":                              writeFile(t, "a.pdf", "<html>Sign in</html>"),
		"b.txt: holds a PDF, so name it .pdf":           writeFile(t, "b.txt", "%PDF-1.4\n1 0 obj"),
		"c.txt: holds rich text, so save it as text":    writeFile(t, "c.txt", `{\rtf1\ansi Hello}`),
	} {
		if chunks, faults := collect(f, 100, 0); len(chunks) > 0 || len(faults) != 1 || !strings.HasPrefix(faults[0], want) {
			t.Errorf("got %v and %q, want %q", chunks, faults, want)
		}
	}
}

func TestImpossibleSizeIsAnError(t *testing.T) {
	if _, faults := collect(writeFile(t, "a.txt", "text"), 0, 0); len(faults) != 1 {
		t.Errorf("errors %q, want one", faults)
	}
}

func TestLoopMayStopEarly(t *testing.T) {
	long := strings.Repeat("Some words. ", 50)
	for name, content := range map[string]string{"a.md": long, "a.jsonl": strings.Repeat(`{"text":"`+long+`"}`+"\nbad\n", 2)} {
		count := 0
		for range Chunks(t.Context(), writeFile(t, name, content), Options{Size: 30, Overlap: 5}) {
			count++
			break
		}
		if count != 1 {
			t.Errorf("%s: %d chunks before the break", name, count)
		}
	}
}

func inMemory(name, content string) File {
	return File{Path: name, Source: name, Data: []byte(content)}
}

func TestText(t *testing.T) {
	const markdown = "---\nauthor: Ann\n---\n# A\n\n<!-- b -->\n\n---\n\n\n    c\n"
	rows := strings.Repeat("\n| 1 | 2 |", 500)
	for _, c := range []struct{ name, content, want, fault string }{
		{"a.md", markdown, markdown, ""},
		{"a.jsonl", `{"any": 1}`, `{"any": 1}`, ""},
		{"main.go", "\tif a {\r\n\r\n\r\n}", "\tif a {\n\n\n}", ""},
		{"a.html", "<title>Shop</title><h1>Shop</h1><h2>Tea</h2><ul><li>green<li>black</ul>Hot", "# Shop\n\n## Tea\n\n- green\n- black\n\nHot", ""},
		{"a.csv", "a,b" + strings.Repeat("\n1,2", 500) + "\n\"3\n4", "| a | b |\n|---|---|" + rows, "a.csv:502: a quotation mark"},
		{"a.bin", "\x00\x01\xff", "", "a.bin: not a format that can be read"},
		{"a.txt", strings.Repeat("x", maxTextBytes+1), "", "a.txt: larger than the limit"},
	} {
		got, err := Text(t.Context(), inMemory(c.name, c.content), nil)
		if got != c.want || (err == nil) != (c.fault == "") || err != nil && !strings.HasPrefix(err.Error(), c.fault) {
			t.Errorf("%s: got %q and %v, want %q and %q", c.name, got, err, c.want, c.fault)
		}
	}
}

func TestFilesInMemoryAreCutLikeThoseOnDisk(t *testing.T) {
	for name, content := range map[string]string{"a.jsonl": `{"id": "a", "text": "b"}` + "\nbad", "a.md": "# A\n\nb"} {
		want, wantFaults := collect(writeFile(t, name, content), 100, 0)
		got, faults := collect(inMemory(name, content), 100, 0)
		if len(got) == 0 || !cmp.Equal(got, want) || !cmp.Equal(faults, wantFaults) {
			t.Errorf("got %v and %q, want %v and %q", got, faults, want, wantFaults)
		}
	}
}
