package memory

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/terms"
)

// A termSet is the hashes of a text's terms, with repeats. It is
// stored with the text, so that a search analyses nothing but its query.
type termSet string

// A termHash is a term cut to four bytes, which is plenty for one namespace.
type termHash uint32

const hashSize = 4

func hashOf(t terms.Term) termHash { return termHash((uint64(t) * 0x9e3779b97f4a7c15) >> 32) }

func newTermSet(a *terms.Analyzer, text string) termSet {
	found := a.Append(nil, text)
	set := make([]byte, 0, hashSize*len(found))
	for _, t := range found {
		set = binary.BigEndian.AppendUint32(set, uint32(hashOf(t)))
	}
	return termSet(set)
}

func (s termSet) len() int { return len(s) / hashSize }

// A termFilter counts a few terms in many sets.
type termFilter struct {
	hashes []termHash
	passes [1 << filterBits]bool // by a hash's first bits, which reject nearly all other terms
}

const filterBits = 12

func newTermFilter(wanted []terms.Term) *termFilter {
	s := &termFilter{hashes: make([]termHash, len(wanted))}
	for i, t := range wanted {
		s.hashes[i] = hashOf(t)
		s.passes[s.hashes[i]>>(32-filterBits)] = true
	}
	return s
}

// count adds to counts how often the set holds each term.
func (s *termFilter) count(set termSet, counts []uint8) {
	for ; len(set) >= hashSize; set = set[hashSize:] {
		m := termHash(set[0])<<24 | termHash(set[1])<<16 | termHash(set[2])<<8 | termHash(set[3])
		if !s.passes[m>>(32-filterBits)] {
			continue
		}
		if i := slices.Index(s.hashes, m); i >= 0 && counts[i] < math.MaxUint8 {
			counts[i]++
		}
	}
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
		if held := value.Text(v.recordOrZero().Value); !strings.Contains(text, held) {
			parts = append(parts, held)
		}
		text = strings.Join(parts, "\n")
	}
	v.terms = newTermSet(a, text)
}

// recordOrZero returns v as a Record. It ignores a damaged value, which record reports.
func (v *version) recordOrZero() *Record {
	r, _ := v.record()
	return &r
}
