package pdf

import (
	"cmp"
	"context"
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
	headingScale = 1.15 // how much larger than the body a heading is, at least
	wrappedLine  = 40   // bytes that a line in the middle of a paragraph has, at least
)

var listMarker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[•◦▪●■☐☑☒]|[-–*] |\d{1,2}(?:[.)] |、))`)
})

// A style is what the whole document says about how to read any one page.
type style struct {
	bodySize float64
	spacing  float64 // the usual distance between lines, in ems
	fixed    bool    // most text is in a typewriter's font, which then does not mean code
	words    vocabulary
}

func layout(ctx context.Context, pages []page) []Paragraph {
	texts := make([][]line, len(pages))
	for i, p := range pages {
		if p.sheets != nil {
			texts[i] = p.sheets[0].lines
		}
	}
	s := styleOf(texts)
	dropMargins(texts, s.bodySize)
	tables := tableFinder{style: s, headings: map[string]bool{}}
	for i := 0; i < len(pages) && ctx.Err() == nil; i++ {
		var ordered []line
		if pages[i].sheets == nil {
			tables.last = nil
		}
		for n, sheet := range pages[i].sheets {
			finder := &tableFinder{style: s, headings: map[string]bool{}}
			if n == 0 {
				sheet.lines, finder = texts[i], &tables
			}
			finder.rules = sheet.rules
			for _, region := range sheet.regions(sheet.lines, 0) {
				sheet.setMargin(region)
				ordered = append(ordered, finder.read(region)...)
			}
		}
		texts[i], pages[i].sheets = ordered, nil
	}
	s.spacing, s.words = spacingOf(texts), vocabularyOf(texts)
	var paragraphs []Paragraph
	var sizes []float64 // of each paragraph that is a heading, or 0
	for i, lines := range texts {
		for len(lines) > 0 {
			p, n, size := s.paragraph(lines)
			p.Page = i + 1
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
		text := p.Text
		if within && p.Table != nil {
			text = strings.Join(p.Table[len(p.Table)-1], "")
		}
		if entry := strings.Contains(text, leader) || endsWithAny(text, "0123456789") && len(text) < 2*wrappedLine; !within || !entry {
			kept = append(kept, p)
		}
	}
	return kept
}

func styleOf(pages [][]line) style {
	sizes, fixed := map[float64]int{}, 0
	for _, lines := range pages {
		for _, l := range lines {
			if fixed += (2*count(l.fixed) - 1) * len(l.text); l.fixed {
				sizes[l.size]++
				continue
			}
			for _, s := range l.spans {
				sizes[math.Round(s.size*2)/2] += max(1, len(s.text)*count(len(l.spans) == 1 || len(s.text) > wrappedLine/2))
			}
		}
	}
	return style{bodySize: commonest(sizes), fixed: fixed > 0}
}

func spacingOf(pages [][]line) float64 {
	steps := map[float64]int{}
	for _, lines := range pages {
		for i, l := range lines {
			if step := lines[max(i-1, 0)].base - l.base; step > 0.9*l.size && step < 2.5*l.size && len(lines[i-1].text) > wrappedLine*3/4 {
				steps[math.Round(step/l.size*20)/20] += len(lines[i-1].text)
			}
		}
	}
	return max(commonest(steps), 1.2)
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

// paragraph returns the first paragraph of some lines, how many it takes, and its size if it is a heading.
func (s style) paragraph(lines []line) (p Paragraph, n int, headingSize float64) {
	if t := lines[0].table; t != nil {
		rows := t.text(s)
		if len(rows) == 1 { // blocks of text, side by side
			p.Text = strings.Join(slices.DeleteFunc(rows[0], func(cell string) bool { return cell == "" }), "\n")
		} else if p.Text = labelled(rows); p.Text == "" {
			p.Table, p.HasHeader = rows, !t.headless
		}
		return p, 1, 0
	}
	n, headingSize = s.paragraphLength(lines)
	if p.Text = s.join(lines[:n]); headingSize > 0 {
		p.Text = strings.ReplaceAll(p.Text, "\n", " ")
		return p, n, headingSize
	}
	// A sentence goes on at the top of the next column.
	if last := lines[n-1]; n < len(lines) && lines[n].base > last.base && lines[n].left > last.right && lines[n].size == last.size &&
		!last.rigid && len(last.text) > wrappedLine/2 && !endsWithAny(last.text, sentences) && (startsLower(lines[n].text) || script.Unspaced(last.text, lines[n].text)) {
		rest, more, _ := s.paragraph(lines[n:])
		p.Text, n = s.runOn(p.Text, rest.Text)+rest.Text, n+more
	}
	return p, n, 0
}

// paragraphLength returns how many lines make the first paragraph, and their size if it is a heading.
func (s style) paragraphLength(lines []line) (n int, headingSize float64) {
	heading := s.isHeading(lines[0])
	for n = 1; n < len(lines) && lines[n].table == nil && s.isHeading(lines[n]) == heading; n++ {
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
		if first, _ := utf8.DecodeRuneInString(next.text); unicode.IsUpper(first) || unicode.IsDigit(first) { // as in an address
			full = full && last.right+next.firstWord+8*last.size > last.margin && (!isLabelled(last.text) || !isLabelled(next.text))
		}
		switch {
		case !startsLower(next.text) && listMarker().MatchString(next.text), (!full || last.rigid || next.rigid) && !breaksWord(last.text, next.text):
			text.WriteString(last.text + "\n")
		default:
			text.WriteString(s.runOn(last.text, next.text))
		}
	}
	return text.String() + lines[len(lines)-1].text
}

// runOn returns a wrapped line as it stands before the next, once they are joined.
func (s style) runOn(last, next string) string {
	switch {
	case breaksWord(last, next):
		return s.words.dehyphenate(last, next)
	case script.Unspaced(last, next), breaksAddress(last):
		return last
	}
	return last + " "
}

func (s style) joinCell(cell []span) string {
	var text strings.Builder
	for i, last := range cell[:len(cell)-1] {
		text.WriteString(s.runOn(last.text, cell[i+1].text))
	}
	return text.String() + cell[len(cell)-1].text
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
