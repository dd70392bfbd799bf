package pdf

import (
	"cmp"
	"iter"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const leader = " … " // stands for a row of dots

var (
	dotLeader  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` ?(?:[.·] ?){5,}`) })
	itemMarker = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{2,4})[.)]|\[\w{1,6}\])$`)
	})
)

// A line is the spans at one height, read as one. Or it stands for a whole table.
type line struct {
	span
	spans     []span
	rigid     bool    // code or a row of cells, which does not flow into its neighbours
	elevation float64 // from 0 at the foot of the page to 1 at its head
	margin    float64 // the right edge of its column
	table     *table
}

// rowsOf sorts things from the top down, and yields those that share a baseline. The heaviest sets that baseline.
func rowsOf[T any](things []T, measure func(T) (base, size float64, weight int)) iter.Seq[[]T] {
	slices.SortStableFunc(things, func(a, b T) int {
		first, _, _ := measure(a)
		second, _, _ := measure(b)
		return cmp.Compare(second, first)
	})
	return func(yield func([]T) bool) {
		for len(things) > 0 {
			base, size, heaviest := measure(things[0])
			top, n := base, 1
			for ; n < len(things); n++ {
				b, s, weight := measure(things[n])
				if base-b > min(0.5*max(s, size), 0.7*min(s, size)) || top-b > 0.9*max(s, size) {
					break
				}
				if weight > heaviest {
					base, size, heaviest = b, s, weight
				}
			}
			if !yield(things[:n:n]) {
				return
			}
			things = things[n:]
		}
	}
}

func linesOf(spans []span) (lines []line) {
	for row := range rowsOf(spans, func(s span) (float64, float64, int) { return s.base, s.size, len(s.text) }) {
		slices.SortStableFunc(row, func(a, b span) int { return cmp.Compare(a.left, b.left) })
		lines = append(lines, lineOf(joinMarkers(row)))
	}
	return lines
}

func lineOf(spans []span) line {
	l := line{span: spans[0], spans: spans}
	longest := len(l.text)
	for _, s := range spans[1:] {
		l.rigid = l.rigid || s.left-l.right > columnGap*s.size && len(l.text) > 5 && !s.field // a narrow first column is a clause's number
		if len(s.text) > longest {
			l.base, l.size, longest = s.base, s.size, len(s.text)
		}
		l.span = l.join(s)
	}
	if strings.Contains(l.text, "....") || strings.Contains(l.text, ". . .") || strings.Contains(l.text, "····") {
		if short := dotLeader().ReplaceAllString(l.text, leader); short != l.text {
			l.text, l.rigid = strings.TrimSpace(short), true
		}
	}
	l.size, l.rigid = math.Round(l.size*2)/2, l.rigid || l.fixed
	return l
}

// join adds the span on its right.
func (s span) join(next span) span {
	s.gaps = append(slices.Clip(s.gaps), gap{len(s.text), s.right, next.left})
	for _, g := range next.gaps {
		s.gaps = append(s.gaps, gap{len(s.text) + 1 + g.offset, g.left, g.right})
	}
	s.text, s.right = s.text+" "+next.text, max(s.right, next.right)
	s.bold, s.fixed = s.bold && next.bold, s.fixed && next.fixed
	return s
}

// joinMarkers joins bullets, check boxes and currency signs to what they stand before, which is not another cell.
func joinMarkers(spans []span) []span {
	joined := spans[:1]
	for _, s := range spans[1:] {
		last := &joined[len(joined)-1]
		mark, width := utf8.DecodeRuneInString(last.text)
		start, _ := utf8.DecodeRuneInString(s.text)
		single, distance := width == len(last.text), (s.left-last.right)/s.size
		switch {
		case strings.Trim(last.text, unknown+"•") == "" && len(joined) == 1 && distance < 3 && unicode.IsLetter(start):
			last.text, last.gaps = "•", nil
		case single && unicode.Is(unicode.Sc, mark) && isNumber(s.text):
		case single && (mark == '☐' || mark == '☑' || mark == '☒') && distance < columnGap && !s.field:
		case single && strings.ContainsRune("•◦▪●■○►▶‣·", mark) && distance < 3 && !strings.HasPrefix(last.text, s.text):
		case len(last.text) <= 8 && distance < 2.5 && !unicode.IsDigit(start) && len(s.text) > len(last.text) &&
			(itemMarker().MatchString(last.text) || single && len(joined) == 1 && len(spans) == 2 && strings.ContainsRune("-–—*o", mark)):
		default:
			joined = append(joined, s)
			continue
		}
		last.base, last.size, last.fixed = s.base, s.size, s.fixed
		*last = last.join(s)
	}
	return joined
}

// isNumber reports whether text is an amount, a date or the like: it has more digits than letters.
func isNumber(text string) bool {
	balance := 0
	for _, r := range text {
		balance += count(unicode.IsDigit(r)) - count(unicode.IsLetter(r))
	}
	return balance > 0
}

func startsLower(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsLower(first)
}

func endsWithAny(text, runes string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	return strings.ContainsRune(runes, last)
}
