package pdf

import (
	"errors"
	"math"
	"slices"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
)

// What a glyph and a line count against maxWork, which so bounds memory as well as time.
const (
	glyphWork = 8
	lineWork  = 128
)

// A matrix is a b c d e f, as the PDF specification names them.
type matrix [6]float64

func shift(x, y float64) matrix { return matrix{1, 0, 0, 1, x, y} }

func (m matrix) times(n matrix) matrix {
	return matrix{
		m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3],
		m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3],
		m[4]*n[0] + m[5]*n[2] + n[4], m[4]*n[1] + m[5]*n[3] + n[5],
	}
}

// state is the part of the graphics state that places text.
type state struct {
	transform                                          matrix
	font                                               *font
	size, charSpace, wordSpace, stretch, leading, rise float64
}

// An interpreter follows the instructions of one page.
type interpreter struct {
	state
	file           *file
	saved          []state
	text, textLine matrix
	lines          lineBuilder
	imageArea      float64
	forms          []int // those being drawn, by object number

	marks, replacing int    // the depth of marked content, and that at which its ActualText stands for the glyphs
	replacement      string // what is left of that text
	err              error
}

func (f *file) readPage(leaf page) ([]line, error) {
	if leaf.dict.value == nil {
		return nil, errors.New("damaged: the page is missing")
	}
	p := interpreter{file: f, state: state{transform: shift(0, 0), stretch: 1}}
	contents := leaf.dict.key("Contents")
	streams := contents.items()
	if _, isArray := contents.value.(types.Array); !isArray && (contents.id != 0 || contents.value != nil) {
		streams = []object{contents}
	}
	var data []byte
	for _, stream := range streams {
		part, err := stream.stream()
		if err != nil {
			return nil, err
		}
		data = append(append(data, part...), '\n')
	}
	p.run(data, leaf.resources)
	lines, err := p.lines.finish()
	var box [4]float64
	copy(box[:], leaf.box.numbers())
	for i := range lines {
		lines[i].elevation = (lines[i].base - min(box[1], box[3])) / max(math.Abs(box[3]-box[1]), 1)
	}
	if scanned := p.imageArea > math.Abs((box[2]-box[0])*(box[3]-box[1]))/2; err == nil && len(lines) == 0 && scanned {
		err = errors.New("an image and no text; if it is a scan, run OCR on it first")
	}
	if p.err != nil {
		err = p.err
	}
	return lines, err
}

func (p *interpreter) run(data []byte, resources object) {
	for op, operands := range instructions(data) {
		var n matrix
		var name string
		for i, t := range operands[:min(len(operands), len(n))] {
			n[i] = t.number
		}
		if len(operands) > 0 {
			name = operands[0].text
		}
		switch op {
		case "q":
			if len(p.saved) < maxOperands {
				p.saved = append(p.saved, p.state)
			}
		case "Q":
			if last := len(p.saved) - 1; last >= 0 {
				p.state, p.saved = p.saved[last], p.saved[:last]
			}
		case "cm":
			p.transform = n.times(p.transform)
		case "Tf":
			p.font, p.size = p.file.font(resources.key("Font").key(name)), n[1]
		case "Do":
			p.draw(resources.key("XObject").key(name), resources)
		case "ID":
			p.drawImage()
		case "BMC", "BDC", "EMC":
			p.mark(op, operands)
		default:
			p.textOperator(op, operands, n)
		}
		if p.file.work > maxWork {
			return
		}
	}
}

func (p *interpreter) textOperator(op string, operands []token, n matrix) {
	switch op {
	case "BT":
		p.text, p.textLine = shift(0, 0), shift(0, 0)
	case "Tm":
		p.text, p.textLine = n, n
	case "Tc":
		p.charSpace = n[0]
	case "Tw":
		p.wordSpace = n[0]
	case "Tz":
		p.stretch = n[0] / 100
	case "Ts":
		p.rise = n[0]
	case "TL":
		p.leading = n[0]
	case "TD":
		p.leading = -n[1]
		p.newLine(n[0], n[1])
	case "Td":
		p.newLine(n[0], n[1])
	case `"`:
		p.wordSpace, p.charSpace = n[0], n[1]
		p.textOperator("'", operands[min(2, len(operands)):], n)
	case "T*", "'":
		p.newLine(0, -p.leading)
		p.show(operands)
	case "Tj", "TJ":
		p.show(operands)
	}
}

func (p *interpreter) newLine(x, y float64) {
	p.textLine = shift(x, y).times(p.textLine)
	p.text = p.textLine
}

func (p *interpreter) show(operands []token) {
	if p.font == nil {
		p.font = p.file.font(object{file: p.file})
	}
	for _, t := range operands {
		if t.kind != stringToken {
			p.advance(-t.number / 1000 * p.size)
			continue
		}
		p.file.work += glyphWork * len(t.text)
		for rest := t.text; rest != "" && p.file.work <= maxWork; {
			var c character
			c, rest = p.font.next(rest)
			p.place(c)
			p.advance(c.width*p.size + p.charSpace)
			if c.wordSpace {
				p.advance(p.wordSpace)
			}
		}
	}
}

func (p *interpreter) advance(by float64) {
	if p.font.vertical {
		p.text = shift(0, by).times(p.text)
	} else {
		p.text = shift(by*p.stretch, 0).times(p.text)
	}
}

// place hands a character to the line builder in coordinates along and across its own direction of writing, so that
// rotated and vertical text reads like any other.
func (p *interpreter) place(c character) {
	m := matrix{p.size * p.stretch, 0, 0, p.size, 0, p.rise}.times(p.text).times(p.transform)
	dx, dy := m[0], m[1]
	if p.font.vertical {
		dx, dy = -m[2], -m[3]
	}
	scale := math.Hypot(dx, dy)
	if !(scale > 0) {
		return
	}
	dx, dy = dx/scale, dy/scale
	g := glyph{
		text: c.text, unknown: c.text == "", fixed: p.font.fixed, dx: dx, dy: dy,
		left: m[4]*dx + m[5]*dy, base: m[5]*dx - m[4]*dy, size: math.Hypot(m[2], m[3]) * p.font.height,
	}
	g.right = g.left + math.Abs(c.width)*scale
	if p.replacing > 0 {
		g.text, g.unknown, p.replacement = p.replacement, false, ""
	}
	before := len(p.lines.lines)
	p.lines.add(g)
	p.file.work += lineWork * (len(p.lines.lines) - before)
}

// mark follows marked content, where ActualText says what ligatures and glyphs with several meanings stand for.
func (p *interpreter) mark(op string, operands []token) {
	if op == "EMC" {
		if p.marks == p.replacing {
			p.replacing = 0
		}
		p.marks = max(0, p.marks-1)
		return
	}
	p.marks++
	i := slices.Index(operands, token{kind: nameToken, text: "ActualText"})
	if i < 0 || i+1 == len(operands) || p.replacing > 0 {
		return
	}
	if text, err := types.HexLiteralToString(types.NewHexLiteral([]byte(operands[i+1].text))); err == nil {
		p.replacing, p.replacement = p.marks, readable(text)
	}
}

func (p *interpreter) drawImage() {
	m := p.transform
	p.imageArea += math.Abs(m[0]*m[3] - m[1]*m[2])
}

func (p *interpreter) draw(form, resources object) {
	if form.key("Subtype").name() != "Form" {
		p.drawImage()
		return
	}
	data, err := form.stream()
	if slices.Contains(p.forms, form.id) || len(p.forms) == maxDepth {
		err = errors.New("damaged: a form draws itself")
	}
	if err != nil {
		p.err = err
		return
	}
	outer, saved := p.state, p.saved
	if m := form.key("Matrix").numbers(); len(m) == len(matrix{}) {
		p.transform = matrix(m).times(p.transform)
	}
	p.forms, p.saved = append(p.forms, form.id), nil
	p.run(data, form.key("Resources").or(resources))
	p.state, p.saved, p.forms = outer, saved, p.forms[:len(p.forms)-1]
}
