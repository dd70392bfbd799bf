package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"mvdan.cc/sh/v3/interp"

	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

// A pageRunner runs one page's blocks in order, in a folder that starts empty.
type pageRunner struct {
	*checkout
	t     *testing.T
	dir   string
	mock  string // the origin that every address leads to
	shell *interp.Runner
	out   transcript

	place       string          // the page and line of the current block
	checkoutDir string          // where a cd has gone in the checkout
	served      string          // the address of the latest graphrun serve
	lastFlow    string          // the latest whole flow that was shown without a name
	lastFile    string          // the latest that was shown with one
	saved       map[string]bool // every file that was shown with a name
}

func newPageRunner(t *testing.T, c *checkout) *pageRunner {
	server := modeltest.Start(t, answer).OnEmbed(func(string) []float32 { return []float32{0.6, 0.8} })
	r := &pageRunner{checkout: c, t: t, dir: t.TempDir(), mock: strings.TrimSuffix(server.URL, "/v1"), saved: map[string]bool{}}
	r.openShell()
	return r
}

func (r *pageRunner) errorf(format string, args ...any) {
	r.t.Helper()
	r.t.Errorf(r.place+": "+format, args...)
}

var fileComment = regexp.MustCompile(`\A(?:#|<!--) ([\w./-]+\.\w+)(?: -->)?\n`)

func (r *pageRunner) runBlock(b block) {
	r.place = b.place
	switch name := fileComment.FindStringSubmatch(b.text); {
	case strings.Contains(b.text, "# here"): // a deliberate mistake, which the tests of dsl check
	case b.language == "sh", b.language == "bash":
		r.runScript(b.text)
	case b.language == "console":
		r.runSession(b.text)
	case name != nil:
		r.lastFile, r.saved[name[1]] = name[1], true
		r.write(name[1], b.text)
	case b.language == "diff" && r.lastFile != "":
		r.edit(b.text)
	case b.language == "yaml":
		r.validate(b.text)
	}
}

func (r *pageRunner) write(name, text string) {
	path := filepath.Join(r.dir, name)
	must(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	if utf8.ValidString(text) { // a picture has no addresses
		text = r.redirect(text)
	}
	must(r.t, os.WriteFile(path, []byte(text), 0o700))
}

func (r *pageRunner) edit(diff string) {
	var before, after string
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	text := read(r.t, filepath.Join(r.dir, r.lastFile))
	if strings.Count(text, before) != 1 {
		r.errorf("the change does not fit one place in %s", r.lastFile)
	}
	r.write(r.lastFile, strings.Replace(text, before, after, 1))
}

// ensureFlow creates the flow that a command's argument names, if it is missing.
// It copies the shipped flow of that name, or else the last one that the page showed.
func (r *pageRunner) ensureFlow(word string) {
	shipped := filepath.Join(r.root, "flows")
	switch {
	case exists(filepath.Join(r.dir, word)) || !filepath.IsLocal(word):
	case word == "flows" || strings.HasPrefix(word, "flows/"):
		r.copyMissing(shipped, "flows")
	case filepath.Ext(word) != ".yaml":
	case exists(filepath.Join(shipped, word)) && !strings.Contains(r.lastFlow, "\nname: "+strings.TrimSuffix(word, ".yaml")+"\n"):
		r.copyMissing(shipped, ".")
	case r.lastFlow != "":
		r.write(word, r.lastFlow)
	}
}

func (r *pageRunner) copyMissing(from, to string) {
	must(r.t, fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !exists(filepath.Join(r.dir, to, name)) {
			r.write(filepath.Join(to, name), read(r.t, filepath.Join(from, name)))
		}
		return err
	}))
}

// servedHost stands for the page's own graphrun serve, whose port is known only once it runs.
const servedHost = "served.invalid"

var origin = regexp.MustCompile(`https?://[\w.:@\[\]-]+|\b(localhost|127\.0\.0\.1):2024\b`)

// redirect makes every web address in a text lead to a server of this test.
func (r *pageRunner) redirect(text string) string {
	return origin.ReplaceAllStringFunc(text, func(address string) string {
		if strings.HasSuffix(address, ":2024") {
			return "http://" + servedHost
		}
		return r.mock
	})
}
