package pdf

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// dropMargins removes page numbers, and running heads and feet after their first appearance. Such a line is the
// highest or lowest of its page, near its edge, stands apart from the rest, and comes again at the same height on other pages with
// only the page number changed. Heads that name the current section are known by their page numbers alone.
func dropMargins(pages [][]line, bodySize float64) {
	type margin struct {
		height int
		words  string
	}
	marginOf := func(l line, page int) margin {
		if !mayNumberPage(l, bodySize) {
			return margin{heightOf(l), l.text}
		}
		return margin{heightOf(l), withoutPageNumber(l.text, page)}
	}
	folios := map[pageNumbering]int{}
	counts, outer := map[margin]int{}, make([]func(line) bool, len(pages))
	for i, lines := range pages {
		outer[i] = outerLines(lines, bodySize)
		for _, l := range lines {
			if outer[i](l) {
				counts[marginOf(l, i+1)]++
				if f, ok := pageNumberingOf(l, i+1); ok {
					folios[f]++
				}
			}
		}
	}
	kept := map[margin]bool{}
	for i := range pages {
		pages[i] = slices.DeleteFunc(pages[i], func(l line) bool {
			if !outer[i](l) {
				return false
			}
			if f, ok := pageNumberingOf(l, i+1); ok && folios[f] >= 10 {
				return true
			}
			m := marginOf(l, i+1)
			again := kept[m] || m.words == ""
			kept[m] = true
			return again && counts[m] >= 3
		})
	}
}

// A pageNumbering is where a book prints its page numbers beside the name of the section, and their offset from the file's.
type pageNumbering struct{ height, lag int }

func pageNumberingOf(l line, page int) (pageNumbering, bool) {
	words := strings.Fields(l.text)
	for _, word := range []string{words[len(words)-1], words[0]} {
		if n, err := strconv.Atoi(word); err == nil && l.right-l.left > 0.7*l.size*float64(len(l.text)) { // set well apart
			return pageNumbering{heightOf(l), page - n}, true
		}
	}
	return pageNumbering{}, false
}

func heightOf(l line) int { return int(math.Round(l.base / 2)) }

// outerLines returns a test for the lines at the top or bottom of a page that a blank line separates from the rest.
func outerLines(lines []line, bodySize float64) func(line) bool {
	top, bottom := math.Inf(-1), math.Inf(1)
	for _, l := range lines {
		top, bottom = max(top, l.base), min(bottom, l.base)
	}
	apart := func(edge float64) bool {
		return top-bottom > 20*bodySize && !slices.ContainsFunc(lines, func(l line) bool {
			distance := math.Abs(l.base - edge)
			return distance > 2 && distance < 1.8*bodySize
		})
	}
	n := len(lines)
	head, foot := apart(top) && (n < 2 || !sameTable(lines[0], lines[1])), apart(bottom) && (n < 2 || !sameTable(lines[n-1], lines[n-2]))
	return func(l line) bool {
		return math.Abs(l.elevation-0.5) > 0.25 && (l.size < bodySize*headingScale || l.elevation < 0.1) && (head && top-l.base <= 2 || foot && l.base-bottom <= 2)
	}
}

// sameTable tells the first or last row of a widely spaced table from a running head or foot.
func sameTable(outer, inner line) bool {
	clashes, matches := compare(inner, []line{outer})
	return len(outer.spans) > 2 && matches > 2 && clashes == 0 && math.Abs(outer.base-inner.base) < rowGap*inner.size
}

var pageMark = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(page|pg|p)\b|页|頁|\d *(/|of) *\d|\s[-–—|·•]\s|^[\PLivx]*$`)
})

// mayNumberPage tells feet, small print, "Manual | 3" and "Page 3" from a title such as "Invoice 3", whose number is its own.
func mayNumberPage(l line, bodySize float64) bool {
	return l.elevation < 0.5 || l.size < bodySize || l.rigid || pageMark().MatchString(l.text)
}

// withoutPageNumber returns the words of a line, less the numbers that could be the page's.
func withoutPageNumber(text string, page int) string {
	const frontMatter = 50 // pages before the one numbered 1, at most
	words := strings.FieldsFunc(strings.NewReplacer("第", " ", "页", " ").Replace(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	return strings.Join(slices.DeleteFunc(words, func(word string) bool {
		n, err := strconv.Atoi(word)
		return err == nil && n <= page && page-n <= frontMatter || strings.Trim(word, "ivx") == ""
	}), " ")
}
