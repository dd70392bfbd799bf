// Package terms turns text into search terms and scores texts against a query.
//
// Words are folded (case, width, accents) and stemmed in their [Language]. Scripts that
// are written without spaces, Chinese above all, give a term for each character
// and one for each pair of neighbours, which needs no dictionary.
package terms

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Version changes whenever a text gives other terms than before.
const Version = 4

// A Term is the 64-bit hash of a stem, or the code points of a character or a
// pair. It is the same in every process, so it may be stored.
type Term uint64

const (
	wordBit   = 1 << 63 // sets hashes apart from code points
	runeBits  = 21
	fnvOffset = 14695981039346656037
	fnvPrime  = 1099511628211

	maxCachedWords = 1 << 18 // words; bounds an Analyzer's memory
)

func hash(s string) Term {
	h := Term(fnvOffset)
	for i := range len(s) {
		h = (h ^ Term(s[i])) * fnvPrime
	}
	return h | wordBit
}

func pairOf(first, second Term) Term { return first<<runeBits | second }

// An Analyzer finds the terms of texts. It remembers the words it has stemmed,
// so use one for many texts. The zero value is ready; it is not safe for
// concurrent use.
type Analyzer struct {
	Language Language // set before the first use

	spoken *grammar              // the one language of several that a query is plainly in
	words  map[Term]analysedWord // by the hash of their spelling
	others []Term                // the variants of words
}

type analysedWord struct {
	term  Term
	role  role
	stems uint8 // how many of its variants are further stems; the rest are pieces
	count uint8 // of its variants
	first int32 // their place in Analyzer.others
}

// Append appends the terms of text to list, in order and with repeats. Stop words are left out. A hyphenated word
// or an identifier gives its closed form, then its parts. A word gives each stem that it may have.
func (a *Analyzer) Append(list []Term, text string) []Term {
	a.scan(text, func(t token) {
		if t.role.searched() {
			list = append(list, t.term)
		}
	})
	return list
}

// analyse looks a word up by the hash of its spelling, and stems it if it is new.
func (a *Analyzer) analyse(spelling Term, word string) analysedWord {
	m, ok := a.words[spelling]
	if ok {
		return m
	}
	if a.words == nil || len(a.words) >= maxCachedWords {
		a.words, a.others = map[Term]analysedWord{}, nil
	}
	stems, role := a.stems(make([]Term, 0, 8), word)
	first := len(a.others)
	a.others = append(a.others, stems[1:]...)
	if role == content {
		a.others = a.Language.appendPieces(a.others, word)
	}
	m = analysedWord{stems[0], role, uint8(len(stems) - 1), uint8(len(a.others) - first), int32(first)}
	a.words[spelling] = m
	return m
}

func (a *Analyzer) variants(m analysedWord) []Term { return a.others[m.first:][:m.count] }

// stems appends the distinct stems of a word, the likeliest first. Nothing tells which language a word is in, or
// whether its writer types accents, so it has a stem for each case. If only some languages stop it, it is light.
func (a *Analyzer) stems(list []Term, written string) ([]Term, role) {
	small := lower(written)
	first, _ := utf8.DecodeRuneInString(small)
	candidates := a.Language.appendGrammars(make([]*grammar, 0, 4), first)
	spoken := slices.Index(candidates, a.spoken)
	if spoken > 0 {
		candidates[0], candidates[spoken] = candidates[spoken], candidates[0]
	}
	least, most := personal, content
	for i, g := range candidates {
		word := g.baseForm(written, small)
		if i == 0 || spoken < 0 {
			r := g.roleOf(word)
			least, most = min(least, r), max(most, r)
		}
		list = g.appendStems(list, word)
	}
	return list, max(least, min(most, light))
}

// lower removes the differences of case, width, ligatures and hyphens, and marks that no letter needs.
func lower(word string) string {
	if !strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf || isSeparator(r) }) {
		return strings.ToLower(word)
	}
	var small strings.Builder
	for _, r := range norm.NFKC.String(word) {
		switch r = unicode.ToLower(unicode.ToUpper(r)); {
		case r == 'ß':
			small.WriteString("ss")
		case r == 'ё':
			small.WriteRune('е')
		case !isSeparator(r) && !isAccent(r) && !isInvisible(r):
			small.WriteRune(r)
		}
	}
	return small.String()
}

func isSeparator(r rune) bool { return r == ',' || r == '_' || isJoiner(r) }

// unaccented takes a word in small letters.
func unaccented(word string) string {
	if IsASCII(word) {
		return word
	}
	return strings.Map(func(r rune) rune {
		switch {
		case isAccent(r):
			return -1
		case r == 'ı':
			return 'i'
		}
		return r
	}, norm.NFD.String(word))
}

// IsASCII reports whether a text can do without Unicode normalization.
func IsASCII(word string) bool {
	for i := range len(word) {
		if word[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// isAccent reports marks that writers often leave out: European accents and
// Hebrew and Arabic vowel points. The vowel signs of Indic scripts are not such.
func isAccent(r rune) bool { return r >= 0x300 && r < 0x700 && unicode.IsMark(r) }

// isInvisible reports the soft hyphen and the joiners, which stand inside words.
func isInvisible(r rune) bool { return r == 0xAD || r == 0x200C || r == 0x200D || r == 0x2060 }
