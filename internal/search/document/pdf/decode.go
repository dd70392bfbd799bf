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
	tatweel = 'ـ' // only stretches an Arabic word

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
	ascii     map[*pdfium.Font]bool // the codes of their unmapped characters are ASCII
	scrambled map[*pdfium.Font]bool // they name the wrong characters
}

// text returns a character as a reader would type it: a space for any blank, and nothing for what is invisible.
func (d decoder) text(c *pdfium.Char) string {
	r := c.Rune
	switch {
	case c.Run == nil:
		return " "
	case len(d.scrambled) > 0 && d.scrambled[c.Run.Font]:
		return unknown
	case c.Unmapped, 0xf020 <= r && r <= 0xf0ff, c.Run.Font.Dingbats && r <= 0xff:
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
	case c.Run.Font.Dingbats:
		return script.Dingbat(name, code)
	case !c.Unmapped && strings.Contains(name, "Symbol"):
		return cmp.Or(script.Symbol(code), "•")
	case !c.Unmapped && strings.ContainsRune("\uf0b7\uf0a7\uf06c\uf06e\uf075\uf0d8\uf0fc", c.Rune): // Word's bullets
		return "•"
	case !c.Unmapped || !d.ascii[c.Run.Font]:
	case ' ' <= code && code <= '~':
		return string(c.Rune)
	default:
		return cmp.Or(texLigature(c.Rune), unknown)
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
	case r != unicode.ReplacementChar && unicode.IsGraphic(r), r == '\u200c', r == '\u200d':
		return string(r)
	case unicode.Is(unicode.Cf, r):
		return ""
	case 0xf8e5 <= r && r <= 0xf8fe: // Adobe's pieces of tall brackets
		return " "
	}
	return unknown
}
