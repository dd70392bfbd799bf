package document

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A boundary says how good a place is for a cut.
type boundary int

const (
	inCharacter boundary = iota // before an accent, or within an emoji
	inWord
	afterWord
	afterClause
	afterLine // in prose, where lines may be wrapped anywhere
	afterSentence
	afterRow // a line of a list, a table or code
)

// cut returns the length in bytes of the best start of text with at most limit characters, and whether it ends cleanly:
// with the text, a row, or a sentence of running text. Lesser boundaries count only in the second half, so that they
// leave no tiny chunks.
func cut(text string, limit int, k kind) (end int, clean bool) {
	enough := afterSentence
	if k == preformatted {
		enough = afterRow
	}
	best, count := inCharacter, 0
	for i := range text {
		if count > limit {
			return end, best >= enough
		}
		if count > 0 {
			if b := boundaryAt(text, i, k); b >= best && (b >= enough || count > limit/2) {
				best, end = b, i
			}
		}
		count++
	}
	if count > limit {
		return end, best >= enough
	}
	return len(text), true
}

// tail returns the whole sentences that end text, within limit characters. If there is none, and words will do, it
// returns whole words.
func tail(text string, limit int, words bool) string {
	i, sentence, word := len(text), len(text), len(text)
	for ; limit > 0 && i > 0; limit-- {
		_, width := utf8.DecodeLastRuneInString(text[:i])
		if i -= width; i == 0 {
			return strings.TrimSpace(text)
		}
		if b := boundaryAt(text, i, prose); b >= afterSentence {
			sentence = i
		} else if b >= afterWord {
			word = i
		}
	}
	if sentence == len(text) && words {
		sentence = word
	}
	return strings.TrimSpace(text[sentence:])
}

// boundaryAt rates a cut before text[i]. White space belongs to what follows the cut.
func boundaryAt(text string, i int, k kind) boundary {
	next, _ := utf8.DecodeRuneInString(text[i:])
	last, _ := utf8.DecodeLastRuneInString(text[:i])
	spaced := unicode.IsSpace(next)
	switch {
	case next == '\n' && k != prose:
		return afterRow
	case !spaced && last < utf8.RuneSelf && next < utf8.RuneSelf, unicode.IsSpace(last):
		return inWord
	case unicode.IsMark(next) || next == '\u200d' || last == '\u200d':
		return inCharacter
	case !spaced && strings.ContainsRune(closers+"。！？!?，、；：…", next):
		return inWord
	case endsSentence(text[:i], text[i:]):
		return afterSentence
	case next == '\n':
		return afterLine
	case strings.ContainsRune("，、；：", last), spaced && strings.ContainsRune(",;:", last):
		return afterClause
	case spaced || unicode.Is(unicode.Han, last):
		return afterWord
	}
	return inWord
}

// closers may follow the mark that ends a sentence.
const closers = `"')]*_”’」』）》】`

func endsSentence(before, after string) bool {
	mark, width := utf8.DecodeLastRuneInString(before)
	for n := 0; n < 4 && strings.ContainsRune(closers, mark); n++ {
		before = before[:len(before)-width]
		mark, width = utf8.DecodeLastRuneInString(before)
	}
	switch mark {
	case '。', '！', '？', '!', '?':
		return true
	case '.', '…':
		next, _ := utf8.DecodeRuneInString(strings.TrimLeft(after, " \n"))
		return !unicode.IsLower(next) && !abbreviated(before[:len(before)-width])
	}
	return false
}

// abbreviated reports whether a full stop after text belongs to its last word: an initial, a title or an item's number.
func abbreviated(text string) bool {
	text = text[max(0, len(text)-8):]
	start := strings.LastIndexAny(text, " \n(") + 1
	switch word := text[start:]; word {
	case "Mr", "Mrs", "Ms", "Dr", "Prof", "St", "No", "Fig", "vs", "cf", "e.g", "i.e", "U.S":
		return true
	default:
		initial := len(word) == 1 && 'A' <= word[0] && word[0] <= 'Z'
		firstOnLine := start == 0 || text[start-1] == '\n'
		return initial || firstOnLine && strings.Trim(word, "0123456789") == ""
	}
}
