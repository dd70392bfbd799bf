// Package terms turns text into search terms and scores texts against a query.
//
// Words are folded (case, width, accents) and stemmed as English. Scripts that
// are written without spaces, Chinese above all, give a term for each character
// and one for each pair of neighbours, which needs no dictionary.
package terms

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// Version changes whenever a text gives other terms than before.
const Version = 2

// A Term is the 64-bit hash of a stem, or the code points of a character or a
// pair. It is the same in every process, so it may be stored.
type Term uint64

const (
	wordBit   = 1 << 63 // sets hashes apart from code points
	runeBits  = 21
	fnvOffset = 14695981039346656037
	fnvPrime  = 1099511628211

	maxCachedWords = 1 << 18 // words; bounds an Analyzer's memory
	maxStemmed     = 40      // bytes; anything longer is no English word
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
	Language Language

	words map[Term]analysedWord // by the hash of their spelling
}

type analysedWord struct {
	term Term
	role role
}

// Append appends the terms of text to list, in order and with repeats.
// English stop words are left out. A hyphenated word gives its closed form, then its parts.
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
		a.words = map[Term]analysedWord{}
	}
	folded := fold(word)
	entry := englishWords()[folded]
	if entry.base != "" {
		folded = entry.base
	}
	m = analysedWord{hash(stem(folded)), entry.role}
	a.words[spelling] = m
	return m
}

func stem(word string) string {
	if len(word) < 3 || len(word) > maxStemmed || word[len(word)-1] < 'a' || word[len(word)-1] > 'z' {
		return word
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// fold removes the differences of case, width, ligatures, hyphens and optional accents.
func fold(word string) string {
	if !strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf || r == ',' || isJoiner(r) }) {
		return strings.ToLower(word)
	}
	var folded strings.Builder
	for _, r := range norm.NFKD.String(word) {
		r = unicode.ToLower(unicode.ToUpper(r))
		switch {
		case r == 'ß':
			folded.WriteString("ss")
		case r != ',' && !isJoiner(r) && !isAccent(r) && !isInvisible(r):
			folded.WriteRune(r)
		}
	}
	return folded.String()
}

// isAccent reports marks that writers often leave out: European accents and
// Hebrew and Arabic vowel points. The vowel signs of Indic scripts are not such.
func isAccent(r rune) bool { return r >= 0x300 && r < 0x700 && unicode.IsMark(r) }

// isInvisible reports the soft hyphen and the joiners, which stand inside words.
func isInvisible(r rune) bool { return r == 0xAD || r == 0x200C || r == 0x200D || r == 0x2060 }
