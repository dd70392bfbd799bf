package terms

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

type kind uint8

const (
	word kind = iota
	character
	pair
	variant // another form of the word at its place: a further stem, a part, or the closed form of a hyphenated word
)

// A token is a term and the bytes of the text that gave it.
type token struct {
	term       Term
	start, end int
	kind       kind
	role       role
}

// scan emits every token of text. A pair comes just before its second character,
// the closed form of a hyphenated word just before its first part, and other variants after their word.
func (a *Analyzer) scan(text string, emit func(token)) {
	for i := 0; i < len(text); {
		if c := text[i]; c < utf8.RuneSelf {
			if isAlphanumeric(c) {
				i = a.scanWord(text, i, emit)
			} else {
				i++
			}
			continue
		}
		switch r, size := utf8.DecodeRuneInString(text[i:]); {
		case IsUnspaced(r):
			i = scanCharacters(text, i, emit)
		case unicode.IsLetter(r) || unicode.IsNumber(r):
			i = a.scanWord(text, i, emit)
		default:
			i += size
		}
	}
}

// scanWord emits the word that starts at start and returns where it ends.
func (a *Analyzer) scanWord(text string, start int, emit func(token)) int {
	spelling, end := Term(fnvOffset), start
	capitals := 0
	for end < len(text) && isAlphanumeric(text[end]) {
		spelling = (spelling ^ Term(text[end]|0x20)) * fnvPrime
		capitals += int(^text[end] >> 5 & 1) // small letters and digits have that bit
		end++
	}
	mayHaveParts := capitals > 1 || capitals == 1 && !isCapital(text[start])
	suffix := ""
	if end < len(text) && text[end] != ' ' {
		if rest := wordEnd(text, end); rest > end {
			end, mayHaveParts = rest, true
			spelling = hash(text[start:end])
		}
		suffix = a.suffix(text[end:])
		a.scanCompound(text, start, end, emit)
	}
	if end-start <= len("net") {
		if name, from, to := symbolName(text, start, end); name != "" {
			emit(token{hash(name), from, to, word, content})
			return to
		}
	}
	m, ok := a.words[spelling] // analyse does this too, but is not inlined
	if !ok {
		m = a.analyse(spelling, text[start:end])
	}
	switch {
	case a.Language.set != 0 && suffix == "" && a.isElided(text, start, end):
		m.role = filler
	case suffix != "" && suffix[len(suffix)-1]|0x20 == 't' && !a.Language.has(&turkishGrammar): // don't, won't
		m.role = filler
	case capitals > 1 && !m.role.searched() && a.isAcronym(text, start, end):
		m.role = content
	}
	emit(token{m.term, start, end, word, m.role})
	if m.count > 0 {
		a.emitVariants(m, start, end, emit)
	}
	if mayHaveParts {
		a.scanIdentifier(text, start, end, emit)
	}
	return end + len(suffix)
}

// scanVariant emits all the terms of the word text[start:end] as variants.
func (a *Analyzer) scanVariant(text string, start, end int, emit func(token)) {
	m := a.analyse(hash(text[start:end]), text[start:end])
	emit(token{m.term, start, end, variant, m.role})
	a.emitVariants(m, start, end, emit)
}

func (a *Analyzer) emitVariants(m analysedWord, start, end int, emit func(token)) {
	for _, term := range a.variants(m) {
		emit(token{term, start, end, variant, m.role})
	}
}

// wordEnd continues a word through letters of any spaced script and through
// the punctuation of numbers and identifiers.
func wordEnd(text string, i int) int {
	for i < len(text) {
		r, size := utf8.DecodeRuneInString(text[i:])
		if r < utf8.RuneSelf {
			if !isAlphanumeric(byte(r)) && !joinsDigits(text, i) && !joinsIdentifier(text, i) {
				break
			}
		} else if IsUnspaced(r) || !isInvisible(r) && !unicode.In(r, unicode.L, unicode.N, unicode.M) {
			break
		}
		i += size
	}
	return i
}

// joinsDigits reports whether text[i] is the point of 3.5 or the comma of 1,000.
func joinsDigits(text string, i int) bool {
	if text[i] != '.' && text[i] != ',' || i == 0 || !isDigit(text[i-1]) {
		return false
	}
	digits := 0
	for j := i + 1; j < len(text) && isDigit(text[j]); j++ {
		digits++
	}
	return digits == 3 || digits > 0 && text[i] == '.'
}

// cutApostrophe returns the word that follows the apostrophe with which rest starts, and the size of both.
func cutApostrophe(rest string) (next string, size int) {
	after, ok := strings.CutPrefix(rest, "'")
	if !ok {
		if after, ok = strings.CutPrefix(rest, "’"); !ok {
			return "", 0
		}
	}
	n := wordEnd(after, 0)
	return after[:n], len(rest) - len(after) + n
}

// suffix returns the 's, 'll or the like with which rest starts. Turkish puts any ending of a name there.
func (a *Analyzer) suffix(rest string) string {
	next, size := cutApostrophe(rest)
	switch strings.ToLower(next) {
	case "":
		return ""
	case "s", "t", "d", "m", "ll", "re", "ve":
		return rest[:size]
	}
	if a.Language.has(&turkishGrammar) {
		return rest[:size]
	}
	return ""
}

// isElided reports the l of l'eau, and the dell of dell'anno.
func (a *Analyzer) isElided(text string, start, end int) bool {
	next, _ := cutApostrophe(text[end:])
	return next != "" && end-start <= len("lorsqu") && !isDigit(text[start]) && a.Language.any(func(g *grammar) bool { return g.elides })
}

// isAcronym reports capitals that only look like a stop word, unless the words
// around them are in capitals too. English writers stress words so, and have few such acronyms.
func (a *Analyzer) isAcronym(text string, start, end int) bool {
	w := text[start:end]
	if w != "US" && w != "IT" && w != "WHO" && (a.Language.set == 0 || !isForeignAcronym(w)) {
		return false
	}
	capital := func(i int) bool { return i >= 0 && i < len(text) && isCapital(text[i]) }
	return !capital(start-2) && (!capital(end+1) || !capital(end+2))
}

// isForeignAcronym reports such as MIT in German, and EU in Portuguese.
func isForeignAcronym(w string) bool {
	return len(w) < 4 && IsASCII(w) && w == strings.ToUpper(w) && englishGrammar.roleOf(strings.ToLower(w)).searched()
}

// scanCharacters emits a run of unspaced script and returns where it ends.
func scanCharacters(text string, i int, emit func(token)) int {
	var last token
	for i < len(text) {
		r, size := utf8.DecodeRuneInString(text[i:])
		if !isCommonHan(r) {
			if !IsUnspaced(r) {
				break
			}
			// Half-width kana, and the radicals that PDFs give for Han characters.
			size = max(size, norm.NFKC.NextBoundaryInString(text[i:], true))
			r, _ = utf8.DecodeRuneInString(norm.NFKC.String(text[i : i+size]))
		}
		r = FoldHan(r)
		if last.term != 0 {
			emit(token{term: pairOf(last.term, Term(r)), start: last.start, end: i + size, kind: pair})
		}
		last = token{term: Term(r), start: i, end: i + size, kind: character}
		emit(last)
		i += size
	}
	return i
}

func isDigit(c byte) bool        { return c-'0' < 10 }
func isCapital(c byte) bool      { return c-'A' < 26 }
func isAlphanumeric(c byte) bool { return (c|0x20)-'a' < 26 || isDigit(c) }
func isCommonHan(r rune) bool    { return r >= 0x4E00 && r <= 0x9FFF }

// IsUnspaced reports the scripts whose words spaces do not set apart. Korean
// has spaces, but joins particles to its words.
func IsUnspaced(r rune) bool {
	if r < 0xE00 || r >= 0x2000 && r < 0x2E80 {
		return false
	}
	return isCommonHan(r) || r == 'ー' || r == 'ｰ' || !unicode.IsPunct(r) && unicode.In(r, unicode.Han,
		unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}
