package terms

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Query is an analysed search text. It is immutable.
type Query struct {
	language  Language
	terms     []Term
	places    map[Term]int // in terms
	parts     []part       // parts[i] describes terms[i]
	own       []int        // the places of the text's own terms, and not those of synonyms
	questions [][]int      // the places of each question's terms, if the text says more than that question
	synonyms  []synonym
}

type part struct {
	kind   kind
	role   role
	inPair bool // of a character: the query has it in a pair that is searched for
}

// A synonym lets a text that holds all of its terms count as holding what they replace.
type synonym struct {
	terms, replaces []int
	loss            float64 // if it is not 0, they count as held only by the share 1-loss
}

// NewQuery is [Language.NewQuery] in English and Chinese.
func NewQuery(text string, expand map[string][]string) *Query {
	return Language{}.NewQuery(text, expand)
}

// NewQuery analyses text. Expand maps a word or phrase to others that may
// stand for it, and may be nil.
func (l Language) NewQuery(text string, expand map[string][]string) *Query {
	a := Analyzer{Language: l, spoken: l.spokenIn(text)}
	q := &Query{language: l, places: map[Term]int{}}
	clauses := a.clauses(text)
	var own []token
	for _, c := range clauses {
		own = append(own, c.tokens...)
	}
	q.own = q.add(own)
	q.findQuestions(clauses)
	q.addSpellings(&a, text, own)
	q.addRegionalWords(&a, text, own)
	for _, phrase := range slices.Sorted(maps.Keys(expand)) {
		q.expand(&a, own, phrase, expand[phrase])
	}
	slices.Sort(q.own)
	q.own = slices.Compact(q.own)
	q.linkPairs()
	return q
}

// Terms returns the distinct terms to look for. The slices that a Scorer takes
// follow their order. The caller must not change it.
func (q *Query) Terms() []Term { return q.terms }

// add includes those tokens that are worth searching for, and returns their distinct places.
func (q *Query) add(tokens []token) []int {
	var places []int
	for _, t := range tokens {
		// A pair with a particle in it may yet be a word, as 了解 is.
		if !t.role.searched() && (t.kind != pair || t.role != filler) {
			continue
		}
		i, ok := q.places[t.term]
		if !ok {
			i = len(q.terms)
			q.places[t.term] = i
			q.terms = append(q.terms, t.term)
			q.parts = append(q.parts, part{kind: t.kind, role: t.role})
		}
		q.parts[i].role = min(q.parts[i].role, t.role)
		places = append(places, i)
	}
	slices.Sort(places)
	return slices.Compact(places)
}

func (q *Query) linkPairs() {
	for i, p := range q.parts {
		if p.kind != pair {
			continue
		}
		for _, character := range [...]Term{q.terms[i] >> runeBits, q.terms[i] & (1<<runeBits - 1)} {
			if at, ok := q.places[character]; ok {
				q.parts[at].inPair = q.parts[at].inPair || p.role.searched()
			}
		}
	}
}

// findQuestions notes the terms of each sentence that asks for something, without its personal remarks.
func (q *Query) findQuestions(clauses []clause) {
	var sentence []token
	asks := false
	for i, c := range clauses {
		if !c.isRemark() {
			sentence = append(sentence, c.tokens...)
		}
		asks = asks || c.asks() || c.isRemark()
		if !c.endsSentence() && i+1 < len(clauses) {
			continue
		}
		hasTopic := slices.ContainsFunc(sentence, func(t token) bool { return t.role == content })
		if places := q.add(sentence); asks && hasTopic && len(places) < len(q.own) {
			q.questions = append(q.questions, places)
		}
		sentence, asks = nil, false
	}
}

// expand adds the synonyms of phrase, if it was said.
func (q *Query) expand(a *Analyzer, own []token, phrase string, others []string) {
	tokens := a.queryTokens(phrase)
	for i := 0; len(tokens) > 0 && i+len(tokens) <= len(own); i++ {
		if !slices.EqualFunc(own[i:i+len(tokens)], tokens, func(a, b token) bool { return a.term == b.term }) {
			continue
		}
		replaces := q.add(asContent(tokens))
		q.own = append(q.own, replaces...)
		for _, other := range others {
			if terms := q.add(a.queryTokens(other)); len(terms) > 0 {
				q.synonyms = append(q.synonyms, synonym{terms: terms, replaces: replaces})
			}
		}
		return
	}
}

// asContent makes a phrase of nothing but stop words, such as "how much", count.
func asContent(tokens []token) []token {
	if !slices.ContainsFunc(tokens, func(t token) bool { return t.role.searched() }) {
		for i := range tokens {
			tokens[i].role = content
		}
	}
	return tokens
}

// A Span is the bytes Start to End of a text, End excluded.
type Span struct{ Start, End int }

// Spans returns the parts of text that the query matches, in order and apart.
// A character counts alone only where the query has it in no pair.
func (q *Query) Spans(text string) []Span {
	var spans []Span
	a := Analyzer{Language: q.language}
	a.scan(text, func(t token) {
		if i, ok := q.places[t.term]; !ok || !t.role.searched() || q.parts[i].inPair {
			return
		}
		if n := len(spans); n > 0 && t.start <= spans[n-1].End {
			spans[n-1].End = max(spans[n-1].End, t.end)
			return
		}
		spans = append(spans, Span{t.start, t.end})
	})
	return spans
}

// A clause is the part of a query between two marks of punctuation.
type clause struct {
	tokens []token
	stop   rune // the mark that ends it; 0 at the end of the text
}

func (c clause) endsSentence() bool { return c.stop != ',' && c.stop != '，' }

func (c clause) asks() bool {
	return c.stop == '?' || c.stop == '？' || slices.ContainsFunc(c.tokens, func(t token) bool { return t.role == interrogative })
}

// isRemark reports a remark such as "I live in Leeds".
func (c clause) isRemark() bool { return !c.asks() && c.tokens[0].role == personal }

// clauses cuts text at its punctuation. None of them is empty.
func (a *Analyzer) clauses(text string) []clause {
	var list []clause
	tokens := a.queryTokens(text)
	first := 0
	for i, t := range tokens {
		next := len(text)
		if i+1 < len(tokens) {
			next = tokens[i+1].start
		}
		if next < t.end {
			continue // a pair overlaps its characters
		}
		stop := stopIn(text[t.end:next])
		if stop == 0 && i+1 < len(tokens) && tokens[first].role == personal && tokens[i+1].kind == word && tokens[i+1].role == interrogative {
			stop = ',' // i live in leeds how do returns work
		}
		if stop != 0 || i+1 == len(tokens) {
			list = append(list, clause{tokens[first : i+1], stop})
			first = i + 1
		}
	}
	return list
}

// stopIn returns the mark that ends a clause in the gap between two words, or 0.
func stopIn(gap string) rune {
	if i := strings.IndexAny(gap, "?？!！。;；\n,，"); i >= 0 {
		r, _ := utf8.DecodeRuneInString(gap[i:])
		return r
	}
	if strings.Contains(gap, ". ") {
		return '.'
	}
	return 0
}

// Count returns how many terms text would have as a query, with repeats.
func (a *Analyzer) Count(text string) int {
	return len(slices.DeleteFunc(a.queryTokens(text), func(t token) bool { return !t.role.searched() }))
}
