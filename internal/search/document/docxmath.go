package document

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"github.com/graphrun/graphrun/internal/search/document/script"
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

// formula writes a part of an equation whose signs are drawn, and so are not in its
// text: a fraction, a root, a power, a sum or integral, or brackets.
func (r *wordReader) formula(e *element) string {
	inside := func(e *element) string { return r.text(&element{children: cmp.Or(e, &element{}).children}) }
	part := func(name string) string { return inside(e.child(name)) }
	sign := func(name, usual string) string {
		if given := e.child(e.name + "Pr").child(name); given != nil {
			return given.attr("val")
		}
		return usual
	}
	switch e.name {
	case "f":
		over, under := part("num"), part("den")
		if over+under == "" { // deleted, or a drawing's formula
			return ""
		} else if sign("type", "bar") == "noBar" {
			return over + ", " + under
		}
		return " " + operand(over) + "/" + operand(under) + " "
	case "rad":
		if degree := part("deg"); degree != "" {
			return " " + operand(part("e")) + "^(1/" + operand(degree) + ") "
		}
		return "√" + operand(part("e")) + " "
	case "sup":
		return "^" + operand(inside(e))
	case "nary":
		limits := "[" + part("sub") + ", " + part("sup") + "]"
		return sign("chr", "∫") + strings.TrimPrefix(limits, "[, ]") + " " + part("e")
	default:
		var inner []string
		for _, child := range e.all("e") {
			inner = append(inner, r.text(child))
		}
		return sign("begChr", "(") + strings.Join(inner, sign("sepChr", "|")) + sign("endChr", ")")
	}
}

// operand puts brackets around more than one word or number.
func operand(text string) string {
	if strings.Trim(text, "0123456789.") == "" || !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return text
	}
	return "(" + text + ")"
}
