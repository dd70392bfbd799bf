package script

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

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
