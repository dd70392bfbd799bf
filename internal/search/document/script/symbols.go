package script

import "strings"

// LookUp returns the entry of a table that starts at the code first, in which a space marks a gap.
func LookUp(table string, first, code byte) string {
	if runes, i := []rune(table), int(code)-int(first); 0 <= i && i < len(runes) && runes[i] != ' ' {
		return string(runes[i])
	}
	return ""
}

// Symbol returns the character that the font of that name draws for a code, or "" for a rare one.
func Symbol(code byte) string {
	switch {
	case code < 'A':
		return string(rune(code))
	case code < 0x7f:
		return LookUp("ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_ αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼", 'A', code)
	}
	return LookUp("′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑", 0xa2, code)
}

// Dingbat returns the tick, cross, box or arrow that a font of pictures draws
// for a code. All its other pictures read as a bullet.
func Dingbat(font string, code byte) string {
	var marks map[byte]string
	switch font = strings.ReplaceAll(font, " ", ""); {
	case strings.Contains(font, "Wingdings2"):
		marks = map[byte]string{0x4f: "✗", 0x50: "✓", 0x51: "☒", 0x52: "☑", 0x53: "☒", 0x54: "☒", 0xa3: "☐"}
	case strings.Contains(font, "Wingdings3"):
	case strings.Contains(font, "Wingdings"):
		marks = map[byte]string{0x6f: "☐", 0x78: "☒", 0xa8: "☐", 0xdf: "←", 0xe0: "→", 0xfb: "✗", 0xfc: "✓", 0xfd: "☒", 0xfe: "☑"}
	case strings.Contains(font, "Dingbats"):
		marks = map[byte]string{0x33: "✓", 0x34: "✓", 0x35: "✗", 0x36: "✗", 0x37: "✗", 0x38: "✗"}
	}
	if mark, known := marks[code]; known {
		return mark
	}
	return "•"
}
