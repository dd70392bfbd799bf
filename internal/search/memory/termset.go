package memory

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/terms"
)

// A termSet is the marks of a text's terms, with repeats. It is
// stored with the text, so that a search analyses nothing but its query.
type termSet string

// A mark is a term cut to four bytes, which is plenty for one namespace.
type mark uint32

const markSize = 4

func markOf(t terms.Term) mark { return mark((uint64(t) * 0x9e3779b97f4a7c15) >> 32) }

func newTermSet(a *terms.Analyzer, text string) termSet {
	found := a.Append(nil, text)
	set := make([]byte, 0, markSize*len(found))
	for _, t := range found {
		set = binary.BigEndian.AppendUint32(set, uint32(markOf(t)))
	}
	return termSet(set)
}

func (s termSet) len() int { return len(s) / markSize }

// A sieve picks a few terms out of many sets.
type sieve struct {
	marks  []mark
	passes [1 << sieveBits]bool // by a mark's first bits, which turn nearly all others away
}

const sieveBits = 12

func newSieve(wanted []terms.Term) *sieve {
	s := &sieve{marks: make([]mark, len(wanted))}
	for i, t := range wanted {
		s.marks[i] = markOf(t)
		s.passes[s.marks[i]>>(32-sieveBits)] = true
	}
	return s
}

// count adds to counts, unless it is nil, how often the set holds each term,
// and reports whether it holds any.
func (s *sieve) count(set termSet, counts []uint8) (found bool) {
	for ; len(set) >= markSize; set = set[markSize:] {
		m := mark(set[0])<<24 | mark(set[1])<<16 | mark(set[2])<<8 | mark(set[3])
		if !s.passes[m>>(32-sieveBits)] {
			continue
		}
		if i := slices.Index(s.marks, m); i >= 0 {
			if found = true; counts != nil && counts[i] < math.MaxUint8 {
				counts[i]++
			}
		}
	}
	return found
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
