package pdf

import (
	"cmp"
	"math"
	"slices"

	"github.com/graphrun/graphrun/internal/search/document/pdf/pdfium"
)

// A page has a sheet for each direction in which text runs on it, the one with most text first.
type page struct {
	index  int
	sheets []sheet
	empty  bool // nothing at all is drawn
	fault  error
}

// A sheet is text that runs in one direction, turned so that it runs to the right. One that is written from right to
// left is also mirrored, so that its first column is on the left too.
type sheet struct {
	lines []line
	rules rules
	box   pdfium.Rect
}

// A direction is that of a baseline, of length 1.
type direction struct{ x, y float64 }

func (d direction) near(e direction) bool { return d.x*e.x+d.y*e.y > 0.99 }

// turn returns a box as it is seen when the direction points to the right.
func (d direction) turn(r pdfium.Rect) pdfium.Rect {
	if d.x == 1 {
		return r
	}
	x, y, w, h := (r.Left+r.Right)/2, (r.Bottom+r.Top)/2, (r.Right-r.Left)/2, (r.Top-r.Bottom)/2
	along, across := x*d.x+y*d.y, y*d.x-x*d.y
	if math.Abs(d.y) > math.Abs(d.x) {
		w, h = h, w
	}
	return pdfium.Rect{Left: along - w, Bottom: across - h, Right: along + w, Top: across + h}
}

// read fills the page from what is drawn on it. It returns the buffer for the next page.
func (p *page) read(drawn pdfium.Page, buffer []glyph) []glyph {
	glyphs := glyphsOf(drawn, buffer)
	markLinks(glyphs, drawn.Links)
	p.empty = drawn.Objects == 0 && len(drawn.Fields) == 0
	if isScan(drawn, glyphs) {
		p.fault = errScan
	}
	var lost losses
	fields := drawn.Fields
	for _, group := range byDirection(glyphs) {
		d := direction{1, 0}
		if len(group) > 0 {
			d = meanDirection(group)
		}
		s := sheet{rules: rulesOf(drawn.Rules, d), box: d.turn(drawn.Box)}
		for i := range group {
			group[i].place(d)
		}
		backward := mostlyRightToLeft(group)
		spans := withFields(spansOf(group, s.rules, backward, &lost), fields, d)
		spans = slices.DeleteFunc(spans, func(t span) bool { // nobody sees what is off the page
			return t.right < s.box.Left || t.left > s.box.Right || t.base+t.size < s.box.Bottom || t.base > s.box.Top
		})
		if backward {
			s.mirror(spans)
		}
		s.lines, fields = linesOf(spans), nil
		for i, l := range s.lines {
			s.lines[i].elevation = (l.base - s.box.Bottom) / max(s.box.Top-s.box.Bottom, 1)
		}
		p.sheets = append(p.sheets, s)
	}
	if lost.words || lost.glyphs*10 > len(glyphs) {
		p.fault = errNoText
	}
	return glyphs
}

// byDirection returns at least one group, and the largest first.
func byDirection(glyphs []glyph) [][]glyph {
	if !slices.ContainsFunc(glyphs, func(g glyph) bool { return !g.direction.near(glyphs[0].direction) }) {
		return [][]glyph{glyphs}
	}
	var groups [][]glyph
	for _, g := range glyphs {
		i := slices.IndexFunc(groups, func(group []glyph) bool { return group[0].direction.near(g.direction) })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], g)
	}
	slices.SortStableFunc(groups, func(a, b []glyph) int { return cmp.Compare(len(b), len(a)) })
	return groups
}

// meanDirection straightens the text layer of a crooked scan.
func meanDirection(glyphs []glyph) direction {
	var sum direction
	for i := range glyphs {
		sum.x, sum.y = sum.x+glyphs[i].direction.x, sum.y+glyphs[i].direction.y
	}
	length := math.Hypot(sum.x, sum.y)
	return direction{sum.x / length, sum.y / length}
}

func (s *sheet) mirror(spans []span) {
	s.box.Left, s.box.Right = -s.box.Right, -s.box.Left
	for i, t := range spans {
		spans[i].left, spans[i].right, spans[i].gaps = -t.right, -t.left, nil
	}
	s.rules.mirror()
}

// isScan reports whether the page is a picture with no text of its own, other than a stamp and what is in its margins.
func isScan(drawn pdfium.Page, glyphs []glyph) bool {
	const (
		margin        = 0.12 // of the page, on each side
		stamp         = 30   // characters
		marginalText  = 400  // characters
		outlineCurves = 300  // about a line of text
	)
	if len(glyphs) > marginalText {
		return false
	}
	box := drawn.Box
	dx, dy := (box.Right-box.Left)*margin/2, (box.Top-box.Bottom)*margin
	body, inner := pdfium.Rect{Left: box.Left + dx, Bottom: box.Bottom + dy, Right: box.Right - dx, Top: box.Top - dy}, 0
	for _, g := range glyphs {
		inner += count(body.Contains(g.box.Left, g.box.Bottom))
	}
	switch {
	case len(glyphs) == 0:
		return drawn.Pictures > 0.01 || drawn.Curves > outlineCurves
	case inner == 0:
		return drawn.Pictures > 0.25 || drawn.Curves > 10*outlineCurves
	}
	return inner <= stamp && drawn.Pictures > 0.5
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}
