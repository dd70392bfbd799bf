package pdf

import (
	"math"
	"strings"
	"unicode"

	"github.com/graphrun/graphrun/internal/search/document/pdf/pdfium"
)

// A spelling sums up what one font spells on a page, by which the font is judged.
type spelling struct {
	all     int
	marks   int  // of !"#$%&'
	markSet uint // which of them
	triples int  // letters that are the third of a kind in a row

	unmapped, lower, vowels, controls int         // of the characters that have only a code
	digitWidths                       [10]float64 // of those too
}

func (s *spelling) add(chars []pdfium.Char, i int) {
	c := &chars[i]
	r := c.Rune
	if s.all++; '!' <= r && r <= '\'' {
		s.marks, s.markSet = s.marks+1, s.markSet|1<<(r-'!')
	}
	if rightToLeft(r) && r != tatweel && i > 1 && chars[i-1].Rune == r && chars[i-2].Rune == r && unicode.IsLetter(r) {
		s.triples++
	}
	if !c.Unmapped {
		return
	}
	s.unmapped, s.lower, s.vowels = s.unmapped+1, s.lower+count('a' <= r && r <= 'z'), s.vowels+count(strings.ContainsRune("aeiou", r))
	s.controls += count(r < ' ' && texLigature(r) == "" || r > 0xff)
	if box := (direction{c.Run.DX, c.Run.DY}).turn(c.Box); '0' <= r && r <= '9' {
		s.digitWidths[r-'0'] = (box.Right - box.Left) / c.Run.Size
	}
}

// scrambled reports whether the font names the wrong characters. One that numbers its glyphs as they are first used,
// and claims to be ASCII, spells much of !"#$%&'. A wrong map of Arabic makes a letter of the stroke that stretches words.
func (s *spelling) scrambled() bool {
	return s.markSet == 1<<7-1 && s.marks*6 > s.all || s.triples >= 10 && s.triples*50 > s.all
}

// looksLikeASCII reports whether the codes of unmapped characters spell words, or digits of one width.
func (s *spelling) looksLikeASCII() bool {
	digits, narrowest, widest := 0, math.Inf(1), 0.0
	for _, width := range s.digitWidths {
		if width > 0 {
			digits, narrowest, widest = digits+1, min(narrowest, width), max(widest, width)
		}
	}
	words := s.lower >= 12 && s.lower*2 > s.unmapped && s.vowels*4 > s.lower
	return s.mayBeASCII() && (words || digits >= 3 && widest < 1.02*narrowest && widest < 0.75)
}

func (s *spelling) mayBeASCII() bool { return s.controls*20 <= s.unmapped && !s.scrambled() }

// newDecoder takes codes for ASCII only on evidence, which TeX's bitmap fonts and the fonts of charts give. A font
// with too little text to judge goes with the others on its page.
func newDecoder(chars []pdfium.Char) decoder {
	var font *pdfium.Font
	var current *spelling
	spellings := map[*pdfium.Font]*spelling{}
	for i := range chars {
		run := chars[i].Run
		if run == nil {
			continue
		}
		if run.Font != font {
			if font = run.Font; spellings[font] == nil {
				spellings[font] = &spelling{}
			}
			current = spellings[font]
		}
		current.add(chars, i)
	}
	evidence := false
	for _, s := range spellings {
		evidence = evidence || s.looksLikeASCII()
	}
	d := decoder{ascii: map[*pdfium.Font]bool{}, scrambled: map[*pdfium.Font]bool{}}
	for font, s := range spellings {
		d.ascii[font] = s.looksLikeASCII() || evidence && s.mayBeASCII() && (s.unmapped < 40 || s.lower*4 > s.unmapped)
		if s.scrambled() && !font.Fixed {
			d.scrambled[font] = true
		}
	}
	return d
}

// texLigature returns what a code stands for in TeX's old and new encodings of text.
func texLigature(code rune) string {
	if i := code&^0x10 - 11; 0 <= i && i < 5 {
		return []string{"ff", "fi", "fl", "ffi", "ffl"}[i]
	}
	return ""
}
