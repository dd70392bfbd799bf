package followup

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/graphrun/graphrun/internal/search/terms"
	"github.com/graphrun/graphrun/internal/text/clause"
)

const (
	// A message with more than these stands on its own, whatever its pronouns.
	maxOwnWords = 5
	maxLength   = 200 // characters

	shortQuestion = 1.5 // own words; a Chinese character counts as half
)

// A message is what the user wrote, as far as its form shows what it leaves out.
type message struct {
	text     string
	own      words // those that could name a subject
	classes  class // of its other words
	asks     bool
	fragment bool
	long     bool
}

func read(text string) message {
	m := message{text: text, long: utf8.RuneCountInString(text) > maxLength}
	if m.long {
		return m
	}
	text = trimPleasantries(text)
	if text == "" && m.text != "" {
		m.classes = assent
		return m
	}
	for _, c := range clause.Split(conjunction().ReplaceAllString(emptyPronoun().ReplaceAllString(text, "${rest}${noun}${verb}"), ", $0")) {
		own, classes := splitWords(c)
		if len(m.own) > 0 {
			classes &^= pronoun // it points to the clause before
		}
		m.own, m.classes = append(m.own, own...), m.classes|classes
	}
	m.fragment, m.long = fragment().MatchString(text), m.own.weight() > maxOwnWords
	m.asks = m.fragment && len(m.own) > 0 || clause.Asks(text) || clause.Asks(connective().ReplaceAllString(text, "")) || m.isRequest()
	return m
}

// isRequest reports "tell me more" and "price", which ask without being questions.
func (m message) isRequest() bool {
	isAspect := m.classes&^aspects == 0 && len(strings.Fields(trimPleasantries(m.text))) == 1
	return len(m.own) == 0 && (m.classes&^pronoun == detail || isAspect)
}

// pointsBack reports whether the message says that something came before it.
func (m message) pointsBack() bool { return m.fragment || m.classes&pronoun != 0 }

// isBare reports a question such as "How long does that take?", which is about a subject and names none.
// "How are you?" names none either, but is about the assistant.
func (m message) isBare() bool {
	return len(m.own) == 0 && m.asks && (m.classes&aspects != 0 || m.classes&detail != 0 && !m.isPersonal())
}

func (m message) isPersonal() bool { return m.classes&(addressee|pronoun) == addressee }

// isPartial reports a question that points back, or is so short that it has likely dropped its subject.
func (m message) isPartial() bool {
	return m.asks && (m.pointsBack() || m.own.weight() <= shortQuestion && !m.isPersonal())
}

// isAssent reports "ok" and "thanks", for which an embedding model would still find a nearest passage.
func (m message) isAssent() bool {
	return !m.long && !m.asks && len(m.own) == 0 && m.classes&(assent|detail|aspects) == assent
}

// mayFollow reports whether the conversation could change what the message finds.
func (m message) mayFollow() bool { return !m.long && (len(m.own) > 0 || m.isBare()) }

// A word is an English word, or two neighbouring Chinese characters, or one that stands alone.
type word struct {
	terms  []terms.Term
	weight float64
}

type words []word

func (w words) weight() (sum float64) {
	for _, word := range w {
		sum += word.weight
	}
	return sum
}

// heldBy returns the share of the words that text has.
func (w words) heldBy(text string) float64 {
	if len(w) == 0 {
		return 1
	}
	has := map[terms.Term]bool{}
	for _, term := range new(terms.Analyzer).Append(nil, text) {
		has[term] = true
	}
	var held float64
	for _, word := range w {
		all := true
		for _, term := range word.terms {
			all = all && has[term]
		}
		if all {
			held += word.weight
		}
	}
	return held / w.weight()
}

// splitWords returns the words of text that are neither in the vocabulary nor stop words, and the classes of the rest.
func splitWords(text string) (own words, classes class) {
	var a terms.Analyzer
	inVocabulary := func(phrase string) bool {
		c, ok := vocabulary()[phrase]
		classes |= c
		return ok
	}
	isListedEnglish := func(words []string) bool {
		phrase, _, _ := strings.Cut(strings.ReplaceAll(strings.Join(words, "_"), "’", "'"), "'")
		return strings.Count(phrase, "_") == len(words)-1 && inVocabulary(strings.ToLower(phrase))
	}
	isListedChinese := func(characters []rune) bool { return inVocabulary(string(characters)) }
	isStopWord := func(characters []rune) bool { return a.Count(string(characters)) == 0 }

	spaced := strings.FieldsFunc(text, func(r rune) bool { return terms.IsUnspaced(r) || !isInWord(r) })
	for _, s := range slices.Concat(without(spaced, isListedEnglish)...) {
		if a.Count(s) > 0 {
			own = append(own, word{a.Append(nil, s), 1})
		}
	}
	for _, run := range strings.FieldsFunc(text, func(r rune) bool { return !terms.IsUnspaced(r) }) {
		for _, unlisted := range without([]rune(run), isListedChinese) {
			for _, characters := range without(unlisted, isStopWord) {
				if len(characters) == 1 { // more often a part of a word than a whole one
					own = append(own, word{a.Append(nil, string(characters)), 0.5})
				}
				for i := range len(characters) - 1 {
					own = append(own, word{a.Append(nil, string(characters[i:i+2])), float64(len(characters)) / 2 / float64(len(characters)-1)})
				}
			}
		}
	}
	return own, classes
}

// without returns the pieces that are left of a list once the phrases that match are cut out, the longest first.
func without[T any](list []T, matches func([]T) bool) (pieces [][]T) {
	start := 0
	for i := 0; i < len(list); {
		n := min(longestPhrase, len(list)-i)
		for n > 0 && !matches(list[i:i+n]) {
			n--
		}
		if n == 0 {
			i++
			continue
		}
		pieces = append(pieces, list[start:i])
		i += n
		start = i
	}
	return append(pieces, list[start:])
}

func isInWord(r rune) bool {
	return r == '\'' || r == '’' || unicode.In(r, unicode.L, unicode.N, unicode.M)
}
