package memory

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/terms"
)

// A termSet is the marks of a text's terms, sorted and with repeats. It is
// stored with the text, so that a search analyses nothing but its query.
type termSet string

// A mark is a term cut to four bytes, which is plenty for one namespace.
type mark uint32

const markSize = 4

func markOf(t terms.Term) mark { return mark((uint64(t) * 0x9e3779b97f4a7c15) >> 32) }

func newTermSet(a *terms.Analyzer, text string) termSet {
	found := a.Append(nil, text)
	marks := make([]mark, len(found))
	for i, t := range found {
		marks[i] = markOf(t)
	}
	slices.Sort(marks)
	set := make([]byte, 0, markSize*len(marks))
	for _, m := range marks {
		set = binary.BigEndian.AppendUint32(set, uint32(m))
	}
	return termSet(set)
}

func (s termSet) len() int { return len(s) / markSize }

func (s termSet) at(i int) mark {
	b := s[i*markSize:][:markSize]
	return mark(b[0])<<24 | mark(b[1])<<16 | mark(b[2])<<8 | mark(b[3])
}

func (s termSet) count(m mark) int {
	first, end := 0, s.len()
	for first < end {
		if middle := (first + end) / 2; s.at(middle) < m {
			first = middle + 1
		} else {
			end = middle
		}
	}
	for end < s.len() && s.at(end) == m {
		end++
	}
	return end - first
}

// analyse gives v its terms. A fact is also found by its kind, its value and a
// key that someone chose.
func (v *version) analyse(a *terms.Analyzer) {
	text := v.text
	if !v.isTurn() {
		parts := []string{text, v.kind}
		if _, _, generated := splitKey(v.key); !generated {
			parts = append(parts, v.key)
		}
		if held := value.Text(v.shown().Value); !strings.Contains(text, held) {
			parts = append(parts, held)
		}
		text = strings.Join(parts, "\n")
	}
	v.terms = newTermSet(a, text)
}

// shown returns v as a Record. Damage to its value is left for record to report.
func (v *version) shown() *Record {
	r, _ := v.record()
	return &r
}
