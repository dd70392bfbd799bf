package document

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func folder(t testing.TB, names ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range names {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func sources(files []File) string {
	var names []string
	for _, f := range files {
		names = append(names, f.Source)
	}
	return strings.Join(names, " ")
}

func paths(names ...string) (patterns []Pattern) {
	for _, name := range names {
		patterns = append(patterns, Pattern{Path: name})
	}
	return patterns
}

func TestAFileTakesTheLastDeclaredEncoding(t *testing.T) {
	dir := folder(t, "d/a.md", "d/old/b.csv", "d/old/c.txt")
	files, err := Find(dir, []Pattern{{Path: "d/old", Encoding: "big5"}, {Path: "d/old/*.csv", Encoding: "gbk"}, {Path: "d"}})
	if err != nil || len(files) != 3 || files[0].Encoding != "" || files[1].Encoding != "gbk" || files[2].Encoding != "big5" {
		t.Errorf("got %+v and %v", files, err)
	}
}

func TestFind(t *testing.T) {
	dir := folder(t, "d/b.md", "d/A.PDF", "d/x.png", "d/~$w.docx", "d/.h.md", "d/.git/c.md", "d/s/t/c.md", "d/s/n.txt", "e[1].md", "pics/x.png")
	absolute := filepath.ToSlash(filepath.Join(dir, "d/b.md"))
	for _, c := range []struct{ patterns, want, fault string }{
		{"d", "d/A.PDF d/b.md d/s/n.txt d/s/t/c.md", ""},
		{"./d/s/ d/**/*.md d/s/../b.md", "d/b.md d/s/n.txt d/s/t/c.md", ""},
		{"d/*.{pdf,png}", "d/A.PDF d/x.png", ""},
		{"*/s", "d/s/n.txt d/s/t/c.md", ""},
		{"d/.git d/.*.md", "d/.git/c.md d/.h.md", ""},
		{"d/x.png e[1].md", "d/x.png e[1].md", ""},
		{absolute, absolute, ""},
		{"d/b.md nope/*.md", "d/b.md", `"nope/*.md" matches no document`},
		{"nope.md", "", `"nope.md" matches no document`},
		{"pics", "", `"pics" matches no document`},
		{"d/[", "", "nor a valid pattern"},
	} {
		patterns := strings.Fields(c.patterns)
		if c.patterns == absolute {
			patterns = []string{absolute}
		}
		found, err := List(dir, paths(patterns...), false)
		files := found.Files
		if got := sources(files); got != c.want || (err == nil) != (c.fault == "") || !strings.Contains(fmt.Sprint(err), c.fault) {
			t.Errorf("%s: got %q and %v, want %q and %q", c.patterns, got, err, c.want, c.fault)
		}
		for _, f := range files {
			if info, err := os.Stat(f.Path); err != nil || info.Size() != f.Size || !info.ModTime().Equal(f.ModTime) {
				t.Errorf("%+v is not the file on disk: %v", f, err)
			}
		}
	}
}

func TestFindFollowsEachLinkOnce(t *testing.T) {
	dir := folder(t, "d/z/a.md", "other/b.md")
	for link, target := range map[string]string{"d/z/up": "..", "d/alias": "z", "d/a.md": "z/a.md", "d/out": "../other", "d/self.md": "self.md"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Skip("cannot make links:", err)
		}
	}
	for _, pattern := range []string{"d", "d/**/*.md"} {
		if files, err := Find(dir, paths(pattern)); err != nil || sources(files) != "d/out/b.md d/z/a.md" {
			t.Errorf("%s: got %q and %v", pattern, sources(files), err)
		}
	}
}

func BenchmarkFind(b *testing.B) {
	var names []string
	for i := range 1000 {
		names = append(names, fmt.Sprintf("d/%d/%d.md", i/50, i))
	}
	dir := folder(b, names...)
	for b.Loop() {
		if _, err := Find(dir, paths("d")); err != nil {
			b.Fatal(err)
		}
	}
}

func TestDataAndPicturesAreReadOnlyOnRequest(t *testing.T) {
	dir := folder(t, "d/a.md", "d/key.JSON", "d/b.yaml", "d/c.png", "d/e.xls")
	for _, c := range []struct {
		patterns      string
		hasOCR        bool
		want, skipped string
	}{
		{"d d/* d/** d/*.* d/[ak]*", false, "d/a.md", "map[.json:1 .png:1 .xls:1 .yaml:1]"},
		{"d", true, "d/a.md d/c.png", "map[.json:1 .xls:1 .yaml:1]"},
		{"d **/*.json", false, "d/a.md d/key.JSON", "map[.png:1 .xls:1 .yaml:1]"},
		{"d/*.{md,yaml} d/key.JSON", false, "d/a.md d/b.yaml d/key.JSON", "map[]"},
	} {
		found, err := List(dir, paths(strings.Fields(c.patterns)...), c.hasOCR)
		if err != nil || sources(found.Files) != c.want || fmt.Sprint(found.Skipped) != c.skipped {
			t.Errorf("%s: got %q, %v and %v", c.patterns, sources(found.Files), found.Skipped, err)
		}
	}
	if _, err := Find(dir, paths("d/k*")); err == nil || !strings.Contains(err.Error(), "1 .json; to read JSON or YAML") {
		t.Errorf("with nothing else to read: %v", err)
	}
}
