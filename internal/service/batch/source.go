package batch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/text/csvfile"
	"github.com/graphrun/graphrun/internal/text/textfile"
)

// A Source is the input of a batch: JSON lines, the rows of a CSV file, or files.
type Source struct {
	Name  string   // for messages
	Notes []string // what was passed over

	path  string // identifies the batch, together with the flow's name
	dir   string // to which the paths in its lines are relative
	piped bool   // its lines can be read only once, and its path may bring others next time
	lines iter.Seq[line]
	count func() int // nil if the number of lines is not known
}

// Count returns the number of lines, or -1 if it is not known yet.
func (s *Source) Count() int {
	if s.count == nil {
		return -1
	}
	return s.count()
}

// Read returns the batch that r holds, which was opened from path; "-" is standard input.
// It waits until a pipe shows its format, and reads a CSV file to its end.
func Read(r io.Reader, path, name string, graph *engine.Graph) (_ *Source, err error) {
	s := &Source{Name: name, path: path, dir: ".", piped: true}
	open := func() io.Reader { return r }
	if file, ok := r.(*os.File); ok && path != "-" {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			s.dir, s.piped = filepath.Dir(path), false
			open = func() io.Reader { return io.NewSectionReader(file, 0, info.Size()) }
		}
	}
	if !s.piped {
		if s.path, err = realPath(path); err != nil {
			return nil, err
		}
	}
	if err := csvfile.RefuseWorkbook(path); err != nil {
		return nil, err
	}
	isCSV := false
	switch strings.ToLower(filepath.Ext(path)) {
	case ".csv", ".tsv":
		isCSV = true
	case ".jsonl", ".ndjson", ".json":
	default:
		var seen bytes.Buffer
		isCSV = looksLikeCSV(io.TeeReader(open(), &seen), graph)
		r = io.MultiReader(&seen, r) // for a pipe; a file is opened anew
	}
	if isCSV {
		return s, s.readCSV(open(), graph)
	}
	s.readJSON(open)
	return s, nil
}

// looksLikeCSV reads no further than the first JSON object or header, since a pipe's writer may wait for its result.
func looksLikeCSV(r io.Reader, graph *engine.Graph) bool {
	isTable, read := false, 0
	for l, err := range textfile.Lines(r, maxLine) {
		text := strings.TrimSpace(l.Text)
		if read++; read > csvfile.MaxTitleRows {
			break
		}
		if strings.HasPrefix(text, "{") || text == "[" || strings.HasPrefix(text, "[{") {
			return false
		}
		if rows, _ := csvfile.Read(text); err == nil && len(rows) > 0 {
			if rows[0].CountNames(columnNames(graph)) > 0 {
				return true
			}
			isTable = isTable || len(rows[0].Cells) > 1 && text[0] != '['
		}
	}
	return isTable
}

func (s *Source) readJSON(open func() io.Reader) {
	s.lines = func(yield func(line) bool) {
		for text, err := range textfile.Lines(open(), maxLine) {
			var l line
			if err == nil {
				l, err = parseLine(text.Text)
			}
			if l.number, l.source, l.err = text.Number, s.place(text.Number), err; !yield(l) {
				return
			}
		}
	}
	if !s.piped {
		s.count = func() (lines int) {
			for range textfile.Lines(open(), maxLine) {
				lines++
			}
			return lines
		}
	}
}

func (s *Source) place(number int) string { return fmt.Sprintf("%s:%d", s.Name, number) }

// Locate resolves a path that a line gives, from the folder of the line's file. Lines are often
// what strangers wrote, so a line cannot have any file on the machine sent to a model.
func Locate(folder, written string) (string, error) {
	path := filepath.FromSlash(strings.ReplaceAll(written, `\`, "/"))
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	absolute, err := realPath(path) // a link could lead anywhere
	if errors.Is(err, fs.ErrNotExist) {
		absolute, err = filepath.Abs(path)
	}
	for _, dir := range []string{folder, "."} {
		root, rootErr := realPath(dir)
		if err = cmp.Or(err, rootErr); err != nil {
			return "", err
		}
		within, err := filepath.Rel(root, absolute)
		if err == nil && !slices.ContainsFunc(strings.Split(within, string(filepath.Separator)), isDotted) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is hidden, or is outside both this file's folder and the current one; copy it into one of those", written)
}

// isDotted is true of a hidden name, and of "..".
func isDotted(name string) bool { return strings.HasPrefix(name, ".") }

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}
