package pdf

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A vocabulary holds the words that a document writes in one piece, in lower case and with their hyphens.
type vocabulary map[string]bool

func vocabularyOf(pages [][]line) vocabulary {
	v := vocabulary{}
	for _, lines := range pages {
		for i, l := range lines {
			broken := i > 0 && breaksWord(lines[i-1].text, l.text)
			for word := range strings.FieldsFuncSeq(strings.ToLower(l.text), partsWords) {
				if !broken && !v[word] {
					v[word] = true
				}
				broken = false
			}
		}
	}
	return v
}

func partsWords(r rune) bool { return (r < 'a' || r > 'z') && r != '-' && !alphabetic(r) }

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), partsWords)
}

func alphabetic(r rune) bool { return r < 0x2000 && (unicode.IsLetter(r) || unicode.IsDigit(r)) }

func breaksWord(last, next string) bool {
	stem, hyphen := strings.CutSuffix(last, "-")
	end, _ := utf8.DecodeLastRuneInString(stem)
	start, _ := utf8.DecodeRuneInString(next)
	return hyphen && alphabetic(end) && alphabetic(start)
}

// dehyphenate removes the hyphen at the end of a line, unless the hyphen belongs to the word. The rest of the document
// decides: it has the word one way or the other, or else both halves as words of their own.
func (v vocabulary) dehyphenate(last, next string) string {
	before := wordsOf(last)
	head, tail := strings.TrimSuffix(before[len(before)-1], "-"), wordsOf(next)[0]
	start, _ := utf8.DecodeRuneInString(next)
	switch {
	case v[head+"-"+tail], strings.ContainsAny(head+tail, "0123456789"):
		return last
	case v[head+tail]:
	case !unicode.IsLower(start), len(head) > 2 && len(tail) > 2 && v[head] && v[tail]:
		return last
	}
	return strings.TrimSuffix(last, "-")
}

// breaksAddress reports whether a line ends within a URL.
func breaksAddress(line string) bool {
	word := line[strings.LastIndexByte(line, ' ')+1:]
	return strings.HasSuffix(word, "http:") || strings.HasSuffix(word, "https:") || strings.HasSuffix(word, ":/") ||
		strings.HasSuffix(word, "://") || strings.HasSuffix(word, "://www.")
}
