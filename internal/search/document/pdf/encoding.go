package pdf

import (
	"bytes"
	"html"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"

	"github.com/graphrun/graphrun/internal/search/document/script"
)

const symbolicFlag = 4

// simpleEncoding says what the codes of a simple font mean, going by its glyphs' names and then its base encoding.
func simpleEncoding(dict object, uniform bool) func(code byte) string {
	enc, descriptor := dict.key("Encoding"), dict.key("FontDescriptor")
	base, family := enc.key("BaseEncoding").or(enc).name(), dict.key("BaseFont").name()
	names := map[int]string{}
	if base == "" {
		names = builtInNames(descriptor.key("FontFile"))
	}
	code := 0
	for _, item := range enc.key("Differences").items() {
		if name := item.name(); name != "" {
			names[code] = name
			code++
		} else {
			code = int(item.number())
		}
	}
	// A subset numbers its glyphs from 1 in the order of use, which says nothing of their meaning.
	renumbered := dict.key("Subtype").name() == "TrueType" && dict.key("FirstChar").number() < ' ' &&
		int(descriptor.key("Flags").number())&symbolicFlag != 0
	return func(code byte) string {
		name, named := names[int(code)]
		switch {
		case strings.Contains(family, "Dingbats"), strings.Contains(family, "Wingdings"):
			return script.Dingbat(family, code)
		case name == "a"+strconv.Itoa(int(code)) && !uniform: // pdfTeX's bitmap fonts; those for Han have one width
			return texText(code)
		case named:
			return glyphText(name)
		case base == "WinAnsiEncoding":
			return string(charmap.Windows1252.DecodeByte(code))
		case base == "MacRomanEncoding":
			return string(charmap.Macintosh.DecodeByte(code))
		case renumbered:
			return ""
		case strings.HasSuffix(family, "Symbol"):
			return script.Symbol(code)
		}
		return standardText(code)
	}
}

// builtInNames reads the lines such as "dup 12 /fi put" at the start of a Type 1 font program.
func builtInNames(program object) map[int]string {
	names := map[int]string{}
	data, _ := program.stream() // most fonts have none
	data, _, _ = bytes.Cut(data, []byte("eexec"))
	for op, t := range instructions(data) {
		if op == "put" && len(t) == 2 && t[0].kind == numberToken {
			names[int(t[0].number)] = t[1].text
		}
	}
	return names
}

func standardText(code byte) string {
	if code < 0x7f {
		return string(rune(code))
	}
	return script.LookUp("¡¢£⁄¥ƒ§¤'“«‹›ﬁﬂ –†‡· ¶•‚„”»…‰ ¿ `´ˆ˜¯˘˙¨ ˚¸ ˝˛ˇ—", 0xa1, code)
}

func texText(code byte) string {
	if code < ' ' {
		return script.LookUp("ﬀﬁﬂﬃﬄ“”„«»–—    ﬀﬁﬂﬃﬄ", 11, code)
	}
	return script.LookUp(string(rune(code)), code, min(code, '~'))
}

// glyphNames holds the common glyph names that HTML lacks as entities, or gives another meaning.
const glyphNames = " zero=0 one=1 two=2 three=3 four=4 five=5 six=6 seven=7 eight=8 nine=9 exclam=! quotedbl=\" numbersign=#" +
	" percent=% ampersand=& quotesingle=' parenleft=( parenright=) asterisk=* hyphen=- slash=/ semicolon=; less=< equal==" +
	" greater=> question=? at=@ bracketleft=[ backslash=\\ bracketright=] asciicircum=^ underscore=_ braceleft={ bar=|" +
	" braceright=} asciitilde=~ quoteleft=‘ quoteright=’ quotedblleft=“ quotedblright=” quotesinglbase=‚ quotedblbase=„" +
	" guillemotleft=« guillemotright=» guilsinglleft=‹ guilsinglright=› endash=– emdash=— ellipsis=… ff=ff fi=fi fl=fl" +
	" ffi=ffi ffl=ffl germandbls=ß ae=æ AE=Æ oe=œ OE=Œ dotlessi=ı lslash=ł Lslash=Ł dieresis=¨ circumflex=ˆ macron=¯" +
	" cedilla=¸ section=§ paragraph=¶ daggerdbl=‡ copyright=© registered=® trademark=™ degree=° sterling=£ Euro=€" +
	" currency=¤ exclamdown=¡ questiondown=¿ periodcentered=· multiply=× plusminus=± fraction=/ minus=- onehalf=½" +
	" onequarter=¼ threequarters=¾ twosuperior=² threesuperior=³ lessequal=≤ greaterequal=≥ notequal=≠ approxequal=≈" +
	" similar=∼ equivalence=≡ infinity=∞ element=∈ radical=√ summation=∑ product=∏ integral=∫ partialdiff=∂ asteriskmath=*" +
	" arrowleft=← arrowright=→ arrowup=↑ arrowdown=↓ arrowboth=↔ arrowdblright=⇒ angbracketleft=⟨ angbracketright=⟩" +
	" bardbl=‖ openbullet=◦ circlecopyrt=○ visiblespace=␣ sfthyphen=- "

const (
	accentNames   = "grave acute circumflex tilde dieresis ring cedilla caron macron breve ogonek dotaccent hungarumlaut"
	spacingAccent = "`´ˆ˜¨˚¸ˇ¯˘˛˙˝"
	accentMarks   = "\u0300\u0301\u0302\u0303\u0308\u030a\u0327\u030c\u0304\u0306\u0328\u0307\u030b"
)

// glyphText follows Adobe's rules for glyph names: a.sc is a, f_i is fi, and uni4E2D is 中.
func glyphText(name string) string {
	name, _, _ = strings.Cut(name, ".")
	var text string
	for part := range strings.SplitSeq(name, "_") {
		text += componentText(part)
	}
	return text
}

func componentText(name string) string {
	if _, rest, ok := strings.Cut(glyphNames, " "+name+"="); ok {
		return rest[:strings.IndexByte(rest, ' ')]
	}
	digits := strings.TrimPrefix(strings.TrimPrefix(name, "uni"), "u")
	switch code, err := strconv.ParseUint(digits, 16, 21); {
	case len(name) <= 1:
		return name
	case name == "space", name == "nbspace":
		return " "
	case err == nil && digits != name && len(digits) >= 4:
		return string(rune(code))
	}
	for i, accent := range strings.Fields(accentNames) {
		if name[1:] == accent {
			return norm.NFC.String(name[:1] + string([]rune(accentMarks)[i]))
		}
	}
	for _, size := range []string{"big", "Big", "bigg", "Bigg", "text", "display", "wide", "oldstyle"} { // of TeX's symbols
		if symbol, ok := strings.CutSuffix(name, size); ok {
			return componentText(symbol)
		}
	}
	// Names of two letters are what some writers number their glyphs with.
	text := html.UnescapeString("&" + name + ";")
	if !strings.HasSuffix(text, ";") && (len(name) > 2 || slices.Contains([]string{"mu", "nu", "pi", "xi"}, name)) {
		return text
	}
	return ""
}

// Fonts draw these radicals and the characters below them with one glyph, and PDF writers often name the radical.
const (
	radicals     = "⺠⻁⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳"
	radicalTwins = "民虎西见角贝车长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟"
)

// readable returns a glyph's text as a reader would type it, without what has no agreed meaning.
func readable(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch twin := strings.IndexRune(radicals, r); {
		case twin >= 0:
			out.WriteString(radicalTwins[twin : twin+3])
		case 'ﬀ' <= r && r <= 'ﬆ', '⼀' <= r && r <= '⿕':
			out.WriteString(norm.NFKC.String(string(r)))
		case r == '\u00ad', r == '‐':
			out.WriteByte('-')
		case r == '\t', unicode.Is(unicode.Zs, r):
			out.WriteByte(' ')
		case strings.ContainsRune("\uf0b7\uf0a7\uf06c\uf06e\uf075\uf0d8\uf0fc", r): // Word's bullets
			out.WriteRune('•')
		case r != unicode.ReplacementChar && (unicode.IsGraphic(r) || unicode.Is(unicode.Cf, r)):
			out.WriteRune(r)
		}
	}
	return out.String()
}
