package syntax

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lists"
)

const (
	quotedStyles = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle
	blockStyles  = yaml.LiteralStyle | yaml.FoldedStyle
)

// written is the source form of a scalar. Its places are worked out on first use.
type written struct {
	source string // from the scalar's first character to the end of the file
	style  yaml.Style
	inFlow bool // inside [ ] or { }

	once   sync.Once
	places []place // one for each byte of the scalar's text
	end    int     // in source, after the last character that is not blank
}

// A place is where one character was written; an escape is several columns wide.
type place struct{ line, column, width int32 }

// Span returns the position of Text[offset:offset+length], cut at the end of
// the source line on which it starts. Past the text it is the place just after it.
func (n *Node) Span(offset, length int) diag.Pos {
	if n == nil {
		return diag.Pos{}
	}
	if n.written == nil || n.Text == "" {
		return n.Pos
	}
	places := n.aligned().places
	offset = max(offset, 0)
	if last := len(strings.TrimRight(n.Text, "\n")) - 1; offset > last {
		after := places[max(last, 0)]
		return diag.Pos{File: n.Pos.File, Line: int(after.line), Column: int(after.column + after.width), Length: 1}
	}
	first := places[offset]
	width := first.width
	for i := offset; i-offset < length && i < len(places) && places[i].line == first.line; i++ {
		width = places[i].column + places[i].width - first.column
	}
	return diag.Pos{File: n.Pos.File, Line: int(first.line), Column: int(first.column), Length: max(int(width), 1)}
}

// OffsetAt is the reverse of Span. It reports whether the place is in the text, or just after it.
func (n *Node) OffsetAt(at diag.Pos) (offset int, ok bool) {
	if n == nil || n.written == nil || n.Text == "" || at.File != n.Pos.File || at.Line < n.Pos.Line {
		return 0, false
	}
	for i, p := range n.aligned().places {
		if int(p.line) == at.Line && int(p.column) <= at.Column && at.Column <= int(p.column+p.width) && utf8.RuneStart(n.Text[i]) {
			offset, ok = i, true
		}
	}
	return offset, ok
}

// End returns the place after the last scalar at or under n.
func (n *Node) End() diag.Pos {
	end := diag.Pos{File: n.Pos.File, Line: n.Pos.Line, Column: n.Pos.Column + n.Pos.Length}
	last := n.Items[max(len(n.Items)-1, 0):]
	if len(n.Pairs) > 0 {
		last = []*Node{n.Pairs[len(n.Pairs)-1].Key, n.Pairs[len(n.Pairs)-1].Value}
	}
	ends := append(lists.Map(last, (*Node).End), end)
	if n.written != nil && n.Text != "" {
		ends = append(ends, n.Span(len(n.Text), 0))
	}
	end = slices.MaxFunc(ends, diag.Compare) // an alias stands at its anchor
	end.Length = 0
	return end
}

func (n *Node) aligned() *written {
	n.written.once.Do(func() { n.written.align(n.Text, n.Pos) })
	return n.written
}

// align finds where each character of text was written. Indentation, folding
// and chomping only ever drop or exchange blanks, so it need not know their
// rules: all other characters come in the same order in text and source, and
// the blanks between them are matched as far as they go.
func (w *written) align(text string, start diag.Pos) {
	at, line, column := 0, start.Line, start.Column
	advance := func(size int) {
		passed := w.source[at : at+size]
		at, column = at+size, column+utf8.RuneCountInString(passed)
		if strings.HasSuffix(passed, "\n") {
			line, column = line+1, 1
		}
	}
	if w.style&quotedStyles != 0 {
		advance(min(1, len(w.source)))
	} else if w.style&blockStyles != 0 {
		advance(strings.IndexByte(w.source, '\n') + 1)
	}
	w.places = make([]place, 0, len(text))
	for _, r := range text {
		size, blank := w.unit(at)
		// The scanner drops the odd spaces of a line that looks empty.
		for ; !isBlank(r) && (blank || startsOddSpace(w.source[at:]) && !strings.HasPrefix(w.source[at:], string(r))); size, blank = w.unit(at) {
			advance(size)
		}
		if isBlank(r) && !blank {
			size = 0
		}
		width := utf8.RuneCountInString(strings.TrimSuffix(w.source[at:at+size], "\n"))
		for range utf8.RuneLen(r) {
			w.places = append(w.places, place{int32(line), int32(column), int32(width)}) //nolint:gosec // within MaxFileSize
		}
		if advance(size); !blank {
			w.end = at
		}
	}
}

// unit returns the size of the character or escape at an offset, and whether it is blank.
func (w *written) unit(at int) (size int, blank bool) {
	s := w.source[at:]
	switch {
	case w.style&yaml.SingleQuotedStyle != 0 && strings.HasPrefix(s, "''"):
		return 2, false
	case w.style&yaml.DoubleQuotedStyle == 0 || len(s) < 2 || s[0] != '\\':
		r, size := utf8.DecodeRuneInString(s)
		return size, isBlank(r)
	case surrogatePair(s) != 0:
		return surrogatePairSize, false
	}
	if r, _, tail, err := strconv.UnquoteChar(s, '"'); err == nil && s[1] != '0' {
		return len(s) - len(tail), isBlank(r)
	}
	return 2, isBlank(rune(s[1]))
}

func isBlank(r rune) bool { return r == ' ' || r == '\t' || r == '\n' }
