package pdf

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/graphrun/graphrun/internal/search/document/pdf/pdfium"
)

const (
	unknown       = "\ufffd"
	negation      = "\u0338" // the slash of ≠, which TeX draws before the sign that it crosses
	spacingAccent = "`´ˆ˜¨˚¸ˇ¯˘˛˙˝"
	accentMarks   = "\u0300\u0301\u0302\u0303\u0308\u030a\u0327\u030c\u0304\u0306\u0328\u0307\u030b"
)

// A glyph is a character on the page with its accents, or a ligature.
type glyph struct {
	text       string
	first      rune   // of the text
	opens      bool   // a link
	address    string // of the link that it ends
	order      int    // among the page's glyphs, as PDFium lists them
	spaced     bool   // a space comes before it in that order
	drawnSpace bool   // and PDFium did not only infer it
	box        pdfium.Rect
	run        *pdfium.Run
	direction  direction

	left, right, base, size float64 // on its sheet
}

func (g *glyph) place(d direction) {
	box := d.turn(g.box)
	g.left, g.right, g.base = box.Left, box.Right, g.run.Y*d.x-g.run.X*d.y
	if !g.direction.near(direction{g.run.DX, g.run.DY}) { // upright characters, written downwards
		g.base = box.Bottom
	}
}

func glyphsOf(drawn pdfium.Page, glyphs []glyph) []glyph {
	decoder := newDecoder(drawn.Chars)
	glyphs = slices.Grow(glyphs, len(drawn.Chars))
	var space *pdfium.Char
	for i := range drawn.Chars {
		c := &drawn.Chars[i]
		text := decoder.text(c)
		if text == " " {
			space = c
		}
		if text == " " || text == "" || !(c.Run.Size > 0) {
			continue
		}
		g := glyph{text: text, order: len(glyphs), box: c.Box, run: c.Run, size: c.Run.Size, direction: direction{c.Run.DX, c.Run.DY}}
		g.first, _ = utf8.DecodeRuneInString(text)
		g.spaced = space != nil && !squeezed(space, c)
		g.drawnSpace, space = g.spaced && space.Box.Right > space.Box.Left, nil
		if len(glyphs) == 0 || !glyphs[len(glyphs)-1].absorb(&g) {
			glyphs = append(glyphs, g)
		}
	}
	sizeType3(glyphs)
	findVertical(glyphs)
	return dropBlanks(glyphs)
}

// squeezed reports whether a space was drawn with next to no width, which is how Ghostscript kerns.
func squeezed(space, next *pdfium.Char) bool {
	return next.Run.DX == 1 && space.Box.Right > space.Box.Left && next.Rune < 0x590 &&
		math.Abs(next.Box.Left-space.Box.Left) < next.Run.Size*wordGap/2 && next.Rune != 'j' && next.Rune != 'f' // those reach back
}

// absorb joins the next glyph to this one if they are parts of a ligature, or a letter and its accent.
func (g *glyph) absorb(next *glyph) bool {
	if g.first >= '𝐀' && g.first <= '𝟿' && g.text == next.text && g.box == next.box { // Word names each letter of a formula twice
		return true
	}
	if g.box == next.box && g.run == next.run {
		if g.text += next.text; rightToLeft(g.first) {
			g.text = ligatureOrder(g.text[:len(g.text)-len(next.text)], next.text)
		}
		return true
	}
	if g.first < '`' && next.first < '`' || unicode.IsLower(g.first) && unicode.IsLower(next.first) {
		return false // the usual case
	}
	a, b := g.direction.turn(g.box), g.direction.turn(next.box)
	if math.Abs(a.Bottom-b.Bottom) > g.size || math.Abs(a.Left-b.Left) > 2*g.size {
		return false
	}
	stacked := min(a.Right, b.Right)-max(a.Left, b.Left) > 0.6*min(a.Right-a.Left, b.Right-b.Left)
	switch {
	case g.text == negation, stacked && g.text == "/" && next.text == "∈", stacked && accent(g.first) != "" && unicode.IsLetter(next.first):
		mark := negation
		if accent(g.first) != "" {
			mark = accent(g.first)
		}
		next.text, next.order, next.spaced = norm.NFC.String(strings.ReplaceAll(next.text, "ı", "i")+mark), g.order, g.spaced
		*g = *next
	case stacked && g.text == "∈" && next.text == "/":
		g.text = "∉"
	case stacked && accent(next.first) != "" && unicode.IsLetter(g.first):
		g.text = norm.NFC.String(g.text + accent(next.first))
	case next.first >= 0x300 && unicode.Is(unicode.Mn, next.first) && !rightToLeft(next.first) && (next.text != negation || stacked && a.Left >= b.Left-g.size/4):
		g.text = norm.NFC.String(g.text + next.text)
	default:
		return false
	}
	return true
}

// accent returns the combining form of an accent that is drawn as a character of its own.
func accent(r rune) string {
	if r != '`' && (r < '¨' || r > '˝') {
		return ""
	}
	if i := slices.Index([]rune(spacingAccent), r); i >= 0 {
		return string([]rune(accentMarks)[i])
	}
	return ""
}

// sizeType3 judges the size of a Type 3 font by its widths, if the stated size is in other units.
func sizeType3(glyphs []glyph) {
	widths := map[*pdfium.Font][]float64{}
	for i := range glyphs {
		if g := &glyphs[i]; g.run.Font.Name == "" {
			box := g.direction.turn(g.box)
			widths[g.run.Font] = append(widths[g.run.Font], (box.Right-box.Left)/g.size)
		}
	}
	scales := map[*pdfium.Font]float64{}
	for font, list := range widths {
		if width := median(list); width > 1.5 || 0 < width && width < 0.15 {
			scales[font] = 2 * width
		}
	}
	for i := 0; i < len(glyphs) && len(scales) > 0; i++ {
		if scale, ok := scales[glyphs[i].run.Font]; ok {
			glyphs[i].size *= scale
		}
	}
}

// median sorts the values.
func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// findVertical turns Chinese and Japanese that is written downwards.
func findVertical(glyphs []glyph) {
	for i := 1; i < len(glyphs); i++ {
		last, g := &glyphs[i-1], &glyphs[i]
		if g.first < 0x2e80 && last.first < 0x2e80 {
			continue
		}
		upright := direction{g.run.DX, g.run.DY}
		a, b := upright.turn(last.box), upright.turn(g.box)
		if drop := (a.Top - b.Top) / g.size; math.Abs(a.Left-b.Left) < g.size/4 && drop > 0.4 && (drop < 1.05 || g.run == last.run) {
			g.direction = direction{upright.y, -upright.x}
			last.direction = g.direction
		}
	}
}

// dropBlanks removes the rows of underscores on which a form is filled in.
func dropBlanks(glyphs []glyph) []glyph {
	const shortest = 4
	for i := 0; i < len(glyphs); i++ {
		start := i
		for i < len(glyphs) && glyphs[i].first == '_' && (i == start || !glyphs[i].spaced) {
			i++
		}
		for j := start; j < i && i-start >= shortest; j++ {
			glyphs[j].text = ""
		}
	}
	return slices.DeleteFunc(glyphs, func(g glyph) bool { return g.text == "" })
}
