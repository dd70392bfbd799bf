package pdf

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/search/document/pdf/pdfium"
)

// A page has a sheet for each direction in which text runs on it, the one with most text first.
type page struct {
	index      int
	sheets     []sheet
	empty      bool // nothing at all is drawn
	mayBeCover bool // its picture has a title on it, or is too small for a scan
	fault      error
}

// A sheet is text that runs in one direction, turned so that it runs to the right. One that is written from right to
// left is also mirrored, so that its first column is on the left too.
type sheet struct {
	direction direction
	backward  bool
	spans     []span
	lines     []line // of those spans
	rules     rules
	box       pdfium.Rect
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
	p.findScan(drawn, glyphs)
	var lost losses
	fields := slices.Concat(drawn.Fields, drawnCheckBoxes(drawn, glyphs))
	for _, group := range byDirection(glyphs) {
		s := sheet{direction: meanDirection(group), backward: mostlyRightToLeft(group)}
		s.rules, s.box = rulesOf(drawn.Rules, s.direction), s.direction.turn(drawn.Box)
		for i := range group {
			group[i].place(s.direction)
		}
		s.spans = slices.DeleteFunc(withFields(s.spansOf(group, drawn.Chars, &lost), fields, s.direction), func(t span) bool {
			offPage := t.right < s.box.Left || t.left > s.box.Right || t.base+t.size < s.box.Bottom || t.base > s.box.Top
			return offPage || lost.words && strings.Trim(t.text, unknown+" ") == ""
		})
		if len(p.sheets) > 0 {
			p.sheets[0].takeHeaders(&s)
		}
		p.sheets, fields = append(p.sheets, s), nil
	}
	for i := range p.sheets {
		p.sheets[i].makeLines()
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
	if length := math.Hypot(sum.x, sum.y); length > 0 {
		return direction{sum.x / length, sum.y / length}
	}
	return direction{1, 0}
}

// takeHeaders moves in the text that stands on end in a narrow cell, as the names of a table's columns may.
func (s *sheet) takeHeaders(turned *sheet) {
	up := s.direction.x*turned.direction.y - s.direction.y*turned.direction.x // 1 if it reads upwards, and -1 if downwards
	if math.Abs(up) < 0.99 {
		return
	}
	middle := func(t span) float64 { return -up * (t.base + t.size/3) }
	walled := func(t span) bool {
		x, y := middle(t), up*(t.left+t.right)/2
		return s.rules.walls(x-4*t.size, x, y, 0) != nil && s.rules.walls(x, x+4*t.size, y, 0) != nil
	}
	if len(turned.spans) > len(s.spans)/2 { // a whole table that is turned
		return
	}
	turned.spans = slices.DeleteFunc(turned.spans, func(t span) bool {
		if !walled(t) {
			return false
		}
		t.left, t.right, t.base, t.gaps = middle(t)-t.size/3, middle(t)+t.size/3, min(up*t.left, up*t.right), nil
		s.spans = append(s.spans, t)
		return true
	})
}

func (s *sheet) makeLines() {
	if s.backward {
		s.box.Left, s.box.Right = -s.box.Right, -s.box.Left
		for i, t := range s.spans {
			s.spans[i].left, s.spans[i].right, s.spans[i].gaps = -t.right, -t.left, nil
		}
		s.rules.mirror()
	}
	s.lines = linesOf(s.spans)
	for i, l := range s.lines {
		s.lines[i].elevation = (l.base - s.box.Bottom) / max(s.box.Top-s.box.Bottom, 1)
	}
}

// findScan sets the fault of a page that is a picture with no text of its own, other than a stamp and what is in its margins.
func (p *page) findScan(drawn pdfium.Page, glyphs []glyph) {
	const (
		margin        = 0.12 // of the page, on each side
		stamp         = 30   // characters
		marginalText  = 400  // characters
		outlineCurves = 300  // about a line of text
	)
	if len(glyphs) > marginalText {
		return
	}
	box := drawn.Box
	dx, dy := (box.Right-box.Left)*margin/2, (box.Top-box.Bottom)*margin
	body, inner := pdfium.Rect{Left: box.Left + dx, Bottom: box.Bottom + dy, Right: box.Right - dx, Top: box.Top - dy}, 0
	for _, g := range glyphs {
		inner += count(body.Contains(g.box.Left, g.box.Bottom))
	}
	scan := inner <= stamp && drawn.Pictures > 0.5
	switch {
	case len(glyphs) == 0:
		scan = drawn.Pictures > 0.01 || drawn.Curves > outlineCurves
	case inner == 0:
		scan = drawn.Pictures > 0.25 || drawn.Curves > 10*outlineCurves
	}
	if scan {
		p.fault, p.mayBeCover = errScan, inner > 0 || drawn.Pictures < 0.5
	}
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}
