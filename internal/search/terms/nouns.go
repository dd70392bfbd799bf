package terms

import (
	"strings"
	"unicode/utf8"
)

// German and its neighbours join nouns: Lieferzeit. Without a dictionary, a
// query can try each place to cut one, since a text must hold both halves to
// match. A text can only be cut where the place is certain.

const (
	minNoun     = 4 // bytes
	minCompound = 2 * minNoun
)

// scanGermanParts emits the parts of a word in which a linking s follows an ending that only nouns have: Kündigungsfrist.
func (a *Analyzer) scanGermanParts(text string, start, end int, emit func(token)) {
	from := start
	for i := start + minNoun; i < end-minNoun; i++ {
		if text[i] == 's' && endsNoun(text[from:i]) {
			a.emitVariant(text, from, i, emit)
			from = i + 1
		}
	}
	if from > start {
		a.emitVariant(text, from, end, emit)
	}
}

func endsNoun(head string) bool {
	for _, suffix := range [...]string{"ung", "heit", "keit", "schaft", "tion", "tät", "trag", "beit"} {
		if len(head) > len(suffix) && strings.HasSuffix(head, suffix) {
			return true
		}
	}
	return false
}

// addNouns lets any two halves of a word stand for it.
func (q *Query) addNouns(a *Analyzer, whole token, written string) {
	if len(written) > maxStemmed || whole.role != content || !a.Language.any(func(g *grammar) bool { return g.compounds }) {
		return
	}
	for i := minNoun; i <= len(written)-minNoun; i++ {
		if !utf8.RuneStart(written[i]) {
			continue
		}
		own, tail := []token{whole}, a.wordOf(written[i:])
		head := a.wordOf(written[:i])
		q.addNearSynonym(own, linksLoss, head, tail)
		if bare := a.wordOf(written[:i-1]); written[i-1] == 's' && i > minNoun && bare.term != head.term {
			q.addNearSynonym(own, linksLoss, bare, tail)
		}
	}
}
