package pdf

import (
	"math"
	"slices"

	"github.com/graphrun/graphrun/internal/search/document/pdf/pdfium"
)

const maxMarks = 500 // more are the points of a chart

// drawnCheckBoxes returns as fields the check boxes of a form that was printed to PDF: small squares before or after some
// text. One is ticked if something is drawn in it. Solid squares count only beside empty ones, or else they are bullets.
func drawnCheckBoxes(drawn pdfium.Page, glyphs []glyph) (boxes []pdfium.Field) {
	if len(drawn.Marks) > maxMarks {
		return nil
	}
	for _, square := range drawn.Marks {
		box, side := square.Box, square.Box.Right-square.Box.Left
		like := func(m pdfium.Mark) bool { return m.Square && math.Abs(m.Box.Right-m.Box.Left-side) < side/8 }
		holds := func(r pdfium.Rect) bool { return box.Contains((r.Left+r.Right)/2, (r.Bottom+r.Top)/2) }
		beside := func(r pdfium.Rect, reach float64) bool {
			return !holds(r) && pdfium.Rect{Left: r.Left - reach, Bottom: r.Bottom, Right: r.Right + reach, Top: r.Top}.Contains(box.Left+side/2, box.Bottom+side/2)
		}
		known := func(f pdfium.Field) bool { return holds(f.Box) }
		if !square.Square || slices.ContainsFunc(boxes, known) || slices.ContainsFunc(drawn.Fields, known) ||
			!slices.ContainsFunc(drawn.Marks, func(m pdfium.Mark) bool { return like(m) && !m.Solid }) ||
			slices.ContainsFunc(drawn.Marks, func(m pdfium.Mark) bool { return like(m) && beside(m.Box, 0.7*side) }) { // boxes for letters
			continue
		}
		labelled, written := false, false
		for i := range glyphs {
			labelled, written = labelled || beside(glyphs[i].box, 2.5*side), written || holds(glyphs[i].box)
		}
		if !labelled || written { // a written cross speaks for itself
			continue
		}
		field := pdfium.Field{Box: box, Value: "☐"}
		if slices.ContainsFunc(drawn.Marks, func(m pdfium.Mark) bool { return holds(m.Box) && (m.Solid || !m.Square) }) {
			field.Value = "☑"
		}
		boxes = append(boxes, field)
	}
	return boxes
}
