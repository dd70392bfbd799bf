// Package script knows what plain text needs between two pieces of writing: a space, a mark or nothing.
package script

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Unspaced reports whether after follows before without a space, as in Chinese and Japanese, when only the layout or a
// wrapped line has come between them.
func Unspaced(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	return widePunctuation(last) || widePunctuation(next) ||
		ideographic(last) && (ideographic(next) || shared(next)) || shared(last) && ideographic(next)
}

func ideographic(r rune) bool {
	return r >= 0x2e80 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

func widePunctuation(r rune) bool { return '、' <= r && r <= '〿' || '！' <= r && r <= '～' }

// shared punctuation is used in Chinese and English alike.
func shared(r rune) bool { return '—' <= r && r <= '”' || r == '…' }

// A Level is where text stands on its line.
type Level int

// The levels of ordinary text, superscripts and subscripts.
const (
	Baseline Level = iota
	Raised
	Lowered
)

// Separator returns what goes between before and after, where the text changes to the level to, so that 10³
// does not become 103. Ordinals and formulas such as H₂O need nothing.
func Separator(before, after string, to Level) string {
	last, size := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	switch {
	case size == 0 || unicode.IsSpace(last):
		return ""
	case to == Raised && (unicode.IsDigit(next) || unicode.IsDigit(last) && strings.ContainsRune("+-−–", next)):
		return "^"
	case !unicode.IsDigit(last) || !unicode.IsDigit(next):
		return ""
	case to == Lowered:
		return "_"
	}
	return " "
}
