package pdfium

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"
	"unicode/utf16"
)

const maxPageChars = 1_000_000

// Values of PDFium's C API.
const (
	lineEndHyphen = 2 // what PDFium makes of a hyphen that it takes for the end of a line
	fixedPitch    = 1 // a flag of a font
)

// A Char is one character. Those of a ligature share its box. PDFium adds spaces, with empty boxes, where it sees a gap,
// and reverses right-to-left words.
type Char struct {
	Rune     rune
	Unmapped bool // the font does not say which character it draws, and Rune is only its code
	Box      Rect // from where it starts to where the next would, or to the end of its ink
	Run      *Run // nil for a space
}

// A Run is the characters that one instruction draws.
type Run struct {
	Font   *Font
	Size   float64
	X, Y   float64 // a point on the baseline
	DX, DY float64 // the direction of the baseline, of length 1
}

// A Font is the same pointer throughout a page.
type Font struct {
	Name                  string // empty for a Type 3 font, whose Size may be in units of its own
	Bold, Fixed, Dingbats bool
}

func (d *Document) readChars(page uint64) ([]Char, error) {
	text := d.call("FPDFText_LoadPage", page)
	defer d.call("FPDFText_ClosePage", text)
	getRune, getMapError := d.function("FPDFText_GetUnicode"), d.function("FPDFText_HasUnicodeMapError")
	getBox, getObject := d.function("FPDFText_GetLooseCharBox"), d.function("FPDFText_GetTextObject")
	n := d.count("FPDFText_CountChars", text)
	if n > maxPageChars {
		return nil, errors.New("more than the limit of a million characters on a page")
	}
	chars, fonts := slices.Grow(d.chars[:0], int(n)), map[uint64]*Font{}
	var run *Run
	var lastObject uint64
	for i := range n {
		c := Char{Rune: rune(d.run(getRune, text, i)), Unmapped: d.run(getMapError, text, i) == 1}
		switch last := len(chars) - 1; {
		case d.err != nil:
			return nil, d.err
		case c.Unmapped:
		case c.Rune == '\r', c.Rune == '\n':
			continue
		case c.Rune == lineEndHyphen && d.call("FPDFText_IsHyphen", text, i) == 1:
			c.Rune = '-'
		case last >= 0 && utf16.IsSurrogate(c.Rune) && utf16.IsSurrogate(chars[last].Rune):
			chars[last].Rune = utf16.DecodeRune(chars[last].Rune, c.Rune)
			continue
		}
		d.run(getBox, text, i, d.scratch)
		if c.Box = d.rect(); c.Rune != ' ' || c.Unmapped {
			if object := d.run(getObject, text, i); object != lastObject || run == nil {
				run, lastObject = d.readRun(text, i, object, fonts), object
			}
			c.Run = run
		}
		chars = append(chars, c)
	}
	d.chars = chars
	return chars, nil
}

func (d *Document) readRun(text, index, object uint64, fonts map[uint64]*Font) *Run {
	handle := d.call("FPDFTextObj_GetFont", object)
	if fonts[handle] == nil {
		fonts[handle] = d.readFont(handle)
	}
	d.call("FPDFTextObj_GetFontSize", object, d.scratch)
	size := d.floats()[0]
	d.call("FPDFText_GetMatrix", text, index, d.scratch)
	m := d.floats()
	run := &Run{Font: fonts[handle], DX: 1}
	if length := math.Hypot(m[0], m[1]); length > 0 {
		run.Size = math.Abs(size * (m[0]*m[3] - m[1]*m[2]) / length)
		length = math.Copysign(length, size)
		run.DX, run.DY = m[0]/length, m[1]/length
	}
	d.call("FPDFText_GetCharOrigin", text, index, d.scratch, d.scratch+8)
	origin := d.bytes(d.scratch, 16)
	run.X, run.Y = math.Float64frombits(binary.LittleEndian.Uint64(origin)), math.Float64frombits(binary.LittleEndian.Uint64(origin[8:]))
	return run
}

func (d *Document) readFont(handle uint64) *Font {
	name := d.text("FPDFFont_GetBaseFontName", handle)
	lower := strings.ToLower(name)
	return &Font{
		Name: name, Dingbats: strings.Contains(lower, "dings") || strings.Contains(lower, "dingbats"),
		Bold: strings.Contains(lower, "bold") || strings.Contains(lower, "cmbx"),
		Fixed: d.count("FPDFFont_GetFlags", handle)&fixedPitch != 0 || strings.Contains(lower, "mono") ||
			strings.Contains(lower, "courier") || strings.Contains(lower, "consolas") || strings.Contains(lower, "cmtt"),
	}
}
