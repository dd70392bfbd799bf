package terms

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// One name is written closed, hyphenated or open: iPhone15, iPhone-15, iPhone 15.
// A text gives the closed form of each hyphenated word besides its parts. The
// other spellings are left to the query, as synonyms, and so cost the index nothing.

// minSplit is the length of the shortest word that is searched for in two parts. Those of B2 or mp3 would be found anywhere.
const minSplit = 4

// maxJoinedQuery is the number of terms up to which a query's neighbours are also searched for as one word, so
// that "user service" finds UserService. A longer query has other words to go by.
const maxJoinedQuery = 4

// isJoiner reports hyphens, and the caret that stands for a superscript in m^2.
func isJoiner(r rune) bool { return r == '-' || r == '‐' || r == '‑' || r == '^' }

func isSpacedLetter(r rune) bool { return unicode.IsLetter(r) && !IsUnspaced(r) }

// joinerAt returns the size of the joiner at text[i], if it links two words, or else 0.
// Two numbers are not linked, since 10-15 is not 1015.
func joinerAt(text string, i int) int {
	r, size := utf8.DecodeRuneInString(text[i:])
	if !isJoiner(r) {
		return 0
	}
	before, _ := utf8.DecodeLastRuneInString(text[:i])
	after, _ := utf8.DecodeRuneInString(text[i+size:])
	if isSpacedLetter(before) && isSpacedLetter(after) || lettersMeetDigits(before, after) {
		return size
	}
	return 0
}

func lettersMeetDigits(before, after rune) bool {
	return unicode.IsDigit(after) && isSpacedLetter(before) || unicode.IsDigit(before) && isSpacedLetter(after)
}

// scanCompound emits the closed form of a hyphenated word, if text[start:end] is its first part.
func (a *Analyzer) scanCompound(text string, start, end int, emit func(token)) {
	if _, size := utf8.DecodeLastRuneInString(text[:start]); joinerAt(text, end) == 0 || joinerAt(text, start-size) > 0 {
		return
	}
	for size := joinerAt(text, end); size > 0; size = joinerAt(text, end) {
		end = wordEnd(text, end+size)
	}
	a.scanVariant(text, start, end, emit)
}

// wordOf takes all of spelling for one word.
func (a *Analyzer) wordOf(spelling string) token {
	m := a.analyse(hash(spelling), spelling)
	return token{term: m.term, kind: word, role: m.role}
}

// addSpellings lets the other ways of writing a compound stand for the query's.
func (q *Query) addSpellings(a *Analyzer, text string, own []token) {
	first := 0 // of the parts of a hyphenated word
	for i, t := range own {
		if joinerAt(text, t.end) == 0 {
			if first < i {
				whole := a.wordOf(text[own[first].start:t.end])
				q.addSynonym(own[first:i+1], whole)
				if own[first].end-own[first].start == 1 && !own[first].role.searched() && unicode.IsDigit(rune(text[own[first+1].start])) {
					q.own = append(q.own, q.add([]token{whole})...) // or A-100 would ask only for 100
				}
			}
			first = i + 1
		}
		if t.kind != word || !t.role.searched() {
			continue
		}
		written := text[t.start:t.end]
		q.addStems(a, own[i:i+1], written)
		q.addIdentifier(a, text, t)
		q.addPlainNames(a, text, own[i:])
		q.addRelatives(a, t, written)
		if head, tail, ok := splitAtNumber(written); ok {
			q.addSynonym(own[i:i+1], a.wordOf(head), a.wordOf(tail))
		}
		if i+1 < len(own) && own[i+1].role.searched() && text[t.end:own[i+1].start] == " " {
			next := text[own[i+1].start:own[i+1].end]
			before, _ := utf8.DecodeLastRuneInString(written)
			after, _ := utf8.DecodeRuneInString(next)
			if lettersMeetDigits(before, after) || len(q.own) <= maxJoinedQuery && isSpacedLetter(before) && isSpacedLetter(after) {
				q.addSynonym(own[i:i+2], a.wordOf(written+next))
			}
		}
	}
}

// addStems lets the further stems of a word stand for its first.
func (q *Query) addStems(a *Analyzer, own []token, written string) {
	if m := a.analyse(hash(written), written); m.term == own[0].term {
		for _, term := range a.variants(m)[:m.stems] {
			q.addSynonym(own, token{term: term, role: own[0].role})
		}
	}
}

// splitAtNumber splits a word that is letters and then a number, or a number and then letters.
func splitAtNumber(w string) (head, tail string, ok bool) {
	const number = "0123456789.,"
	at := len(w) - len(strings.TrimLeft(w, number))
	if at == 0 {
		at = len(strings.TrimRight(w, number))
	}
	head, tail = w[:at], w[at:]
	return head, tail, len(w) >= minSplit && tail != "" && strings.ContainsAny(head, number) != strings.ContainsAny(tail, number)
}

// addSynonym lets other stand for own, unless a part of it is a stop word, which is not indexed.
func (q *Query) addSynonym(own []token, other ...token) { q.addNearSynonym(own, 0, other...) }

// addNearSynonym is addSynonym for what is worth less than own, by the share loss.
func (q *Query) addNearSynonym(own []token, loss float64, other ...token) {
	for _, t := range other {
		if !t.role.searched() {
			return
		}
	}
	if replaces := q.add(own); len(replaces) > 0 {
		q.synonyms = append(q.synonyms, synonym{q.add(other), replaces, loss})
	}
}
