package pdf

import (
	"slices"
	"strings"
	"unicode"

	"github.com/graphrun/graphrun/internal/search/document/pdf/pdfium"
)

// rightToLeft reports whether r is of a script such as Hebrew or Arabic, and not one of its digits.
func rightToLeft(r rune) bool {
	return 0x590 <= r && r <= 0x8ff && !unicode.IsDigit(r) && r != '٫' && r != '٬' && r != '٪'
}

func leftToRight(r rune) bool { return unicode.IsLetter(r) && !rightToLeft(r) }

func hasRightToLeft(glyphs []glyph) bool {
	for i := range glyphs {
		if rightToLeft(glyphs[i].first) {
			return true
		}
	}
	return false
}

func mostlyRightToLeft(glyphs []glyph) bool {
	if !hasRightToLeft(glyphs) {
		return false
	}
	balance := 0
	for _, g := range glyphs {
		balance += count(rightToLeft(g.first)) - count(leftToRight(g.first))
	}
	return balance > 0
}

// ligatureOrder adds the next character that PDFium lists of a right-to-left ligature. It reverses those that the font
// spells out, but not those that it spells out itself, of which lam with alef is the common one.
func ligatureOrder(text, next string) string {
	if text == "ل" && strings.ContainsAny(next, "اأإآ") {
		return text + next
	}
	return next + text
}

// logicalOrder turns pieces of text from the order in which they stand, left to right, into that of reading. Numbers
// and words of other scripts keep their own direction.
func logicalOrder(pieces []glyph, backward bool) {
	if backward {
		slices.Reverse(pieces)
		reverseForward(pieces)
		return
	}
	for i := 0; i < len(pieces); i++ {
		if !rightToLeft(pieces[i].first) {
			continue
		}
		end := i
		for j := i; j < len(pieces) && !leftToRight(pieces[j].first); j++ {
			if rightToLeft(pieces[j].first) {
				end = j
			}
		}
		logicalOrder(pieces[i:end+1], true)
		i = end
	}
}

// reverseForward restores the stretches that run from left to right in text that was reversed as a whole.
func reverseForward(pieces []glyph) {
	is := func(i int, set string) bool { return i < len(pieces) && strings.ContainsRune(set, pieces[i].first) }
	digit := func(i int) bool { return i < len(pieces) && unicode.IsDigit(pieces[i].first) }
	const separators, units = ".,:/-+٫٬", "%$€£₪#°" // the first follows its number, on whichever side it stands
	for i := 0; i < len(pieces); i++ {
		if !leftToRight(pieces[i].first) && !digit(i) && (!is(i, units) || !digit(i+1)) {
			continue
		}
		end := i
		for j := i; j < len(pieces) && !rightToLeft(pieces[j].first); j++ {
			if leftToRight(pieces[j].first) {
				end = j
			}
		}
		for digit(end+1) || digit(end) && (is(end+1, units[1:]) || is(end+1, separators) && digit(end+2)) {
			end++
		}
		slices.Reverse(pieces[i : end+1])
		i = end
	}
}

// faceBrackets turns each bracket towards the word that it touches, or else to pair with the last. Fonts differ in whether a mirrored bracket is
// named by its shape or its meaning.
func faceBrackets(pieces []glyph) {
	const brackets = "()[]{}"
	word := func(i int) bool {
		return 0 <= i && i < len(pieces) && (unicode.IsLetter(pieces[i].first) || unicode.IsDigit(pieces[i].first))
	}
	open := false
	for i, p := range pieces {
		if at := strings.Index(brackets, p.text); at >= 0 && len(p.text) == 1 {
			if open = !open; word(i-1) != word(i+1) {
				open = word(i + 1)
			}
			pieces[i].text = brackets[(at|1)-count(open):][:1]
		}
	}
}

// attachMarks gives each vowel mark in a row that is sorted by position to the nearer letter beside it.
func attachMarks(row []glyph) []glyph {
	isMark := func(g glyph) bool {
		return rightToLeft(g.first) && !strings.ContainsFunc(g.text, func(r rune) bool { return !unicode.Is(unicode.Mn, r) })
	}
	var letters []glyph
	var pending []glyph
	for _, g := range row {
		if isMark(g) {
			pending = append(pending, g)
			continue
		}
		for _, mark := range pending {
			if last, middle := len(letters)-1, (mark.left+mark.right)/2; last >= 0 && middle-letters[last].right < g.left-middle {
				letters[last].text += mark.text
			} else {
				g.text += mark.text
			}
		}
		letters, pending = append(letters, g), nil
	}
	for i := 0; i < len(pending) && len(letters) > 0; i++ {
		letters[len(letters)-1].text += pending[i].text
	}
	return letters
}

// placeSpaces marks the spaces of a row that is sorted by position from where they are drawn, since PDFium lists those
// of right-to-left text out of order.
func placeSpaces(row []glyph, spaces []pdfium.Rect) {
	var middles []float64
	for _, box := range spaces {
		if base := row[len(row)/2].base; box.Bottom <= base+0.1 && base < box.Top && box.Top-base < 1.3*row[0].size {
			middles = append(middles, (box.Left+box.Right)/2)
		}
	}
	slices.Sort(middles)
	for i := 1; i < len(row); i++ {
		last, g := row[i-1], &row[i]
		next, _ := slices.BinarySearch(middles, (last.left+last.right)/2)
		g.drawnSpace = next < len(middles) && middles[next] < (g.left+g.right)/2
		g.spaced = g.drawnSpace
	}
}
