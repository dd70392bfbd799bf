package document

import (
	"strconv"
	"strings"
)

const listLevels = 9

// numbering works out the numbers that Word shows before headings and list items, but does not store with them.
type numbering map[string]*wordList

type wordList struct {
	levels   []*element
	counts   *[listLevels]int // shared by the lists that continue one another
	restarts []*element
}

func newNumbering(root *element) numbering {
	abstract := map[string]wordList{}
	for _, e := range root.all("abstractNum") {
		abstract[e.attr("abstractNumId")] = wordList{levels: e.all("lvl"), counts: new([listLevels]int)}
	}
	lists := numbering{}
	for _, e := range root.all("num") {
		if l, ok := abstract[e.setting("abstractNumId")]; ok {
			l.restarts = e.all("lvlOverride")
			lists[e.attr("numId")] = &l
		}
	}
	return lists
}

// next counts a paragraph with the given numPr, and returns its marker.
func (n numbering) next(properties *element) string {
	l, level := n[properties.setting("numId")], properties.number("ilvl", 0)
	if l == nil || level < 0 || level >= min(len(l.levels), listLevels) {
		return ""
	}
	for _, restart := range l.restarts {
		i, err := strconv.Atoi(restart.attr("ilvl"))
		if err == nil && 0 <= i && i < min(len(l.levels), listLevels) && restart.child("startOverride") != nil {
			l.counts[i] = restart.number("startOverride", 1) - l.levels[i].number("start", 1)
		}
	}
	l.restarts = nil
	l.counts[level]++
	clear(l.counts[level+1:])
	marker := l.levels[level].setting("lvlText")
	if l.levels[level].setting("numFmt") == "bullet" || len(marker) > maxHeading {
		marker = "-"
	}
	for i, definition := range l.levels[:level+1] {
		number := definition.number("start", 1) + max(l.counts[i], 1) - 1
		marker = strings.ReplaceAll(marker, "%"+strconv.Itoa(i+1), numeral(number, definition.setting("numFmt")))
	}
	if marker == "" {
		return ""
	}
	return strings.Repeat("  ", level) + marker + " "
}

// numeral writes a number in one of Word's formats, or in digits if it is too large for that.
func numeral(n int, format string) string {
	switch {
	case format == "none":
		return ""
	case n < 1:
	case format == "upperLetter", format == "upperRoman":
		return strings.ToUpper(numeral(n, "lower"+format[len("upper"):]))
	case format == "lowerLetter" && n <= 26:
		return string(rune('a' + n - 1))
	case format == "lowerRoman" && n < 40:
		return strings.Repeat("x", n/10) + strings.Split(",i,ii,iii,iv,v,vi,vii,viii,ix", ",")[n%10]
	case strings.Contains(format, "Counting") && n < 100:
		tens := strings.Split(",十,二十,三十,四十,五十,六十,七十,八十,九十", ",")
		return tens[n/10] + strings.Split(",一,二,三,四,五,六,七,八,九", ",")[n%10]
	}
	return strconv.Itoa(n)
}
