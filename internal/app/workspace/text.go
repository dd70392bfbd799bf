package workspace

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/syntax"
)

// A Text is the content of a file, with the line ends that it has. It never changes.
type Text struct {
	content  string
	starts   []int        // of each line
	readable func() *Text // itself, or without the lines that keep it from being read as YAML
}

// NewText counts lines as the compiler and editors do: each ends in \n, \r\n or \r.
func NewText(content string) *Text {
	t := &Text{content: content, starts: []int{0}}
	t.readable = sync.OnceValue(func() *Text {
		if readable := syntax.Readable(content); readable != content {
			return NewText(readable)
		}
		return t
	})
	for i := range len(content) {
		if c := content[i]; c == '\n' || c == '\r' && !strings.HasPrefix(content[i:], "\r\n") {
			t.starts = append(t.starts, i+1)
		}
	}
	return t
}

func (t *Text) String() string { return t.content }

// Line returns a line without its end, and where it starts. Lines count from 1, and one past the last is empty.
func (t *Text) Line(number int) (line string, start int) {
	if number > len(t.starts) {
		return "", len(t.content)
	}
	start, end := t.starts[max(number, 1)-1], len(t.content)
	if number = max(number, 1); number < len(t.starts) {
		end = t.starts[number]
	}
	return strings.TrimRight(t.content[start:end], "\r\n"), start
}

const byteOrderMark = "\uFEFF"

// Offset returns where a line and a column are, or else the end of that line.
func (t *Text) Offset(number, column int) int {
	line, start := t.Line(number)
	if start == 0 && strings.HasPrefix(line, byteOrderMark) { // the compiler does not count it
		column++
	}
	for i := range line {
		if column--; column <= 0 {
			return start + i
		}
	}
	return start + len(line)
}

// pos is the reverse of Offset.
func (t *Text) pos(file string, offset int) diag.Pos {
	number, _ := slices.BinarySearch(t.starts, offset+1)
	before := t.content[t.starts[number-1]:offset]
	if number == 1 {
		before = strings.TrimPrefix(before, byteOrderMark)
	}
	return diag.Pos{File: file, Line: number, Column: utf8.RuneCountInString(before) + 1}
}

// WithOwnLineEnds returns text for insertion, with the line end of the first line in place of \n.
func (t *Text) WithOwnLineEnds(text string) string {
	if first, _ := t.Line(1); len(t.starts) > 1 {
		return strings.ReplaceAll(text, "\n", t.content[len(first):t.starts[1]])
	}
	return text
}

// sortEdits keeps the order of insertions at one place, and puts them before a replacement there.
func sortEdits(edits []diag.Edit) {
	slices.SortStableFunc(edits, func(a, b diag.Edit) int { return cmp.Or(diag.Compare(a.Pos, b.Pos), cmp.Compare(a.Length, b.Length)) })
}

// edited takes sorted edits of this text.
func (t *Text) edited(edits []diag.Edit) *Text {
	var text strings.Builder
	copied := 0
	for _, e := range edits {
		text.WriteString(t.content[copied:max(t.Offset(e.Line, e.Column), copied)] + t.WithOwnLineEnds(e.Text))
		copied = max(t.Offset(e.Line, e.Column+e.Length), copied)
	}
	return NewText(text.String() + t.content[copied:])
}
