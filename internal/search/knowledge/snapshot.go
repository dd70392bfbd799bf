package knowledge

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/graphrun/graphrun/internal/search/document"
	"github.com/graphrun/graphrun/internal/search/index"
	"github.com/graphrun/graphrun/internal/search/rowfile"
	"github.com/graphrun/graphrun/internal/search/terms"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// fileNames are those of one configuration's index. Configurations that differ
// only in their embedding model share all but the last two.
type fileNames struct{ lock, manifest, keywords, vectors, log string }

func namesOf(c Config) fileNames {
	stem := shortDigest(fmt.Sprintf("%q %q %d %d", c.absoluteDir(), c.Files, c.ChunkSize, c.ChunkOverlap) + c.analysis())
	names := namesAt(stem)
	if c.Embedder != nil {
		stem += "-" + shortDigest(c.Embedder.Name())
		names.vectors, names.log = stem+vectorsSuffix, stem+logSuffix
	}
	return names
}

func namesAt(stem string) fileNames {
	return fileNames{lock: stem + ".lock", manifest: stem + ".files", keywords: stem + ".index"}
}

func shortDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:8])
}

// A snapshot is an index's files as they were when it opened them. A part is
// nil if it was missing or damaged. The parts may be from different builds.
type snapshot struct {
	Keywords *index.Keywords
	Vectors  *index.Vectors // nil without an embedding model
	manifest *manifest
}

func openSnapshot(f folder, names fileNames) *snapshot {
	s := &snapshot{manifest: openPart(f, names.manifest, openManifest)}
	s.Keywords = openPart(f, names.keywords, index.OpenKeywords)
	if names.vectors != "" {
		s.Vectors = openPart(f, names.vectors, index.OpenVectors)
	}
	return s
}

func openPart[T any](f folder, name string, open func(rowfile.Source) (*T, error)) *T {
	source, err := f.open(name)
	if err != nil {
		return nil
	}
	part, err := open(source)
	if err != nil {
		return nil
	}
	return part
}

func (s *snapshot) hasKeywords() bool {
	return s != nil && s.manifest != nil && s.Keywords != nil && s.manifest.id == s.Keywords.ID
}

func (s *snapshot) hasVectors() bool { return s.Vectors != nil && s.Vectors.ID == s.Keywords.ID }

// isFresh reports that s is whole and that no file can have changed since it was built.
func (s *snapshot) isFresh(files listing, withVectors bool) bool {
	return s.hasKeywords() && (!withVectors || s.hasVectors()) && files.sum != "" && s.manifest.sum == files.sum
}

// unreadable returns an error if s is empty because no file could be read.
// Otherwise its empty results would be taken for "I don't know".
func (s *snapshot) unreadable() error {
	if s.Keywords.Len > 0 {
		return nil
	}
	entries, err := s.manifest.entries()
	if problems := problemsOf(entries); len(problems) > 0 {
		return errors.New("no document could be read: " + strings.Join(problems[:min(len(problems), 5)], "; "))
	}
	return err
}

// close ignores errors: the files were only read.
func (s *snapshot) close() {
	if s == nil {
		return
	}
	if s.manifest != nil {
		_ = s.manifest.Close()
	}
	if s.Keywords != nil {
		_ = s.Keywords.Close()
	}
	if s.Vectors != nil {
		_ = s.Vectors.Close()
	}
}

// A manifest says which files an index was built from. It is a file of its own,
// so that a document that was only touched does not cost a new index. Its root
// alone tells whether anything may have changed.
type manifest struct {
	*rowfile.Reader
	id  string // of the index.Keywords
	sum string // of the listing

	owner, dir string // of the Config that built it; both may be empty
}

// An entry is one file of a manifest.
type entry struct {
	source, stamp, digest string
	firstPlace, chunks    int
	problems              []string
}

// analysisVersion changes with the code that turns files into terms.
func analysisVersion() string { return fmt.Sprint(document.Version, terms.Version) }

func writeManifest(out io.Writer, c Config, id string, entries []entry) error {
	var list, root wire.Writer
	wire.WriteList(&list, entries, func(w *wire.Writer, e entry) {
		w.Text(e.source)
		w.Text(e.stamp)
		w.Text(e.digest)
		w.Int(e.firstPlace)
		w.Int(e.chunks)
		w.Texts(e.problems)
	})
	root.Text(analysisVersion())
	root.Text(id)
	root.Text(hashFiles("", len(entries), func(i int) (string, string) { return entries[i].source, entries[i].stamp }))
	root.Text(c.Owner)
	root.Text(c.absoluteDir())
	rows := rowfile.NewWriter(out)
	rows.Add(list)
	return rows.Finish(root)
}

func openManifest(source rowfile.Source) (*manifest, error) {
	rows, err := rowfile.Open(source)
	if err != nil {
		return nil, err
	}
	m := &manifest{Reader: rows}
	root := wire.NewReader(rows.Root)
	if madeBy, id, sum := root.Text(), root.Text(), root.Text(); madeBy == analysisVersion() {
		m.id, m.sum = id, sum
	}
	if root.More() {
		m.owner, m.dir = root.Text(), root.Text()
	}
	return m, nil
}

func (m *manifest) entries() ([]entry, error) {
	row, err := m.Row(nil, 0)
	if err != nil {
		return nil, err
	}
	r := wire.NewReader(string(row))
	entries := wire.ReadList(r, func(r *wire.Reader) entry {
		return entry{r.Text(), r.Text(), r.Text(), r.Int(), r.Int(), r.Texts()}
	})
	return entries, r.Close()
}
