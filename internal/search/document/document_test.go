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
		"huge.txt: larger than the limit of 64 MiB":  huge,
		"a.xls: not a format that can be read":       writeFile(t, "a.xls", "x"),
		"gone.md: ":                                  {Path: filepath.Join(t.TempDir(), "gone.md"), Source: "gone.md"},
		"a.txt:3: a zero byte: this is binary data":  writeFile(t, "a.txt", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x01"),
		"a.pdf: not a PDF":                           writeFile(t, "a.pdf", "<html>Sign in</html>"),
		"b.txt: holds a PDF, so name it .pdf":        writeFile(t, "b.txt", "%PDF-1.4\n1 0 obj"),
		"c.txt: holds rich text, so save it as text": writeFile(t, "c.txt", `{\rtf1\ansi Hello}`),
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
