package pdf

import (
	"context"
	"math"
	"slices"
	"strings"

	metrics "github.com/pdfcpu/pdfcpu/pkg/font"
)

// A font turns the codes of a shown string into characters.
type font struct {
	codeLength func(s string) int
	describe   func(code string) character
	known      map[string]character
	height     float64 // of an em, in units of the font size
	vertical   bool
	fixed      bool // every glyph has the same width, as in code
}

type character struct {
	text      string  // empty if the font does not say what the glyph means
	width     float64 // in units of the font size
	wordSpace bool
}

func (f *font) next(s string) (character, string) {
	code := s[:min(f.codeLength(s), len(s))]
	c, ok := f.known[code]
	if !ok {
		c = f.describe(code)
		c.text, c.wordSpace = readable(c.text), code == " "
		f.known[strings.Clone(code)] = c
	}
	return c, s[len(code):]
}

func (f *file) font(dict object) *font {
	if known := f.fonts[dict.id]; known != nil {
		return known
	}
	loaded := &font{known: map[string]character{}, height: 1}
	toUnicode := parseCMap(dict.key("ToUnicode"))
	if dict.key("Subtype").name() == "Type0" {
		loaded.composite(dict, toUnicode)
	} else {
		loaded.simple(dict, toUnicode)
	}
	name := strings.ToLower(dict.key("BaseFont").name())
	loaded.fixed = loaded.fixed || strings.Contains(name, "mono") || strings.Contains(name, "courier") || strings.Contains(name, "consolas")
	if dict.id != 0 {
		f.fonts[dict.id] = loaded
	}
	return loaded
}

// simple sets up a font with one byte a glyph.
func (f *font) simple(dict object, toUnicode *cmap) {
	widths, first, scale := dict.key("Widths").numbers(), int(dict.key("FirstChar").number()), 0.001
	used := slices.DeleteFunc(slices.Clone(widths), func(w float64) bool { return w == 0 })
	uniform := len(used) > 0 && slices.Min(used) == slices.Max(used)
	f.fixed = uniform && len(used) > 8
	if m := dict.key("FontMatrix").numbers(); len(m) > 0 && len(used) > 0 { // Type 3 fonts choose their own units
		scale = m[0]
		slices.Sort(used)
		if f.height = 2 * math.Abs(used[len(used)/2]*scale); 0.5 < f.height && f.height <= 2.1 {
			f.height = 1
		}
	}
	meaning := simpleEncoding(dict, uniform)
	f.codeLength = func(string) int { return 1 }
	f.describe = func(code string) character {
		c := character{text: toUnicode.text(code)}
		if readable(c.text) == "" {
			c.text = meaning(code[0])
		}
		if i := int(code[0]) - first; 0 <= i && i < len(widths) {
			c.width = widths[i] * scale
		} else {
			c.width = standardWidth(dict.key("BaseFont").name(), code[0])
		}
		return c
	}
}

// standardWidth measures a glyph of the 14 fonts that need not list their widths, or guesses from one of them.
func standardWidth(name string, code byte) float64 {
	if !metrics.IsCoreFont(name) {
		name = "Helvetica"
	}
	width, _ := metrics.CharWidth(context.Background(), name, rune(code)) // cannot fail for a core font
	return float64(width) / 1000
}

// composite sets up a font whose codes select CIDs.
func (f *font) composite(dict object, toUnicode *cmap) {
	glyphs := object{file: dict.file}
	if descendants := dict.key("DescendantFonts").items(); len(descendants) > 0 {
		glyphs = descendants[0]
	}
	encoding := dict.key("Encoding")
	name := encoding.name()
	named, embedded := namedCMap(name), parseCMap(encoding)
	simplified := glyphs.key("CIDSystemInfo").key("Ordering").text() == "GB1"
	width := cidWidths(glyphs)
	f.vertical = strings.HasSuffix(name, "-V")
	if f.codeLength = embedded.codeLength; named != nil {
		f.codeLength = named.codeLength
	}
	f.describe = func(code string) character {
		cid := embedded.cid(code)
		c := character{text: toUnicode.text(code)}
		switch {
		case named != nil:
			c.text = named.text(code)
			if cid = -1; len(c.text) == 1 {
				cid = int(c.text[0]) - 31 // Adobe's collections all start with ASCII
			}
		case c.text == "" && simplified:
			c.text = gb1Text(cid)
		}
		if c.width = width(cid, named != nil && cid > 0); f.vertical {
			c.width = -1
		}
		return c
	}
}

// cidWidths reads a W array, whose entries are "first [w w ...]" or "first last w".
func cidWidths(glyphs object) func(cid int, narrow bool) float64 {
	widths := map[int]float64{}
	for w := glyphs.key("W").items(); len(w) >= 2 && glyphs.file.work <= maxWork; {
		first, list := int(w[0].number()), w[1].numbers()
		if list == nil && len(w) >= 3 {
			list = slices.Repeat([]float64{w[2].number()}, min(max(int(w[1].number())-first+1, 0), 1<<16))
			w = w[1:]
		}
		for i, width := range list {
			widths[(first+i)&0xffff] = width / 1000
		}
		glyphs.file.work += glyphWork * len(list)
		w = w[2:]
	}
	usual := 1.0
	if dw := glyphs.key("DW"); dw.value != nil {
		usual = dw.number() / 1000
	}
	return func(cid int, narrow bool) float64 {
		if width, ok := widths[cid]; ok {
			return width
		}
		if narrow {
			return usual / 2
		}
		return usual
	}
}
