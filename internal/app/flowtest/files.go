package flowtest

import (
	"path/filepath"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/service/batch"
	"github.com/graphrun/graphrun/internal/text/media"
	"github.com/graphrun/graphrun/internal/text/textfile"
)

// files reads the one or more paths of n, which count from the test file and may begin with @.
func (r *reader) files(n *syntax.Node) (files []value.File) {
	for _, item := range r.texts(n, "a file's path") {
		r.index.Path(item)
		file, err := r.file(item)
		if err != nil {
			r.Errorf(item.Pos, "unknown-file", "%v", err)
		}
		files = append(files, file)
	}
	return files
}

func (r *reader) file(n *syntax.Node) (_ value.File, err error) {
	path, folder := strings.TrimPrefix(n.Text, "@"), filepath.Dir(n.Pos.File)
	if r.fromCase[n] {
		if path, err = batch.Locate(folder, path); err != nil {
			return value.File{}, err
		}
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	data, err := textfile.ReadBytes(path, media.MaxSize)
	if err != nil {
		return value.File{}, err
	}
	return r.uploads.AddFile(filepath.Base(path), "", data)
}

// valueOf is valueAs, but reads paths where files are wanted.
func (r *reader) valueOf(t value.Type, n *syntax.Node) any {
	isPath := func(n *syntax.Node) bool { return n.Kind == syntax.String }
	switch items := n.OneOrMany(); {
	case !t.IsFiles() || len(items) == 0 || !isPath(items[0]):
		return valueAs(t, n)
	case t.File && isPath(n):
		return value.FileList(r.files(n))[0]
	default:
		return value.FileList(r.files(n))
	}
}

// attachments reads the answers of a tool's mock that are {attach: PATH}, perhaps with a text.
func (r *reader) attachments(m *mock, n *syntax.Node) {
	for _, item := range n.Items {
		r.attachments(m, item)
	}
	text := n.Given("text")
	if n.Given("attach") == nil || len(n.Pairs) != 1 && (len(n.Pairs) != 2 || text == nil) {
		return
	}
	if m.withFiles == nil {
		m.withFiles = map[*syntax.Node]any{}
	}
	m.withFiles[n] = toolcall.WithFiles(value.Text(text.Value()), r.files(n.Get("attach")))
}
