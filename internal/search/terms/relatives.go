package terms

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Outside English, words that belong together often have different stems:
// Apotheke and Apotheker, Zeit and Lieferzeit. No dictionary tells which, so a
// text gives pieces of its longer words as terms of their own kind, and a
// query counts them for less than the word itself.

const (
	rootSize = 5 // letters with which related words begin

	minNoun = 4  // bytes of a compound's part
	maxNoun = 12 // bytes of a part that is indexed

	halfLoss = 0.5 // of a match with a word's root, or with the end of a compound
)

// A piece is a kind of term that only relates words.
type piece Term

const (
	root piece = iota + 1
	noun       // a stem that begins or ends a longer one
	verb       // the stem of a form's infinitive
)

func (p piece) of(stem Term) Term { return (stem^Term(p))*fnvPrime | wordBit }

// rootOf takes a word in small letters, and returns 0 if it is too short.
func rootOf(word string) Term {
	letters := []rune(unaccented(word))
	if len(letters) < rootSize {
		return 0
	}
	return root.of(hash(string(letters[:rootSize])))
}

// verbOf returns the stem of the infinitive, if word may be a form of a German
// verb that Snowball leaves as it is: kostet, bestellte, angemeldet. Or else it returns 0.
func verbOf(g *grammar, word string) Term {
	if g != &germanGrammar {
		return 0
	}
	base := word
	for _, particle := range [...]string{"", "ab", "an", "auf", "aus", "bei", "durch", "ein", "mit", "nach", "um", "vor", "zu", "zurück"} {
		if rest, ok := strings.CutPrefix(word, particle+"ge"); ok && len(rest) >= minNoun {
			base = particle + rest
		}
	}
	for _, end := range [...]string{"eten", "ete", "et", "ten", "te", "t"} {
		if rest, ok := strings.CutSuffix(base, end); ok && (len(rest) >= minNoun || base != word) {
			return hash(g.stem(rest + "en"))
		}
	}
	return 0
}

// relating returns the grammar by which a word has relatives, or nil. English words, codes and numbers have none.
func (l Language) relating(word string) *grammar {
	if l.set == 0 || len(word) > maxStemmed || strings.ContainsFunc(word, func(r rune) bool { return unicode.IsDigit(r) || isSeparator(r) }) {
		return nil
	}
	first, _ := utf8.DecodeRuneInString(word)
	if g := l.appendGrammars(make([]*grammar, 0, 4), first)[0]; g != &englishGrammar {
		return g
	}
	return nil
}

// appendPieces appends a word's root and verb and, where nouns are joined, each beginning and end of its stem that could be one.
func (l Language) appendPieces(list []Term, written string) []Term {
	g := l.relating(written)
	if g == nil {
		return list
	}
	word := lower(written)
	if term := rootOf(word); term != 0 {
		list = append(list, term)
	}
	if stem := verbOf(g, word); stem != 0 {
		list = append(list, verb.of(stem))
	}
	if g.compounds && len(word) >= 2*minNoun {
		stem := g.stem(word)
		for n := minNoun; n <= min(maxNoun, len(stem)-minNoun); n++ {
			list = append(list, noun.of(hash(stem[:n])), noun.of(hash(stem[len(stem)-n:])))
		}
	}
	return list
}

// addRelatives lets a word's root and verb stand for it and, where nouns are joined, the compounds that hold it, and its halves.
func (q *Query) addRelatives(a *Analyzer, whole token, written string) {
	g := a.Language.relating(written)
	if g == nil || whole.role != content {
		return
	}
	own := []token{whole}
	if term := rootOf(lower(written)); term != 0 {
		q.addNearSynonym(own, halfLoss, token{term: term})
	}
	if stem := verbOf(g, lower(written)); stem != 0 {
		q.addNearSynonym(own, partsLoss, token{term: stem})
		q.addNearSynonym(own, partsLoss, token{term: verb.of(stem)})
	}
	if g == &germanGrammar {
		q.addNearSynonym(own, partsLoss, token{term: verb.of(whole.term)})
	}
	if !g.compounds {
		return
	}
	q.addNearSynonym(own, partsLoss, token{term: noun.of(whole.term)})
	for i := minNoun; i <= len(written)-minNoun; i++ {
		if !utf8.RuneStart(written[i]) {
			continue
		}
		head, tail := a.wordOf(written[:i]), a.wordOf(written[i:])
		q.addNearSynonym(own, partsLoss, head, tail)
		if written[i-1] == 's' && i > minNoun { // Kündigungsfrist
			q.addNearSynonym(own, partsLoss, a.wordOf(written[:i-1]), tail)
		}
		if len(written)-i > minNoun && tail.role == content {
			q.addNearSynonym(own, halfLoss, tail)
		}
	}
}
