package pdf

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/graphrun/graphrun/internal/search/document/script"
)

// Distances, in ems.
const (
	wordGap      = 0.14 // wider than kerning, and narrower than a squeezed space
	columnGap    = 1.5
	hanColumnGap = 1.1  // wider than the blank character in a spread-out name
	overlapGap   = 0.8  // by which a cell may run into the next
	levelStep    = 0.12 // the least by which a superscript or subscript leaves the baseline
)

const maxLineGlyphs = 4096

// A glyph is a character on the page: left and right run along its direction of writing, and base across it.
type glyph struct {
	text                    string
	left, right, base, size float64
	dx, dy                  float64
	unknown, fixed          bool
}

type line struct {
	text                    string
	left, right, base, size float64
	firstWord               float64 // its width
	rigid                   bool    // code or a table's row, which does not flow into its neighbours
	elevation               float64 // from 0 at the foot of the page to 1 at its head
}

// A lineBuilder groups glyphs into lines in the order in which they are drawn, which is the order of reading in nearly
// every PDF, columns included.
type lineBuilder struct {
	open          []glyph
	base, size    float64 // of the open line's largest glyph
	lines         []line
	seen, unknown int
	dropped       bool // words were lost, not only a symbol here and there
}

func (b *lineBuilder) add(g glyph) {
	if len(b.open) > 0 {
		last, em := b.open[len(b.open)-1], max(g.size, b.size)
		switch {
		case g.left < last.left+em/20 && b.overprints(g):
			return
		case math.Abs(g.base-b.base) > em*0.6, g.left < last.left-2*em, g.dx*last.dx+g.dy*last.dy < 0.9, len(b.open) == maxLineGlyphs:
			b.endLine()
		case g.left < (last.left+last.right)/2 && g.right > last.left && b.accent(g):
			return
		}
	}
	if len(b.open) == 0 || g.size > b.size {
		b.base, b.size = g.base, g.size
	}
	b.open = append(b.open, g)
}

// overprints reports whether the glyph is drawn again nearly in place, which is how bold is faked.
func (b *lineBuilder) overprints(g glyph) bool {
	near := min(g.size/10, (g.right-g.left)/3)
	return slices.ContainsFunc(b.open[max(0, len(b.open)-200):], func(old glyph) bool {
		return math.Abs(old.left-g.left) < near && math.Abs(old.base-g.base) < g.size/10 && old.text == g.text
	})
}

// accent joins a letter with an accent that was drawn above it just before, as TeX does.
func (b *lineBuilder) accent(g glyph) bool {
	last := &b.open[len(b.open)-1]
	mark, _ := utf8.DecodeRuneInString(last.text)
	i := slices.Index([]rune(spacingAccent), mark)
	if i >= 0 {
		g.text = norm.NFC.String(strings.ReplaceAll(g.text, "ı", "i") + string([]rune(accentMarks)[i]))
		*last = g
	}
	return i >= 0
}

func (b *lineBuilder) endLine() {
	glyphs := b.open
	b.open = b.open[:0]
	var visible, unknown, fixed int
	for _, g := range glyphs {
		visible, unknown, fixed = visible+count(g.text != " "), unknown+count(g.unknown), fixed+count(g.fixed && g.text != " ")
	}
	b.seen, b.unknown = b.seen+visible, b.unknown+unknown
	if unknown*3 > visible { // what is left of such a line would mislead
		b.dropped = b.dropped || unknown >= 8
		return
	}
	if l := lineOf(glyphs); l.text != "" {
		l.rigid = l.rigid || fixed == visible
		b.lines = append(b.lines, l)
	}
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

// lineOf writes out a line, with a space wherever there is one or a gap as wide. Han characters are often spread out to
// fill a line, so between them only a gap as wide as a table's counts.
func lineOf(glyphs []glyph) line {
	var l line
	var text strings.Builder
	var last glyph
	var cellLength, narrowColumns int
	spaced, tracking := false, letterSpacing(glyphs)
	for _, g := range glyphs {
		if g.text == " " || g.unknown {
			spaced = true
			continue
		}
		if text.Len() == 0 {
			l.left = g.left
		} else if gap := (g.left - last.right) / max(g.size, last.size); g.text != "" {
			solid := script.Unspaced(last.text, g.text)
			// Single characters are a spread-out heading, and one such gap follows a clause's number.
			narrowColumn := solid && gap > hanColumnGap && cellLength > 1
			if gap > hanColumnGap {
				cellLength, narrowColumns = 0, narrowColumns+count(narrowColumn)
			}
			spaced = spaced && (gap > wordGap/2 || last.left == last.right) // Ghostscript kerns with squeezed spaces
			if spaced || gap > columnGap || narrowColumn || (gap > wordGap+tracking || gap < -overlapGap) && !solid {
				text.WriteByte(' ')
			} else {
				text.WriteString(levelSeparator(last, g))
			}
			if l.firstWord == 0 && (spaced || solid || gap > wordGap) {
				l.firstWord = last.right - l.left
			}
			l.rigid = l.rigid || narrowColumns > 1 || gap > columnGap && text.Len() > 5 // a narrow first column is a list's marker
		}
		text.WriteString(g.text)
		if cellLength++; g.text == "" { // the rest of a run that ActualText stood for
			g.text = last.text
		}
		l.right, last, spaced = g.right, g, false
	}
	if l.firstWord == 0 {
		l.firstWord = l.right - l.left
	}
	if l.text = strings.TrimSpace(text.String()); l.text != "" {
		slices.SortFunc(glyphs, func(a, b glyph) int { return cmp.Compare(a.size, b.size) })
		middle := glyphs[len(glyphs)/2]
		l.base, l.size = middle.base, middle.size
	}
	return l
}

// levelSeparator returns the mark that goes between two glyphs that stand at different heights.
func levelSeparator(last, g glyph) string {
	switch step := (g.base - last.base) / max(g.size, last.size); {
	case math.Abs(step) < levelStep:
		return ""
	case g.size > last.size:
		return script.Separator(last.text, g.text, script.Baseline)
	case step > 0:
		return script.Separator(last.text, g.text, script.Raised)
	}
	return script.Separator(last.text, g.text, script.Lowered)
}

// letterSpacing returns the gap that every letter of a spaced-out line has, in ems.
func letterSpacing(glyphs []glyph) float64 {
	least := math.Inf(1)
	for i := 1; i < len(glyphs); i++ {
		least = min(least, (glyphs[i].left-glyphs[i-1].right)/glyphs[i].size)
	}
	if len(glyphs) < 5 || least < 0 || least > 0.3 {
		return 0
	}
	return least
}

func (b *lineBuilder) finish() ([]line, error) {
	b.endLine()
	if b.dropped || b.unknown*10 > b.seen {
		return b.lines, errors.New("text is left out, because its font does not say which characters it draws; run OCR on it first")
	}
	return b.lines, nil
}
