package workspace

import (
	"bytes"
	"os"

	"golang.org/x/text/encoding/unicode"

	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/discover"
)

// Fixed is the outcome of applying the fixes that are certain.
type Fixed struct {
	Mended, Left diag.List
	Contents     map[string][]byte // of the files that have changed, to be written
}

// Fix goes round by round, since one mistake can hide others. A fix that leaves an error
// in its place is taken back: a name in a shared file may be right for another flow.
func Fix(files discover.Files) (f Fixed, err error) {
	const mostRounds = 200
	current, failed := overlay{}, map[diag.Edit]bool{}
	if f.Left, err = validate(current, files); err != nil {
		return f, err
	}
	for range mostRounds {
		edits, mended := certainEdits(current, f.Left, failed)
		if edits == nil {
			break
		}
		next, failures := current.edited(edits), len(failed)
		left, err := validate(next, files)
		if err != nil {
			return f, err
		}
		errorAt := map[diag.Pos]bool{}
		for _, d := range left {
			errorAt[startOf(d.Pos)] = errorAt[startOf(d.Pos)] || d.Severity == diag.Error
		}
		for _, e := range edits {
			if errorAt[startOf(e.Pos)] {
				failed[e] = true
			}
		}
		if len(failed) == failures {
			current, f.Left, f.Mended = next, left, append(f.Mended, mended...)
		}
	}
	f.Mended, f.Contents = f.Mended.Sorted(), map[string][]byte{}
	for path, t := range current {
		if f.Contents[path], err = encodedLike(path, t.content); err != nil {
			return f, err
		}
	}
	return f, nil
}

func startOf(pos diag.Pos) diag.Pos {
	pos.Length = 0
	return pos
}

// certainEdits takes one on each line, so that none moves another.
func certainEdits(files overlay, findings diag.List, failed map[diag.Edit]bool) (edits []diag.Edit, mended diag.List) {
	texts := map[string]*Text{}
	for _, d := range findings {
		if n := len(edits); !d.Fix.Certain || n > 0 && edits[n-1].File == d.File && edits[n-1].Line == d.Line {
			continue
		}
		if texts[d.File] == nil {
			texts[d.File] = files.text(d.File)
		}
		if e, ok := texts[d.File].FixOf(d); ok && !failed[e] {
			edits, mended = append(edits, e), append(mended, d)
		}
	}
	return edits, mended
}

// FixOf returns the edit that mends a finding in this text.
func (t *Text) FixOf(d diag.Diagnostic) (diag.Edit, bool) {
	line, start := t.Line(d.Line)
	return d.Edit(line[t.Offset(d.Line, 1)-start:])
}

// encodedLike gives content the byte order mark, and so the encoding, that a file has.
func encodedLike(path, content string) ([]byte, error) {
	old, err := os.ReadFile(path)
	switch {
	case bytes.HasPrefix(old, []byte{0xFF, 0xFE}):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(content))
	case bytes.HasPrefix(old, []byte{0xFE, 0xFF}):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(content))
	case bytes.HasPrefix(old, []byte(byteOrderMark)):
		content = byteOrderMark + content
	}
	return []byte(content), err
}
