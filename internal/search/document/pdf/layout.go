package pdf

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/graphrun/graphrun/internal/search/document/script"
)

const (
	leader       = " … " // stands for a row of dots
	headingScale = 1.15  // how much larger than the body a heading is, at least
	wrappedLine  = 40    // bytes that a line in the middle of a paragraph has, at least
)

var (
	dotLeader  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` ?(?:[.·] ?){5,}`) })
	listMarker = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[•◦▪●■]|[-–*] |\d{1,2}(?:[.)] |、))`)
	})
)

// A style is what the whole document says about how to read any one page.
type style struct {
	bodySize float64
	spacing  float64 // the usual distance between lines, in ems
	words    vocabulary
}

func layout(pages [][]line) []Paragraph {
	s := styleOf(pages)
	dropMargins(pages, s.bodySize)
	var paragraphs []Paragraph
	var sizes []float64 // of each paragraph that is a heading, or 0
	for i, lines := range pages {
		for len(lines) > 0 {
			n, size := s.paragraphLength(lines)
			p := Paragraph{Text: s.join(lines[:n]), Page: i + 1}
			if size > 0 {
				p.Text = strings.ReplaceAll(p.Text, "\n", " ")
			}
			paragraphs, sizes, lines = append(paragraphs, p), append(sizes, size), lines[n:]
		}
	}
	demoteCover(paragraphs, sizes)
	ranks := slices.Compact(slices.Sorted(slices.Values(sizes)))
	for i, size := range sizes {
		if rank, _ := slices.BinarySearch(ranks, size); size > 0 {
			paragraphs[i].Level = len(ranks) - rank
		}
	}
	return dropContents(paragraphs)
}

// dropContents removes the entries of a table of contents, which would be found in place of the sections they name.
// It goes by the heading, because a price list has the same dots.
func dropContents(paragraphs []Paragraph) []Paragraph {
	headings := []string{"contents", "tableofcontents", "listoftables", "listoffigures", "目录", "目錄", "目次"}
	var kept []Paragraph
	within := false
	for _, p := range paragraphs {
		if p.Level > 0 {
			within = slices.Contains(headings, strings.ToLower(strings.ReplaceAll(p.Text, " ", "")))
		}
		last, _ := utf8.DecodeLastRuneInString(p.Text)
		if entry := strings.Contains(p.Text, leader) || unicode.IsDigit(last) && len(p.Text) < 2*wrappedLine; !within || !entry {
			kept = append(kept, p)
		}
	}
	return kept
}

func styleOf(pages [][]line) style {
	sizes, steps := map[float64]int{}, map[float64]int{}
	for _, lines := range pages {
		for i := range lines {
			l := &lines[i]
			if strings.Contains(l.text, "....") || strings.Contains(l.text, ". . .") || strings.Contains(l.text, "····") {
				if short := dotLeader().ReplaceAllString(l.text, leader); short != l.text { // a line of the contents
					l.text, l.rigid = strings.TrimSpace(short), true
				}
			}
			if l.size = math.Round(l.size*2) / 2; l.rigid {
				sizes[l.size]++
			} else {
				sizes[l.size] += len(l.text)
			}
			if step := lines[max(i-1, 0)].base - l.base; step > 0.9*l.size && step < 2.5*l.size && len(lines[i-1].text) > wrappedLine {
				steps[math.Round(step/l.size*20)/20] += len(lines[i-1].text)
			}
		}
	}
	return style{commonest(sizes), max(commonest(steps), 1.2), vocabularyOf(pages)}
}

func commonest(counts map[float64]int) (best float64) {
	for _, value := range slices.Sorted(maps.Keys(counts)) {
		if counts[value] >= counts[best] {
			best = value
		}
	}
	return best
}

func (s style) isHeading(l line) bool {
	return l.size >= s.bodySize*headingScale && strings.ContainsFunc(l.text, unicode.IsLetter) &&
		utf8.RuneCountInString(l.text) > 1 && !strings.Contains(l.text, leader)
}

// paragraphLength returns how many lines make the first paragraph, and their size if it is a heading.
func (s style) paragraphLength(lines []line) (n int, headingSize float64) {
	heading := s.isHeading(lines[0])
	for n = 1; n < len(lines) && s.isHeading(lines[n]) == heading; n++ {
		last, next := lines[n-1], lines[n]
		step := (last.base - next.base) / max(last.size, next.size)
		switch {
		case heading && next.size > last.size && step > 0 && step < 4: // "Chapter 1" above its larger name
		case heading && next.size == last.size && step > 0 && step < 1.6:
		case !heading && math.Abs(last.size-next.size) <= 1.5 && step > -0.5 && step < s.spacing*1.2:
		default:
			return n, float64(count(heading)) * last.size
		}
	}
	return n, float64(count(heading)) * lines[n-1].size
}

// join undoes the wrapping of a paragraph. A line was wrapped if the first word of the next would not have fitted on it.
func (s style) join(lines []line) string {
	edge := slices.MaxFunc(lines, func(a, b line) int { return cmp.Compare(a.right, b.right) }).right
	var text strings.Builder
	for i, last := range lines[:len(lines)-1] {
		next := lines[i+1]
		full := last.right+next.firstWord+2*last.size > edge && last.right-last.left > 10*last.size
		switch {
		case listMarker().MatchString(next.text):
			text.WriteString(last.text + "\n")
		case breaksWord(last.text, next.text):
			text.WriteString(s.words.dehyphenate(last.text, next.text))
		case !full || last.rigid || next.rigid:
			text.WriteString(last.text + "\n")
		case script.Unspaced(last.text, next.text), breaksAddress(last.text):
			text.WriteString(last.text)
		default:
			text.WriteString(last.text + " ")
		}
	}
	return text.String() + lines[len(lines)-1].text
}

// demoteCover leaves a cover page one heading, so that an author's name does not stand above every section.
func demoteCover(paragraphs []Paragraph, sizes []float64) {
	const coverText = 500 // bytes
	end := slices.IndexFunc(paragraphs, func(p Paragraph) bool { return p.Page > 1 })
	length := 0
	for _, p := range paragraphs[:max(end, 0)] {
		length += len(p.Text)
	}
	if end > 0 && length < coverText && paragraphs[len(paragraphs)-1].Page > 4 {
		title := slices.Max(sizes[:end])
		for i, size := range sizes[:end] {
			sizes[i] = size * float64(count(size == title))
		}
	}
}
