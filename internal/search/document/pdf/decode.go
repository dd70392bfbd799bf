package pdf

import (
	"cmp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/graphrun/graphrun/internal/search/document/pdf/pdfium"
	"github.com/graphrun/graphrun/internal/search/document/script"
)

const (
	ascii = " !\"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`abcdefghijklmnopqrstuvwxyz{|}~"

	// Fonts draw these radicals and the characters below them with one glyph, and PDF writers often name the radical.
	radicals     = "⺠⻁⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳"
	radicalTwins = "民虎西见角贝车长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟"

	// TeX's fonts of symbols and of large symbols, by code. Their glyphs have names that PDFium does not know.
	texSymbols = "−·×∗÷⋄±∓⊕⊖⊗⊘⊙○∘•≍≡⊆⊇≤≥⪯⪰∼≈⊂⊃≪≫≺≻←→↑↓↔↗↘≃⇐⇒⇑⇓⇔↖↙∝′∞∈∋△▽" + negation + " ∀∃¬∅ℜℑ⊤⊥ℵ" +
		"ABCDEFGHIJKLMNOPQRSTUVWXYZ∪∩⊎∧∨⊢⊣⌊⌋⌈⌉{}⟨⟩|‖↕⇕\\≀√∐∇∫⊔⊓⊑⊒§†‡¶♣♢♡♠"
	texLarge = "()[]⌊⌋⌈⌉{}⟨⟩|‖/\\()()[]⌊⌋⌈⌉{}⟨⟩/\\()[]⌊⌋⌈⌉{}⟨⟩/\\/\\()[]    {}          ⟨⟩⊔⊔∮∮⊙⊙⊕⊕⊗⊗∑∏∫⋃⋂⊎⋀⋁∑∏∫⋃⋂⊎⋀⋁∐∐ˆˆˆ˜˜˜[]⌊⌋⌈⌉{}√√√√√"
)

// A decoder says what the characters of one page mean.
type decoder struct {
	codesAreText bool // the codes of unmapped characters are ASCII, as in TeX's bitmap fonts
	scrambled    map[*pdfium.Font]bool
}

// newDecoder judges fonts by what they spell. Text in Latin letters is mostly lower case, and a third of that is
// vowels. A font that numbers its glyphs as they are first used, and claims to be ASCII, spells mostly !"#$%&.
func newDecoder(chars []pdfium.Char) decoder {
	type tally struct {
		all, marks int
		seen       uint
	}
	var unmapped, lower, vowels int
	var font *pdfium.Font
	var current *tally
	tallies := map[*pdfium.Font]*tally{}
	for i := range chars {
		c := &chars[i]
		switch {
		case c.Run == nil:
		case c.Unmapped:
			unmapped, lower, vowels = unmapped+1, lower+count('a' <= c.Rune && c.Rune <= 'z'), vowels+count(strings.ContainsRune("aeiou", c.Rune))
		default:
			if c.Run.Font != font {
				font = c.Run.Font
				current = cmp.Or(tallies[font], &tally{})
				tallies[font] = current
			}
			if current.all++; '!' <= c.Rune && c.Rune <= '\'' {
				current.marks, current.seen = current.marks+1, current.seen|1<<(c.Rune-'!')
			}
		}
	}
	d := decoder{codesAreText: unmapped >= 20 && lower*2 > unmapped && vowels*10 > lower*3}
	for font, t := range tallies {
		if t.seen == 1<<7-1 && t.marks*6 > t.all && !font.Fixed {
			if d.scrambled == nil {
				d.scrambled = map[*pdfium.Font]bool{}
			}
			d.scrambled[font] = true
		}
	}
	return d
}

// text returns a character as a reader would type it: a space for any blank, and nothing for what is invisible.
func (d decoder) text(c *pdfium.Char) string {
	r := c.Rune
	switch {
	case c.Run == nil:
		return " "
	case d.scrambled != nil && d.scrambled[c.Run.Font]:
		return unknown
	case c.Unmapped || 0xf020 <= r && r <= 0xf0ff:
		return d.byCode(c)
	case ' ' <= r && r <= '~':
		return ascii[r-' ' : r-' '+1]
	}
	return readable(r)
}

// byCode reads a character of a font that is known by its name.
func (d decoder) byCode(c *pdfium.Char) string {
	name, code := c.Run.Font.Name, byte(c.Rune)
	switch {
	case c.Unmapped && c.Rune > 0xff:
	case strings.Contains(name, "CMSY"), strings.Contains(name, "CMBSY"), strings.Contains(name, "MathSymbols"):
		return cmp.Or(script.LookUp(texSymbols, 0, code), " ")
	case strings.Contains(name, "CMEX"), strings.Contains(name, "MathExtension"):
		return cmp.Or(script.LookUp(texLarge, 0, code), " ")
	case strings.Contains(name, "dings"), strings.Contains(name, "Dingbats"):
		return script.Dingbat(name, code)
	case !c.Unmapped && strings.Contains(name, "Symbol"):
		return cmp.Or(script.Symbol(code), "•")
	case !c.Unmapped && strings.ContainsRune("\uf0b7\uf0a7\uf06c\uf06e\uf075\uf0d8\uf0fc", c.Rune): // Word's bullets
		return "•"
	case !c.Unmapped || !d.codesAreText:
	case ' ' <= code && code <= '~':
		return string(c.Rune)
	case 11 <= code&0xef && code&0xef <= 15: // TeX's ligatures, in its old and new encodings
		return []string{"ff", "fi", "fl", "ffi", "ffl"}[code&0xef-11]
	}
	return unknown
}

func readable(r rune) string {
	switch {
	case '⺀' <= r && r <= '⻳' && strings.ContainsRune(radicals, r):
		twin := strings.IndexRune(radicals, r)
		return radicalTwins[twin : twin+3]
	case 'ﬀ' <= r && r <= 0xfdff, 0xfe70 <= r && r <= 0xfefc, '⼀' <= r && r <= '⿕': // ligatures, Arabic forms and radicals
		return strings.TrimSpace(norm.NFKC.String(string(r)))
	case r == '\u00ad', r == '‐':
		return "-"
	case unicode.IsSpace(r):
		return " "
	case unicode.IsGraphic(r), r == '\u200c', r == '\u200d':
		return string(r)
	case unicode.Is(unicode.Cf, r):
		return ""
	case 0xf8e5 <= r && r <= 0xf8fe: // Adobe's pieces of tall brackets
		return " "
	}
	return unknown
}
