package pdf

import (
	"cmp"
	"math"
	"slices"
	"unicode"

	"github.com/graphrun/graphrun/internal/search/document/pdf/pdfium"
	"github.com/graphrun/graphrun/internal/search/document/script"
)

// Distances, in ems.
const (
	wordGap      = 0.14 // wider than kerning, and narrower than a squeezed space
	tightCellGap = 0.4  // wider than a space, so it may be between cells that nearly touch
	cellGap      = 0.8
	columnGap    = 1.5  // wider than any space of a justified line
	hanColumnGap = 1.1  // wider than the blank character in a spread-out name
	overlapGap   = 0.8  // by which a cell may run into the next
	levelStep    = 0.12 // the least by which a superscript or subscript leaves the baseline
)

// A span is text on one baseline with no wide gap in it: a line of a column, or of a cell.
type span struct {
	text                    string
	left, right, base, size float64
	firstWord               float64 // its width
	order                   int     // in which it was drawn
	bold, fixed, field      bool
	gaps                    []gap
}

// A gap is a wide space within a span, at an offset of its text.
type gap struct {
	offset      int
	left, right float64
}

// losses counts the glyphs of a page that cannot be decoded.
type losses struct {
	glyphs int
	words  bool // were lost, not only a symbol here and there
}

// A stretch is glyphs that were drawn one after another, side by side.
type stretch struct {
	glyphs     []glyph
	base, size float64
}

func (s *sheet) spansOf(glyphs []glyph, chars []pdfium.Char, lost *losses) (spans []span) {
	var spaces []pdfium.Rect
	if hasRightToLeft(glyphs) {
		for _, c := range chars {
			if c.Run == nil && c.Box.Area() > 0 {
				spaces = append(spaces, s.direction.turn(c.Box))
			}
		}
	}
	var row []glyph
	for stretches := range rowsOf(stretchesOf(glyphs), func(s stretch) (float64, float64, int) { return s.base, s.size, len(s.glyphs) }) {
		slices.SortStableFunc(stretches, func(a, b stretch) int { return cmp.Compare(a.glyphs[0].left, b.glyphs[0].left) })
		row = row[:0]
		for i, next := range stretches {
			if i == 0 || !next.overprints(stretches[i-1]) {
				row = append(row, next.glyphs...)
			}
		}
		if hasRightToLeft(row) {
			slices.SortStableFunc(row, func(a, b glyph) int { return cmp.Compare(a.left+a.right, b.left+b.right) })
			row = attachMarks(row)
			placeSpaces(row, spaces)
		}
		for rest := row; len(rest) > 0; {
			n := spanLength(rest, s.rules)
			if lost.keep(rest[:n]) {
				spans = append(spans, spanOf(rest[:n], s.backward))
			}
			rest = rest[n:]
		}
	}
	return spans
}

func stretchesOf(glyphs []glyph) (stretches []stretch) {
	for start, end := 0, 1; start < len(glyphs); start, end = end, end+1 {
		base, size := glyphs[start].base, glyphs[start].size
		for ; end < len(glyphs); end++ {
			last, g := &glyphs[end-1], &glyphs[end]
			em := max(g.size, size)
			dropCap := end == start+1 && size > 2*g.size && g.base > base && g.base < base+size && unicode.IsUpper(last.first)
			if math.Abs(g.base-base) > em*0.6 && !dropCap || g.left > last.right+min(g.size, size)*tightCellGap || g.left < last.left-em/4 ||
				rightToLeft(g.first) || rightToLeft(last.first) {
				break
			}
			if g.size > size || dropCap {
				base, size = g.base, g.size
			}
		}
		stretches = append(stretches, stretch{glyphs[start:end], base, size})
	}
	return stretches
}

// overprints reports whether the text is drawn again nearly in place, which is how bold and shadows are faked.
func (s stretch) overprints(old stretch) bool {
	first := s.glyphs[0]
	return math.Abs(first.left-old.glyphs[0].left) < min(s.size/8, (first.right-first.left)/3) && math.Abs(s.base-old.base) < s.size/8 &&
		slices.EqualFunc(s.glyphs, old.glyphs, func(a, b glyph) bool { return a.text == b.text })
}

func gapBefore(row []glyph, i int) float64 {
	return (row[i].left - row[i-1].right) / max(min(row[i].size, row[i-1].size), 0.7*max(row[i].size, row[i-1].size))
}

// spanLength returns how many glyphs of a row come before a wall or a gap between cells.
func spanLength(row []glyph, r rules) int {
	for i := 1; i < len(row); i++ {
		last, g, gap := &row[i-1], &row[i], gapBefore(row, i)
		switch {
		case gap < -overlapGap && g.left < last.left && !rightToLeft(g.first):
			return i
		case g.run != last.run && len(r.down) > 0 && r.walls(g.left-g.size*cellGap, g.left, g.base, g.size) != nil && row[0].left < g.left-g.size:
			return i // a cell has overflowed into the next
		case gap < wordGap:
		case len(r.down) > 0 && r.walls(last.right-g.size/10, g.left+g.size/10, g.base, g.size) != nil:
			return i
		case gap > tightCellGap && g.order != last.order+1 && !rightToLeft(g.first) && !rightToLeft(last.first): // drawn apart, as columns are
			return i
		case gap < cellGap:
		case gap > columnGap:
			return i
		case script.Unspaced(last.text, g.text): // single characters are a spread-out heading
			if gap > hanColumnGap && i > 1 && gapBefore(row, i-1) < hanColumnGap {
				return i
			}
		case !justified(row, i):
			return i
		}
	}
	return len(row)
}

// justified reports whether the gap before a glyph is a stretched space: the other spaces of its span are as wide, and
// what they part is ordinary words.
func justified(row []glyph, at int) bool {
	const reach = 60 // glyphs
	width, alike := gapBefore(row, at), 0
	for _, step := range []int{-1, 1} {
		for i := at + step; max(0, at-reach) < i && i < min(len(row), at+reach); i += step {
			gap := gapBefore(row, i)
			if gap > columnGap {
				break
			}
			if gap > wordGap*1.5 {
				if gap < width*0.6 {
					break
				}
				if row[i].run == row[i-1].run && row[at].run != row[at-1].run && math.Abs(gap-width) > wordGap/3 {
					break // the line was drawn in one piece, which ends at the gap
				}
				alike += count(unicode.IsLower(row[i].first))
			}
		}
	}
	return alike >= 2
}

// keep counts a span's unknown glyphs, and reports whether enough is left not to mislead.
func (l *losses) keep(glyphs []glyph) bool {
	n := 0
	for i := range glyphs {
		n += count(glyphs[i].first == unicode.ReplacementChar)
	}
	l.glyphs += n
	garbled := n*3 > len(glyphs) && n >= 4
	l.words = l.words || garbled || n >= 8
	return !garbled
}
