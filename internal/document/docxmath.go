package document

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"github.com/graphrun/graphrun/internal/document/script"
)

// symbolOf returns the character of a sym element, which Word gives as a code in a font.
func symbolOf(e *element) string {
	code, err := strconv.ParseUint(e.attr("char"), 16, 16)
	switch font := e.attr("font"); {
	case err != nil:
		return ""
	case font == "Symbol":
		return cmp.Or(script.Symbol(byte(code)), "•")
	case code>>8 == 0xf0, strings.Contains(font, "dings"):
		return script.Dingbat(font, byte(code))
	default:
		return string(rune(code))
	}
}

// formula writes the parts of an equation whose signs are drawn, and so are not
// in its text. It returns "" for any other element.
func (r *wordReader) formula(e *element) string {
	part := func(name string) string {
		if child := e.child(name); child != nil {
			return r.text(child)
		}
		return ""
	}
	sign := func(name, usual string) string {
		if given := e.child(e.name + "Pr").child(name); given != nil {
			return given.attr("val")
		}
		return usual
	}
	switch {
	case e.name == "f" && e.child("num") != nil:
		return " " + operand(part("num")) + "/" + operand(part("den")) + " "
	case e.name == "rad":
		if degree := part("deg"); degree != "" {
			return operand(part("e")) + "^(1/" + operand(degree) + ")"
		}
		return "√" + operand(part("e")) + " "
	case e.name == "nary":
		return sign("chr", "∫") + "[" + part("sub") + ", " + part("sup") + "] " + part("e")
	case e.name == "d":
		var inner []string
		for _, child := range e.all("e") {
			inner = append(inner, r.text(child))
		}
		return sign("begChr", "(") + strings.Join(inner, sign("sepChr", "|")) + sign("endChr", ")")
	}
	return ""
}

// operand puts brackets around more than one word or number.
func operand(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '.' }) {
		return "(" + text + ")"
	}
	return text
}
