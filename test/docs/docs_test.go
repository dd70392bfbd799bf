// Package docs runs the manual: its commands, its flows and its links.
// CONTRIBUTING.md says how a page is read.
package docs

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// A checkout is the repository, with its programs built on first use.
type checkout struct {
	root  string
	tests map[string][]string // the names of the tests and benchmarks in each file

	mu  sync.Mutex
	bin string
}

func openCheckout(t *testing.T) *checkout {
	t.Helper()
	root, err := filepath.Abs("../..")
	must(t, err)
	c := &checkout{root: root, bin: t.TempDir(), tests: map[string][]string{}}
	// The walk also tells go test that a change to any source outdates its cached result.
	must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && (entry.Name()[0] == '.' || entry.Name() == "node_modules") {
			return filepath.SkipDir
		}
		if strings.HasSuffix(path, "_test.go") {
			for _, match := range testFunction.FindAllStringSubmatch(read(t, path), -1) {
				c.tests[path] = append(c.tests[path], match[1])
			}
		}
		return err
	}))
	return c
}

func (c *checkout) program(t *testing.T, name string) string {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	path := filepath.Join(c.bin, name+".exe")
	if !exists(path) {
		build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "./cmd/"+name)
		build.Dir, build.Stderr = c.root, t.Output()
		must(t, build.Run())
	}
	return path
}

func (c *checkout) pages(t *testing.T) []string {
	t.Helper()
	var pages []string
	for _, folder := range []string{".", "docs", "docs/reference"} {
		found, _ := filepath.Glob(filepath.Join(c.root, folder, "*.md"))
		if len(found) == 0 {
			t.Fatalf("found no pages in %s", folder)
		}
		pages = append(pages, found...)
	}
	return pages
}

// pageName includes the folder, since the guide and the reference have pages of the same name.
func pageName(path string) string {
	if filepath.Base(filepath.Dir(path)) == "reference" {
		return "reference:" + filepath.Base(path)
	}
	return filepath.Base(path)
}

func TestExamples(t *testing.T) {
	c := openCheckout(t)
	for _, path := range c.pages(t) {
		t.Run(pageName(path), func(t *testing.T) {
			t.Parallel()
			r := newPageRunner(t, c)
			for _, b := range parsePage(t, path).blocks {
				r.runBlock(b)
			}
			r.validateSaved()
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
