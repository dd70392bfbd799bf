package pdfium

import "math"

// Values of PDFium's C API.
const (
	objectText, objectPath, objectImage, objectForm = 1, 2, 3, 5
	renderStroke                                    = 1
	segmentLine, segmentMove                        = 0, 2
)

const (
	ruleWidth   = 3    // points, at most
	markSize    = 18   // points, at most
	maxSegments = 5000 // of a path that may be the grid of a table
)

// A Mark is a small drawing, such as a check box or a tick.
type Mark struct {
	Box           Rect
	Square, Solid bool
}

// A matrix is a b c d e f, as the PDF specification names them.
type matrix [6]float64

func (m matrix) times(n matrix) matrix {
	x, y := n.apply(m[4], m[5])
	return matrix{m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3], m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3], x, y}
}

func (m matrix) apply(x, y float64) (float64, float64) {
	return x*m[0] + y*m[2] + m[4], x*m[1] + y*m[3] + m[5]
}

func (r Rect) including(x, y float64) Rect {
	return Rect{min(r.Left, x), min(r.Bottom, y), max(r.Right, x), max(r.Top, y)}
}

func (r Rect) isRule() bool {
	width, height := r.Right-r.Left, r.Top-r.Bottom
	return min(width, height) <= ruleWidth && max(width, height) > ruleWidth
}

// readObject notes a picture or a drawing. PDFium bounds how deeply forms are nested.
func (d *Document) readObject(p *Page, object uint64, outer matrix) {
	kind := d.call("FPDFPageObj_GetType", object)
	if kind == objectText {
		d.keepInkless(object)
		return
	}
	d.call("FPDFPageObj_GetMatrix", object, d.scratch)
	m := matrix(d.floats()).times(outer)
	switch kind {
	case objectImage:
		p.Pictures += math.Abs(m[0]*m[3]-m[1]*m[2]) / max(p.Box.Area(), 1)
	case objectPath:
		d.readPath(p, object, m)
	case objectForm:
		for i := range d.count("FPDFFormObj_CountObjects", object) {
			d.readObject(p, d.call("FPDFFormObj_GetObject", object, i), m)
		}
	}
}

// keepInkless gives an outline to text that has no width because its font is not in the file, as is common in Chinese.
// PDFium would leave it out of the page's characters.
func (d *Document) keepInkless(text uint64) {
	d.call("FPDFPageObj_GetBounds", text, d.scratch, d.scratch+4, d.scratch+8, d.scratch+12)
	if box := d.rect(); box.Right-box.Left >= 0.01 {
		return
	}
	one := math.Float64bits(1)
	d.call("FPDFTextObj_SetTextRenderMode", text, renderStroke)
	d.call("FPDFPageObj_SetStrokeWidth", text, uint64(math.Float32bits(0.1)))
	d.call("FPDFPageObj_Transform", text, one, 0, 0, one, 0, 0) // which only measures it again
}

// readPath finds the rules in a path, which are either stroked lines or thin filled shapes.
func (d *Document) readPath(p *Page, path uint64, m matrix) {
	segments := d.count("FPDFPath_CountSegments", path)
	if segments > maxSegments {
		p.Curves += int(segments)
		return
	}
	d.call("FPDFPath_GetDrawMode", path, d.scratch, d.scratch+4)
	filled, stroked := d.bytes(d.scratch, 1)[0] != 0, d.bytes(d.scratch+4, 1)[0] != 0
	var whole, shape, last Rect
	straight, upright, shapes, sides := true, true, 0, 0
	endShape := func() {
		if !stroked && straight && shape.isRule() {
			p.Rules = append(p.Rules, shape)
		}
	}
	for i := range segments {
		segment := d.call("FPDFPath_GetPathSegment", path, i)
		kind := d.call("FPDFPathSegment_GetType", segment)
		d.call("FPDFPathSegment_GetPoint", segment, d.scratch, d.scratch+4)
		v := d.floats()
		x, y := m.apply(v[0], v[1])
		if i == 0 {
			whole = Rect{x, y, x, y}
		}
		edge := last.including(x, y)
		if kind == segmentLine {
			upright, sides = upright && min(edge.Right-edge.Left, edge.Top-edge.Bottom) < 0.1, sides+1
		}
		switch {
		case kind == segmentMove:
			endShape()
			shape, straight, shapes = Rect{x, y, x, y}, true, shapes+1
		case kind != segmentLine:
			p.Curves, straight = p.Curves+1, false
		case stroked && edge.isRule():
			p.Rules = append(p.Rules, edge)
		}
		whole, shape, last = whole.including(x, y), shape.including(x, y), Rect{x, y, x, y}
	}
	endShape()
	width, height := whole.Right-whole.Left, whole.Top-whole.Bottom
	if max(width, height) > markSize || min(width, height) <= ruleWidth {
		return
	}
	mark := Mark{Box: whole, Square: upright && sides >= 3 && width > markSize/3 && math.Abs(width-height) < width/5}
	mark.Solid = filled && (shapes == 1 || !mark.Square) && d.isDark(path) // two filled squares are an outline
	if stroked || mark.Solid || shapes > 1 {
		p.Marks = append(p.Marks, mark)
	}
}

func (d *Document) isDark(object uint64) bool {
	d.call("FPDFPageObj_GetFillColor", object, d.scratch, d.scratch+4, d.scratch+8, d.scratch+12)
	rgba := d.bytes(d.scratch, 16)
	return int(rgba[0])+int(rgba[4])+int(rgba[8]) < 3*160 && rgba[12] > 0
}
