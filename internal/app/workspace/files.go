package workspace

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/text/textfile"
)

// An overlay is the disk, with texts in place of some files. It takes the operating system's paths.
type overlay map[string]*Text

func absolute(path string) string {
	full, _ := filepath.Abs(filepath.FromSlash(path)) // without a current folder, no relative path can be read
	return full
}

func (o overlay) Open(name string) (fs.File, error) {
	path := absolute(name)
	if t := o[path]; t != nil {
		return textFile{strings.NewReader(t.content), path}, nil
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil, errors.New("it is a pipe or a device, which may never end")
	}
	return os.Open(path)
}

// text is empty for a file that cannot be read.
func (o overlay) text(path string) *Text {
	if t := o[absolute(path)]; t != nil {
		return t
	}
	data, _ := textfile.ReadFS(o, path, syntax.MaxFileSize)
	content, _ := textfile.Verbatim(data)
	return NewText(content)
}

func (o overlay) with(path string, t *Text) overlay {
	changed := overlay{}
	maps.Copy(changed, o)
	changed[absolute(path)] = t
	return changed
}

// edited takes sorted edits.
func (o overlay) edited(edits []diag.Edit) overlay {
	for len(edits) > 0 {
		path, n := edits[0].File, 1
		for n < len(edits) && edits[n].File == path {
			n++
		}
		o, edits = o.with(path, o.text(path).edited(edits[:n])), edits[n:]
	}
	return o
}

// A textFile is an open Text, and its own fs.FileInfo.
type textFile struct {
	*strings.Reader
	path string
}

func (f textFile) Stat() (fs.FileInfo, error) { return f, nil }
func (f textFile) Name() string               { return filepath.Base(f.path) }
func (textFile) Close() error                 { return nil }
func (textFile) Mode() fs.FileMode            { return 0 }
func (textFile) ModTime() time.Time           { return time.Time{} }
func (textFile) IsDir() bool                  { return false }
func (textFile) Sys() any                     { return nil }

// A version tells whether a file has changed. It is zero for one that is missing.
type version struct {
	text           *Text
	size, modified int64
}

func (o overlay) version(path string) version {
	if t := o[path]; t != nil {
		return version{text: t}
	}
	info, err := os.Stat(path)
	if err != nil {
		return version{}
	}
	return version{size: info.Size(), modified: info.ModTime().UnixNano()}
}

// A watchedFS notes the version of each file that is asked for.
type watchedFS struct {
	overlay
	read map[string]version
}

func (w watchedFS) Open(name string) (fs.File, error) {
	path := absolute(name)
	if _, noted := w.read[path]; !noted {
		w.read[path] = w.version(path)
	}
	return w.overlay.Open(name)
}
