// Package script knows what plain text needs between two pieces of writing: a space, a mark or nothing.
package script

import (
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
