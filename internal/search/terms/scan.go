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
	compound // the closed form of a hyphenated word
)

// A token is a term and the bytes of the text that gave it.
type token struct {
	term       Term
	start, end int
	kind       kind
	role       role
}

// scan emits every token of text. A pair comes just before its second character,
// and a compound just before its first part.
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
	for end < len(text) && isAlphanumeric(text[end]) {
		spelling = (spelling ^ Term(text[end]|0x20)) * fnvPrime
		end++
	}
	suffix := ""
	if end < len(text) && text[end] != ' ' {
		if rest := wordEnd(text, end); rest > end {
			end = rest
			spelling = hash(text[start:end])
		}
		suffix = contraction(text[end:])
		a.scanCompound(text, start, end, emit)
	}
	m := a.analyse(spelling, text[start:end])
	switch {
	case suffix != "" && suffix[len(suffix)-1]|0x20 == 't': // don't, won't
		m.role = filler
	case !m.role.searched() && isAcronym(text, start, end):
		m.role = content
	}
	emit(token{m.term, start, end, word, m.role})
	return end + len(suffix)
}

// wordEnd continues a word through letters of any spaced script and through
// the punctuation of numbers.
func wordEnd(text string, i int) int {
	for i < len(text) {
		r, size := utf8.DecodeRuneInString(text[i:])
		if r < utf8.RuneSelf {
			if !isAlphanumeric(byte(r)) && !joinsDigits(text, i) {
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

// contraction returns the 's, 'll or the like with which rest starts.
func contraction(rest string) string {
	after, ok := strings.CutPrefix(rest, "'")
	if !ok {
		if after, ok = strings.CutPrefix(rest, "’"); !ok {
			return ""
		}
	}
	n := wordEnd(after, 0)
	switch strings.ToLower(after[:n]) {
	case "s", "t", "d", "m", "ll", "re", "ve":
		return rest[:len(rest)-len(after)+n]
	}
	return ""
}

// isAcronym reports capitals that only look like a stop word, unless the words
// around them are in capitals too.
func isAcronym(text string, start, end int) bool {
	if w := text[start:end]; w != "US" && w != "IT" && w != "WHO" {
		return false
	}
	capital := func(i int) bool { return i >= 0 && i < len(text) && text[i]-'A' < 26 }
	return !capital(start-2) && (!capital(end+1) || !capital(end+2))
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
