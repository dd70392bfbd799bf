package pdf

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/graphrun/graphrun/internal/search/document/script"
)

// spanOf writes out glyphs that are in order from left to right. backward is the direction of the page's writing.
func spanOf(glyphs []glyph, backward bool) span {
	s := span{left: glyphs[0].left, order: glyphs[0].order, bold: true, fixed: true}
	var text strings.Builder
	text.Grow(len(glyphs) * 5 / 4)
	var pieces []glyph // only of text that has to be reordered
	reorder, tracking, votes := hasRightToLeft(glyphs), letterSpacing(glyphs), 0
	spacesDrawn := slices.ContainsFunc(glyphs, func(g glyph) bool { return g.drawnSpace })
	for i := range glyphs {
		g := &glyphs[i]
		if i > 0 {
			last, width := &glyphs[i-1], gapBefore(glyphs, i)
			if !reorder && g.order != last.order+1 { // its space belongs to another neighbour
				g.spaced, g.drawnSpace = false, false
			}
			between := separator(last, g, width, tracking, spacesDrawn)
			if s.firstWord == 0 && (between == " " || g.first >= 0x2e80) {
				s.firstWord = last.right - s.left
			}
			if between == " " && width > tightCellGap && !reorder {
				s.gaps = append(s.gaps, gap{text.Len(), last.right, g.left})
			}
			if text.WriteString(between); reorder && between == " " {
				pieces = append(pieces, glyph{text: " ", first: ' '})
			}
		}
		if g.write(&text); reorder {
			pieces = append(pieces, *g)
		}
		if votes == 0 { // the size that most glyphs have
			s.size, s.base = g.size, g.base
		}
		votes += 2*count(g.size == s.size) - 1
		s.bold, s.fixed = s.bold && g.run.Font.Bold, s.fixed && g.run.Font.Fixed
	}
	if s.right = glyphs[len(glyphs)-1].right; s.firstWord == 0 {
		s.firstWord = s.right - s.left
	}
	if reorder {
		logicalOrder(pieces, backward || mostlyRightToLeft(glyphs))
		faceBrackets(pieces)
		text.Reset()
		for i := range pieces {
			if pieces[i].first != tatweel {
				pieces[i].write(&text)
			}
		}
	}
	s.text = text.String()
	return s
}

func (g *glyph) write(text *strings.Builder) {
	if g.opens {
		text.WriteByte('[')
	}
	text.WriteString(g.text)
	if g.address != "" {
		text.WriteString(linkEnd(g.address))
	}
}

// separator returns a space wherever there is one or a gap as wide. Han characters are often spread out to fill a line,
// and the boxes of joined scripts say little, so there only a space that was drawn counts, if the line has any.
func separator(last, g *glyph, gap, tracking float64, spacesDrawn bool) string {
	spaced, drawn := g.spaced, g.drawnSpace
	switch highest := max(g.first, last.first); {
	case highest >= 0x2000 && script.Unspaced(last.text, g.text):
		spaced, gap = drawn && gap > wordGap && gap < 0.6, 0
	case 0x600 <= highest && highest < 0x1d00 && spacesDrawn && gap < cellGap:
		spaced, gap = drawn, 0
	}
	step := (g.base - last.base) / max(g.size, last.size)
	switch {
	case rightToLeft(last.first) && unicode.IsLetter(last.first) && leftToRight(g.first), // an editor puts this space on the other side
		gap > wordGap+tracking, spaced && (drawn || tracking == 0 && math.Abs(step) < levelStep):
		return " "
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
	for i := 1; i < len(glyphs) && least > wordGap/3; i++ {
		least = min(least, gapBefore(glyphs, i))
	}
	if len(glyphs) < 5 || least <= wordGap/3 || least > 0.3 {
		return 0
	}
	return least
}
