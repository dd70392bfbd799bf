package document

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const blockGap = "\n\n"

type limits struct{ size, overlap int }

// A packer fills chunks with the blocks of one section.
//
// A block that fits in a chunk is never split: it joins the open chunk or starts the next. A larger one is cut at the
// best boundary within reach. The overlap shrinks or is dropped, rather than force a split of a
// block or sentence that would have fitted without it.
type packer struct {
	limits
	emit func(text string, place int)

	open  strings.Builder
	used  int    // characters in open
	place int    // where the open chunk's own text starts
	prose string // the running text that was written last, from which an overlap is taken
	item  bool   // the last block was an item of a list
}

func (p *packer) add(b block) {
	if b.newPage {
		p.startPage(b.text)
	}
	text := b.head + b.text + b.foot
	n := utf8.RuneCountInString(text)
	switch {
	case n <= p.size:
		if n > p.room() {
			p.flush()
		}
		lead := p.lead(blockGap, p.size-n)
		if b.item && p.item {
			lead = strings.TrimSuffix(lead, "\n")
		}
		p.write(lead, text, b)
	case b.kind == preformatted:
		p.splitPreformatted(b)
	default:
		p.splitProse(b)
	}
}

// startPage ends the open chunk. Only a sentence that runs on into the next page overlaps.
func (p *packer) startPage(next string) {
	p.flush()
	first, _ := utf8.DecodeRuneInString(next)
	if runsOn := unicode.IsLower(first) || unicode.Is(unicode.Han, first); !runsOn || endsSentence(p.prose, "") {
		p.prose = ""
	}
	for i := len(p.prose) - 1; i > 0; i-- {
		if utf8.RuneStart(p.prose[i]) && boundaryAt(p.prose, i, list) >= afterSentence {
			p.prose = p.prose[i:]
			return
		}
	}
}

// room is how many characters of another block the open chunk can take.
func (p *packer) room() int {
	if p.used == 0 {
		return p.size
	}
	return p.size - p.used - len(blockGap)
}

// lead returns what goes before the next text: a gap in an open chunk, and an overlap of at most limit characters, its
// gap included, in a new one.
func (p *packer) lead(gap string, limit int) string {
	if p.used > 0 {
		return gap
	}
	midBlock := gap != blockGap
	if overlap := tail(p.prose, min(p.overlap, limit-utf8.RuneCountInString(gap)), midBlock); overlap != "" {
		return overlap + gap
	}
	return ""
}

func (p *packer) splitProse(b block) {
	gap, rest := blockGap, strings.TrimSpace(b.text)
	for rest != "" {
		lead := p.lead(gap, p.size/2)
		end, clean := cut(rest, p.size-p.used-utf8.RuneCountInString(lead), b.kind)
		if !clean && p.used > 0 {
			p.flush()
			continue
		}
		if !clean && lead != "" {
			if longer, ok := cut(rest, p.size, b.kind); ok {
				lead, end = "", longer
			}
		}
		part := strings.TrimRightFunc(rest[:end], unicode.IsSpace)
		p.write(lead, part, b)
		next := len(rest) - len(strings.TrimLeftFunc(rest[end:], unicode.IsSpace))
		b.advance(rest[:next])
		if gap, rest = rest[len(part):next], rest[next:]; rest != "" {
			p.flush()
		}
	}
}

func (p *packer) splitPreformatted(b block) {
	frame := utf8.RuneCountInString(b.head + b.foot)
	if frame > p.size*3/4 || isBlank(b.text) { // repeating it would leave no room for the rows
		b.rowPlaces = append(slices.Repeat([]int{b.place}, strings.Count(b.head, "\n")), b.rowPlaces...)
		b.text, b.head, b.foot, frame = b.head+b.text+b.foot, "", "", 0
	}
	var passed string
	if b.verbatim {
		passed = b.head
	}
	for rest := b.text; rest != ""; {
		end, clean := cut(rest, p.room()-frame, preformatted)
		if !clean && p.used > 0 {
			p.flush()
			continue
		}
		if part := strings.TrimRight(rest[:end], "\n"); !isBlank(part) {
			p.write(p.lead(blockGap, 0), b.head+part+b.foot, b)
		}
		next := len(rest) - len(strings.TrimLeft(rest[end:], "\n"))
		b.advance(passed + rest[:next])
		if passed, rest = "", rest[next:]; rest != "" {
			p.flush()
		}
	}
}

// advance moves the block's place past text that has been packed.
func (b *block) advance(packed string) {
	lines := strings.Count(packed, "\n")
	if b.verbatim {
		b.place += lines
	} else if lines < len(b.rowPlaces) {
		b.rowPlaces = b.rowPlaces[lines:]
		b.place = b.rowPlaces[0]
	}
}

func (p *packer) write(lead, text string, from block) {
	if p.used == 0 {
		p.place = from.place
	}
	p.open.WriteString(lead)
	p.open.WriteString(text)
	p.used += utf8.RuneCountInString(lead) + utf8.RuneCountInString(text)
	p.item = from.item
	if p.prose = text; from.kind == preformatted {
		p.prose = ""
	}
}

func (p *packer) flush() {
	if p.used > 0 {
		p.emit(p.open.String(), p.place)
	}
	p.open.Reset()
	p.used = 0
}

// finish ends the open chunk, and lets nothing of it overlap into the next.
func (p *packer) finish() {
	p.flush()
	p.prose = ""
}
