package knowledge

import (
	"fmt"
	"io"

	"github.com/graphrun/graphrun/internal/search/document"
	"github.com/graphrun/graphrun/internal/search/rowfile"
	"github.com/graphrun/graphrun/internal/search/terms"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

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
